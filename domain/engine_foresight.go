package domain

import (
	"math/rand/v2"
	"slices"
)

// Foresight is what an order would bring about at once, and what would then be held up.
type Foresight struct {
	Start []ServerPreview
	Leave []ServerExit
	// Sent counts the players who would be sent to each server, by its name.
	Sent map[string]int
	// Homeless counts the players of those that leave for whom no hub has room. HubStarting says that one may have in time.
	Homeless    int
	HubStarting bool
	// NoHub and NoHost say that the order takes the last one out of service.
	NoHub, NoHost bool

	// Staying names the servers that a draining host keeps until they are replaced, and Playing until their games end.
	Staying, Playing []string

	MatchesEnded int
	// Dropouts has the players who leave a match, and Left names the servers that a player is taken off.
	Dropouts map[PlayerID]bool
	Left     []string
	// Unqueued counts the tickets that lose their place in a queue.
	PlayersQueued, TicketsReturned, Unqueued int

	// Maintenance is set if it begins or ends. Inside counts the players who are on what it closes, and Exempt those whom it lets in.
	Maintenance    *MaintenanceChanged
	Inside, Exempt int

	Voided *ResultsVoided

	Rollouts      []ForeseenRollout
	Jobs          []ForeseenJob
	JobsCalledOff []JobPlan
	// Blockers has those that are new, and those of the groups that lose a server.
	Blockers map[GroupID]Blocker
}

// ServerExit is a server that would be drained or stopped.
type ServerExit struct {
	Name    string
	Players int
	Proxy   bool
	// Within is how long its players have to leave. It is zero if the server stops at once.
	Within Duration
	// Unhurried says instead that they have as long as they like.
	Unhurried bool
}

// ForeseenRollout is a variant's rollout as an order would leave it.
type ForeseenRollout struct {
	Variant VariantID
	Rollout
	// Servers counts those that give way to the release.
	Servers int
}

// ForeseenJob is a job that would begin.
type ForeseenJob struct {
	Group GroupID
	JobPlan
	Players int
}

// Foresee tells what a command would do. It really carries it out, so the caller must pass a copy of the state.
func Foresee[R any](state *State, settings Settings, now Time, command Command[R]) (Foresight, error) {
	d := resumed(state, settings, now)
	players, blocked := map[InstanceID]int{}, map[GroupID]BlockerCause{}
	for _, i := range d.instances {
		players[i.ID] = i.PlayerCount()
	}
	for g := range d.Groups() {
		blocked[g.ID] = d.GroupBlocker(g, now).Cause
	}
	hadHub, hadHost := d.hasHub(), d.hasWorkingHost()
	events, err := tryOut(d, now, command)
	if err != nil {
		return Foresight{}, err
	}
	events = append(events, followKicks(d, now, events)...)

	f := Foresight{Sent: map[string]int{}, Dropouts: map[PlayerID]bool{}, Blockers: map[GroupID]Blocker{}}
	f.NoHub, f.NoHost = hadHub && !d.hasHub(), hadHost && !d.hasWorkingHost()
	leaving := map[InstanceID]*Instance{}
	for _, event := range events {
		if i := d.instances[f.note(d.State, event.Fact)]; i != nil {
			leaving[i.ID] = i
			delete(blocked, i.Group)
		}
	}
	if len(leaving) > 0 { // nobody is named who merely goes with a server
		f.Left = nil
	}
	for i := range byID(leaving) {
		f.noteExit(d.State, i, players[i.ID], now)
	}
	for hub := range d.hubs.all {
		f.Homeless = max(0, f.Homeless-max(0, d.room(hub)))
	}
	for g := range d.Groups() {
		f.HubStarting = f.HubStarting || g.Type == Hub && g.pool.booting.len() > 0
		if blocker := d.GroupBlocker(g, now); blocker.Cause != "" && blocker.Cause != blocked[g.ID] {
			f.Blockers[g.ID] = blocker
		}
	}
	return f, nil
}

// followKicks plays the part of the proxies, which carry a kick out. A copy does not know where they show a player.
func followKicks(d *Decider, now Time, events []Event) (following []Event) {
	for _, event := range events {
		if act, acted := event.Fact.(*StaffActed); acted && act.Act == ActKick {
			for _, i := range d.Whereabouts(act.Player) {
				_, _ = tryOut(d, now, ReportConnection{Player: act.Player, Instance: i.ID}) // one that is stopping is refused
			}
			left, _ := tryOut(d, now, Disconnect{Player: act.Player})
			following = append(following, left...)
		}
	}
	return following
}

