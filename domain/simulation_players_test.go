package domain

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// simServer is a game server with its bridge and its minigame plugin.
type simServer struct {
	*simHost
	instance   InstanceID
	group      GroupID
	variant    *Variant
	publicPort uint16
	portClosed bool
	state      RuntimeState
	failure    Failure
	mark       LogMark
	inWorld    bool

	booted, accepted     bool
	orderly, ended       bool
	hasHung              bool
	frozenTill, muteTill Time
	roster               []*simPlayer
	visitors             int // players whom only its pings tell of

	temper       temper
	acknowledged int
	stage        GameStage
}

// temper is how a plugin treats its match.
type temper int

const (
	playsOut temper = iota
	startsHastily
	neverStarts
	neverEnds
	preparesForEver
	eliminatesAll
	cancels
	exitsAtTheEnd
)

const heartbeatInterval = 5 * Second

func (s *simServer) frozen() bool     { return s.during(s.frozenTill) }
func (s *simServer) responsive() bool { return s.state == RuntimeRunning && s.booted && !s.frozen() }

func (s *simServer) speaks() bool {
	return s.responsive() && s.variant.Ready == ReadyByBridge && !s.during(s.muteTill)
}

// hang stops the game thread. The server still answers pings, and its bridge tells of a hang that lasts.
func (s *simServer) hang(till Time) {
	if !s.speaks() {
		return
	}
	s.muteTill = till
	s.after(s.seconds(10, 15), func() {
		if s.responsive() && s.during(till) {
			s.hasHung = true
			tell(s.world, InstanceActor(s.instance), ReportHang{s.instance})
		}
	})
}

func say[R any](s *simServer, command Command[R]) {
	if s.speaks() {
		tell(s.world, InstanceActor(s.instance), command)
	}
}

func insist[R any](s *simServer, command Command[R], answered func(R, error)) {
	if s.speaks() {
		ask(s.world, InstanceActor(s.instance), command, answered)
	}
}

func (s *simServer) launch() {
	s.enter(RuntimeRunning)
	if !s.healed {
		s.temper = pick(s.world, playsOut, playsOut, playsOut, startsHastily, neverStarts, neverEnds, cancels, exitsAtTheEnd)
		if s.chance(15) {
			s.temper = pick(s.world, preparesForEver, eliminatesAll)
		}
	}
	s.after(s.seconds(0, s.plan.slowestBoot), func() {
		if s.during(s.plan.bootsFailTill) {
			s.exit(ServerExited)
		} else if s.during(s.plan.crashesTill) {
			s.after(s.seconds(1, 4), func() { s.exit(ServerExited) })
		}
		switch s.plan.defects[s.variant.Checksum] {
		case crashesAtBoot:
			s.exit(pick(s.world, ServerExited, OutOfMemory))
		case hangsAtBoot:
		case crashesSoon:
			s.after(s.seconds(0, 40), func() { s.exit(ServerExited) })
			fallthrough
		default:
			s.booted = true
			s.live()
		}
	})
}

func (s *simServer) live() {
	if s.state != RuntimeRunning {
		return
	}
	s.after(heartbeatInterval, s.live)
	switch {
	case s.variant.Ready == ReadyByPing:
		s.playBought()
		s.ping()
	case !s.accepted:
		ready := ServerReady{s.instance, pick(s.world, "", "", s.endpoint())}
		insist(s, ready, func(_ Done, err error) { s.accepted = s.accepted || err == nil })
	default:
		say(s, Heartbeat{Instance: s.instance, Players: idsOf(s.audience())})
		s.offerPort()
		s.play()
	}
}

// audience is the roster, or for a proxy the online players who belong to its host.
func (s *simServer) audience() []*simPlayer {
	if s.publicPort == 0 {
		return s.roster
	}
	return slices.DeleteFunc(slices.Clone(s.players), func(p *simPlayer) bool {
		return p.on == nil || s.healed || s.hosts[int(p.id[15])%len(s.hosts)] != s.simHost
	})
}

