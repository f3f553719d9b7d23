package api

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

const (
	playersOnPage     = 200
	ranksOnPage       = 100
	similarNames      = 20
	matchesOfPlayer   = 10
	lostMatchesOnPage = 20
)

// whyPage shows whatever was searched for, or else the players whose names begin so.
func whyPage(c *call) (dashboard.View, error) {
	view, subject := dashboard.Why{Place: c.place()}, strings.TrimSpace(c.QueryParam("q"))
	if subject == "" {
		return view, nil
	}
	explanation, err := c.explain(subject)
	if err == nil && explanation.Kind == domain.KindPlayer {
		return c.playerView(explanation)
	} else if err == nil {
		view.Explanation = explanation
		return view, nil
	}
	if view.Refusal, err = refusalIn(err); err != nil {
		return nil, err
	}
	if crash, err := c.crashView(subject); !isRefusal(err, domain.NotFound) { // a trace is in no event
		return crash, err
	}
	if domain.CheckPlayerName(subject) != nil {
		return view, nil
	}
	similar, err := c.network.Names.Beginning(c.context(), subject, similarNames)
	for _, player := range similar {
		view.Similar = append(view.Similar, player.ID)
	}
	return view, err
}

func playersPage(c *call) (dashboard.View, error) {
	online, err := c.playersOnline(playersOnPage)
	view := dashboard.Players{Place: c.place(), Players: online, Groups: c.network.Follower.Groups()}
	view.Refusal, err = refusalIn(err)
	return view, err
}

func playerPage(c *call) (dashboard.View, error) {
	explanation, err := c.explain(domain.Ref{Kind: domain.KindPlayer, ID: c.param("player")}.String())
	if err != nil {
		return nil, err
	}
	return c.playerView(explanation)
}

func (c *call) playerView(timeline wire.Explanation) (_ dashboard.View, err error) {
	view := dashboard.Player{Timeline: timeline, Groups: c.network.Follower.Groups()}
	if view.Player, err = c.describePlayer(timeline.ID); err != nil {
		return nil, err
	}
	view.Exempt, _ = projections.Read(c.network.Follower, func(state *domain.State) (bool, error) { return state.Exempt(view.ID), nil })
	matches, err := c.chronicle().MatchesOf(c.context(), view.ID, matchesOfPlayer)
	if err != nil {
		return nil, err
	}
	if view.Standings, err = c.standingsOf(view.ID, wire.Ladder{}); err != nil {
		return nil, err
	}
	if view.Outcomes, err = c.ladders().RecentOutcomes(c.context(), view.ID, "", matchesOfPlayer); err != nil {
		return nil, err
	}
	servers, err := c.serversOf(append(slices.Clone(matches), wire.Session{Instance: view.Instance})...)
	for _, match := range matches {
		view.Matches = append(view.Matches, dashboard.Played{Session: match, Server: servers[match.Instance]})
	}
	view.On = servers[view.Instance]
	return view, err
}

// outcomesOf returns none until the match's result is counted. A page does not wait for that, since it is drawn again.
func (c *call) outcomesOf(match wire.Session) ([]wire.Outcome, error) {
	if !match.State.Terminal() {
		return nil, nil
	}
	results, err := c.network.Follower.ReadModels.Results.FindAll(c.context(), []string{string(match.ID)})
	if len(results) == 0 {
		return nil, err
	}
	return c.ladders().Outcomes(c.context(), results[0])
}

// leaderboardsPage begins with a ranked game, if there is one.
func leaderboardsPage(c *call) (_ dashboard.View, err error) {
	games := c.matchmakings()
	view := dashboard.Leaderboards{Place: c.place(), Games: slices.Sorted(maps.Keys(games))}
	if len(games) == 0 {
		return view, nil
	}
	usual := view.Games[max(0, slices.IndexFunc(view.Games, func(g domain.GroupID) bool { return games[g].Ranked() }))]
	view.Leaderboard, err = c.leaderboard(cmp.Or(domain.GroupID(c.QueryParam("groupId")), usual), ranksOnPage)
	return view, err
}

func crashesPage(c *call) (dashboard.View, error) {
	traces, err := c.network.Texts.Traces(c.context())
	return dashboard.Crashes{Traces: traces}, err
}

func crashPage(c *call) (dashboard.View, error) { return c.crashView(c.param("subject")) }

func (c *call) crashView(subject string) (dashboard.View, error) {
	skipped, badCursor := c.number("cursor", 0, 0, math.MaxInt32)
	crash, err := c.network.Texts.Crash(c.context(), subject)
	if err := cmp.Or(badCursor, err); err != nil {
		return nil, err
	}
	if !c.chronicle().Trusted {
		crash.Texts = nil
	}
	view, rest := dashboard.Crash{Place: c.place(), CrashDetail: crash}, crash.Matches[min(int(skipped), len(crash.Matches)):]
	if len(rest) > lostMatchesOnPage {
		rest, view.Next = rest[:lostMatchesOnPage], strconv.Itoa(int(skipped)+lostMatchesOnPage)
	}
	ids := make([]string, len(rest))
	for n, id := range rest {
		ids[n] = string(id)
	}
	matches, err := c.network.Follower.ReadModels.Sessions.FindAll(c.context(), ids)
	// A server may crash after its game.
	view.Lost = slices.DeleteFunc(matches, func(m wire.Session) bool { return m.State == domain.SessionStateFinished })
	return view, err
}
