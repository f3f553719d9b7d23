package domain

import (
	"cmp"
	"fmt"
	"slices"
)

// history is what the checks remember of the committed events, and of what really happened.
type history struct {
	states    map[trait]string
	deadlines map[trait]Time
	hosted    map[InstanceID]SessionID // the session whose players were sent there
	lineups   map[SessionID]lineup
	effective map[Request]bool
	// projected holds each entity as the last event to report it left it.
	projected map[any]string

	wasReady   map[Checksum]bool
	orderly    map[InstanceID]bool
	lost       map[InstanceID]bool
	missedPing map[InstanceID]Time

	lackingSince map[GroupID]Time

	invited map[[2]PlayerID]Time // by and to whom, until when
	away    map[PlayerID]SessionID
}

// trait is one named thing about one entity.
type trait struct{ name, id string }

type lineup struct {
	revision int
	members  []Member
}

func newHistory() history {
	return history{
		states: map[trait]string{}, deadlines: map[trait]Time{}, hosted: map[InstanceID]SessionID{}, lineups: map[SessionID]lineup{},
		wasReady: map[Checksum]bool{}, orderly: map[InstanceID]bool{},
		effective: map[Request]bool{}, projected: map[any]string{}, lost: map[InstanceID]bool{}, missedPing: map[InstanceID]Time{},
		lackingSince: map[GroupID]Time{}, invited: map[[2]PlayerID]Time{}, away: map[PlayerID]SessionID{},
	}
}

// checkEvent looks at the replica just after one event, which may be in the middle of a step.
func (w *world) checkEvent(event storedEvent, fact Fact, changes *Changes) {
	w.reached.note("event", string(event.eventType))
	if header := event.header; header.Fingerprint != 0 {
		request := Request{Actor: header.Actor, ID: header.Request}
		w.expect(!w.history.effective[request], "request %v took effect twice", request)
		w.history.effective[request] = true
	}
	w.checkFact(event, fact)
	w.checkCause(event, fact)
	w.checkCrashes(event, fact)
	w.checkRelease(event, fact)
	w.checkRevision(fact)
	w.checkCatalog(event, fact, changes)
	w.checkDownload(fact)
	w.checkBridge(fact)
	w.checkBoughtGame(fact)
	w.checkCompany(fact)
	w.checkWorld(fact)
	w.checkHandover(fact)
	w.checkHealth(fact)
	w.checkRanking(fact)
	for _, h := range changes.Hosts {
		w.checkArrow("health", string(h.ID), string(h.Health))
		w.checkArrow("admin", string(h.ID), string(h.Admin))
	}
	for _, i := range changes.Instances {
		id := string(i.ID)
		w.checkArrow("instance", id, string(i.State))
		w.checkDeadline("startup", id, i.StartupDeadline)
		w.checkDeadline("renewal", id, i.RenewalDeadline)
		w.checkDeadline("drain", id, i.DrainDeadline)
	}
	for _, session := range changes.Sessions {
		w.checkSessionChange(session)
	}
	for _, t := range changes.Tickets {
		w.checkDeadline("queue", string(t.ID), t.ExpiresAt)
		w.reached.note("ticket end", string(t.CloseReason))
	}
	for _, t := range changes.Transfers {
		w.checkDeadline("transfer", string(t.ID), t.ExpiresAt)
		w.reached.note("transfer", string(t.State))
		w.reached.note("move", string(t.Moves[0].State))
	}
	for _, incident := range changes.Incidents {
		w.checkArrow("incident", string(incident.ID), string(incident.State))
		if incident.State == IncidentStateActive {
			w.reached.note("active incident", string(incident.Kind))
		}
	}
	if w.meticulous {
		for _, entity := range entitiesOf(*changes) {
			w.history.projected[entity] = string(toJSON(entity))
		}
	}
}

func entitiesOf(c Changes) []any {
	return slices.Concat(
		boxed(c.Groups), boxed(c.Hosts), boxed(c.Instances),
		boxed(c.Sessions), boxed(c.Tickets), boxed(c.Transfers), boxed(c.Incidents),
	)
}

func boxed[T any](entities []*T) (all []any) {
	for _, entity := range entities {
		all = append(all, entity)
	}
	return all
}

func (w *world) checkArrow(machine, id, state string) {
	if before := w.history.states[trait{machine, id}]; before != state {
		arrow := before + ">" + state
		w.expect(slices.Contains(declaredArrows[machine], arrow), "%s %s took the arrow %s", machine, id, arrow)
		w.reached.note(machine, arrow)
		w.history.states[trait{machine, id}] = state
	}
}

