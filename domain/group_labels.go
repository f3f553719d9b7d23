package domain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// Labels are what a group is called and marked with, for people and their programs.
type Labels struct {
	// Name is empty if the ID serves as one. Unlike the ID it can change.
	Name       string     `json:"name,omitempty"`
	Tags       []string   `json:"tags,omitempty"`
	Properties Properties `json:"properties,omitempty"`
	Workflows  Workflows  `json:"workflows,omitzero"`
}

// Workflows holds names, for tools that expect to find them again. Spawner runs none.
type Workflows struct {
	Start  []string `json:"start,omitempty"`
	Stop   []string `json:"stop,omitempty"`
	Manual []string `json:"manual,omitempty"`
}

// Limits on labels.
const (
	TagsLimit       = 100
	PropertiesLimit = 64 << 10 // bytes of JSON
)

var groupNamePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

// checkNames returns an error that completes a sentence which begins with the list's name.
func checkNames(names []string) error {
	if len(names) > TagsLimit {
		return fmt.Errorf("lists %d names, and the limit is %d", len(names), TagsLimit)
	}
	for _, name := range names {
		if err := checkText("has a name that", name, 1, 100); err != nil {
			return err
		}
	}
	return nil
}

// DisplayName is the group's name, or else its ID.
func (g GroupSpec) DisplayName() string { return cmp.Or(g.Name, string(g.ID)) }

// Properties is the text of a JSON object that Spawner keeps and does not read. The zero value is an empty one.
type Properties string

func (p Properties) check() error {
	switch {
	case p == "":
	case len(p) > PropertiesLimit:
		return fmt.Errorf("the properties take %d bytes, and the limit is %d", len(p), PropertiesLimit)
	case p[0] != '{' || !json.Valid([]byte(p)) || !utf8.ValidString(string(p)):
		return errors.New("the properties must be a JSON object")
	case nesting([]byte(p)) > depthLimit:
		return fmt.Errorf("the properties are nested more than %d levels deep", depthLimit)
	case strings.Contains(strings.ReplaceAll(string(p), `\\`, ""), `\u0000`):
		return errors.New("the properties must not contain NUL")
	}
	return nil
}

// Merge goes into the objects that both have. Any other value replaces the old one, a null too.
func (p Properties) Merge(over Properties) Properties {
	if p == "" || over == "" {
		return p + over
	}
	return Properties(mergeJSON([]byte(p), []byte(over)))
}

func mergeJSON(under, over json.RawMessage) json.RawMessage {
	var merged, given map[string]json.RawMessage
	if json.Unmarshal(under, &merged) != nil || json.Unmarshal(over, &given) != nil || merged == nil || given == nil {
		return over
	}
	for key, value := range given {
		merged[key] = mergeJSON(merged[key], value)
	}
	text, _ := json.Marshal(merged) // it came from JSON
	return text
}

// MarshalJSON implements [json.Marshaler].
func (p Properties) MarshalJSON() ([]byte, error) { return []byte(cmp.Or(p, "{}")), nil }

// UnmarshalJSON gives equal objects the same text, whoever encoded them. Numbers keep their digits.
func (p *Properties) UnmarshalJSON(data []byte) error {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&object); err != nil {
		return errors.New("the properties must be a JSON object")
	}
	if len(object) == 0 {
		*p = ""
		return nil
	}
	canonical, err := json.Marshal(object)
	*p = Properties(canonical)
	return err
}