func (s *simServer) play() {
	i := s.replica.Instance(s.instance)
	if i != nil && i.DrainReason == DrainStrangers && s.healed { // nothing moves them, but nobody stays for ever
		s.kickAll()
	}
	if i == nil || i.Session == "" || !s.speaks() {
		return
	}
	a := s.replica.Session(i.Session).Assignment()
	if a.Revision != s.acknowledged {
		s.acknowledged = a.Revision
		say(s, Acknowledge{s.instance, a.Revision})
	}
	switch {
	case a.State.Terminal():
		if len(s.roster) > 0 && s.chance(60) {
			insist(s, SendToHub{s.instance, idsOf(s.roster)}, nil)
		}
	case s.temper == cancels && s.chance(40):
		insist(s, GameCancelled{s.instance, a.Session, "the map is broken"}, nil)
	case a.State.inLobby():
		if s.temper == startsHastily || s.temper != neverStarts && a.LockEligible && s.chance(60) {
			insist(s, GameStarting{s.instance, a.Session}, nil)
		}
	case s.plan.defects[s.variant.Checksum] == crashesInMatches:
		s.exit(ServerExited)
	case s.temper == preparesForEver:
	case a.State == SessionStateStarting && s.chance(80):
		say(s, GameStarted{s.instance, a.Session})
	case s.temper == eliminatesAll:
		for _, p := range s.roster {
			say(s, PlayerEliminated{s.instance, a.Session, p.id})
		}
	case s.temper == neverEnds:
		if len(s.roster) > 0 {
			s.roster[0].logIn(s)
		}
	case len(s.roster) > 0 && s.chance(40):
		say(s, PlayerEliminated{s.instance, a.Session, pick(s.world, s.roster...).id})
	case s.chance(70):
		results := json.RawMessage(`{"winner": "<red> & \u0000"}`)
		insist(s, GameFinished{Instance: s.instance, Session: a.Session, Results: results, Score: s.drawScore(a)}, func(Done, error) {
			if s.temper == exitsAtTheEnd {
				s.exit(ServerExited)
			}
		})
	}
}

func (s *simServer) kickAll() {
	for _, p := range slices.Clone(s.roster) {
		p.logIn(s)
	}
}

type simPlayer struct {
	*world
	id PlayerID
	on *simServer // nil while offline
}

func idsOf(players []*simPlayer) []PlayerID {
	ids := make([]PlayerID, len(players))
	for n, p := range players {
		ids[n] = p.id
	}
	return ids
}

func (p *simPlayer) moveTo(target *simServer) {
	if old := p.on; old != nil {
		old.roster = slices.DeleteFunc(old.roster, func(other *simPlayer) bool { return other == p })
		say(old, ReportQuit{Instance: old.instance, Player: p.id})
	}
	if p.on = target; target == nil {
		if p.chance(70) { // or its proxy died with it
			tell(p.world, Operator, Disconnect{Player: p.id})
		}
		return
	}
	target.roster = append(target.roster, p)
	say(target, ReportJoin{Instance: target.instance, Player: p.id})
	if p.proxy.reports {
		tell(p.world, Operator, ReportConnection{Player: p.id, Instance: target.instance})
	}
}

// logIn has the proxy choose a hub, other than the server that the player is leaving.
func (p *simPlayer) logIn(leaving *simServer) {
	var best *simServer
	for entry := range byID(p.proxy.registry) {
		if hub := p.server(entry.Instance); entry.GroupType == Hub && hub != nil && hub != leaving && hub.responsive() &&
			len(hub.roster) < entry.MaximumPlayers && (best == nil || len(hub.roster) < len(best.roster)) {
			best = hub
		}
	}
	if best != nil && p.on == nil && p.proxy.reports {
		tell(p.world, Operator, ReportConnection{Player: p.id})
	}
	if best != nil || p.on != nil {
		p.moveTo(best)
	}
}

func (w *world) server(id InstanceID) *simServer {
	for _, h := range w.hosts {
		if server := h.servers[id]; server != nil {
			return server
		}
	}
	return nil
}