func (w *world) checkDeadline(name, id string, deadline Time) {
	if deadline == 0 {
		return
	}
	if before := w.history.deadlines[trait{name, id}]; before != 0 && deadline > before {
		violate("the %s deadline of %s moved from %s to %s", name, id, before, deadline)
	}
	w.history.deadlines[trait{name, id}] = deadline
}

func (w *world) checkSessionChange(session *Session) {
	id := string(session.ID)
	w.checkArrow("session", id, string(session.State))
	w.checkDeadline("acquisition", id, session.Acquisition)
	w.checkDeadline("start", id, session.Start)
	w.checkDeadline("lobby", id, session.Lobby)
	before := w.history.lineups[session.ID]
	same := slices.EqualFunc(before.members, session.Members, func(a, b Member) bool {
		return a.Player == b.Player && a.Ticket == b.Ticket && a.active() == b.active() && a.connected() == b.connected()
	})
	if session.Revision < before.revision || !same && session.Revision == before.revision {
		violate("session %s went from %+v to revision %d with %+v", id, before, session.Revision, session.Members)
	}
	w.history.lineups[session.ID] = lineup{session.Revision, slices.Clone(session.Members)}
	for _, m := range session.Members {
		if !m.active() {
			w.reached.note("member end", string(m.Left))
		}
	}
}

func (w *world) checkFact(event storedEvent, fact Fact) {
	w.checkSchedule(event, fact)
	w.checkFloating(fact)
	switch e := fact.(type) {
	case *InstanceCreated:
		w.reached.note("start", string(e.Reason))
		w.checkGroupBound(w.replica.Group(e.Group), e.Reason, e.Checksum == "")
	case *InstancePlaced:
		w.checkHostBound(w.replica.Host(e.Host))
		i := w.replica.Instance(e.Instance)
		w.checkGroupBound(w.replica.Group(i.Group), i.Reason, false)
	case *InstanceDraining:
		w.reached.note("drain", string(e.Reason))
		if w.replica.Instance(e.Instance).proxy() {
			w.reached.note("proxy drain", string(e.Reason))
		}
		session := w.replica.Session(w.replica.Instance(e.Instance).Session)
		w.expect(session == nil || session.State.Terminal(), "instance %s drains under its session", e.Instance)
	case *InstanceStopping:
		w.reached.note("stop", string(e.Reason))
	case *InstanceHung:
		server := w.server(e.Instance)
		w.expect(server == nil || server.hasHung, "instance %s is said to hang, and never did", e.Instance)
		w.expect(!w.replica.Registered(w.replica.Instance(e.Instance)), "instance %s hangs, and proxies still know it", e.Instance)
	case *InstanceFailed:
		w.checkEvidence(e)
	case *InstanceStopped:
		i := w.replica.Instance(e.Instance)
		g := w.replica.Group(i.Group)
		replacing := g != nil && g.Job() != nil && g.Job().To != i.Host && (g.Job().Kind == RestoreJob || g.Job().Kind == ResetJob)
		abandoned := replacing && i.Host != "" && w.replica.Host(i.Host).Health == HostOffline
		w.expect(event.header.Actor == Operator || abandoned || w.server(i.ID) == nil, "instance %s was freed while its host still has it", i.ID)
		if i := w.replica.Instance(e.Instance); e.Cutoff != "" {
			w.reached.note("server", "cut off")
			w.expect(w.replica.Group(i.Group).Killed.Instance == i.ID && i.ReadyAt != 0, "%s had no world with play to lose", i.ID)
		}
		if e.Killed {
			w.reached.note("server", "killed")
		}
	case *InstanceOrphaned:
		delete(w.history.states, trait{"instance", string(e.Instance)})
	case *HostOffered:
		if h := w.replica.Host(e.Host); w.history.states[trait{"removed", string(h.ID)}] != "" {
			for _, name := range []string{"removed", "health", "admin"} {
				delete(w.history.states, trait{name, string(h.ID)})
			}
		}
	case *HostRemoved:
		w.history.states[trait{"removed", string(e.Host)}] = "yes"
	case *GroupStartupPolicyChanged:
		w.reached.note("policy", string(e.Policy.State))
	case *SessionEnded:
		w.reached.note("session end", string(e.Reason))
	case *TransferOrdered:
		w.checkTransfer(e)
	}
}

