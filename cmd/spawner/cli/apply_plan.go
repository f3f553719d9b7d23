package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"spawner/api/wire"
	"spawner/controller/applies"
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
		effect := applies.EffectOn(g)
		fmt.Fprintln(w, effect.Headline)
		for _, row := range effect.Rows {
			describeRow(w, row.Label, row.Lines...)
		}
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
