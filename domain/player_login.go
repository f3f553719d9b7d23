package domain

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// ProxyID tells one proxy's reports from another's: its instance's ID, or any text of a proxy that Spawner did not start.
type ProxyID string

const (
	proxyIDLimit = 64
	// loginLifetime is how long a proxy's word that it has a player holds. Its rosters renew it.
	loginLifetime = 3 * ReportRound
	// rosterLag is how long a roster may have been under way. It does not overrule a report of that time.
	rosterLag = 2 * Second
)

// login is what one proxy has said of one player.
type login struct {
	server InstanceID // empty if the player is on none of Spawner's
	// ended outlasts a disconnect, so that a roster from before it does not bring the player back.
	ended bool
	// thrownOut says that the player left the last server by the proxy's doing: it shut down, or had lost that server.
	thrownOut            bool
	reportedAt, listedAt Time
	// roster is the number of the last that listed the player.
	roster int32
}

func (l login) recent(now Time) bool { return now < max(l.reportedAt, l.listedAt).Add(loginLifetime) }

// proxyWatch is what the owner has heard from one proxy.
type proxyWatch struct {
	logins   map[PlayerID]login
	rosterAt Time
	rosters  int32
}

// reportingProxy goes by a proxy's token, or else by the ID that it gives, or else by its key.
func (s *step) reportingProxy(named ProxyID) (*proxyWatch, error) {
	if err := checkText("proxyId", string(named), 0, proxyIDLimit); err != nil {
		return nil, err
	}
	if instance, isServer := s.request.Actor.Instance(); isServer {
		named = ProxyID(instance)
	}
	return s.watchProxy(cmp.Or(named, ProxyID(s.request.Actor))), nil
}

func (s *step) watchProxy(id ProxyID) *proxyWatch {
	w := s.observations.proxies[id]
	if w == nil {
		w = &proxyWatch{logins: map[PlayerID]login{}}
		s.observations.proxies[id] = w
	}
	return w
}

// forgetSilentProxies does for a proxy that sends no rosters what they would.
func (s *step) forgetSilentProxies() {
	maps.DeleteFunc(s.observations.proxies, func(_ ProxyID, w *proxyWatch) bool {
		if s.now < w.rosterAt.Add(loginLifetime) {
			return false
		}
		maps.DeleteFunc(w.logins, func(_ PlayerID, l login) bool { return !l.recent(s.now) })
		return len(w.logins) == 0
	})
}

func (s *step) anyLogin(player PlayerID, holds func(login) bool) bool {
	for _, w := range s.observations.proxies {
		if l, known := w.logins[player]; known && !l.ended && l.recent(s.now) && holds(l) {
			return true
		}
	}
	return false
}

func (s *step) onAProxy(player PlayerID) bool {
	return s.anyLogin(player, func(login) bool { return true })
}

func (s *step) online(player PlayerID) bool {
	return s.onAServer(player) || s.onAProxy(player)
}

func (s *step) proxyShowsOn(i *Instance, player PlayerID) bool {
	return s.anyLogin(player, func(l login) bool { return l.server == i.ID })
}

// reportedAt is when what the request tells of happened.
func (s *step) reportedAt() Time { return s.now.Add(-s.request.Age) }

// ReportConnection is a proxy's report that a player has logged in, or has reached a server.
type ReportConnection struct {
	Player PlayerID
	// Instance is empty for a login.
	Instance InstanceID `json:",omitzero"`
	Proxy    ProxyID    `json:",omitzero"`
	// Rescued says that the player's last server had stopped answering the proxy.
	Rescued bool `json:",omitzero"`
}

func (c ReportConnection) decide(s *step) (Done, error) {
	w, err := s.reportingProxy(c.Proxy)
	if err != nil {
		return Done{}, err
	}
	target := s.instances[c.Instance]
	if c.Instance != "" && (target == nil || !target.takesPlayers()) {
		return Done{}, refuse(Conflict, "no running server has the ID %.80q", c.Instance)
	}
	before := w.logins[c.Player]
	if s.reportedAt() < before.listedAt {
		return Done{}, nil
	}
	w.logins[c.Player] = login{
		server: cmp.Or(c.Instance, before.server), thrownOut: c.Rescued, reportedAt: s.reportedAt(), listedAt: before.listedAt,
	}
	s.reviewDoubts(c.Player)
	if target == nil {
		s.recall(c.Player)
		return Done{}, nil
	}
	s.noteSwitch(c.Player, before.server, target.ID)
	s.leaveServers(c.Player, before.server)
	if !s.watch(target).quit.Has(c.Player) { // or the server's own report of a quit has overtaken this one
		s.apart()
		s.arrive(target, c.Player)
	}
	return Done{}, nil
}

func (i *Instance) takesPlayers() bool { return i.State.Active() && i.Host != "" && !i.proxy() }

// leaveServers takes a player off the server that a proxy has left, and off any other of which only proxies could
// tell. It spares those where a proxy still shows the player, and those of which a new owner has yet to hear.
func (s *step) leaveServers(player PlayerID, left InstanceID) {
	heardAll := s.listeningSince.Add(ReportRound) <= s.now
	for _, i := range slices.SortedFunc(s.whereabouts.of(player), byInstanceID) {
		if (i.ID == left || heardAll && s.hasNoBridge(i)) && !s.proxyShowsOn(i, player) {
			s.apart()
			s.depart(i, player, LeftQuit)
		}
	}
}

