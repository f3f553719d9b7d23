package domain

// launchDelayLimit is about as long as a player's move to a server takes.
const launchDelayLimit = Second

// launchDelay holds a spare server back while players arrive on its host, since a JVM's boot would slow their move. The
// delay is a small share of a boot, so that it costs the pool little.
func (s *step) launchDelay(i *Instance) Duration {
	target := s.arrivingAt
	if target == nil || target.Host != i.Host || i.Reason == StartForSession {
		return 0
	}
	boot := Duration(max(target.ReadyAt-target.StartedAt, 0)) * Second / 1000
	return min(boot/5, launchDelayLimit)
}
