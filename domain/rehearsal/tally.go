package rehearsal

import (
	"cmp"
	"maps"
	"slices"

	"spawner/domain"
)

// NetworkOutcome is how a network fared.
type NetworkOutcome struct {
	Groups map[domain.GroupID]GroupOutcome `json:"groups"`
	// Peak is the most CPU, and the most memory, that its servers reserved at once. Room is what its hosts offered.
	Peak domain.Resources `json:"peak"`
	Room domain.Resources `json:"room"`
	// Full is set if the hosts filled.
	Full Filling `json:"full,omitzero"`
}

// Filling is the first time that no host had room for another server of a group.
type Filling struct {
	At    domain.Time    `json:"at"`
	Group domain.GroupID `json:"groupId"`
}

// GroupOutcome is how one group fared. A match waits from when its last party queued until its players are called.
type GroupOutcome struct {
	Matches int `json:"matches"`
	// Late is the share of them that waited for over a quarter of a boot.
	Late        float64 `json:"lateShare"`
	MeanWait    float64 `json:"meanWaitSeconds"`
	LongestWait float64 `json:"longestWaitSeconds"`
	// Unplayed counts the parties that queued and were never called.
	Unplayed int `json:"unplayedParties"`
	// Idle is the time that servers stood ready and unused, plus the boots of those that were never used.
	Idle        float64 `json:"idleServerSeconds"`
	Total       float64 `json:"serverSeconds"`
	PeakServers int     `json:"peakServers"`
}

// tally measures a network by its events, from one time to another.
type tally struct {
	state    *domain.State
	from, to domain.Time
	begun    bool

	servers  map[domain.InstanceID]*tallied
	groups   map[domain.GroupID]*groupTally
	complete map[domain.SessionID]domain.Time // when the last party of a match queued, until it is called
	waiting  map[domain.TicketID]domain.GroupID
	reserved domain.Resources
	NetworkOutcome
}

type groupTally struct {
	GroupOutcome
	servers int
	waits   []domain.Time
}

// tallied is a server that holds room on a host.
type tallied struct {
	group                        *groupTally
	resources                    domain.Resources
	placedAt, readyAt, idleSince domain.Time
	used                         bool
}

func newTally(state *domain.State, from, to domain.Time) *tally {
	t := &tally{
		state: state, from: from, to: to, servers: map[domain.InstanceID]*tallied{}, groups: map[domain.GroupID]*groupTally{},
		complete: map[domain.SessionID]domain.Time{}, waiting: map[domain.TicketID]domain.GroupID{},
	}
	for i := range state.Instances() {
		t.look(i.ID, state.Time())
	}
	return t
}

func (t *tally) of(group domain.GroupID) *groupTally {
	if t.groups[group] == nil {
		t.groups[group] = new(groupTally)
	}
	return t.groups[group]
}

// within is how many seconds of a stretch count.
func (t *tally) within(since, until domain.Time) float64 {
	return seconds(max(0, min(until, t.to)-max(since, t.from)))
}

func seconds(milliseconds domain.Time) float64 { return float64(milliseconds) / 1000 }

// begin counts what is there as the time that counts begins.
func (t *tally) begin() {
	if !t.begun {
		t.begun, t.Peak = true, t.reserved
		for _, g := range t.groups {
			g.PeakServers = g.servers
		}
	}
}

// see may be called as late as the end of the event's step.
func (t *tally) see(event *domain.Event) {
	now := event.Time
	if now >= t.from {
		t.begin()
	}
	switch e := event.Fact.(type) {
	case *domain.TicketQueued:
		if t.begun {
			t.waiting[e.Ticket] = e.Group
			t.watchRoom(t.state.Group(e.Group), now)
		}
	case *domain.TicketClosed:
		if group, waited := t.waiting[e.Ticket]; waited {
			t.of(group).Unplayed++
			delete(t.waiting, e.Ticket)
		}
	case *domain.SessionFormed:
		for _, ticket := range e.Tickets {
			t.complete[e.Session] = max(t.complete[e.Session], t.state.Ticket(ticket).QueuedAt)
		}
	case *domain.SessionEnded:
		delete(t.complete, e.Session)
	case *domain.TransferOrdered:
		if session := t.state.Session(e.Session); session != nil {
			t.call(session, now)
		}
		t.look(e.Target, now)
	default:
		t.look(serverOf(e), now)
	}
}

