package domain

import (
	"cmp"
	"slices"
	"strconv"

	"spawner/domain/teams"
)

// StartPrivateMatch forms a match that nobody else joins. Each of its teams is one ticket.
type StartPrivateMatch struct {
	Group GroupID
	Teams [][]PlayerID `json:",omitzero"`
	// Leader stands in for the teams: those of the leader's party who are online are dealt into them.
	Leader PlayerID `json:",omitzero"`
	// Variant is the map, if it matters.
	Variant VariantID `json:",omitzero"`
	// Rated has the match count, in a group that has ratings.
	Rated bool `json:",omitzero"`
	// Duel has the match start only if the player of the first team has challenged that of the second.
	Duel bool `json:",omitzero"`
}

// PrivateMatch is the result of [StartPrivateMatch].
type PrivateMatch struct {
	Session SessionID `json:"sessionId"`
}

func (c StartPrivateMatch) decide(s *step) (PrivateMatch, error) {
	if err := c.checkTeams(); err != nil {
		return PrivateMatch{}, err
	}
	g, err := s.openMinigame(c.Group)
	if err == nil && c.Teams == nil {
		c.Teams, err = s.dealParty(c.Leader, g)
	}
	if err == nil && c.Duel {
		err = s.checkChallenge(c.Teams[0][0], c.Teams[1][0], g)
	}
	if err == nil {
		err = cmp.Or(c.checkTerms(g), s.checkLineUp(g, c.Teams), s.checkServer(g, c.variants()))
	}
	if err != nil {
		return PrivateMatch{}, err
	}
	return PrivateMatch{c.form(s, g).ID}, nil
}

func (c StartPrivateMatch) form(s *step, g *Group) *Session {
	formed := &SessionFormed{
		Session: newID[SessionID](s), Group: g.ID, Rules: g.Matchmaking.Rules,
		Teams: c.Teams, Variants: c.variants(), Rated: c.Rated, Private: true,
	}
	for n, team := range c.Teams {
		id, party := newID[TicketID](s), PartyID(string(formed.Session)+"-"+strconv.Itoa(n+1))
		s.emit(&TicketQueued{
			Ticket: id, Group: g.ID, Party: party, Players: team, ExpiresAt: s.now.Add(g.Timeouts.Queue), PrivateMatch: formed.Session,
		})
		formed.Tickets = append(formed.Tickets, id)
	}
	s.emit(formed)
	s.because(s.position)
	session := s.sessions[formed.Session]
	if s.canGetServer(g, session.Variants) {
		s.reserve(g, session)
	}
	s.dispatch(g, session)
	return session
}

func (c StartPrivateMatch) variants() []VariantID {
	if c.Variant == "" {
		return nil
	}
	return []VariantID{c.Variant}
}

func (c StartPrivateMatch) checkTerms(g *Group) error {
	if c.Rated && !g.Matchmaking.Ranked() {
		return refuse(Conflict, "rated: group %s has no ratings; matchmaking.rating gives it some", g.ID)
	}
	if err := g.checkVariants("variantId", c.variants()); err != nil {
		return deny(DeniedNoMap, "%s", err)
	}
	return nil
}

// checkServer lets no private match wait for a server to come free, which would be to take the next one from the queue.
func (s *step) checkServer(g *Group, variants []VariantID) error {
	if s.canGetServer(g, variants) || s.canMakeWayFor(g, variants) {
		return nil
	}
	blocker := s.blockerAmong(g.choicesAmong(variants), g, s.now, startOverrides{})
	return deny(DeniedNoServer, "group %s has no server for another match: %s", g.ID, blocker.Message)
}

func (StartPrivateMatch) repeat(_ *step, receipt Receipt) PrivateMatch {
	return PrivateMatch{receipt.Session}
}

func (c StartPrivateMatch) checkTeams() error {
	if (c.Teams == nil) == (c.Leader == PlayerID{}) {
		return refuse(Invalid, "give either teams or leaderId")
	}
	if c.Duel && (len(c.Teams) != 2 || len(c.Teams[0]) != 1 || len(c.Teams[1]) != 1) {
		return refuse(Invalid, "a duel needs two teams of one player each")
	}
	if c.Teams == nil {
		return nil
	}
	if at := slices.IndexFunc(c.Teams, func(team []PlayerID) bool { return len(team) == 0 }); at >= 0 {
		return refuse(Invalid, "team %d has no players", at+1)
	}
	return checkPlayers("teams", slices.Concat(c.Teams...))
}

// dealParty spreads a party evenly over as many teams as it can fill.
func (s *step) dealParty(leader PlayerID, g *Group) ([][]PlayerID, error) {
	p, err := s.ledBy(leader)
	if err != nil {
		return nil, err
	}
	players := s.muster(p)
	dealt := make([][]PlayerID, min(g.Matchmaking.TeamCount, len(players)))
	for n, player := range players {
		dealt[n%len(dealt)] = append(dealt[n%len(dealt)], player)
	}
	return dealt, nil
}

