package domain

import "fmt"

// DefaultCountdown is how long players are warned before their server stops.
const DefaultCountdown = Minute

// countdownMarks are the times before a stop at which its warning is repeated.
var countdownMarks = []Duration{
	30 * Minute, 15 * Minute, 10 * Minute, 5 * Minute, 2 * Minute, Minute,
	30 * Second, 10 * Second, 5 * Second, 4 * Second, 3 * Second, 2 * Second, Second, 0,
}

// countdown is how far an owner has come in warning a server's players. A new owner begins with a warning of its own.
type countdown struct{ deadline, warnAgainAt Time }

// countDown is [step.reached] for a deadline that a server's players are warned of. It is over at once if nobody is on,
// and needs no answer from the server. What completes "The server ... in 30 seconds".
func (s *step) countDown(i *Instance, deadline Time, what string) (over bool) {
	if i.PlayerCount() == 0 || s.reached(deadline) {
		return true
	}
	told := &s.watch(i).countdown
	if told.deadline != deadline || told.warnAgainAt <= s.now {
		left := max(s.now.Until(deadline), Second)
		s.broadcast(i, fmt.Sprintf("The server %s in %s.", what, spoken(left)))
		for _, mark := range countdownMarks {
			if mark < left {
				*told = countdown{deadline, deadline.Add(-mark)}
				break
			}
		}
	}
	s.wakeAt(told.warnAgainAt)
	return false
}

// spoken rounds to minutes from two minutes on.
func spoken(left Duration) string {
	switch {
	case left == Second:
		return "1 second"
	case left == Minute:
		return "1 minute"
	case left < 2*Minute:
		return fmt.Sprintf("%d seconds", left/Second)
	default:
		return fmt.Sprintf("%d minutes", (left+Minute/2)/Minute)
	}
}

// broadcast shows text to all on a server. Velocity's console has no command for that.
func (s *step) broadcast(i *Instance, text string) {
	switch configurator := s.variants[i.Checksum].Configurator; {
	case configurator == BungeeCordProxy:
		s.typeInto(i, "alert "+text)
	case !configurator.IsVelocity():
		s.typeInto(i, "say "+text)
	}
}

// typeInto has a line typed at most once. The order is not repeated, since a late line is worse than none.
func (s *step) typeInto(i *Instance, line string) {
	s.Orders = append(s.Orders, Order{Operation: Type, Command: newID[CommandID](s), Host: i.Host, Instance: i.ID, Line: line})
}