// note returns the server that the fact takes out of service, if any.
func (f *Foresight) note(s *State, fact Fact) (leaving InstanceID) {
	switch e := fact.(type) {
	case *InstanceDraining:
		return e.Instance
	case *InstanceStopping:
		return e.Instance
	case *InstanceFailed:
		return e.Instance
	case *InstanceCreated:
		f.Start = append(f.Start, previewOf(s.instances[e.Instance], string(e.Reason)))
	case *TransferOrdered:
		f.Sent[s.ProxyName(s.instances[e.Target])] += len(e.Players)
	case *HostAdminChanged:
		for i := range byID(s.hosts[e.Host].instances) {
			if i.State == InstanceStateRunning && i.reserved() {
				f.Playing = append(f.Playing, i.Name())
			} else if i.State == InstanceStateRunning {
				f.Staying = append(f.Staying, i.Name())
			}
		}
	case *SessionEnded:
		f.MatchesEnded++
	case *SessionMemberLeft:
		f.Dropouts[e.Player] = true
	case *PlayerLeft:
		if f.Left = append(f.Left, s.ProxyName(s.instances[e.Instance])); e.Session != "" {
			f.Dropouts[e.Player] = true
		}
	case *TicketQueued:
		f.PlayersQueued += len(e.Players)
	case *TicketReturned:
		f.TicketsReturned++
	case *TicketClosed:
		if s.tickets[e.Ticket].Session == "" {
			f.Unqueued++
		}
	case *MaintenanceChanged:
		f.Maintenance, f.Inside, f.Exempt = e, s.PlayersOnline(), len(s.gate.Exempt)
		ifPresent(s.groups[e.Group], func(g *Group) { f.Inside = g.Census().Players })
	case *ResultsVoided:
		f.Voided = e
	case *WorldJobEnded:
		f.JobsCalledOff = append(f.JobsCalledOff, e.JobPlan)
	case *GroupRolloutChanged:
		f.noteRollout(s.groups[e.Group], e.Variant)
	case *WorldJobBegan:
		f.Jobs = append(f.Jobs, ForeseenJob{e.Group, e.JobPlan, s.groups[e.Group].Census().Players})
	}
	return ""
}

func (f *Foresight) noteExit(s *State, i *Instance, players int, now Time) {
	exit := ServerExit{Name: i.Name(), Players: players, Proxy: i.proxy(), Unhurried: i.drainsEndlessly()}
	if i.State == InstanceStateDraining {
		exit.Within = now.Until(i.DrainDeadline)
	}
	if f.Leave = append(f.Leave, exit); exit.Proxy {
		return
	}
	f.Homeless += players
	for player := range i.Players {
		if s.transferOf[player] != nil {
			f.Homeless--
		}
	}
}

func (f *Foresight) noteRollout(g *Group, variant VariantID) {
	r := g.Rollouts[variant]
	if r == nil || slices.ContainsFunc(f.Rollouts, func(noted ForeseenRollout) bool { return noted.Variant == variant }) {
		return
	}
	foreseen := ForeseenRollout{Variant: variant, Rollout: *r, Servers: g.Outdated(variant)}
	if r.State == RolloutCanary {
		foreseen.Servers = 0
		for _, i := range g.pool.members {
			if i.Variant == variant && i.State.Active() && i != g.Canary(variant) {
				foreseen.Servers++
			}
		}
	}
	f.Rollouts = append(f.Rollouts, foreseen)
}

func (s *State) hasHub() bool { return s.hubs.len()+s.fallbackHubs.len() > 0 }

func (s *State) hasWorkingHost() bool {
	return slices.ContainsFunc(slices.Collect(s.Hosts()), (*Host).takesNewServers)
}

// resumed takes over a copy of a state. What the network was about to do anyway is then no part of a plan.
func resumed(state *State, settings Settings, now Time) *Decider {
	d := NewDecider(state, settings, rand.NewPCG(0, uint64(state.position)), now)
	_, _, _ = Decide(d, now, Request{Actor: Operator}, Resume{})
	return d
}

// tryOut returns the events of a command, and of all that follows from it without any time passing.
func tryOut[R any](d *Decider, now Time, command Command[R]) ([]Event, error) {
	request := Request{Actor: Operator}
	_, effects, err := Decide(d, now, request, command)
	if err != nil {
		return nil, err
	}
	events := slices.Clone(effects.Events)
	for wake := d.NextWake(); wake != 0 && wake <= d.time; wake = d.NextWake() { // a large pool takes several steps
		_, effects, _ = Decide(d, now, request, Tick{})
		events = append(events, effects.Events...)
	}
	return events, nil
}
