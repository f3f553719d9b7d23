package applies

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"spawner/api/wire"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
)

// Check finds the mistakes in an edit, by file and line. Unlike a plan, it asks nothing of the servers.
func (k Keeper) Check(ctx context.Context, by Author, edit wire.FileEdit) (found wire.FileCheck, _ error) {
	d, problems, err := k.judge(ctx, by, edit)
	if err != nil || problems != nil {
		return wire.FileCheck{Problems: translate(problems)}, err
	}
	files := d.source(d.tree)
	_, catalog, err := groups.LoadNetwork(files)
	problems, _ = errors.AsType[yamlfile.Problems](err)
	var doubts yamlfile.Problems
	for _, change := range d.changes {
		if text, typed := d.texts[change.To.Hash]; typed && !isLoaded(change.Path) {
			checkSyntax(files, change.Path, text, &doubts)
		}
	}
	if err == nil && by.Operates() {
		for _, warning := range append(groups.Ignored(files), catalog.Warnings()...) {
			doubts = append(doubts, yamlfile.Problem{Message: warning})
		}
	}
	return wire.FileCheck{Problems: translate(problems), Warnings: translate(doubts)}, files.failure
}

func isLoaded(name string) bool {
	_, within := layers.SplitAtLayer(name)
	return within == "" || layers.IsDescriptor(within)
}

// checkSyntax is for a plugin's settings. It can only warn, since the plugin's own parser may take more.
func checkSyntax(files *source, name string, text []byte, doubts *yamlfile.Problems) {
	var document any
	switch text = bytes.TrimPrefix(text, []byte("\ufeff")); strings.ToLower(path.Ext(name)) {
	case ".yml", ".yaml":
		yamlfile.Read(files, name, doubts)
	case ".json":
		if bad, is := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &document)); is {
			line := 1 + bytes.Count(text[:min(max(0, int(bad.Offset)-1), len(text))], []byte("\n"))
			*doubts = append(*doubts, yamlfile.Problem{File: name, Line: line, Message: "invalid JSON: " + bad.Error()})
		}
	case ".toml":
		if bad, is := errors.AsType[*toml.DecodeError](toml.Unmarshal(text, &document)); is {
			line, _ := bad.Position()
			message := "invalid TOML" + strings.TrimPrefix(bad.Error(), "toml")
			*doubts = append(*doubts, yamlfile.Problem{File: name, Line: line, Message: message})
		}
	}
}

func translate(problems yamlfile.Problems) []wire.FileProblem {
	translated := make([]wire.FileProblem, len(problems))
	for n, problem := range problems {
		translated[n] = wire.FileProblem(problem)
	}
	return translated
}
