package domain

import (
	"cmp"
	"slices"
	"strconv"
)

// simHost is a machine and its agent, which obeys the protocol as the real one does.
type simHost struct {
	*world
	id      HostID
	offer   HostOffer
	stamp   Stamp
	attempt UpdateAttempt
	servers map[InstanceID]*simServer
	graves  map[InstanceID]bool // whether each was killed
	disk    simDisk

	stoppedByDown []InstanceID

	// Each fault lasts until its time.
	cutTill, unheardTill, blindTill, portsTakenTill, stopsStuckTill, diskFullTill, skewedTill, foreignTill, clonedTill Time
}

// foreignInstance was ordered by another log.
const foreignInstance InstanceID = "FOREIGNFOREIGN00"

func (w *world) newHost(id HostID) *simHost {
	h := &simHost{world: w, id: id, offer: offerOf(w.between(2, 7)), servers: map[InstanceID]*simServer{}, graves: map[InstanceID]bool{}}
	h.stamp.Boot = 1
	w.repeatedly(KeepAliveInterval, h.keepAlive)
	return h
}

func (w *world) host(id HostID) *simHost {
	return w.hosts[slices.IndexFunc(w.hosts, func(h *simHost) bool { return h.id == id })]
}

// during reports whether a fault that lasts until then is still on.
func (w *world) during(till Time) bool { return w.now < till && !w.healed }

func (h *simHost) heard() bool { return !h.during(max(h.cutTill, h.unheardTill)) }

func (h *simHost) look(runtimes ...InstanceReport) Report {
	h.stamp.Sequence++
	return Report{h.id, h.stamp, runtimes}
}

func (h *simHost) report(runtime InstanceReport) {
	if h.heard() {
		tell(h.world, HostActor(h.id), h.look(runtime))
	}
}

func (h *simHost) keepAlive() {
	if !h.heard() {
		return
	}
	k := KeepAlive{Report: h.look(), Offer: h.offer, Clock: h.now, Disk: Disk{50 * GiB, GiB}, Update: h.attempt}
	k.Worlds, k.ShutDown = h.worldInventory(), h.stoppedByDown
	if h.during(h.blindTill) {
		k.Blind = "the runtime does not answer"
	} else {
		for server := range byID(h.servers) {
			k.Runtimes = append(k.Runtimes, server.account())
		}
	}
	if h.during(h.diskFullTill) {
		k.Disk.Free = Bytes(h.between(900, 1100)) * MiB
	}
	if h.during(h.skewedTill) {
		k.Clock = h.now.Add(-20 * Minute)
	}
	if h.during(h.clonedTill) {
		k.Twin = "spare-box"
	}
	if h.during(h.foreignTill) {
		k.Runtimes = append(k.Runtimes, InstanceReport{Instance: foreignInstance, State: RuntimeRunning, Resources: Resources{1000, GiB}})
	}
	h.transmit(func() { decide(h.world, Request{Actor: HostActor(h.id)}, k, h.classifyUnknown) })
}

// classifyUnknown is the controller's part.
func (h *simHost) classifyUnknown(unknown UnknownInstances, _ error) {
	for _, stranger := range unknown {
		if stranger.Instance == foreignInstance {
			decide(h.world, Request{Actor: Spawner}, ReportForeign{h.id, []InstanceID{stranger.Instance}}, nil)
		} else {
			decide(h.world, Request{Actor: Spawner}, RecordOrphan{h.id, stranger}, nil)
		}
	}
}

func (w *world) deliver(order Order) {
	w.expect(order.Instance != foreignInstance, "a runtime of another log got the order to %s", order.Operation)
	h := w.host(order.Host)
	order.Mark.Position = w.replica.Position()
	w.transmit(func() {
		if !h.during(h.cutTill) {
			h.obey(order)
		}
	})
}

func (h *simHost) obey(order Order) {
	id, server := order.Instance, h.servers[order.Instance]
	killed, buried := h.graves[id]
	switch {
	case order.Operation == Update:
		h.update(order.Update)
	case order.Operation == Type:
	case order.Operation.ConcernsWorlds():
		h.obeyForWorld(order)
	case server == nil && (buried || order.Operation == Stop):
		h.graves[id] = killed
		h.report(InstanceReport{Instance: id, State: RuntimeRemoved, Killed: killed})
	case server == nil && order.Operation == Start:
		h.prepare(order)
	case server == nil:
	case order.Operation == Ping:
		server.ping()
	case order.Operation == Stop && server.state != RuntimeStopping:
		h.remove(server, order.Grace)
	case order.Operation == Halt && server.state == RuntimeRunning:
		h.after(h.seconds(0, 2), func() { server.exit(ServerExited) })
	default:
		h.report(server.account())
	}
}

