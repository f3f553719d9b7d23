package api

import (
	"cmp"
	"errors"
	"net/http"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/projections"
)

func (s *service) addRatingRoutes() {
	inGroup := parameter{"groupId", "Only this group."}
	handle(s, route{
		pattern: "GET /groups/{groupId}/leaderboard", name: "readLeaderboard", tag: tagRatings, access: anyServer,
		summary: "List a minigame's players by rating or by a statistic, highest first.",
		query: []parameter{
			{"by", "rating, wins, matches, abandons, or one of the game's statistics. By default rating in a ranked group, and else wins."},
			{"season", "By default the current one."},
			{"limit", "How many to list: 1 to 1000, and 10 by default."},
			{"cursor", "The next of the page before."},
		},
	}, readLeaderboard)
	handle(s, route{
		pattern: "GET /players/{player}/standings", name: "readStandings", tag: tagRatings, access: anyServer,
		summary: "Read a player's ratings and statistics, with their ranks.",
		query:   []parameter{inGroup, {"season", "By default each group's current one."}},
	}, readStandings)
	handle(s, route{
		pattern: "GET /players/{player}/outcomes", name: "listOutcomes", tag: tagRatings, access: anyServer,
		summary: "List a player's last matches, newest first, with what each did to the rating.",
		query:   []parameter{inGroup, {"limit", "How many to list: 1 to 1000, and 10 by default."}},
	}, listOutcomes)
	handle(s, route{
		pattern: "GET /sessions/{sessionId}/outcomes", name: "readOutcomes", tag: tagRatings, access: anyServer,
		summary: "Read what a match did for each of its players, best first.",
	}, readOutcomes)
	handleWithPlan(s, route{
		pattern: "POST /sessions/{sessionId}/void", name: "voidSession", tag: tagRatings, status: http.StatusAccepted, moderators: true,
		summary: "Strike out a match's result. Ratings and statistics become what they would have been without it.",
	}, voidSession)
	handleWithPlan(s, route{
		pattern: "POST /players/{player}/void", name: "voidPlayer", tag: tagRatings, status: http.StatusAccepted, moderators: true,
		summary: "Strike out every result that a player has had so far, in all groups and seasons.",
	}, voidPlayer)
}

func (c *call) ladders() *projections.Ladders { return c.network.Follower.Ladders }

// awaitCount lets a read show the match that has just ended.
func (c *call) awaitCount() error {
	if err := c.awaitHead(); err != nil {
		return err
	}
	return c.ladders().Await(c.context())
}

// matchmakings returns those of the minigames. A deleted one keeps its results, but has no current season.
func (c *call) matchmakings() map[domain.GroupID]domain.Matchmaking {
	all, _ := projections.Read(c.network.Follower, func(state *domain.State) (map[domain.GroupID]domain.Matchmaking, error) {
		all := map[domain.GroupID]domain.Matchmaking{}
		for g := range state.Groups() {
			if g.Type == domain.Minigame && !g.Deleted {
				all[g.ID] = g.Matchmaking
			}
		}
		return all, nil
	})
	return all
}

// ladderFilter checks a group and a season, each of which may be empty.
func (c *call) ladderFilter(group domain.GroupID) (wire.Ladder, error) {
	filter := wire.Ladder{Group: group, Season: domain.Season(c.QueryParam("season"))}
	if !plainName.MatchString(string(group)) {
		return filter, notFound("no minigame has the ID %.80q", group)
	} else if filter.Season != "" {
		return filter, filter.Season.Check()
	} else if _, known := c.matchmakings()[group]; group != "" && !known {
		return filter, notFound("no minigame has the ID %.80q; for one that was deleted, name the season too", group)
	}
	return filter, nil
}

func readLeaderboard(c *call, _ none) (board wire.Leaderboard, err error) {
	if _, isServer := c.actor.Instance(); !isServer { // a lobby asks again soon
		err = c.awaitCount()
	}
	limit, badLimit := c.number("limit", 10, 1, 1000)
	if err = cmp.Or(err, badLimit); err == nil {
		board, err = c.leaderboard(c.group(), int(limit))
	}
	if err != nil {
		return board, err
	}
	return board, nameAll(c, board.Items, func(r *wire.Ranked) (domain.PlayerID, *string) { return r.Player, &r.Name })
}

