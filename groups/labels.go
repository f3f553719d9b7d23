package groups

import (
	"encoding/json"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

func readLabels(fields map[string]*yamlfile.Value) domain.Labels {
	workflows := fields["workflows"].Fields("start", "stop", "manual")
	return domain.Labels{
		Tags: readTexts(fields["tags"]),
		Workflows: domain.Workflows{
			Start: readTexts(workflows["start"]), Stop: readTexts(workflows["stop"]), Manual: readTexts(workflows["manual"]),
		},
	}
}

func readTexts(list *yamlfile.Value) (texts []string) {
	for _, item := range list.List() {
		texts = append(texts, item.Text())
	}
	return texts
}

// readProperties keeps each as the text that was typed.
func readProperties(section *yamlfile.Value) (properties domain.Properties) {
	texts := map[string]string{}
	for name, value := range section.Map() {
		texts[name] = value.Text()
	}
	encoded, _ := json.Marshal(texts) // neither of these can fail on text
	_ = json.Unmarshal(encoded, &properties)
	return properties
}
