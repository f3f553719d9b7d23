package groups

import (
	"spawner/domain"
	"spawner/internal/yamlfile"
	"spawner/templates"
)

// LoadNetwork reads groups and templates as one whole. Its error is a [yamlfile.Problems] that lists everything wrong.
func LoadNetwork(files templates.Source) (domain.Configuration, *templates.Catalog, error) {
	var problems yamlfile.Problems
	catalog := templates.Load(files, &problems)
	specs := Load(files, catalog.Resolve, &problems)
	if len(problems) == 0 { // the variants mean something only then
		catalog.CheckGuards()
	}
	if err := problems.Err(); err != nil {
		return domain.Configuration{}, nil, err
	}
	return domain.Configuration{Groups: specs, Variants: catalog.Variants(), Templates: catalog.Templates()}, catalog, nil
}
