package domain

import (
	"slices"
	"strings"
)

func bridgeLandmarks() []landmark { return landmarksOf("proxy's bridge", "kept", "dropped") }

// dropBridge applies files from which a proxy's bridge is gone, and then the right ones again.
func (w *world) dropBridge() {
	c := w.configuration()
	n := slices.IndexFunc(c.Groups, GroupSpec.IsProxy)
	if n < 0 {
		return
	}
	choice := &c.Groups[n].Variants[0]
	v := w.plan.variants[choice.ID]
	v.Checksum, v.Bridge.Missing = v.Checksum+" without its bridge", true
	choice.Checksum, c.Variants = v.Checksum, append(c.Variants, v)
	decide(w, Request{Actor: Files}, Configure{c}, func(_ Done, err error) {
		if err != nil {
			w.expect(strings.Contains(err.Error(), VelocityBridge.Jar()), "a configuration was refused: %v", err)
			w.reached.note("proxy's bridge", "kept")
		}
		w.configure()
	})
}

func (w *world) checkBridge(fact Fact) {
	e, configured := fact.(*GroupConfigured)
	if !configured || !e.Group.Enabled || !w.replica.Variant(e.Group.Variants[0].Checksum).Bridge.Missing {
		return
	}
	w.reached.note("proxy's bridge", "dropped")
	for _, i := range w.replica.Group(e.Group.ID).pool.members {
		w.expect(i.State != InstanceStateRunning || w.replica.Variant(i.Checksum).Bridge.Missing, "%s lost its bridge", i.Name())
	}
}