func (h *simHost) prepare(order Order) {
	server := &simServer{
		simHost: h, instance: order.Instance, group: order.Group, variant: order.Variant,
		publicPort: order.Public.Port, state: RuntimePreparing, mark: order.Mark,
	}
	h.servers[server.instance] = server
	h.after(h.seconds(0, pick(h.world, 1, 1, 12)), func() {
		switch {
		case server.state != RuntimePreparing:
		case h.during(h.portsTakenTill) || !order.SharesPort && h.portIsHeld(server):
			server.exit(HostFault)
		case h.plan.defects[server.variant.Checksum] == cannotLaunch:
			server.exit(CreateFailed)
		case order.Persistent:
			server.enterWorld(order)
		default:
			server.launch()
		}
	})
}

// portIsHeld happens only for a server that the log has forgotten, along with its host.
func (h *simHost) portIsHeld(wanting *simServer) bool {
	for other := range byID(h.servers) {
		if other != wanting && other.publicPort != 0 && other.publicPort == wanting.publicPort && other.state != RuntimePreparing {
			return true
		}
	}
	return false
}

func (h *simHost) remove(server *simServer, grace Duration) {
	delay, killed := h.seconds(0, pick(h.world, 1, 7)), server.state == RuntimeRunning && server.frozen()
	if killed {
		delay = grace
	}
	var cutoff Cutoff
	if server.state == RuntimeExited && !server.orderly {
		cutoff = CutByCrash
	}
	server.enter(RuntimeStopping)
	h.after(delay/2, func() {
		if server.ended = true; h.servers[server.instance] == server {
			h.report(server.account())
		}
	})
	var finish func()
	finish = func() {
		if h.during(h.stopsStuckTill) {
			h.after(5*Second, finish)
		} else if h.servers[server.instance] == server {
			delete(h.servers, server.instance)
			h.graves[server.instance] = killed
			h.report(InstanceReport{Instance: server.instance, State: RuntimeRemoved, Killed: killed, Cutoff: cutoff})
		}
	}
	h.after(delay, finish)
}

func (h *simHost) update(request UpdateRequest) {
	running := h.attempt.Command != "" && h.attempt.Failure == ""
	if running || h.attempt.Command == request.Command || request.MetBy(h.offer.Version) {
		return
	}
	h.expect(!request.Downgrade, "host %s was downgraded unasked", h.id)
	h.attempt = UpdateAttempt{Command: request.Command}
	h.after(h.seconds(0, 12), func() {
		if h.attempt.Failure = "the update command failed"; h.chance(60) {
			h.offer.Version = request.Version
			h.restartAgent()
		}
	})
}

// restartAgent leaves the servers running, and forgets those that it had yet to launch.
func (h *simHost) restartAgent() {
	h.stamp, h.disk.step = Stamp{Boot: h.stamp.Boot + 1}, nil
	for server := range byID(h.servers) {
		if server.state == RuntimePreparing {
			h.lose(server)
		}
	}
}

// lose ends a server and leaves no trace of it.
func (h *simHost) lose(server *simServer) {
	delete(h.servers, server.instance)
	h.history.lost[server.instance] = true
	server.state = RuntimeRemoved
	server.kickAll()
}

func (s *simServer) account() InstanceReport {
	account := InstanceReport{Instance: s.instance, State: s.state, Group: s.group, Mark: s.mark, Failure: s.failure}
	account.Game, account.Clean = s.shownStage(), s.orderly
	if account.Orderly, account.Ended = s.orderly, s.ended; s.state == RuntimeRunning {
		account.Endpoint = s.endpoint()
	}
	return account
}

func (s *simServer) endpoint() string {
	return string(s.id) + ":" + strconv.Itoa(20000+int(s.instance[0]))
}

func (s *simServer) enter(state RuntimeState) {
	s.state = state
	s.report(s.account())
	s.kickAll()
}

func (s *simServer) exit(reason FailureReason) {
	if s.state == RuntimeRunning || s.state == RuntimePreparing {
		s.failure = cmp.Or(s.failure, Failure{reason, "it ended\n<last line> \x00"})
		s.history.orderly[s.instance] = s.orderly
		s.enter(RuntimeExited)
	}
}

func (s *simServer) ping() {
	account := s.account()
	account.Ping = &PingResult{}
	if s.responsive() {
		account.Ping = &PingResult{true, len(s.audience()) + s.visitors}
	} else {
		s.history.missedPing[s.instance] = s.now
	}
	s.report(account)
}
