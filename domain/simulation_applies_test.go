package domain

import (
	"errors"
	"fmt"
	"slices"
)

func applyLandmarks() []landmark { return landmarksOf("apply", "taken", "stale", "unconfirmed") }

// applyFiles plans on what the replica shows and applies a while later, sometimes from a directory that has lost the hub's file.
func (w *world) applyFiles() {
	basis := w.replica.LatestApply().Number
	w.after(w.seconds(0, 20), func() {
		if w.healed || w.owner == nil {
			return
		}
		apply := ApplyFiles{Configuration: w.configuration(), Tree: Checksum(fmt.Sprint("tree ", w.random.Uint64())), Basis: basis}
		if w.chance(30) {
			apply.Configuration.Groups = slices.DeleteFunc(apply.Configuration.Groups, func(g GroupSpec) bool { return g.Type == Hub })
		}
		overtaken, inUse := w.owner.LatestApply().Number != basis, false
		for _, i := range w.owner.instances {
			g := w.owner.Group(i.Group)
			inUse = inUse || i.State.Active() && !i.queued() && g != nil && g.Enabled && apply.Configuration.lacks(g)
		}
		decide(w, Request{Actor: pick[Actor](w, Files, "key:one", "key:two")}, apply, func(_ Done, err error) {
			refusal, refused := errors.AsType[*Refusal](err)
			w.expect(refused || !overtaken, "an apply overwrote those since apply %d", basis)
			w.expect(refused || !inUse, "an apply removed a running group unasked")
			switch {
			case !refused:
				w.reached.note("apply", "taken")
			case refusal.Kind == Stale:
				w.reached.note("apply", "stale")
			case refusal.Kind == Unconfirmed:
				w.reached.note("apply", "unconfirmed")
			}
		})
	})
}

// checkRevision sees that a revision of the directory's variants names one content.
func (w *world) checkRevision(fact Fact) {
	e, defined := fact.(*VariantDefined)
	if !defined || w.plan.variants[e.Variant.ID].ID == "" {
		return
	}
	for _, other := range w.replica.variants {
		w.expect(other.ID != e.Variant.ID || other.Checksum == e.Variant.Checksum || other.Revision != e.Variant.Revision,
			"two contents of %s share revision %d", other.ID, other.Revision)
	}
}
