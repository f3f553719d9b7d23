package domain

func floatingLandmarks() []landmark {
	return append(landmarksOf("start", StartForForecast), landmarksOf("drain", DrainUnneeded, DrainForRoom)...)
}

// checkFloating sees that a forecast takes no pool past its bounds, in either direction.
func (w *world) checkFloating(fact Fact) {
	open := func(g *Group) (count int) {
		for i := range g.Members() {
			serves := i.booting() && !i.queued() || w.replica.usable(i)
			if serves && i.State != InstanceStateDraining && !i.reserved() && !i.Soaking {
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
	case *InstancePlaced:
		w.checkKeptRoom(w.replica.Instance(e.Instance))
	case *InstanceDraining:
		if i := w.replica.Instance(e.Instance); e.Reason == DrainUnneeded || e.Reason == DrainForRoom {
			g := w.replica.Group(i.Group)
			w.expect(i.load() == 0, "%s was stopped as unneeded, and has players", i.Name())
			w.expect(open(g) >= g.Bounds().MinimumWarm, "%s was stopped as unneeded, and its pool needs it", i.Name())
		}
	}
}

// checkKeptRoom is for a server that has just been placed.
func (w *world) checkKeptRoom(i *Instance) {
	g, free := w.replica.Group(i.Group), w.replica.Host(i.Host).free()
	for other := range w.replica.Groups() {
		if room := other.KeptRoom; room.Host == i.Host && other != g && g.Type == Minigame && g.Priority <= other.Priority {
			w.expect(i.Resources.covers(room.Need) || free.covers(room.Need), "%s took the room that is kept for %s", i.Name(), other.ID)
		}
	}
}