// checkLineUp holds the teams to the group's upper limits only. How few may play, and how unevenly, is their own affair.
func (s *step) checkLineUp(g *Group, lineUp [][]PlayerID) error {
	rules, players := g.Matchmaking.Rules, slices.Concat(lineUp...)
	largest := len(slices.MaxFunc(lineUp, func(a, b []PlayerID) int { return len(a) - len(b) }))
	switch {
	case len(lineUp) > rules.TeamCount:
		return deny(DeniedTooManyPlayers, "a match of %s has at most %s, not %d", g.ID, Count(rules.TeamCount, "team"), len(lineUp))
	case len(players) > rules.MaximumPlayers:
		return deny(DeniedTooManyPlayers, "a match of %s has at most %s, not %d", g.ID, Count(rules.MaximumPlayers, "player"), len(players))
	case largest > rules.TeamSize:
		return deny(DeniedTooManyPlayers, "a team of %s has at most %s, not %d", g.ID, Count(rules.TeamSize, "player"), largest)
	case len(lineUp) < min(2, rules.TeamCount):
		return deny(DeniedTooFewPlayers, "a match of %s needs at least 2 teams", g.ID)
	case s.shutsOut(g.ID, players):
		return deny(DeniedGameClosed, "group %s is in maintenance", g.ID)
	}
	return s.checkFree(players...)
}

func (s *step) checkFree(players ...PlayerID) error {
	for _, player := range players {
		if t := s.ticketOf[player]; t != nil {
			return deny(DeniedBusy, "player %s already has ticket %s, %s in group %s", player, t.ID, t.State, t.Group)
		}
	}
	return nil
}

func (s *step) openMinigame(id GroupID) (*Group, error) {
	switch g := s.groups[id]; {
	case g == nil:
		return nil, deny(DeniedGameClosed, "no group has the ID %.80q", id)
	case !g.Enabled:
		return nil, deny(DeniedGameClosed, "%s", g.describeDisabled())
	case g.Type != Minigame:
		return nil, deny(DeniedGameClosed, "group %s is of type %s, and only a minigame has matches", g.ID, g.Type)
	default:
		return g, nil
	}
}

// privateProfile sizes the teams of a private match by those of their members that count, and leaves out the empty ones.
func (s *Session) privateProfile(counts func(*Member) bool) teams.Profile {
	sizes := slices.DeleteFunc(s.appendSizes(nil, counts), func(size int) bool { return size == 0 })
	slices.Sort(sizes)
	return sizes
}

// fixTeams offers a private match's game only the profile that keeps its teams apart, and lets it start once nobody is on the way.
func (a *Assignment) fixTeams(s *Session) {
	present := s.privateProfile((*Member).connected)
	a.Recommended = append(make(teams.Profile, s.Rules.TeamCount-len(present)), present...)
	a.Feasible = []teams.Profile{a.Recommended}
	a.LockEligible = a.Connected == a.Expected && s.playable(nil, (*Member).connected)
}

// Challenge asks a player for a duel, which a [StartPrivateMatch] then accepts.
type Challenge struct {
	From, To PlayerID
	// Group is by default the smallest game that has two teams.
	Group GroupID `json:",omitzero"`
}

// Challenged is the result of [Challenge].
type Challenged struct {
	Group GroupID `json:"groupId"`
}

func (c Challenge) decide(s *step) (Challenged, error) {
	if c.Group == "" {
		if c.Group = s.smallestDuel(c.From, c.To); c.Group == "" {
			return Challenged{}, deny(DeniedGameClosed, "no minigame that is open has two teams")
		}
	}
	g, err := s.openMinigame(c.Group)
	if err == nil && c.From != c.To {
		err = s.checkLineUp(g, [][]PlayerID{{c.From}, {c.To}})
	}
	if err == nil {
		err = s.invite(c.From, c.To, g.ID)
	}
	return Challenged{c.Group}, err
}

func (c Challenge) repeat(s *step, _ Receipt) Challenged {
	if c.Group == "" {
		return Challenged{s.smallestDuel(c.From, c.To)}
	}
	return Challenged{c.Group}
}

func (s *step) smallestDuel(players ...PlayerID) (smallest GroupID) {
	least := matchLimit + 1
	for g := range s.Groups() {
		m := g.Matchmaking
		if g.Type == Minigame && g.Enabled && min(m.TeamCount, m.MaximumPlayers) >= 2 && m.MaximumPlayers < least && !s.shutsOut(g.ID, players) {
			smallest, least = g.ID, m.MaximumPlayers
		}
	}
	return smallest
}

func (s *step) checkChallenge(from, to PlayerID, g *Group) error {
	if !s.hasInvited(from, to, g.ID) {
		return deny(DeniedNotInvited, "player %s has no challenge from %s to a duel in %s; one lasts a minute", to, from, g.ID)
	}
	if !s.online(from) {
		return deny(DeniedOffline, "player %s is not online", from)
	}
	return nil
}
