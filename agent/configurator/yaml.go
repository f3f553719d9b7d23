package configurator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"gopkg.in/yaml.v3"
)

// javaOnlyEscape finds what SnakeYAML reads in quotes and our parser does not: half of an emoji, or an escaped slash.
var javaOnlyEscape = regexp.MustCompile(`\\(?:\\|/|u[dD][89a-fA-F])`)

// editYAML rewrites only the entries that change. All other text stays as it is, since parsers differ on what it means.
func editYAML(content []byte, change func(section)) ([]byte, error) {
	content, root, err := parseYAML(content)
	if err != nil {
		return nil, err
	}
	change(root)
	edited, err := spliceYAML(content, root.node)
	if err != nil {
		return nil, err
	}
	// A forwarding setting that did not take effect could let anybody in.
	if _, root, err = parseYAML(edited); err == nil {
		change(root)
	}
	if err != nil || changed(root.node) {
		return nil, errors.New(`its layout hides where a setting belongs; write one "key: value" on each line`)
	}
	return edited, nil
}

// parseYAML also returns the text to which the nodes' places refer. Like a server, it takes a repeated key and a stray byte.
func parseYAML(content []byte) (text []byte, root section, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, root, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	readable := javaOnlyEscape.ReplaceAllFunc(bytes.ToValidUTF8(text, []byte("?")), func(escape []byte) []byte {
		if escape[1] == '\\' {
			return escape
		}
		return slices.Concat([]byte(maskedBackslash), escape[1:])
	})
	var document yaml.Node
	switch err := yaml.Unmarshal(readable, &document); {
	case err != nil:
		return nil, root, err
	case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		return nil, section{&yaml.Node{Kind: yaml.MappingNode}}, nil
	case document.Content[0].Kind != yaml.MappingNode:
		return nil, root, fmt.Errorf(`line %d: the file must be made of "key: value" lines`, document.Content[0].Line)
	}
	return text, section{document.Content[0]}, nil
}

// section is a mapping, whose content alternates keys and values. A node that we add has no line.
type section struct{ node *yaml.Node }

// own is the last value under a key, which is the one that a server obeys.
func (s section) own(key string) (value *yaml.Node) {
	for entry := range slices.Chunk(s.node.Content, 2) {
		if entry[0].Value == key {
			value = entry[1]
		}
	}
	return value
}

// find also follows an alias, and looks in what the section merges.
func (s section) find(key string) *yaml.Node {
	if value := s.own(key); value != nil {
		return resolved(value)
	}
	merged := []*yaml.Node{s.own("<<")}
	if merged[0] != nil && merged[0].Kind == yaml.SequenceNode {
		merged = merged[0].Content
	}
	for _, source := range merged {
		if source != nil && resolved(source).Kind == yaml.MappingNode {
			if value := (section{resolved(source)}).own(key); value != nil {
				return resolved(value)
			}
		}
	}
	return nil
}

func (s section) has(key string) bool { return s.find(key) != nil }

// isOn knows the spellings of YAML 1.1.
func (s section) isOn(key string) (on bool) {
	return s.has(key) && s.find(key).Decode(&on) == nil && on
}

func (s section) set(key string, value yaml.Node) {
	old := s.own(key)
	switch {
	case old == nil:
		s.node.Content = append(s.node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &value)
	case value.Kind != yaml.ScalarNode || old.Kind != yaml.ScalarNode || old.Value != value.Value || old.Style != value.Style:
		value.Anchor, value.LineComment = old.Anchor, old.LineComment
		*old = value
	}
}

// section returns the mapping under a key, which takes the place of anything else.
func (s section) section(key string) section { return section{s.collection(key, yaml.MappingNode)} }

// firstOf is [section.section] for the first item of a list.
func (s section) firstOf(key string) section {
	list := s.collection(key, yaml.SequenceNode)
	if len(list.Content) == 0 {
		list.Content = []*yaml.Node{{Kind: yaml.MappingNode}}
	} else if list.Content[0].Kind != yaml.MappingNode {
		list.Content[0] = private(resolved(list.Content[0]), yaml.MappingNode)
	}
	return section{list.Content[0]}
}

func (s section) collection(key string, kind yaml.Kind) *yaml.Node {
	if own := s.own(key); own == nil || own.Kind != kind {
		s.set(key, *private(s.find(key), kind))
	}
	return s.own(key)
}

// private copies a collection that other keys share, so that a change leaves theirs alone. Anything else gives an empty one.
func private(shared *yaml.Node, kind yaml.Kind) *yaml.Node {
	if shared == nil || shared.Kind != kind {
		return &yaml.Node{Kind: kind}
	}
	copied := yaml.Node{Kind: kind, Style: shared.Style, Value: shared.Value, Alias: shared.Alias}
	for _, child := range shared.Content {
		copied.Content = append(copied.Content, private(child, child.Kind))
	}
	return &copied
}

func resolved(node *yaml.Node) *yaml.Node { return cmp.Or(node.Alias, node) }

func yamlInt(value int) yaml.Node {
	return yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(value)}
}

func yamlBool(value bool) yaml.Node {
	return yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(value)}
}

// yamlString is always quoted, since parsers differ on what looks like a number.
func yamlString(value string) yaml.Node {
	return yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Style: yaml.SingleQuotedStyle}
}
