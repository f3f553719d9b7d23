package domain

import (
	"fmt"
	"slices"
	"strings"
)

// checkStep looks at the owner's state after a step. It trusts no index.
func (w *world) checkStep(changed bool) {
	w.steps++
	w.forgetEndedShortages()
	if changed {
		w.checkPlayers()
		w.checkSessions()
		w.checkTeamsAndResults()
		w.checkParties()
		w.checkProxies()
		w.checkGateAndCounts()
	}
	if changed && (w.meticulous || w.steps%8 == 0) {
		w.checkIndexes()
	}
	if wake := w.owner.NextWake(); (wake == 0 || wake > w.now) && (w.meticulous || changed || w.steps%8 == 0) {
		w.checkNothingIsOverdue()
		w.checkNoMatchWaits()
		w.checkNoShortageIsSilent()
		w.checkNobodyWaitsInVain()
		w.checkNothingIsLeftUndone()
	}
}

func (w *world) checkPlayers() {
	s := w.owner.State
	var claims [256]TicketID
	claim := func(player PlayerID, ticket TicketID) {
		if other := claims[player[15]]; other != "" {
			violate("player %s is in tickets %s and %s", player, other, ticket)
		}
		claims[player[15]] = ticket
	}
	for _, t := range s.tickets {
		switch session := s.sessions[t.Session]; t.State {
		case TicketStateQueued:
			for _, player := range t.Players {
				claim(player, t.ID)
			}
		case TicketStateSelected:
			if session == nil || session.State.Terminal() {
				violate("ticket %s is selected, and its session is over", t.ID)
			}
			if slices.ContainsFunc(t.Players, func(player PlayerID) bool { return session.member(player) == nil }) {
				violate("only part of ticket %s is in session %s", t.ID, session.ID)
			}
		case TicketStateLeft:
		}
	}
	for _, session := range s.sessions {
		for _, m := range session.Members {
			if !m.active() || session.State.Terminal() {
				continue
			}
			claim(m.Player, m.Ticket)
			if t := s.tickets[m.Ticket]; t.State != TicketStateSelected || t.Session != session.ID {
				violate("player %s is in session %s, and ticket %s is not", m.Player, session.ID, t.ID)
			}
		}
	}
}

func (w *world) checkSessions() {
	s := w.owner.State
	for _, session := range s.sessions {
		if session.State.Terminal() {
			continue
		}
		i, active := s.instances[session.Instance], session.parties((*Member).active)
		_, feasible := w.owner.matcher(session.Rules).Recommend(active)
		switch {
		case !feasible || active.Players() > session.Rules.MaximumPlayers:
			violate("the parties of session %s do not fit its teams", session.ID)
		case i != nil && (i.Session != session.ID || i.Group != session.Group):
			violate("session %s is on instance %s, which belongs to %q", session.ID, i.ID, i.Session)
		case session.State == SessionStateForming:
			violate("session %s was left forming", session.ID)
		case session.State == SessionStateWaitingForInstance && !session.Private && !w.owner.matcher(session.Rules).Dispatchable(active):
			violate("session %s waits for a server, and could not play", session.ID)
		case !session.State.beforeTransfer() && (i == nil || i.State != InstanceStateRunning):
			violate("session %s is %s without a running server", session.ID, session.State)
		}
	}
	for _, i := range s.instances {
		if session := s.sessions[i.Session]; i.Session != "" && (session == nil || session.Instance != i.ID) {
			violate("instance %s is held by session %s, which does not know", i.ID, i.Session)
		}
	}
	for _, t := range s.transfers {
		session := s.sessions[t.Session]
		untimely := session != nil && (session.State.Terminal() || session.State.inLobby() == t.Rejoin)
		if s.instances[t.Target].State != InstanceStateRunning || untimely {
			violate("transfer %s outlives its target or its lobby", t.ID)
		}
	}
}

func (w *world) checkProxies() {
	s := w.owner.State
	for _, i := range s.instances {
		if g := s.groups[i.Group]; g == nil || g.Type != Proxy || i.orphan() || i.State == InstanceStateStopped {
			continue
		}
		w.expect(len(i.Players) == 0 && i.Session == "" && !s.Registered(i), "proxy %s is taken for a game server", i.ID)
		for _, other := range s.instances {
			if other != i && other.State != InstanceStateStopped && other.Host == i.Host && i.Host != "" && other.Public.Port == i.Public.Port &&
				!mayShareAPort(i, other) {
				violate("instances %s and %s share port %d of %s", i.ID, other.ID, i.Public.Port, i.Host)
			}
		}
	}
}