// simProxy follows the committed events, and moves players as their transfers say.
type simProxy struct {
	*world
	revision    int64
	registry    map[InstanceID]Server
	generations map[PlayerID]Position
	deafTill    Time
	reports     bool
}

func (w *world) openProxy() {
	w.proxy = simProxy{world: w, revision: 1, registry: map[InstanceID]Server{}, generations: map[PlayerID]Position{}}
	for n := range w.between(6, 20) {
		w.players = append(w.players, &simPlayer{world: w, id: playerID(n)})
	}
	w.proxy.reportLogins()
	w.repeatedly(2*Second, func() {
		for t := range w.replica.Transfers() {
			w.proxy.announce(t)
		}
	})
	w.repeatedly(Duration(w.between(500, 1500))*Millisecond, func() {
		if !w.healed {
			pick(w, w.players...).act()
		}
	})
}

func (p *simProxy) follow(changes *Changes) {
	for _, change := range changes.Registry {
		p.revision++
		if change.Revision != p.revision || change.Before != (Server{}) && change.Before != p.registry[change.Before.Instance] {
			violate("registry change %+v does not follow from revision %d", change, p.revision-1)
		}
		delete(p.registry, change.Before.Instance)
		if change.After != (Server{}) {
			p.registry[change.After.Instance] = change.After
		}
	}
	for _, t := range changes.Transfers {
		if t.Generation == p.replica.Position() {
			p.announce(t)
		}
	}
}

func (p *simProxy) matches(registry Registry) bool {
	listed := map[InstanceID]Server{}
	for _, server := range registry.Servers {
		listed[server.Instance] = server
	}
	return registry.Revision == p.revision && maps.Equal(listed, p.registry)
}

func (p *simProxy) announce(t *Transfer) {
	for _, id := range t.Awaited() {
		if int(id[15]) >= len(p.players) { // a server made the player up
			continue
		}
		player := p.players[id[15]]
		p.transmit(func() {
			if p.during(p.deafTill) || p.now >= t.ExpiresAt || t.Generation < p.generations[id] || player.on == nil {
				return
			}
			p.generations[id] = t.Generation
			switch target := p.server(t.Target); {
			case target == player.on:
			case t.Session != "" && !p.healed && p.chance(3):
				tell(p.world, Operator, AbandonTransfer{t.ID, id, t.Generation, true})
			case target != nil && target.responsive() && (t.Source == "" || t.Source == player.on.instance):
				player.moveTo(target)
			case p.chance(30):
				tell(p.world, Operator, AbandonTransfer{t.ID, id, t.Generation, false})
			}
		})
	}
}

func (p *simPlayer) act() {
	ticket := p.replica.TicketOf(p.id)
	switch roll := p.between(1, 100); {
	case p.on == nil && roll <= 90:
		p.logIn(nil)
	case roll <= 6:
		p.moveTo(nil)
	case roll <= 12:
		insist(p.on, SendToHub{p.on.instance, []PlayerID{p.id}}, nil)
	case ticket == nil || roll > 95:
		p.enqueue()
	case roll <= 35:
		ask(p.world, Operator, Leave{ticket.Group, ticket.Party}, nil)
	default:
		status := p.replica.TicketStatus(ticket, p.now)
		explained := status.Place > 0 && status.WaitingFor.Message != ""
		p.expect(status.State != TicketStateQueued || explained, "a queued ticket is not explained: %+v", status)
	}
}

func (p *simPlayer) enqueue() {
	party := []PlayerID{p.id}
	for range pick(p.world, 0, 0, 0, 1, 1, 2) {
		if friend := pick(p.world, p.players...); friend.on != nil && p.replica.TicketOf(friend.id) == nil && !slices.Contains(party, friend.id) {
			party = append(party, friend.id)
		}
	}
	group := pick(p.world, slices.DeleteFunc(slices.Clone(p.plan.groups), func(g GroupSpec) bool { return g.Type != Minigame })...).ID
	id := PartyID("<party " + strconv.Itoa(int(p.id[15])) + ">")
	ask(p.world, Operator, p.withTerms(Enqueue{Group: group, Party: id, Players: party}), nil)
}
