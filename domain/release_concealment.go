package domain

import (
	"encoding/json"
	"net/url"
	"slices"
)

// Environments, commands, properties and URLs may hold passwords, so only those who may set them read them whole.

// Hidden stands where something was left out that may hold a password.
const Hidden = "[hidden]"

// ConcealLocation leaves only the host of a URL, since a token may be in its path as well as its query.
func ConcealLocation(site Site, location string) string {
	if site != SiteURL || location == "" {
		return location
	}
	address, err := url.Parse(location)
	if err != nil {
		return Hidden
	}
	return address.Scheme + "://" + address.Host
}

// Concealed is the source as anybody may read it.
func (s Source) Concealed() Source {
	s.Location = ConcealLocation(s.Site, s.Location)
	return s
}

// Concealed is the variant as anybody may read it.
func (v Variant) Concealed() Variant {
	environment := map[string]string{}
	for name := range v.Environment {
		environment[name] = Hidden
	}
	v.Environment, v.Command, v.Downloads = environment, concealWords(v.Command), slices.Clone(v.Downloads)
	for n, d := range v.Downloads {
		v.Downloads[n].Source = d.Source.Concealed()
	}
	return v
}

// Concealed is the blueprint as anybody may read it.
func (b BlueprintSpec) Concealed() BlueprintSpec {
	w := &b.Software
	w.JarURL, w.Options, w.Arguments = ConcealLocation(SiteURL, w.JarURL), concealWords(w.Options), concealWords(w.Arguments)
	b.Runtime = ""
	return b
}

// Concealed is the group as anybody may read it.
func (g GroupSpec) Concealed() GroupSpec {
	g.Properties, g.Schedule = g.Properties.Concealed(), slices.Clone(g.Schedule)
	for n, entry := range g.Schedule {
		g.Schedule[n] = entry.Concealed()
	}
	return g
}

// Concealed is the entry as anybody may read it.
func (e ScheduleEntry) Concealed() ScheduleEntry {
	if e.Command != "" {
		e.Command = Hidden
	}
	return e
}

// Concealed leaves only the outermost names.
func (p Properties) Concealed() Properties {
	var values map[string]json.RawMessage
	if json.Unmarshal([]byte(p), &values) != nil {
		return ""
	}
	for name := range values {
		values[name] = json.RawMessage(`"` + Hidden + `"`)
	}
	text, _ := json.Marshal(values) // it came from JSON
	return Properties(text)
}

func concealWords(words []string) []string {
	if len(words) == 0 {
		return words
	}
	return []string{Hidden}
}
