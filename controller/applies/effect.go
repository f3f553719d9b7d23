package applies

import (
	"cmp"
	"fmt"
	"strings"

	"spawner/domain"
	"spawner/internal/plaintext"
)

// Effect is what an apply does to one group, in words.
type Effect struct {
	Headline string
	Rows     []Row
}

// Row is one thing that happens, under a label such as "start".
type Row struct {
	Label string
	Lines []string
}

func (e *Effect) add(label string, lines ...string) { e.Rows = append(e.Rows, Row{label, lines}) }

// EffectOn words a preview.
func EffectOn(g domain.GroupPreview) (e Effect) {
	e.Headline = fmt.Sprintf("Group %s %s", g.Group, map[domain.GroupChange]string{
		domain.GroupAdded: "is new.", domain.GroupEdited: "changes.", domain.GroupUnchanged: "keeps its settings.",
		domain.GroupRemoved: "is disabled, since the directory lacks it.",
	}[g.Change])
	for _, setting := range g.Settings {
		e.add("set", plaintext.OneLine(fmt.Sprintf("%s: %s -> %s", setting.Field, cmp.Or(setting.From, "none"), cmp.Or(setting.To, "none"))))
	}
	if move := g.Move; move.To != "" {
		e.add("move", fmt.Sprintf("the world goes from %s to %s, and its server restarts after a countdown", move.From, move.To))
	}
	for _, release := range g.Releases {
		e.addRelease(g.Group, release)
	}
	for _, server := range g.Start {
		if server.Host == "" {
			e.add("queue", fmt.Sprintf("%s (%s)", server.Name, server.Reason))
			continue
		}
		e.add("start", fmt.Sprintf("%s on %s, from revision %d of %s (%s)",
			server.Name, server.Host, server.Revision, server.Variant, server.Reason))
	}
	for _, server := range g.Drain {
		e.add("drain", fmt.Sprintf("%s on %s, players: %d (%s)", server.Name, server.Host, server.Players, server.Reason))
	}
	if g.Blocker.Message != "" {
		e.add("held back", plaintext.OneLine(g.Blocker.Message))
	}
	return e
}

func (e *Effect) addRelease(group domain.GroupID, r domain.ReleasePreview) {
	switch r.Effect {
	case domain.RollsOut:
		lines := []string{fmt.Sprintf("%s: revision %d -> %d", r.Variant, r.From, r.To)}
		if len(r.Replace) > 0 {
			lines = append(lines, "replaces "+strings.Join(r.Replace, ", "))
		}
		if len(r.Finish) > 0 {
			lines = append(lines, "lets games finish on "+strings.Join(r.Finish, ", "))
		}
		e.add("release", lines...)
	case domain.NextStart:
		e.add("release",
			fmt.Sprintf("%s takes effect when the server next starts; `spawner servers restart %s-1` does that now.", r.Variant, group))
		for _, file := range r.Left {
			e.add("left", plaintext.OneLine(file.String()))
		}
		if r.Uncompared != "" {
			e.add("warning", "the world's files could not be compared with it: "+plaintext.OneLine(r.Uncompared))
		}
	case domain.Withheld:
		e.add("warning",
			fmt.Sprintf("revision %d of %s was rolled back or undone, so revision %d keeps serving.", r.To, r.Variant, r.From),
			fmt.Sprintf("Mend it, or run `spawner rollout resume %s` to try it again.", group))
	}
}
