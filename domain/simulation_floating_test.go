package domain

func floatingLandmarks() []landmark {
	return append(landmarksOf("start", StartForForecast), landmarksOf("drain", DrainUnneeded, DrainForRoom)...)
}

// checkFloating sees that a forecast takes no pool past its bounds, in either direction.
func (w *world) checkFloating(fact Fact) {
	open := func(g *Group) (count int) {
		for i := range g.Members() {
			if i.State.Active() && i.State != InstanceStateDraining && !i.reserved() && !i.Soaking && (i.booting() || w.replica.usable(i)) {
				count++
			}
		}
		return count
	}
	switch e := fact.(type) {
	case *InstanceCreated:
		if g := w.replica.Group(e.Group); e.Reason == StartForForecast {
			w.expect(g.Forecast.Players > 0, "group %s started a server ahead, and expects nobody", g.ID)
			w.expect(g.Type == Hub || open(g) <= g.Bounds().MaximumWarm, "a forecast took group %s past its warm maximum", g.ID)
		}
	case *InstanceDraining:
		if i := w.replica.Instance(e.Instance); e.Reason == DrainUnneeded || e.Reason == DrainForRoom {
			g := w.replica.Group(i.Group)
			w.expect(i.load() == 0, "%s was stopped as unneeded, and has players", i.Name())
			w.expect(open(g) >= g.Bounds().MinimumWarm, "%s was stopped as unneeded, and its pool needs it", i.Name())
		}
	}
}