func (w *world) checkNothingIsOverdue() {
	if w.now < w.owner.listeningSince.Add(ReportRound) {
		return
	}
	check := func(applies bool, what, id string, deadline Time) {
		if applies && deadline != 0 && deadline <= w.now {
			violate("the %s deadline of %s passed at %s, to no effect", what, id, deadline)
		}
	}
	for _, i := range w.owner.instances {
		check(i.State == InstanceStateStarting, "startup", string(i.ID), i.StartupDeadline)
		check(i.State == InstanceStateDraining || i.State == InstanceStateFailed, "drain", string(i.ID), i.DrainDeadline)
	}
	for _, session := range w.owner.sessions {
		check(true, "acquisition", string(session.ID), session.Acquisition)
		check(true, "start", string(session.ID), session.Start)
		check(true, "lobby", string(session.ID), session.Lobby)
		for _, m := range session.Members {
			check(true, "arrival", string(m.Ticket), m.TransferDeadline)
			check(true, "rejoin", string(m.Ticket), m.RejoinDeadline)
		}
	}
	for _, t := range w.owner.tickets {
		check(t.State == TicketStateQueued, "queue", string(t.ID), t.ExpiresAt)
	}
	for _, t := range w.owner.transfers {
		check(true, "transfer", string(t.ID), t.ExpiresAt)
	}
}

// checkNoMatchWaits does not ask the matchmaker, which would share its own blind spots.
func (w *world) checkNoMatchWaits() {
	for _, i := range w.owner.instances {
		g := w.owner.groups[i.Group]
		if i.Session != "" || !w.owner.usable(i) || g.Type != Minigame || !g.Enabled {
			continue
		}
		w.expect(!w.holdsAMatch(g, i.Variant), "%s stands idle while the queue holds a match", i.Name())
		for _, session := range w.owner.sessions {
			waits := session.Group == g.ID && session.State == SessionStateWaitingForInstance && accepts(session.Variants, i.Variant)
			w.expect(!waits, "%s stands idle while a session waits", i.Name())
		}
	}
}

// checkNobodyWaitsInVain looks for tickets of players who are long gone, and for wishes for a hub that nobody follows up.
func (w *world) checkNobodyWaitsInVain() {
	for _, t := range w.owner.tickets {
		for _, a := range t.Absences {
			if w.owner.ticketOf[a.Player] != t {
				continue
			}
			seen := max(a.Since, w.owner.observations.onProxyAt[a.Player], w.owner.listeningSince)
			w.expect(!w.owner.onAServer(a.Player), "ticket %s misses player %s, who is on a server", t.ID, a.Player)
			w.expect(w.now < seen.Add(w.owner.groups[t.Group].Timeouts.PlayerStale), "ticket %s outlives player %s", t.ID, a.Player)
		}
	}
	for player := range w.owner.observations.onProxyAt {
		w.expect(w.hasOpenTicket(player), "the sighting of player %s outlives their tickets", player)
	}
	for _, i := range w.owner.instances {
		for player := range i.Leaving {
			w.expect(i.Players.Has(player), "player %s is to leave %s, and is not on it", player, i.Name())
			w.expect(w.now < w.owner.watch(i).soughtHubsAt.Add(evacuationInterval), "nobody looks for a hub for the players of %s", i.Name())
		}
	}
}

func (w *world) hasOpenTicket(player PlayerID) bool {
	for _, t := range w.owner.tickets {
		if t.State != TicketStateLeft && slices.Contains(t.Players, player) {
			return true
		}
	}
	return false
}

