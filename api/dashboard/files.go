package dashboard

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"spawner/api/wire"
	"spawner/controller/applies"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/layers"
	"spawner/internal/plaintext"
	"spawner/templates"
)

// Files shows a folder, or a file in its editor.
type Files struct{ applies.Place }

func (f Files) heading() heading {
	if f.Path == "" {
		return heading{template: "files", title: "Files", section: "files"}
	}
	return heading{template: "files", title: fileName(f.Path), section: "files"}
}

func fileName(name string) string { return plaintext.Clean(path.Base(name)) }

// fileSize is exact for what [size] would round to nothing.
func fileSize(n int64) string {
	switch b := domain.Bytes(n); {
	case b < domain.KiB:
		return count(int(n), "byte")
	case b < domain.MiB:
		return decimal(float64(b)/float64(domain.KiB)) + " KiB"
	default:
		return size(b)
	}
}

// Above lists the folders that lead to the place, from its template down.
func (f Files) Above() (folders []string) {
	for folder := path.Dir(f.Path); strings.Contains(folder, "/"); folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	slices.Reverse(folders)
	return folders
}

// In lists the items of the top that are in one of its two folders.
func (f Files) In(folder string) []layers.Entry {
	return slices.DeleteFunc(slices.Clone(f.Items), func(item layers.Entry) bool { return path.Dir(item.Path) != folder })
}

// Template is the directory of the template that the place is in.
func (f Files) Template() string {
	directory, _ := layers.SplitAtLayer(f.Path)
	return directory
}

// Within is the place's path in its template.
func (f Files) Within() string {
	_, within := layers.SplitAtLayer(f.Path)
	return within
}

// Content is the text as JSON, since HTML would change its line ends.
func (f Files) Content() string { return asJSON(f.Text) }

// LayerIDs are for completion.
func (f Files) LayerIDs() string { return asJSON(append([]domain.LayerID{}, f.Layers...)) }

func asJSON[T string | []string | []domain.LayerID | wire.ApplyRequest](value T) string {
	encoded, _ := json.Marshal(value) // none of these can fail
	return string(encoded)
}

var groupSchema, variantSchema = compacted(groups.Schema), compacted(templates.Schema)

func compacted(schema func() []byte) func() string {
	return sync.OnceValue(func() string {
		var out bytes.Buffer
		_ = json.Compact(&out, schema()) // it is JSON
		return out.String()
	})
}

// Schema is what the editor completes from. That of a list of properties is their keys.
func (f Files) Schema() string {
	switch within := f.Within(); {
	case within == "":
		return groupSchema()
	case layers.IsDescriptor(within):
		return variantSchema()
	case within == applies.PropertiesFile:
		return asJSON(applies.GameplayProperties)
	}
	return "null"
}

// UploadLimit lets the browser refuse a file before it sends it.
func (Files) UploadLimit() int64 { return int64(layers.UploadLimit) }

// Changes is the page of a [Review]: of the reader's own changes, or of a way back.
type Changes struct{ Restore, Revert domain.ApplyNumber }

func (c Changes) heading() heading {
	return heading{template: "changes", title: c.Title(), section: "files"}
}

// Title names the edit.
func (c Changes) Title() string {
	switch {
	case c.Revert != 0:
		return fmt.Sprintf("Undo apply %d", c.Revert)
	case c.Restore != 0:
		return fmt.Sprintf("Go back to apply %d", c.Restore)
	}
	return "Your changes"
}

// Review is the plan of an edit, or else why there is none.
type Review struct {
	Edit wire.FileEdit
	wire.FileCheck
	Refusal string
	Plan    wire.ApplyPlan
}

func (Review) heading() heading { return heading{template: "review"} }

// Staged is a place that the reader has changed.
type Staged struct{ Path, How string }

// Staged lists them by path.
func (r Review) Staged() (places []Staged) {
	replaced := map[string]bool{}
	for name, file := range r.Edit.Files {
		for folder := path.Dir(name); file != nil && folder != path.Dir(folder); folder = path.Dir(folder) {
			replaced[folder] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Edit.Seen)) {
		how := "uploaded"
		switch file := r.Edit.Files[name]; {
		case file == nil && !replaced[name]:
			how = "deleted"
		case file != nil && file.Text != nil:
			how = "edited"
		}
		places = append(places, Staged{name, how})
	}
	return places
}

// Effects says what becomes of each group.
func (r Review) Effects() (effects []applies.Effect) {
	for _, g := range r.Plan.Groups {
		effects = append(effects, applies.EffectOn(g))
	}
	return effects
}

// Removed lists the groups that would be disabled although they have servers.
func (r Review) Removed() (removed []domain.GroupID) {
	for _, g := range r.Plan.Groups {
		if g.Change == domain.GroupRemoved && g.Servers > 0 {
			removed = append(removed, g.Group)
		}
	}
	return removed
}

// Agreed is what applying this very plan adds to the edit.
func (r Review) Agreed() string {
	return asJSON(wire.ApplyRequest{FileEdit: wire.FileEdit{Basis: r.Edit.Basis}, Undo: r.Plan.Undoes != nil, Remove: r.Removed()})
}

// Applies is the history of the files.
type Applies struct{ Kept []domain.Apply }

func (Applies) heading() heading {
	return heading{template: "applies", title: "History", section: "files"}
}

// Latest lists the newest first.
func (a Applies) Latest() []domain.Apply { return newestFirst(a.Kept) }

// Apply shows what one apply changed, and how its releases stand.
type Apply struct {
	applies.Record
	Rollouts []wire.RolloutStatus
}

func (a Apply) heading() heading {
	return heading{template: "apply", title: fmt.Sprintf("Apply %d", a.Number), section: "files"}
}

// A page shows this much of a change.
const (
	filesOnPage     = 100
	diffLinesOnPage = 2000
)

// diffs is a list of changed files, cut to fit a page.
type diffs struct {
	Files []fileDiff
	More  int
}

type fileDiff struct {
	wire.FileChange
	Lines []diffLine
	More  int
}

type diffLine struct{ Class, Text string }

var diffClasses = map[byte]string{'+': "added", '-': "removed", '@': "muted"}

// diffsOf puts the files that have a diff first, so that a map's many do not hide them.
func diffsOf(changes []wire.FileChange) diffs {
	d, room := diffs{More: max(0, len(changes)-filesOnPage)}, diffLinesOnPage
	for _, withDiff := range []bool{true, false} {
		for _, change := range changes {
			if (change.Diff != "") != withDiff || len(d.Files) == filesOnPage {
				continue
			}
			file := fileDiff{FileChange: change}
			for line := range strings.Lines(change.Diff) {
				if room--; room < 0 {
					file.More++
				} else {
					file.Lines = append(file.Lines, diffLine{diffClasses[line[0]], plaintext.Clean(strings.TrimRight(line, "\r\n"))})
				}
			}
			d.Files = append(d.Files, file)
		}
	}
	return d
}
