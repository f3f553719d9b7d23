package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/rating"
	"spawner/domain/teams"
)

// results returns what a follower would be given.
func (n *scene) results() (results []*Result) {
	state := NewState()
	for _, event := range n.log {
		_, changes, err := event.applyTo(state)
		require.NoError(n.t, err)
		results = append(results, changes.Results...)
	}
	return results
}

func inOrder(sides ...[]PlayerID) (score Score) {
	for n, team := range sides {
		score.Placements = append(score.Placements, TeamPlace{n + 1, team})
	}
	return score
}

func TestWhoAbandonsLosesAndAFailureLeavesTheMatchUnrated(t *testing.T) {
	firstWins := func(n *scene, i *Instance) {
		do(n, GameFinished{Instance: i.ID, Session: i.Session, Score: inOrder(playerIDs(1), playerIDs(2))})
	}
	late := func(n *scene, report Command[Done]) {
		_, err := attempt(n, Request{Actor: Operator, Age: 5 * Second}, report)
		require.NoError(n.t, err)
	}
	// freeze begins just after a heartbeat, which leaves the shortest silence.
	freeze := func(n *scene, i *Instance, span Duration) {
		do(n, Heartbeat{Instance: i.ID, Players: n.rosters[i.ID]})
		n.frozen[i.ID] = true
		n.pass(span)
	}
	thaw := func(n *scene, i *Instance) {
		n.frozen[i.ID] = false
		do(n, Heartbeat{Instance: i.ID, Players: n.rosters[i.ID]})
	}
	toHub := func(n *scene, i *Instance) {
		n.vanish(i, 2)
		n.reach("a", n.named("lobby-1"), 2)
	}
	for name, c := range map[string]struct {
		play      func(*scene, *Instance)
		unrated   UnratedReason
		abandoned []PlayerID
		points    [2]int
	}{
		"played out": {play: firstWins, points: [2]int{1579, 1421}},
		"the winner logs off afterwards": {points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			firstWins(n, i)
			n.quit(i, 1)
			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
		}},
		"the winner's logoff overtakes the result": {points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
			late(n, GameFinished{Instance: i.ID, Session: i.Session, Score: inOrder(playerIDs(1), playerIDs(2))})
		}},
		"the loser's logoff overtakes the elimination": {points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			do(n, Disconnect{Player: playerID(2), Proxy: "a"})
			late(n, PlayerEliminated{i.ID, i.Session, playerID(2)})
			firstWins(n, i)
		}},
		"a quit and the result are both late": {abandoned: playerIDs(1), points: [2]int{1421, 1579}, play: func(n *scene, i *Instance) {
			n.pass(10 * Second)
			late(n, Disconnect{Player: playerID(1), Proxy: "a"})
			late(n, GameFinished{Instance: i.ID, Session: i.Session, Score: inOrder(playerIDs(1), playerIDs(2))})
		}},
		"the game's winner had quit": {abandoned: playerIDs(1), points: [2]int{1421, 1579}, play: func(n *scene, i *Instance) {
			n.quit(i, 1)
			firstWins(n, i)
			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
		}},
		"the game gives up on a quitter": {abandoned: playerIDs(2), points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			do(n, Disconnect{Player: playerID(2), Proxy: "a"})
			n.quit(i, 2)
			do(n, GameCancelled{Instance: i.ID, Session: i.Session})
		}},
		"the proxy was shut down by hand": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			do(n, Disconnect{Player: playerID(2), Proxy: "a", Stopping: true})
			n.quit(i, 2)
			firstWins(n, i)
		}},
		"a rescue from a frozen server": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			freeze(n, i, 12*Second)
			toHub(n, i)
			thaw(n, i)
			firstWins(n, i)
		}},
		"only the proxy lost the server": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			n.vanish(i, 2)
			do(n, ReportConnection{Player: playerID(2), Instance: n.named("lobby-1").ID, Proxy: "a", Rescued: true})
			firstWins(n, i)
		}},
		"a rescue that found no hub": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			n.quit(i, 2)
			do(n, Disconnect{Player: playerID(2), Proxy: "a", Rescued: true})
			firstWins(n, i)
		}},
		"the server thaws during the rescue": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			freeze(n, i, 12*Second)
			thaw(n, i)
			n.pass(2 * Second)
			n.quit(i, 2)
			toHub(n, i)
			firstWins(n, i)
		}},
		"the proxy gives up on a server that hangs": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			freeze(n, i, 10*Second)
			do(n, ReportHang{i.ID})
			n.pass(20 * Second)
			do(n, Disconnect{Player: playerID(2), Proxy: "a"})
			n.quit(i, 2)
			thaw(n, i)
			firstWins(n, i)
		}},
		"a short lag is no excuse": {abandoned: playerIDs(2), points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			freeze(n, i, 9*Second)
			toHub(n, i)
			n.pass(9 * Second)
			thaw(n, i)
			firstWins(n, i)
		}},
		"a freeze that is over is no excuse": {abandoned: playerIDs(2), points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			freeze(n, i, 12*Second)
			thaw(n, i)
			n.pass(rescueTime)
			toHub(n, i)
			firstWins(n, i)
		}},
		"a heartbeat that was held up is no excuse": {abandoned: playerIDs(2), points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			freeze(n, i, 12*Second)
			toHub(n, i)
			late(n, Heartbeat{Instance: i.ID, Players: playerIDs(1, 2)})
			thaw(n, i)
			firstWins(n, i)
		}},
		"a logoff overtakes the result after an outage": {points: [2]int{1579, 1421}, play: func(n *scene, i *Instance) {
			freeze(n, i, 20*Second)
			do(n, Disconnect{Player: playerID(1), Proxy: "a"})
			late(n, GameFinished{Instance: i.ID, Session: i.Session, Score: inOrder(playerIDs(1), playerIDs(2))})
		}},
		"the proxy crashed": {unrated: UnratedCutOff, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			n.quit(i, 2)
			firstWins(n, i)
		}},
		"the server crashed": {unrated: UnratedServerFailed, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) { n.exit(i, "") }},
		"the host failed": {unrated: UnratedServerFailed, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			n.agents["host-a"].cut, n.frozen[i.ID] = true, true
			n.pass(5 * Minute)
		}},
		"staff called it off": {unrated: UnratedCancelled, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			do(n, CancelSession{Session: i.Session})
		}},
		"no placements": {unrated: UnratedNoPlacements, points: [2]int{1500, 1500}, play: func(n *scene, i *Instance) {
			do(n, GameFinished{Instance: i.ID, Session: i.Session})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, byRating(duel()), lobby()).bootAll()
			_, i := n.play(1, 2)
			n.reach("a", i, 1, 2)
			c.play(n, i)
			n.pass(ReportRound)
			results, standings := n.results(), map[PlayerID]Standing{}
			require.Len(t, results, 1)
			results[0].AddTo(standings)
			assert.Equal(t, c.unrated, results[0].Unrated)
			assert.Equal(t, c.abandoned, results[0].Abandoned)
			points := [2]int{standings[playerID(1)].Estimate().Points(), standings[playerID(2)].Estimate().Points()}
			assert.Equal(t, c.points, points)
		})
	}
}

