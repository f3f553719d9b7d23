package configurator

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"
)

// editYAML keeps comments, order and the spelling of values.
func editYAML(content []byte, change func(section)) ([]byte, error) {
	// The library would take the carriage return for part of a comment.
	content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	// Only this finds a repeated key, whose second value would undo the change.
	if err := document.Decode(new(map[string]any)); err != nil {
		return nil, err
	}
	change(section{document.Content[0]})

	var edited bytes.Buffer
	encoder := yaml.NewEncoder(&edited)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(&document), encoder.Close())
	return edited.Bytes(), err
}

// section is a mapping, whose content alternates keys and values.
type section struct{ node *yaml.Node }

func (s section) find(key string) *yaml.Node {
	for entry := range slices.Chunk(s.node.Content, 2) {
		if entry[0].Value == key {
			return entry[1]
		}
	}
	return nil
}

func (s section) has(key string) bool { return s.find(key) != nil }

func (s section) set(key string, value yaml.Node) {
	if old := s.find(key); old != nil {
		value.Anchor, value.LineComment = old.Anchor, old.LineComment
		*old = value
	} else {
		s.node.Content = append(s.node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &value)
	}
}

// section returns the mapping under a key, which takes the place of anything else.
func (s section) section(key string) section { return section{s.collection(key, yaml.MappingNode)} }

// firstOf is [section.section] for the first item of a list.
func (s section) firstOf(key string) section {
	list := s.collection(key, yaml.SequenceNode)
	if len(list.Content) == 0 || resolved(list.Content[0]).Kind != yaml.MappingNode {
		list.Content = slices.Replace(list.Content, 0, min(1, len(list.Content)), &yaml.Node{Kind: yaml.MappingNode})
	}
	return section{resolved(list.Content[0])}
}

func (s section) collection(key string, kind yaml.Kind) *yaml.Node {
	if found := s.find(key); found == nil || resolved(found).Kind != kind {
		s.set(key, yaml.Node{Kind: kind})
	}
	return resolved(s.find(key))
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
