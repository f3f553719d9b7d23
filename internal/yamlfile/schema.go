package yamlfile

import (
	"encoding/json"
	"maps"
	"slices"
)

// Schema returns the JSON Schema of the files that a loader reads. It learns that
// from the questions that the loader asks of a stand-in for a file. The rules that
// compare values, and the spelling of those that [Parse] reads, are not in it.
func Schema(title string, load func(*Value)) []byte {
	root := &shape{Dialect: "http://json-schema.org/draft-07/schema#", Title: title}
	for pass := range passes {
		load(&Value{source: &source{pass: pass}, shape: root})
	}
	root.finish()
	encoded, _ := json.MarshalIndent(root, "", "  ") // it holds nothing that can fail
	return append(encoded, '\n')
}

// Each pass answers differently, to lead a loader down all its branches: odd ones
// say that every value is given, and each pair takes the next choice of [OneOf].
const passes = 64

// shape is what a loader has asked of one place.
type shape struct {
	Dialect    string            `json:"$schema,omitempty"`
	Title      string            `json:"title,omitempty"`
	Types      []string          `json:"type,omitempty"`
	Choices    []string          `json:"enum,omitempty"`
	Examples   []string          `json:"examples,omitempty"`
	Pattern    string            `json:"pattern,omitempty"`
	Least      *int              `json:"minimum,omitempty"`
	Most       *int              `json:"maximum,omitempty"`
	Items      *shape            `json:"items,omitempty"`
	Required   []string          `json:"required,omitempty"`
	Properties map[string]*shape `json:"properties,omitempty"`
	// Others is false, or the shape of the values under free keys.
	Others any `json:"additionalProperties,omitempty"`

	// These have a bit for each pass in which the place's fields were read, or it was required.
	opened, required uint64
}

func (s *shape) allow(types ...string) { s.Types = union(s.Types, types) }

func union[S ~string](list []string, more []S) []string {
	for _, item := range more {
		if !slices.Contains(list, string(item)) {
			list = append(list, string(item))
		}
	}
	return list
}

// finish requires a key only if no pass did without it.
func (s *shape) finish() {
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		if s.Properties[key].finish(); s.Properties[key].required == s.opened {
			s.Required = append(s.Required, key)
		}
	}
	if s.Required != nil {
		s.Types = slices.DeleteFunc(s.Types, func(kind string) bool { return kind == "null" })
	}
	if s.Items != nil {
		s.Items.finish()
	}
	if others, free := s.Others.(*shape); free {
		others.finish()
	}
}

func (v *Value) probe(key string, s *shape) *Value {
	return &Value{source: v.source, name: v.nameOf(key), shape: s}
}

func (v *Value) probeList() []*Value {
	v.shape.allow("array", "null")
	if v.shape.Items == nil {
		v.shape.Items = new(shape)
	}
	return []*Value{v.probe("item", v.shape.Items)}
}

func (v *Value) probeMap() map[string]*Value {
	v.shape.allow("object", "null")
	if v.shape.Others == nil {
		v.shape.Others = new(shape)
	}
	return map[string]*Value{"key": v.probe("key", v.shape.Others.(*shape))}
}

func (v *Value) probeFields(keys []string) map[string]*Value {
	s := v.shape
	s.allow("object", "null")
	if s.opened == 0 {
		s.Properties, s.Others = map[string]*shape{}, false
	}
	s.opened |= 1 << v.pass
	fields := make(map[string]*Value, len(keys))
	for _, key := range keys {
		if s.Properties[key] == nil {
			s.Properties[key] = new(shape)
		}
		fields[key] = v.probe(key, s.Properties[key])
	}
	return fields
}

// A number or a truth may be written as text, since quotes make no difference.

func (s *shape) allowInt(least, most int) {
	s.allow("integer", "string")
	if s.Least != nil {
		least, most = min(least, *s.Least), max(most, *s.Most)
	}
	s.Pattern, s.Least, s.Most = `^[+-]?[0-9]+(\.0)?$`, &least, &most
}

func (s *shape) allowBool() {
	s.allow("boolean", "string")
	s.Pattern = `^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF)$`
}

func probeChoices[S ~string](v *Value, choices []S) S {
	v.shape.Choices = union(v.shape.Choices, choices)
	return choices[v.pass/2%len(choices)]
}

// Suggest returns a value whose schema offers these spellings, where [Parse] takes others too.
func Suggest[S ~string](v *Value, usual ...S) *Value {
	if v.shape != nil {
		v.shape.Examples = union(v.shape.Examples, usual)
	}
	return v
}