func TestAQuitterLosesThoughTheTeamWins(t *testing.T) {
	n := newScene(t, byRating(minigameOf("pairs", Capacity{0, 5, 1, 2}, teamsOf(2, 2, 4)))).bootAll()
	session, i := n.play(1, 2, 3, 4)
	quitter, mate := session.Teams[0][0], session.Teams[0][1]
	do(n, ReportQuit{Instance: i.ID, Player: quitter})
	do(n, GameFinished{Instance: i.ID, Session: session.ID, Score: inOrder([]PlayerID{mate})})
	standings := map[PlayerID]Standing{}
	n.results()[0].AddTo(standings)
	assert.Equal(t, map[Statistic]int64{ByRating: 1559, ByMatches: 1, ByWins: 1, ByAbandons: 0}, standings[mate].Figures())
	assert.Equal(t, map[Statistic]int64{ByRating: 1441, ByMatches: 1, ByWins: 0, ByAbandons: 1}, standings[quitter].Figures())
	assert.Equal(t, 1441, standings[session.Teams[1][0]].Skill.Points())
}

func TestAGameThatIsCalledOffWithTeamsLeftRatesOnlyItsQuitter(t *testing.T) {
	for name, rules := range map[string]teams.Rules{"pairs": teamsOf(2, 2, 4), "free for all": teamsOf(4, 1, 4)} {
		t.Run(name, func(t *testing.T) {
			n := newScene(t, byRating(minigameOf("game", Capacity{0, 5, 1, 2}, rules))).bootAll()
			session, i := n.play(1, 2, 3, 4)
			n.quit(i, 4)
			do(n, GameCancelled{Instance: i.ID, Session: session.ID})
			favourite := rating.Newcomer()
			favourite.Mean *= 1.2
			standings := map[PlayerID]Standing{playerID(1): {Skill: favourite}}
			n.results()[0].AddTo(standings)
			assert.Equal(t, favourite, standings[playerID(1)].Skill)
			for _, stayed := range playerIDs(2, 3) {
				assert.Equal(t, map[Statistic]int64{ByMatches: 1, ByWins: 0, ByAbandons: 0}, standings[stayed].Figures())
			}
			assert.Less(t, standings[playerID(4)].Estimate().Points(), rating.Start)
			assert.EqualValues(t, 1, standings[playerID(4)].Statistics[ByAbandons])
		})
	}
}

func TestAGroupThatIsNotRankedCountsOnlyWhatItsGameReports(t *testing.T) {
	n, standings := newScene(t, duel()), map[PlayerID]Standing{}
	kills := map[PlayerID]map[Statistic]int64{playerID(1): {"kills": 3}}
	draw := Score{Placements: []TeamPlace{{1, playerIDs(1)}, {1, playerIDs(2)}}}
	for _, score := range []Score{{}, {Statistics: kills}, draw, {inOrder(playerIDs(1), playerIDs(2)).Placements, kills}} {
		session, i := n.bootAll().play(1, 2)
		do(n, GameFinished{Instance: i.ID, Session: session.ID, Score: score})
		n.quit(i, 1, 2)
	}
	for _, result := range n.results() {
		result.AddTo(standings)
	}
	assert.Equal(t, map[Statistic]int64{ByMatches: 3, ByWins: 1, ByAbandons: 0, "kills": 6}, standings[playerID(1)].Figures())
	assert.Equal(t, map[Statistic]int64{ByMatches: 2, ByWins: 0, ByAbandons: 0}, standings[playerID(2)].Figures())
}

func TestAScoreThatMakesNoSenseIsRefused(t *testing.T) {
	n := newScene(t, byRating(duel())).bootAll()
	session, i := n.play(1, 2)
	of := func(name Statistic, value int64) Score {
		return Score{Statistics: map[PlayerID]map[Statistic]int64{playerID(1): {name: value}}}
	}
	for message, score := range map[string]Score{
		"is no member": inOrder(playerIDs(3)), "twice": inOrder(playerIDs(1), playerIDs(1)), "at least one player": inOrder(nil),
		"counts wins itself": of(ByWins, 1), "lowercase": of("Kills", 1), "must be from": of("kills", 1<<40),
	} {
		refused(n, GameFinished{Instance: i.ID, Session: session.ID, Score: score}, Invalid, message)
	}
}
