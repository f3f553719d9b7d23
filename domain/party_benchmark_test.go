package domain

import (
	"fmt"
	"testing"
)

func (a *arena) logIn() PlayerID {
	a.players++
	must(a, ReportConnection{Player: playerID(a.players), Proxy: "proxy"})
	return playerID(a.players)
}

func (a *arena) formParty() (leader PlayerID) {
	leader, guest := a.logIn(), a.logIn()
	must(a, InviteToParty{leader, guest})
	must(a, JoinParty{Player: guest})
	return leader
}

// BenchmarkParty times all that two players do: both logins, the invitation, its acceptance, a private match, and the party's end.
func BenchmarkParty(b *testing.B) {
	for _, scale := range []struct{ parties, servers int }{{100, 100}, {50_000, 10_000}} {
		b.Run(fmt.Sprintf("%d_parties/%d_servers", scale.parties, scale.servers), func(b *testing.B) {
			a := newArena(b, teamsOf(2, 1, 2), scale.servers)
			for range scale.parties {
				a.formParty()
			}
			a.inRounds(func() {
				leader := a.formParty()
				must(a, StartPrivateMatch{Group: "game", Leader: leader})
				must(a, LeaveParty{leader})
			})
		})
	}
}
