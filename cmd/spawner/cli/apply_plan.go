package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"spawner/domain"
)

// plan is what `apply` would do, or has done.
type plan struct {
	Applied bool                  `json:"applied"`
	Groups  []domain.GroupPreview `json:"groups"`
	Files   int                   `json:"uploadedFiles"`
	Bytes   int64                 `json:"uploadedBytes"`
}

func (p plan) describe(w io.Writer) {
	rollsOut := false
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
		fmt.Fprintf(w, "This was a dry run, and nothing was applied. Files to upload: %d (%s).\n", p.Files, domain.Bytes(p.Bytes).Brief())
		return
	}
	fmt.Fprintf(w, "Applied. Files uploaded: %d (%s).\n", p.Files, domain.Bytes(p.Bytes).Brief())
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
		describeRow(w, "set", fmt.Sprintf("%s: %s -> %s", setting.Field, cmp.Or(setting.From, "none"), cmp.Or(setting.To, "none")))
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
			fmt.Sprintf("%s takes effect when the server next starts; `spawner servers stop %s-1` restarts it.", r.Variant, group))
	case domain.Withheld:
		describeRow(w, "warning",
			fmt.Sprintf("revision %d of %s was rolled back or undone, so revision %d keeps serving.", r.To, r.Variant, r.From),
			fmt.Sprintf("Mend it, or run `spawner rollout resume %s` to try it again.", group))
	}
}