// serverOf is empty for a fact that changes neither a server's room nor its use.
func serverOf(fact domain.Fact) domain.InstanceID {
	switch e := fact.(type) {
	case *domain.InstancePlaced:
		return e.Instance
	case *domain.InstanceReady:
		return e.Instance
	case *domain.InstanceCounted:
		return e.Instance
	case *domain.InstanceDraining:
		return e.Instance
	case *domain.InstanceFailed:
		return e.Instance
	case *domain.InstanceStopping:
		return e.Instance
	case *domain.InstanceStopped:
		return e.Instance
	case *domain.PlayerJoined:
		return e.Instance
	case *domain.PlayerLeft:
		return e.Instance
	default:
		return ""
	}
}

func (t *tally) call(session *domain.Session, now domain.Time) {
	if complete, first := t.complete[session.ID]; first && t.begun {
		g := t.of(session.Group)
		g.waits = append(g.waits, now-complete)
	}
	delete(t.complete, session.ID)
	for _, ticket := range session.Tickets {
		delete(t.waiting, ticket)
	}
}

// look brings a server's figures up to date.
func (t *tally) look(id domain.InstanceID, now domain.Time) {
	i, server := t.state.Instance(id), t.servers[id]
	if i == nil || i.Host == "" || server == nil && i.State == domain.InstanceStateStopped {
		return
	}
	if server == nil {
		server = t.place(i, now)
	}
	if server.idleSince != 0 {
		server.group.Idle += t.within(server.idleSince, now)
	}
	running, inUse := i.State == domain.InstanceStateRunning, i.Availability() == domain.Reserved || i.PlayerCount() > 0
	server.readyAt, server.idleSince, server.used = i.ReadyAt, 0, server.used || running && inUse
	if running && !inUse && i.Public.Port == 0 {
		server.idleSince = now
	}
	if i.State == domain.InstanceStateStopped {
		t.remove(id, now)
	}
}

func (t *tally) place(i *domain.Instance, now domain.Time) *tallied {
	server := &tallied{group: t.of(i.Group), resources: i.Resources, placedAt: now, used: i.Public.Port != 0}
	t.servers[i.ID] = server
	server.group.servers++
	server.group.PeakServers = max(server.group.PeakServers, server.group.servers)
	t.reserved = sum(t.reserved, i.Resources)
	t.Peak = domain.Resources{CPU: max(t.Peak.CPU, t.reserved.CPU), Memory: max(t.Peak.Memory, t.reserved.Memory)}
	t.watchRoom(t.state.Group(i.Group), now)
	return server
}

func (t *tally) remove(id domain.InstanceID, now domain.Time) {
	server := t.servers[id]
	delete(t.servers, id)
	server.group.servers--
	server.group.Total += t.within(server.placedAt, now)
	if !server.used {
		server.group.Idle += t.within(server.placedAt, cmp.Or(server.readyAt, now))
	}
	t.reserved = domain.Resources{CPU: t.reserved.CPU - server.resources.CPU, Memory: t.reserved.Memory - server.resources.Memory}
}

func (t *tally) watchRoom(g *domain.Group, now domain.Time) {
	if !t.begun || t.Full.At != 0 || g == nil || g.IsProxy() {
		return
	}
	switch t.state.StartBlocker(g, now).Cause {
	case domain.InsufficientCPU, domain.InsufficientMemory, domain.InsufficientResources, domain.NoOnlineHost:
		t.Full = Filling{now, g.ID}
	default:
	}
}

// close ends the tally. It is given each group's usual boot.
func (t *tally) close(boot func(domain.GroupID) domain.Time) NetworkOutcome {
	t.begin()
	for _, id := range slices.Sorted(maps.Keys(t.servers)) { // the order of a sum changes its last digit
		t.look(id, t.to)
		t.remove(id, t.to)
	}
	for _, group := range t.waiting {
		t.of(group).Unplayed++
	}
	clear(t.waiting)
	t.Groups = map[domain.GroupID]GroupOutcome{}
	for id, g := range t.groups {
		outcome := g.GroupOutcome
		if outcome.Matches = len(g.waits); outcome.Matches > 0 {
			late, total, tolerated := 0, domain.Time(0), boot(id)/4
			for _, wait := range g.waits {
				if total += wait; wait > tolerated {
					late++
				}
			}
			outcome.Late, outcome.MeanWait = float64(late)/float64(outcome.Matches), seconds(total)/float64(outcome.Matches)
			outcome.LongestWait = seconds(slices.Max(g.waits))
		}
		if id != "" { // an orphan may have no group
			t.Groups[id] = outcome
		}
	}
	return t.NetworkOutcome
}
