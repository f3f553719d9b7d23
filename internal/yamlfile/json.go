package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"

	"gopkg.in/yaml.v3"
)

// FromJSON lets the loader of a file read a request's body. Its problems have no file and no line.
// The YAML parser would not do: it refuses some JSON, such as an escaped emoji.
func FromJSON(body []byte, problems *Problems) *Value {
	root := &Value{source: newSource("", problems)}
	root.fromJSON = true
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	var object map[string]any
	if err := decoder.Decode(&object); err != nil || object == nil {
		root.Fail("the body must be a JSON object")
		return root
	}
	return root.child("", 0, nodeOf(object))
}

func nodeOf(decoded any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch decoded := decoded.(type) {
	case nil:
		node.Tag = nullTag
	case map[string]any:
		node.Kind = yaml.MappingNode
		for key, value := range decoded {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range decoded {
			node.Content = append(node.Content, nodeOf(item))
		}
	default:
		node.Value = fmt.Sprint(decoded)
	}
	return node
}