// checkNothingIsLeftUndone settles every entity, which is more than [Reconcile] does, with no saved work to rely on.
func (w *world) checkNothingIsLeftUndone() {
	clear(w.owner.unmatchable)
	wake := w.owner.NextWake()
	_, effects, _ := Decide(w.owner, w.now, Request{Actor: Spawner}, Resume{})
	if len(effects.Events) > 0 {
		violate("a step left this undone: %s %s", effects.Events[0].Fact.Type(), toJSON(effects.Events[0].Fact))
	}
	if len(effects.Orders) > 0 {
		violate("a step left this unsent: %+v", effects.Orders[0])
	}
	if first := w.owner.timers.first(); first.at < wake || wake == 0 && first.at != 0 {
		violate("a step booked no wake-up for %s at %s", first.ref, first.at)
	}
}

func (w *world) checkIndexes() {
	if differing := differingIndexes(w.owner.State); len(differing) > 0 {
		violate("these indexes differ from those that a snapshot rebuilds: %q", differing)
	}
}

// unsettled names something that has yet to come to rest, or is empty once nothing has.
func (w *world) unsettled() string {
	s := w.owner.State
	for _, h := range w.hosts {
		known := s.Host(h.id)
		if known == nil || !known.takesWork() || known.InstanceCount() != len(h.servers) {
			return fmt.Sprintf("host %s has %d servers, and is known as %+v", h.id, len(h.servers), known)
		}
	}
	for i := range s.Instances() {
		server := w.server(i.ID)
		if i.State == InstanceStateStopped && server == nil {
			continue
		}
		visited := i.DrainReason == DrainStrangers && server != nil && len(server.roster) > 0 // staff sent somebody, who may stay
		if !i.routable() && !visited || i.Session != "" || server == nil || !server.responsive() || !isCounted(s, i, len(server.roster)) {
			return fmt.Sprintf("an instance is out of service or out of step: %s", toJSON(i))
		}
	}
	for g := range s.Groups() {
		if lagging := unreleased(s, g); lagging != "" {
			return lagging
		}
		if shortcoming := shortcomingOf(g); shortcoming != "" {
			return fmt.Sprintf("group %s %s: %+v, %+v", g.ID, shortcoming, g.Census(), g.Capacity)
		}
	}
	for incident := range s.Incidents() {
		if incident.Kind == WorldUnsaved || incident.Kind == MoveFailed { // they stand for an hour
			continue
		}
		if incident.Kind == ServersCrashing && incident.Severity == Warning && !w.meticulous { // it takes five minutes to pass
			continue
		}
		// These take a quarter of an hour to pass, which only some seeds wait for.
		if w.meticulous || incident.Severity == Critical || !strings.HasSuffix(string(incident.Kind), "_FAILURE_LOOP") {
			return "an incident stands: " + incident.Summary
		}
	}
	if len(s.ticketOf)+len(s.transfers) > 0 {
		return fmt.Sprintf("%d players are held, and %d transfers are pending", len(s.ticketOf), len(s.transfers))
	}
	return w.offlinePartyMember()
}

// isCounted allows for a ping, which is believed only up to the server's places.
func isCounted(s *State, i *Instance, players int) bool {
	return i.PlayerCount() == players || s.hasNoBridge(i) && i.PlayerCount() == s.Places(i) && 0 < s.Places(i) && s.Places(i) < players
}

// shortcomingOf needs every server of the group to be ready and open.
func shortcomingOf(g *Group) string {
	servers, players, empty := len(g.pool.members), 0, 0
	for _, i := range g.pool.members {
		if players += i.PlayerCount(); i.PlayerCount() == 0 {
			empty++
		}
	}
	wanted := max(g.Bounds().MinimumInstances, g.Bounds().MinimumWarm)
	if g.Type == Hub && players > 0 {
		wanted = max(wanted, players/g.Routing.TargetPlayers+1)
	}
	most := g.Bounds().MaximumWarm
	if g.Floats() && g.pool.operatorStarted.len() == 0 {
		most = 0
	}
	switch g.Scaling.Mode {
	case ScaleBySlots:
		wanted, most = max(wanted, (g.Scaling.AvailableSlots+g.Routing.MaximumPlayers-1)/g.Routing.MaximumPlayers), 0
	case ScaleByServers:
		most = g.Bounds().MaximumInstances
	}
	switch {
	case !g.Enabled:
		return "is disabled"
	case servers < min(wanted, g.Bounds().MaximumInstances):
		return "has too few servers"
	case servers > max(wanted, most) && empty > 0:
		return "has too many servers"
	default:
		return ""
	}
}
