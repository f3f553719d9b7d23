package domain

// withdrawalsPerMinute is far more often than anybody changes their mind.
const withdrawalsPerMinute = 20

// withdrawals counts how often players have left a queue in the current minute. Each round trip is two events, kept for good.
type withdrawals struct {
	until    Time
	byPlayer map[PlayerID]int
}

func (w *withdrawals) count(players []PlayerID, now Time) {
	if w.until <= now {
		*w = withdrawals{until: now.Add(Minute), byPlayer: map[PlayerID]int{}}
	}
	for _, player := range players {
		w.byPlayer[player]++
	}
}

// check refuses an enqueue, since a player must always be able to leave.
func (w *withdrawals) check(player PlayerID, now Time) error {
	if w.until > now && w.byPlayer[player] >= withdrawalsPerMinute {
		return refuse(Conflict, "player %s has left a queue %d times within a minute, and may queue again in %s",
			player, withdrawalsPerMinute, max(now.Until(w.until), Second))
	}
	return nil
}
