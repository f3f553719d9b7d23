package domain

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
)

const (
	// FirstSeason is that of a group that names none.
	FirstSeason Season = "1"

	statisticsPerPlayer = 16
	statisticsPerMatch  = 4000
	statisticLimit      = 1_000_000_000
)

// Season names a span of a group's results. Each begins with no ratings and no statistics.
type Season string

// Statistic names something that is summed up for each player.
type Statistic string

// The statistics that Spawner keeps itself.
const (
	ByRating   Statistic = "rating"
	ByWins     Statistic = "wins"
	ByMatches  Statistic = "matches"
	ByAbandons Statistic = "abandons"
)

var (
	seasonPattern    = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,31}$`)
	statisticPattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,31}$`)
)

// Check refuses what is no season's name.
func (s Season) Check() error {
	if !seasonPattern.MatchString(string(s)) {
		return refuse(Invalid, "season must be 1 to 32 lowercase letters, digits, dots or dashes, such as 2027-spring, not %.80q", s)
	}
	return nil
}

// Check refuses what is no statistic's name.
func (s Statistic) Check() error {
	if !statisticPattern.MatchString(string(s)) {
		return refuse(Invalid, "a statistic's name must be 1 to 32 lowercase letters, digits or underscores, a letter first, not %.80q", s)
	}
	return nil
}

// CurrentSeason is the one that matches count for as they end.
func (m Matchmaking) CurrentSeason() Season { return cmp.Or(m.Season, FirstSeason) }

// TeamPlace is how one team did. In a free-for-all each player is a team. Teams of one place drew.
type TeamPlace struct {
	Place   int        `json:"place" minimum:"1"`
	Players []PlayerID `json:"playerIds" minItems:"1"`
}

// Score is what a game says of how its players did.
type Score struct {
	Placements []TeamPlace                      `json:"placements,omitzero"`
	Statistics map[PlayerID]map[Statistic]int64 `json:"statistics,omitzero"`
}