func byInstanceID(a, b *Instance) int { return cmp.Compare(a.ID, b.ID) }

// Disconnect is a proxy's report that a player has left it. Unless another proxy has the player, that withdraws the
// party's whole ticket before its first transfer; afterwards only that player is gone.
type Disconnect struct {
	Player PlayerID
	Proxy  ProxyID `json:",omitzero"`
	// Stopping says that the proxy is shutting down, so that the player did not choose to leave.
	Stopping bool `json:",omitzero"`
	// Rescued is as in [ReportConnection], for a player whom no hub took in time.
	Rescued bool `json:",omitzero"`
}

// rejoinTime is the least that a player needs to log in again and queue. A ticket that is queued sooner than this
// after a disconnect must have been requested before the disconnect.
const rejoinTime = Second

func (c Disconnect) decide(s *step) (Done, error) {
	w, err := s.reportingProxy(c.Proxy)
	if err != nil {
		return Done{}, err
	}
	before := w.logins[c.Player]
	if s.reportedAt() < before.listedAt {
		return Done{}, nil // the report is late, and the player is back on this proxy
	}
	w.logins[c.Player] = login{ended: true, thrownOut: c.Stopping || c.Rescued, reportedAt: s.reportedAt()}
	s.reviewDoubts(c.Player)
	t := s.ticketOf[c.Player]
	backByAnother := t != nil && t.QueuedAt > s.reportedAt().Add(rejoinTime)
	if !backByAnother && !s.onAProxy(c.Player) {
		if t != nil {
			s.removeFrom(t, c.Player, ClosedDisconnected)
		}
		if t := s.transferOf[c.Player]; t != nil {
			s.emit(&TransferPlayerDropped{Transfer: t.ID, Player: c.Player, State: MoveLeft})
		}
	}
	s.leaveServers(c.Player, before.server)
	if before.server != "" && s.transferOf[c.Player] == nil {
		s.miss(c.Player, s.now)
	}
	return Done{}, nil
}

// ProxyRoster says where all of a proxy's players are. It keeps them present on servers that have no bridge, and makes
// up for reports that were lost. A player who is missing from it goes stale in time.
type ProxyRoster struct {
	Proxy   ProxyID
	Servers map[InstanceID][]PlayerID
	// Elsewhere holds those who are on none of Spawner's servers.
	Elsewhere []PlayerID
}

func (ProxyRoster) isObservation() {}

func (c ProxyRoster) decide(s *step) (Done, error) {
	count := len(c.Elsewhere)
	for _, players := range c.Servers {
		count += len(players)
	}
	if count > RosterLimit {
		return Done{}, refuse(Invalid, "a roster must list at most %d players, not %d", RosterLimit, count)
	}
	w, err := s.reportingProxy(c.Proxy)
	if err == nil {
		s.hearRoster(w, c.listed)
	}
	return Done{}, err
}

func (c ProxyRoster) listed(yield func(PlayerID, InstanceID) bool) {
	for _, server := range slices.Backward(slices.Sorted(maps.Keys(c.Servers))) {
		for _, player := range c.Servers[server] {
			if !yield(player, server) {
				return
			}
		}
	}
	for _, player := range c.Elsewhere {
		if !yield(player, "") {
			return
		}
	}
}

// hearRoster takes a proxy's word that its players are on the network, even if no server lists them. Of a player who is
// listed twice, the first mention counts.
func (s *step) hearRoster(w *proxyWatch, listed iter.Seq2[PlayerID, InstanceID]) (players int) {
	takenAt := s.reportedAt().Add(-rosterLag)
	w.rosterAt = s.now
	w.rosters++
	for player, server := range listed {
		before := w.logins[player]
		if before.roster == w.rosters {
			continue
		}
		players++
		if before.roster = w.rosters; before.reportedAt < takenAt {
			w.logins[player] = login{server: server, reportedAt: before.reportedAt, listedAt: takenAt, roster: w.rosters}
			s.followRoster(player, before.server, server)
		} else {
			w.logins[player] = before
		}
		if s.ticketOf[player] == nil {
			continue
		}
		if s.observations.onProxyAt[player] = s.now; s.transferOf[player] == nil {
			s.apart()
			s.miss(player, s.now)
		}
	}
	if len(w.logins) > players {
		maps.DeleteFunc(w.logins, func(_ PlayerID, l login) bool { return l.roster != w.rosters && l.reportedAt < takenAt })
	}
	return players
}

// followRoster does for servers without a bridge what their own reports would.
func (s *step) followRoster(player PlayerID, from, to InstanceID) {
	if from != to {
		s.reviewDoubts(player)
		if left := s.instances[from]; left != nil && s.hasNoBridge(left) {
			s.leaveServers(player, from)
		}
	}
	if i := s.instances[to]; i != nil && s.hasNoBridge(i) && i.takesPlayers() && s.believes(i, player, len(i.Players)+1) {
		s.apart()
		s.seePlayer(i, player, false)
		s.recallFrom(i, player)
	}
}

// lastServerOf is for a roster that names no servers. A new owner has only the state to go by.
func (s *step) lastServerOf(w *proxyWatch, player PlayerID) InstanceID {
	if l, known := w.logins[player]; known {
		return l.server
	}
	if on := s.Whereabouts(player); len(on) == 1 && !s.onAProxy(player) {
		return on[0].ID
	}
	return ""
}
