package configurator

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlDocument splices changes into a file's text, which keeps its comments and layout.
type tomlDocument struct {
	content []byte
	values  map[string]any
	// scalars has the place of each value, as "key" or "table.key", and tables the end of each header's line.
	scalars map[string]unstable.Range
	tables  map[string]int
	splices []splice
}

type splice struct {
	at, length int
	text       string
}

func parseTOML(content []byte) (*tomlDocument, error) {
	content = bytes.TrimPrefix(content, byteOrderMark)
	if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		content = append(content, '\n')
	}
	d := &tomlDocument{content: content, scalars: map[string]unstable.Range{}, tables: map[string]int{}}
	if err := toml.Unmarshal(content, &d.values); err != nil {
		if syntax, placed := errors.AsType[*toml.DecodeError](err); placed {
			line, _ := syntax.Position()
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		return nil, err
	}
	var parser unstable.Parser
	parser.Reset(content)
	for table := ""; parser.NextExpression(); {
		expression := parser.Expression()
		key := expression.Key()
		key.Next()
		name, at := string(key.Node().Data), int(key.Node().Raw.Offset)
		if expression.Kind != unstable.KeyValue {
			table = "?" // a nested table, unless it is found to be plain
		}
		switch {
		case !key.IsLast():
		case expression.Kind == unstable.Table:
			d.tables[name] = at + bytes.IndexByte(content[at:], '\n') + 1
			table = name + "."
		case expression.Kind != unstable.KeyValue:
		case expression.Value().Kind == unstable.String || expression.Value().Kind == unstable.Integer:
			d.scalars[table+name] = expression.Value().Raw
		case expression.Value().Kind == unstable.Bool:
			d.scalars[table+name] = parser.Range(expression.Value().Data)
		}
	}
	return d, parser.Error()
}

func (d *tomlDocument) has(key string) bool { return d.values[key] != nil }

// set gives a top-level key a value that is written as TOML.
func (d *tomlDocument) set(key, value string) {
	if old, found := d.scalars[key]; found {
		d.splices = append(d.splices, splice{at: int(old.Offset), length: int(old.Length), text: value})
	} else {
		d.insert(0, key+" = "+value+"\n")
	}
}

func (d *tomlDocument) ensureTable(name string) {
	if !d.has(name) {
		d.tables[name] = len(d.content)
		d.insert(len(d.content), "\n["+name+"]\n")
	}
}

func (d *tomlDocument) table(name string) map[string]any {
	entries, _ := d.values[name].(map[string]any)
	return entries
}

// setEntry is [tomlDocument.set] for a key of a table.
func (d *tomlDocument) setEntry(table, key, value string) {
	if _, found := d.scalars[table+"."+key]; found {
		d.set(table+"."+key, value)
	} else {
		d.ensureEntry(table, key, value)
	}
}

// ensureEntry leaves alone a table that has no header of its own.
func (d *tomlDocument) ensureEntry(table, key, value string) {
	if at, headed := d.tables[table]; headed && d.table(table)[key] == nil {
		d.insert(at, key+" = "+value+"\n")
	}
}

func (d *tomlDocument) insert(at int, text string) {
	d.splices = append(d.splices, splice{at: at, length: 0, text: text})
}

// text fails if the file had something of another kind under a key that was set.
func (d *tomlDocument) text() ([]byte, error) {
	edited := spliced(d.content, d.splices)
	return edited, toml.Unmarshal(edited, new(map[string]any))
}

func spliced(content []byte, splices []splice) (edited []byte) {
	slices.SortStableFunc(splices, func(a, b splice) int { return cmp.Compare(a.at, b.at) })
	done := 0
	for _, s := range splices {
		edited = append(append(edited, content[done:max(done, s.at)]...), s.text...)
		done = max(done, s.at+s.length)
	}
	return append(edited, content[done:]...)
}