func (score Score) check(session *Session) error {
	if len(score.Placements)+len(score.Statistics) == 0 {
		return nil
	}
	members, placed := PlayerSet{}, PlayerSet{}
	for _, m := range session.Members {
		members.add(m.Player)
	}
	for _, team := range score.Placements {
		if team.Place < 1 || team.Place > matchLimit || len(team.Players) == 0 {
			return refuse(Invalid, "each of the placements needs a place from 1 to %d, and at least one player", matchLimit)
		}
		for _, player := range team.Players {
			if !members.Has(player) {
				return refuse(Invalid, "placements: player %s is no member of session %s", player, session.ID)
			} else if placed.Has(player) {
				return refuse(Invalid, "placements lists %s twice", player)
			}
			placed.add(player)
		}
	}
	values := 0
	for _, player := range slices.SortedFunc(maps.Keys(score.Statistics), PlayerID.Compare) {
		if !members.Has(player) {
			return refuse(Invalid, "statistics: player %s is no member of session %s", player, session.ID)
		}
		own := score.Statistics[player]
		if values += len(own); len(own) > statisticsPerPlayer || values > statisticsPerMatch {
			return refuse(Invalid, "statistics may have %d values for a player, and %d in all", statisticsPerPlayer, statisticsPerMatch)
		}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			if err := checkStatistic(name, own[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkStatistic(name Statistic, value int64) error {
	switch {
	case name == ByRating || name == ByWins || name == ByMatches || name == ByAbandons:
		return refuse(Invalid, "statistics: Spawner counts %s itself", name)
	case value < -statisticLimit || value > statisticLimit:
		return refuse(Invalid, "statistics: %.80q must be from %d to %d, not %d", name, -statisticLimit, statisticLimit, value)
	}
	return name.Check()
}

// keptFor returns nil if the session will have no result.
func (score Score) keptFor(session *Session) *Score {
	given := len(score.Placements)+len(score.Statistics) > 0
	if !session.State.inGame() || !session.Rated && (!given || session.Teams != nil) {
		return nil
	}
	kept := new(Score)
	if len(score.Placements) > 0 {
		kept.Placements = score.Placements
	}
	if len(score.Statistics) > 0 {
		kept.Statistics = score.Statistics
	}
	return kept
}

// UnratedReason says why a ranked match counts for nothing.
type UnratedReason string

// The reasons.
const (
	UnratedServerFailed UnratedReason = "SERVER_FAILED"
	UnratedCutOff       UnratedReason = "PLAYER_CUT_OFF"
	UnratedCancelled    UnratedReason = "CANCELLED"
	UnratedNoPlacements UnratedReason = "NO_PLACEMENTS"
	UnratedNoOpponent   UnratedReason = "NO_OPPONENT"
)

// SessionScored is the result of a match, from which ratings, statistics and leaderboards follow.
type SessionScored struct {
	Session SessionID `json:"sessionId"`
	Season  Season    `json:"season"`
	// Rated is false if only statistics count, or nothing does.
	Rated   bool          `json:"rated,omitzero"`
	Unrated UnratedReason `json:"unrated,omitzero"`
	// Placements has all who played, best first.
	Placements []TeamPlace `json:"placements"`
	// Abandoned lose, however their teams did.
	Abandoned []PlayerID `json:"abandoned,omitzero"`
	// Undecided says that the game placed nobody, and several teams were left. Only those who abandoned it are rated.
	Undecided bool `json:"undecided,omitzero"`
}

// Type implements [Fact].
func (*SessionScored) Type() EventType { return "session.scored" }

func (e *SessionScored) apply(s *State) {
	session := existing(s.sessions, e.Session)
	session.Scored = true
	s.changes.Results = append(s.changes.Results, e.resultOf(session, s.position))
	note(s, &s.changes.Sessions, session)
	for _, team := range e.Placements {
		s.notePlayers(team.Players...)
	}
}

// settleResult follows a rated match from its start, and scores any match that has a result once nothing is in doubt.
func (s *step) settleResult(session *Session) {
	if session.Scored || session.LockedAt == 0 || !session.Rated && session.Score == nil {
		return
	}
	if session.State.Terminal() && session.Score == nil {
		delete(s.observations.doubts, session.ID)
	} else if !s.judgeDepartures(session) || !session.State.Terminal() {
		return
	}
	result := &SessionScored{Session: session.ID, Season: s.groups[session.Group].Matchmaking.CurrentSeason()}
	for n := range session.Members {
		if m := &session.Members[n]; m.missing() && m.Departure == Abandoned {
			result.Abandoned = append(result.Abandoned, m.Player)
		}
	}
	if result.Placements = session.placements(result.Abandoned); session.Rated {
		result.Unrated = session.whyUnrated(result)
		result.Rated = result.Unrated == ""
		result.Undecided = result.Rated && len(session.Score.Placements) == 0 && result.Placements[1].Place == 1
	}
	s.emit(result)
}

func (s *Session) whyUnrated(result *SessionScored) UnratedReason {
	blank := s.Score == nil || len(s.Score.Placements)+len(result.Abandoned) == 0
	switch {
	case s.EndReason == EndInstanceLost || s.EndReason == EndStartTimeout:
		return UnratedServerFailed
	case s.count(func(m *Member) bool { return m.missing() && m.Departure == CutOff }) > 0:
		return UnratedCutOff
	case blank && s.State == SessionStateCancelled:
		return UnratedCancelled
	case blank:
		return UnratedNoPlacements
	case len(result.Placements) < 2:
		return UnratedNoOpponent
	default:
		return ""
	}
}

// placements completes what the game reported. A player whom it left out joins a listed team-mate, or else comes last.
// A team whose players all abandoned the match comes after that.
func (s *Session) placements(abandoned []PlayerID) []TeamPlace {
	played, score := s.whoPlayed(), cmp.Or(s.Score, &Score{})
	placements, placeOf, last := []TeamPlace{}, map[PlayerID]int{}, 1
	add := func(place int, players []PlayerID) {
		if players = slices.DeleteFunc(slices.Clone(players), func(p PlayerID) bool { return !played.Has(p) }); len(players) > 0 {
			for _, player := range players {
				placeOf[player] = len(placements)
				delete(played, player)
			}
			placements = append(placements, TeamPlace{place, players})
		}
	}
	for _, team := range score.Placements {
		add(team.Place, team.Players)
		last = max(last, team.Place+1)
	}
	for _, team := range s.Teams {
		listed := slices.IndexFunc(team, func(p PlayerID) bool { _, placed := placeOf[p]; return placed })
		if listed < 0 {
			add(last, team)
			continue
		}
		for _, player := range team {
			if mates := &placements[placeOf[team[listed]]]; played.Has(player) {
				mates.Players = append(mates.Players, player)
				delete(played, player)
			}
		}
	}
	for _, player := range played.Sorted() {
		add(last, []PlayerID{player})
	}
	for n, team := range placements {
		if !slices.ContainsFunc(team.Players, func(p PlayerID) bool { return !slices.Contains(abandoned, p) }) {
			placements[n].Place = last + 1
		}
	}
	return renumber(placements)
}

// whoPlayed is those who began a rated match, and of any other those whom the game names.
func (s *Session) whoPlayed() PlayerSet {
	played := PlayerSet{}
	for _, m := range s.Members {
		if m.Began || !s.Rated && s.Score.Statistics[m.Player] != nil {
			played.add(m.Player)
		}
	}
	if !s.Rated {
		for _, team := range s.Score.Placements {
			for _, player := range team.Players {
				played.add(player)
			}
		}
	}
	return played
}

// renumber sorts, and gives each team the place after all who did better.
func renumber(placements []TeamPlace) []TeamPlace {
	slices.SortStableFunc(placements, func(a, b TeamPlace) int { return a.Place - b.Place })
	given, place := 0, 0
	for n := range placements {
		if placements[n].Place != given {
			given, place = placements[n].Place, n+1
		}
		placements[n].Place = place
	}
	return placements
}

// ResultsVoided strikes out one match, or all that a player has finished so far. Ratings and statistics become what they
// would have been without them.
type ResultsVoided struct {
	Session SessionID `json:"sessionId,omitzero"`
	Player  PlayerID  `json:"playerId,omitzero"`
	// Affected is the players of the one match.
	Affected []PlayerID `json:"affected,omitzero"`
}

// Type implements [Fact].
func (*ResultsVoided) Type() EventType { return "results.voided" }

func (e *ResultsVoided) apply(s *State) {
	s.changes.Voidings = append(s.changes.Voidings, &Voiding{e.Session, e.Player, s.position, s.time})
	if e.Session == "" {
		s.notePlayers(e.Player)
		return
	}
	s.notePlayers(e.Affected...)
	s.changes.Mentioned = append(s.changes.Mentioned, refTo(KindSession, e.Session))
}

// VoidResults names a match or a player. Results are a projection, so the caller checks that there are any.
type VoidResults ResultsVoided

func (c VoidResults) decide(s *step) (Done, error) {
	if (c.Session == "") == (c.Player == PlayerID{}) {
		return Done{}, refuse(Invalid, "name either a match or a player")
	}
	s.emit(new(ResultsVoided(c)))
	return Done{}, nil
}