func (w *world) checkGroupBound(g *Group, reason StartReason, withQueued bool) {
	allowed := g.Bounds().MaximumInstances
	if reason == StartForMaintenance ||
		g.Type == Proxy && (reason == StartForCanary || reason == StartForRollout || reason == StartForRenewal) {
		allowed++
	}
	for _, i := range w.replica.instances {
		if i.Group == g.ID && i.State.Active() && i.Port != PortPassed && (withQueued || i.Host != "") {
			allowed--
		}
	}
	w.expect(g.Enabled && allowed >= 0, "group %s is disabled or past its maximum, and started a server", g.ID)
}

func (w *world) checkHostBound(h *Host) {
	left := h.Offer
	left.Allocatable.Memory = min(left.Allocatable.Memory, cmp.Or(h.Settings.MemoryCap, left.Allocatable.Memory))
	for _, i := range w.replica.instances {
		if i.Host == h.ID && i.State != InstanceStateStopped {
			left.Allocatable.CPU -= i.Resources.CPU
			left.Allocatable.Memory -= i.Resources.Memory
			left.Ports--
		}
	}
	w.expect(left.Allocatable.CPU >= 0 && left.Allocatable.Memory >= 0 && left.Ports >= 0, "host %s is overrun: %+v is left", h.ID, left)
	takesWork := h.Health == HostOnline && h.Admin == HostActive && h.LowDisk == Disk{} && h.DeactivatedAt == 0
	w.expect(takesWork, "host %s takes no work, and got some", h.ID)
}

// checkEvidence compares the reason for giving a server up with what really became of it.
func (w *world) checkEvidence(e *InstanceFailed) {
	w.reached.note("failure", string(e.Reason))
	if e.SpareUntil != 0 {
		w.reached.note("server", "spared")
	}
	switch e.Reason {
	case RuntimeMissing:
		w.expect(w.history.lost[e.Instance], "instance %s was declared missing, and never was", e.Instance)
	case HealthTimeout:
		i := w.replica.Instance(e.Instance)
		w.expect(w.history.missedPing[i.ID] > i.ReadyAt-Time(20_000) || w.replica.predecessorOf(i) != nil,
			"instance %s failed for its health, and has answered every ping", e.Instance)
	default:
	}
}

func (w *world) checkTransfer(e *TransferOrdered) {
	target := w.replica.Instance(e.Target)
	w.expect(w.replica.Registered(target), "players are sent to %s, which proxies do not know", target.ID)
	if e.Session != "" {
		earlier := w.history.hosted[target.ID]
		w.expect(earlier == "" || earlier == e.Session, "instance %s serves session %s after %s", target.ID, e.Session, earlier)
		w.history.hosted[target.ID] = e.Session
		return
	}
	load := target.PlayerCount()
	for _, t := range w.replica.transfers {
		if t.Target == target.ID {
			load += len(t.Awaited())
		}
	}
	g := w.replica.Group(target.Group)
	if e.Source == "" && g.Type != Hub { // staff may send a player anywhere
		return
	}
	w.expect(g.Type == Hub && load <= w.replica.Places(target), "%s is no hub, or is sent more than its limit", target.Name())
}

// checkReplica needs the tail to be empty.
func (w *world) checkReplica() {
	if len(w.tail) > 0 {
		w.commit()
	}
	snapshot := w.replica.Snapshot()
	if live, replayed := toJSON(w.owner.Snapshot()), toJSON(snapshot); string(live) != string(replayed) {
		violate("the owner's state differs from a replay:\n%s", firstDifference(live, replayed))
	}
	w.expect(w.proxy.registry == nil || w.proxy.matches(w.replica.Registry()), "the registry's changes do not add up to the registry")
	if !w.meticulous {
		return
	}
	for _, entity := range entitiesOf(Changes{
		Groups: snapshot.Groups, Hosts: snapshot.Hosts, Instances: snapshot.Instances, Sessions: snapshot.Sessions,
		Tickets: snapshot.Tickets, Transfers: snapshot.Transfers, Incidents: snapshot.Incidents,
	}) {
		if now, reported := toJSON(entity), w.history.projected[entity]; string(now) != reported {
			violate("a %T changed, and no event reported it:\n%s", entity, firstDifference(now, []byte(reported)))
		}
	}
}

func firstDifference(a, b []byte) string {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	from := max(0, at-200)
	return fmt.Sprintf("%.400s\n%.400s", a[from:], b[from:])
}
