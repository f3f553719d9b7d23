package configurator

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// maskedBackslash is a character for private use, which stands for the backslash of a [javaOnlyEscape] while it is parsed.
const maskedBackslash = "\ue05c"

var (
	// lineBreak counts lines as the parser does.
	lineBreak = regexp.MustCompile(`[\n\r\x{85}\x{2028}\x{2029}]`)
	// idleLine belongs to no entry.
	idleLine = regexp.MustCompile(`^(?:---|\.\.\.)?\s*(?:#.*\s*)?$`)
)

// yamlText writes a tree's changes into the text from which it was parsed.
type yamlText struct {
	content []byte
	// starts has the offset of each line, from line 1, and then that of the end.
	starts  []int
	splices []splice
	err     error
}

func spliceYAML(content []byte, root *yaml.Node) ([]byte, error) {
	t := yamlText{content: content, starts: []int{0, 0}}
	for _, found := range lineBreak.FindAllIndex(content, -1) {
		t.starts = append(t.starts, found[1])
	}
	t.starts = append(t.starts, len(content))
	switch {
	case !changed(root):
	case inBlocks(root):
		t.update(root, len(t.starts)-1)
	default:
		content = []byte(t.encode(root, 0))
	}
	return spliced(content, t.splices), t.err
}

func changed(node *yaml.Node) bool {
	return node.Line == 0 || slices.ContainsFunc(node.Content, changed)
}

// inBlocks reports whether the changed entries of a collection each have lines of their own.
func inBlocks(node *yaml.Node) bool {
	if node.Line == 0 || node.Style&yaml.FlowStyle != 0 {
		return false
	}
	return node.Kind == yaml.MappingNode ||
		!slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return changed(item) && !inBlocks(item) })
}

// update is for a collection [inBlocks] that ends before a line.
func (t *yamlText) update(node *yaml.Node, end int) {
	if node.Kind == yaml.SequenceNode {
		for _, item := range slices.Backward(node.Content) {
			if changed(item) {
				t.update(item, end)
			}
			end = item.Line
		}
		return
	}
	entries := slices.Collect(slices.Chunk(node.Content, 2))
	added := slices.IndexFunc(entries, func(entry []*yaml.Node) bool { return entry[0].Line == 0 })
	if first := node.Content[0]; added >= 0 { // they go first, since the last value's end may look like a comment
		text := t.encode(&yaml.Node{Kind: yaml.MappingNode, Content: node.Content[2*added:]}, first.Column-1)
		t.splices = append(t.splices, splice{at: t.offset(first), text: text + strings.Repeat(" ", first.Column-1)})
		entries = entries[:added]
	}
	for _, entry := range slices.Backward(entries) {
		switch key, value := entry[0], entry[1]; {
		case !changed(value):
		case inBlocks(value):
			t.update(value, end)
		default:
			t.replace(key, value, end)
		}
		end = entry[0].Line
	}
}

func (t *yamlText) replace(key, value *yaml.Node, end int) {
	end = max(end, key.Line+1)
	for end > key.Line+1 && idleLine.Match(t.content[t.starts[end-1]:t.starts[end]]) {
		end--
	}
	key.HeadComment, key.FootComment, value.FootComment = "", "", "" // they stay where they are
	text := t.encode(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}}, key.Column-1)
	t.splices = append(t.splices, splice{at: t.offset(key), length: t.starts[end] - t.offset(key), text: text})
}

// offset is for a key, before which stand only spaces and dashes.
func (t *yamlText) offset(key *yaml.Node) int {
	return min(t.starts[key.Line]+key.Column-1, t.starts[key.Line+1])
}

// encode indents each line but the first.
func (t *yamlText) encode(node *yaml.Node, indent int) string {
	unfold(node)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	t.err = errors.Join(t.err, encoder.Encode(node), encoder.Close())
	lines := strings.TrimSuffix(text.String(), "\n")
	return strings.NewReplacer("\n", "\n"+strings.Repeat(" ", indent), maskedBackslash, `\`).Replace(lines) + "\n"
}

// unfold chooses the styles in which the encoder keeps a value's meaning: in braces it would quote an empty one, or 12:30.
func unfold(node *yaml.Node) {
	node.Style &^= yaml.FlowStyle
	if node.Style&(yaml.FoldedStyle|yaml.LiteralStyle) != 0 {
		node.Style = yaml.DoubleQuotedStyle
	}
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		unfold(child)
	}
}
