package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// plan is what `apply` would do, or has done.
type plan struct {
	Applied bool               `json:"applied"`
	Number  domain.ApplyNumber `json:"number,omitempty"`
	wire.ApplyPlan
	UploadedFiles int   `json:"uploadedFiles"`
	UploadedBytes int64 `json:"uploadedBytes"`
	// first says that there are no kept files to compare with.
	first bool
}

// A plan shows this much, and --json the rest.
const (
	filesShown     = 50
	diffLinesShown = 60
	diffLineLimit  = 300
)

func (p plan) describeFiles(w io.Writer) {
	if p.first {
		fmt.Fprintf(w, "No earlier files are kept to compare with. Files in all: %d.\n", len(p.Files))
		return
	}
	for _, file := range p.Files[:min(len(p.Files), filesShown)] {
		fmt.Fprintf(w, "File %s %s\n", oneLine(file.Path), map[wire.FileChangeKind]string{
			wire.FileAdded: "is new.", wire.FileEdited: "changes.", wire.FileRemoved: "is removed.",
		}[file.Change])
		lines := slices.Collect(strings.Lines(plaintext.Clean(file.Diff)))
		for _, line := range lines[:min(len(lines), diffLinesShown)] {
			fmt.Fprintf(w, "  %s\n", plaintext.Head(strings.TrimSuffix(line, "\n"), diffLineLimit))
		}
		if more := len(lines) - diffLinesShown; more > 0 {
			fmt.Fprintf(w, "  … and %d more lines, which --json shows\n", more)
		}
	}
	if more := len(p.Files) - filesShown; more > 0 {
		fmt.Fprintf(w, "… and %d more files, which --json lists.\n", more)
	}
	for _, undone := range p.Undoes {
		fmt.Fprintf(w, "This undoes %s.\n", oneLine(undone.String()))
	}
}

func (p plan) describe(w io.Writer) {
	p.describeFiles(w)
	rollsOut, size := false, domain.Bytes(p.UploadedBytes).Brief()
	for _, g := range p.Groups {
		describeChange(w, g)
		for _, release := range g.Releases {
			rollsOut = rollsOut || release.Effect == domain.RollsOut
		}
	}
	if len(p.Groups) == 0 {
		fmt.Fprintln(w, "No group changes.")
	}
	if !p.Applied {
		fmt.Fprintf(w, "This was a dry run, and nothing was applied. Files to upload: %d (%s).\n", p.UploadedFiles, size)
		return
	}
	fmt.Fprintf(w, "Applied. This is apply %d. Files uploaded: %d (%s).\n", p.Number, p.UploadedFiles, size)
	if rollsOut {
		fmt.Fprintln(w, "Follow the release with `spawner rollout status`.")
	}
}

func describeChange(w io.Writer, g domain.GroupPreview) {
	fmt.Fprintf(w, "Group %s %s\n", g.Group, map[domain.GroupChange]string{
		domain.GroupAdded: "is new.", domain.GroupEdited: "changes.", domain.GroupUnchanged: "keeps its settings.",
		domain.GroupRemoved: "is disabled, since the directory lacks it.",
	}[g.Change])
	for _, setting := range g.Settings {
		describeRow(w, "set", oneLine(fmt.Sprintf("%s: %s -> %s", setting.Field, cmp.Or(setting.From, "none"), cmp.Or(setting.To, "none"))))
	}
	if move := g.Move; move.To != "" {
		describeRow(w, "move", fmt.Sprintf("the world goes from %s to %s, and its server restarts after a countdown", move.From, move.To))
	}
	for _, release := range g.Releases {
		describeRelease(w, g.Group, release)
	}
	for _, server := range g.Start {
		if server.Host == "" {
			describeRow(w, "queue", fmt.Sprintf("%s (%s)", server.Name, server.Reason))
			continue
		}
		describeRow(w, "start", fmt.Sprintf("%s on %s, from revision %d of %s (%s)",
			server.Name, server.Host, server.Revision, server.Variant, server.Reason))
	}
	for _, server := range g.Drain {
		describeRow(w, "drain", fmt.Sprintf("%s on %s, players: %d (%s)", server.Name, server.Host, server.Players, server.Reason))
	}
	if g.Blocker.Message != "" {
		describeRow(w, "held back", oneLine(g.Blocker.Message))
	}
}

func describeRelease(w io.Writer, group domain.GroupID, r domain.ReleasePreview) {
	switch r.Effect {
	case domain.RollsOut:
		lines := []string{fmt.Sprintf("%s: revision %d -> %d", r.Variant, r.From, r.To)}
		if len(r.Replace) > 0 {
			lines = append(lines, "replaces "+strings.Join(r.Replace, ", "))
		}
		if len(r.Finish) > 0 {
			lines = append(lines, "lets games finish on "+strings.Join(r.Finish, ", "))
		}
		describeRow(w, "release", lines...)
	case domain.NextStart:
		describeRow(w, "release",
			fmt.Sprintf("%s takes effect when the server next starts; `spawner servers restart %s-1` does that now.", r.Variant, group))
		for _, file := range r.Left {
			describeRow(w, "left", oneLine(file.String()))
		}
		if r.Uncompared != "" {
			describeRow(w, "warning", "the world's files could not be compared with it: "+oneLine(r.Uncompared))
		}
	case domain.Withheld:
		describeRow(w, "warning",
			fmt.Sprintf("revision %d of %s was rolled back or undone, so revision %d keeps serving.", r.To, r.Variant, r.From),
			fmt.Sprintf("Mend it, or run `spawner rollout resume %s` to try it again.", group))
	}
}
