package domain

// hasStrangers reports whether a server that waits for a match has players on it. It may be playing a match that the
// log has lost, so it is never given one: it drains, and stops once they have left.
func (s *State) hasStrangers(i *Instance) bool {
	return len(i.Players) > 0 && !i.reserved() && !i.Soaking && s.groups[i.Group].Type == Minigame
}

// doubtWarmServers keeps matches from each server that waits for one, until its next roster or ping shows that it still does.
func (s *step) doubtWarmServers() {
	for i := range s.Instances() {
		if i.routable() && !i.reserved() && s.groups[i.Group].Type == Minigame {
			s.apart()
			s.emit(&InstanceSilenceChanged{Instance: i.ID, Silent: true, Restored: true})
		}
	}
}
