// Package yamlfile reads YAML files strictly, and says where they are wrong.
//
// A caller walks a file's [Value] tree and asks for the types that it wants.
// What does not fit is added to a list of [Problems] and reads as zero, so one
// pass finds every mistake. A value fails only once, and what is missing from a
// failed value is not reported, so one mistake makes one problem.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	sizeLimit = 256 << 10
	// Aliases can make a small file endless, so its expansion is bounded too.
	expansionLimit = 4 * sizeLimit
	nodeOverhead   = 16
	// depthLimit keeps merges of merges from costing the square of their number.
	depthLimit = 100
)

// Read returns the content of a file. If it cannot, it adds a problem and
// returns a failed value.
func Read(files fs.FS, name string, problems *Problems) *Value {
	root := &Value{source: newSource(name, problems)}
	text, err := readBounded(files, name)
	if err != nil {
		problems.Add(name, err)
		root.failed = true
		return root
	}
	documents, err := parse(text)
	switch {
	case err != nil:
		line, message := explain(err, slices.Collect(bytes.Lines(text)))
		root.line = line + 1
		root.Fail("%s", message)
	case len(documents) == 0:
		root.Fail("the file is empty")
	case len(documents) > 1:
		root.line = documents[1].Line
		root.Fail("a second YAML document starts here; give it a file of its own")
	default:
		budget := expansionLimit
		if err := root.followAliases(documents[0], 0, &budget); err != nil {
			root.Fail("%v", err)
			break
		}
		return root.child("", documents[0].Content[0].Line, documents[0].Content[0])
	}
	return root
}

func newSource(file string, problems *Problems) *source {
	return &source{file: file, problems: problems, aliased: map[*yaml.Node]bool{}, places: map[string]*Value{}}
}

func readBounded(files fs.FS, name string) ([]byte, error) {
	info, err := fs.Stat(files, name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > sizeLimit:
		return nil, fmt.Errorf("the file is larger than %d KiB", sizeLimit>>10)
	}
	return fs.ReadFile(files, name)
}

// parse returns the documents that hold anything, since a stray "---" is harmless.
func parse(text []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, err
		case document.Content[0].Tag != nullTag:
			documents = append(documents, document)
		}
	}
}

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explain returns the index of the line that causes a parser's error, and words for it.
func explain(failure error, lines [][]byte) (int, string) {
	notUTF8 := func(line []byte) bool { return !utf8.Valid(line) || slices.Contains(line, 0) }
	if line := slices.IndexFunc(lines, notUTF8); line >= 0 {
		return line, "the file is not UTF-8; save it again with that encoding"
	}

	// The parser's own line is often that of the enclosing block, and some errors have none.
	line := sort.Search(len(lines)-1, func(last int) bool {
		_, err := parse(bytes.Join(lines[:last+1], nil))
		return err != nil && err.Error() == failure.Error()
	})
	message := "invalid YAML: " + parserPrefix.ReplaceAllString(failure.Error(), "")
	pasted := slices.IndexFunc(lines[:line+1], func(line []byte) bool { return bytes.ContainsRune(line, '\u00a0') })
	switch {
	case strings.Contains(message, "cannot start any token"):
		message += "; indent with spaces, not tabs, and quote values that start with a symbol"
	case pasted >= 0:
		message += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", pasted+1)
	}
	return line, message
}

// followAliases notes which anchors are used, and spends the budget on what they expand to.
func (s *source) followAliases(node *yaml.Node, depth int, budget *int) error {
	if node.Alias != nil {
		node = node.Alias
		s.aliased[node] = true
	}
	switch *budget -= nodeOverhead + len(node.Value); {
	case *budget < 0:
		return errors.New("the file is too large once its aliases are expanded")
	case depth > depthLimit:
		return fmt.Errorf("the file is nested more than %d levels deep, or an anchor contains itself", depthLimit)
	}
	for _, child := range node.Content {
		if err := s.followAliases(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}
