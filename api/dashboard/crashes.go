package dashboard

import (
	"spawner/api/wire"
	"spawner/domain"
)

// Crashes lists the crashes by trace.
type Crashes struct{ Traces []wire.Trace }

func (Crashes) heading() heading {
	return heading{template: "crashes", title: "Crashes", section: "crashes"}
}

// Crash shows one crash, and a page of the matches that were lost to any with its trace.
type Crash struct {
	Place
	wire.CrashDetail
	Lost []wire.Session
	// Next is the cursor of the following page, if there is one.
	Next string
}

func (c Crash) heading() heading {
	return heading{template: "crash", title: "Crash of " + c.Name, section: "crashes"}
}

// Victims leaves out those whose match was over anyway. Others may seem to have quit, since a proxy sees them go first.
func (Crash) Victims(match wire.Session) (players []domain.PlayerID) {
	for _, m := range match.Members {
		if m.Left != domain.LeftWithdrawn && m.Left != domain.LeftEliminated {
			players = append(players, m.Player)
		}
	}
	return players
}