func (c *call) leaderboard(group domain.GroupID, limit int) (wire.Leaderboard, error) {
	filter, badFilter := c.ladderFilter(group)
	m, usual := c.matchmakings()[group], domain.ByWins
	if m.Ranked() {
		usual = domain.ByRating
	}
	by := cmp.Or(domain.Statistic(c.QueryParam("by")), usual)
	if err := cmp.Or(badFilter, by.Check()); err != nil {
		return wire.Leaderboard{}, err
	}
	return c.ladders().Leaderboard(c.context(), projections.LeaderboardQuery{
		Group: group, Season: cmp.Or(filter.Season, m.CurrentSeason()), By: by, Limit: limit, Cursor: c.QueryParam("cursor"),
	})
}

func readStandings(c *call, _ none) (standings wire.Standings, err error) {
	known, err := c.namedPlayer()
	if err == nil {
		err = c.awaitCount()
	}
	filter, badFilter := c.ladderFilter(domain.GroupID(c.QueryParam("groupId")))
	if err := cmp.Or(err, badFilter); err != nil {
		return standings, err
	}
	items, err := c.standingsOf(known.ID, filter)
	return wire.Standings{Player: known.ID, Name: known.Name, Items: items}, err
}

func (c *call) standingsOf(player domain.PlayerID, filter wire.Ladder) ([]wire.Standing, error) {
	minigames := c.matchmakings()
	return c.ladders().Standings(c.context(), player, func(l wire.Ladder) bool {
		m, exists := minigames[l.Group]
		return cmp.Or(filter.Group, l.Group) == l.Group && (exists || filter.Season != "") && cmp.Or(filter.Season, m.CurrentSeason()) == l.Season
	})
}

func listOutcomes(c *call, _ none) ([]wire.Outcome, error) {
	known, err := c.namedPlayer()
	if err == nil {
		err = c.awaitCount()
	}
	filter, badFilter := c.ladderFilter(domain.GroupID(c.QueryParam("groupId")))
	limit, badLimit := c.number("limit", 10, 1, 1000)
	if err := cmp.Or(err, badFilter, badLimit); err != nil {
		return nil, err
	}
	return c.ladders().RecentOutcomes(c.context(), known.ID, filter.Group, int(limit))
}

func (c *call) result() (domain.Result, error) {
	id := c.param("sessionId")
	if domain.CheckGeneratedID(id) != nil {
		return domain.Result{}, notFound("no match has the ID %.80q", id)
	}
	result, err := find(c, c.network.Follower.ReadModels.Results, id)
	if errors.Is(err, projections.ErrNotFound) {
		err = notFound("match %s has no result; one comes after the end of a ranked match, or of a game that reports placements", id)
	}
	return result, err
}

func readOutcomes(c *call, _ none) ([]wire.Outcome, error) {
	result, err := c.result()
	if err == nil {
		err = c.ladders().Await(c.context())
	}
	if err != nil {
		return nil, err
	}
	outcomes, err := c.ladders().Outcomes(c.context(), result)
	if err != nil {
		return nil, err
	}
	return outcomes, nameAll(c, outcomes, func(o *wire.Outcome) (domain.PlayerID, *string) { return o.Player, &o.Name })
}

func voidSession(c *call, _ none) (wire.Voided, error) {
	result, err := c.result()
	if err == nil {
		_, err = decide(c, domain.VoidResults{Session: result.Session, Affected: result.Players()})
	}
	return wire.Voided{Matches: 1}, err
}

func voidPlayer(c *call, _ none) (voided wire.Voided, err error) {
	known, err := c.namedPlayer()
	if err == nil {
		err = c.awaitCount()
	}
	if err == nil {
		voided.Matches, err = c.ladders().MatchesOf(c.context(), known.ID)
	}
	if err != nil {
		return voided, err
	} else if voided.Matches == 0 {
		return voided, notFound("player %s has no results", known.ID)
	}
	_, err = decide(c, domain.VoidResults{Player: known.ID})
	return voided, err
}
