package yamlfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const nullTag = "!!null"

// source is what the values of one file share.
type source struct {
	file     string
	problems *Problems
	aliased  map[*yaml.Node]bool
	places   map[string]*Value // by name, those that have been asked for
	fromJSON bool
	pass     int // of [Schema]
}

// Value is a place in a file, which may be absent.
type Value struct {
	*source
	line   int
	name   string     // such as "variants[0].id"
	node   *yaml.Node // nil if absent
	failed bool
	shape  *shape // only for [Schema]
}

// File returns the name of the value's file.
func (v *Value) File() string { return v.file }

// Name returns the path of keys that leads to the value.
func (v *Value) Name() string { return v.name }

// At returns a field of the value's file by its whole name. One that [Value.Fields]
// has not handed out is absent, and has failed if the section that would hold it has.
func (v *Value) At(name string) *Value {
	if field := v.places[name]; field != nil {
		return field
	}
	section := v
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		section = v.At(name[:dot])
	}
	return &Value{source: v.source, line: section.line, name: name, failed: section.failed, shape: v.shape}
}

// Failed reports whether a problem already concerns the value.
func (v *Value) Failed() bool { return v.failed }

// Given reports whether the file sets the value, rightly or wrongly.
func (v *Value) Given() bool { return v.node != nil || v.failed || v.pass%2 == 1 }

// Fail adds a problem, unless the value has one. The message follows the
// value's name, as in "capacity.maximum_instances must be at least 1".
func (v *Value) Fail(format string, arguments ...any) {
	if !v.failed {
		v.Report(format, arguments...)
	}
	v.failed = true
}

// Report is [Value.Fail] for a value that can have several problems.
func (v *Value) Report(format string, arguments ...any) {
	if v.shape != nil {
		return
	}
	message := strings.TrimPrefix(v.name+" "+fmt.Sprintf(format, arguments...), " ")
	*v.problems = append(*v.problems, Problem{File: v.file, Line: v.line, Message: message})
}

// Required fails the value if it is absent, and returns it.
func (v *Value) Required() *Value {
	if v.shape != nil {
		v.shape.required |= 1 << v.pass
	} else if v.node == nil {
		v.Fail("is required")
	}
	return v
}

func (v *Value) child(name string, line int, node *yaml.Node) *Value {
	child := &Value{source: v.source, line: line, name: name, node: followAlias(node)}
	// To the parser, an unquoted "!secret" is an empty value with a tag.
	if child.node != nil && child.node.Style&yaml.TaggedStyle != 0 && child.node.Tag != "!!str" {
		child.Fail(`starts with "!", which makes it a YAML tag; put it in quotes`)
	}
	return child
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Alias != nil {
		return node.Alias
	}
	return node
}

// holds reports whether there is a collection of that kind to read. A key with
// nothing under it counts as an empty one.
func (v *Value) holds(kind yaml.Kind, wanted string) bool {
	if v.failed || v.node == nil || v.node.Tag == nullTag {
		return false
	}
	switch {
	case v.node.Kind == kind:
	case v.fromJSON && kind == yaml.MappingNode:
		v.Fail("must be a JSON object")
	case v.name == "":
		v.Fail("the file must be %s", wanted)
	default:
		v.Fail("must be %s", wanted)
	}
	return !v.failed
}

// List returns the items of a list.
func (v *Value) List() []*Value {
	if v.shape != nil {
		return v.probeList()
	}
	if !v.holds(yaml.SequenceNode, "a list, such as [a, b]") {
		return nil
	}
	items := make([]*Value, len(v.node.Content))
	for i, node := range v.node.Content {
		items[i] = v.child(fmt.Sprintf("%s[%d]", v.name, i), node.Line, node)
	}
	return items
}

// Map returns the entries of a mapping whose keys are free, with merge keys applied.
func (v *Value) Map() map[string]*Value {
	if v.shape != nil {
		return v.probeMap()
	}
	entries := make(map[string]*Value)
	if !v.holds(yaml.MappingNode, `made of "key: value" lines`) {
		return entries
	}
	for pair := range slices.Chunk(v.node.Content, 2) {
		key := followAlias(pair[0])
		value := v.child(v.nameOf(key.Value), pair[0].Line, pair[1])
		switch first, repeated := entries[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			v.child(v.name, key.Line, nil).Fail("has a key that is not text")
		case repeated:
			value.Fail("is set twice; the first is on line %d", first.line)
		default:
			entries[key.Value] = value
		}
	}
	if merge, present := entries["<<"]; present {
		delete(entries, "<<")
		v.inherit(entries, merge)
	}
	return entries
}

// inherit adds what a merge key offers. The mapping's own keys win, then the earlier source.
func (v *Value) inherit(entries map[string]*Value, merge *Value) {
	sources := []*yaml.Node{merge.node}
	if merge.node.Kind == yaml.SequenceNode {
		sources = merge.node.Content
	}
	for _, source := range sources {
		if node := followAlias(source); node.Kind != yaml.MappingNode && node.Tag != nullTag {
			merge.Fail(`must name a mapping, as in "<<: *defaults"`)
			continue
		}
		for key, value := range v.child(v.name, merge.line, source).Map() {
			entries[key] = cmp.Or(entries[key], value)
		}
	}
}

// Fields returns a value, perhaps absent, for each of the keys that a mapping
// may hold. Any other key is a problem.
func (v *Value) Fields(keys ...string) map[string]*Value {
	return v.FieldsExcept(nil, keys...)
}

// FieldsExcept is [Value.Fields] with advice for keys that belong elsewhere.
func (v *Value) FieldsExcept(misplaced map[string]string, keys ...string) map[string]*Value {
	if v.shape != nil {
		return v.probeFields(keys)
	}
	given := v.Map()
	fields := make(map[string]*Value, len(keys))
	for _, key := range keys {
		absent := v.child(v.nameOf(key), v.line, nil)
		absent.failed = v.failed
		fields[key] = cmp.Or(given[key], absent)
		v.places[v.nameOf(key)] = fields[key]
		delete(given, key)
	}
	for key, unknown := range given {
		if advice, known := misplaced[key]; known {
			unknown.Fail("%s", advice)
		} else if nearest, found := Nearest(key, keys); found {
			unknown.Fail("is an unknown key; did you mean %q?", nearest)
			fields[nearest].failed = fields[nearest].failed || fields[nearest].node == nil // misspelt, not missing
		} else {
			unknown.Fail("is an unknown key; the valid ones here are %s", strings.Join(keys, ", "))
		}
	}
	return fields
}

func (v *Value) nameOf(key string) string {
	if quoted := fmt.Sprintf("%.80q", key); key == "" || quoted != `"`+key+`"` {
		key = quoted // it is long, or would steer a terminal
	}
	return strings.TrimPrefix(v.name+"."+key, ".")
}
