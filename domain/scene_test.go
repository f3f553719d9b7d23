package domain

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// scene is a network that a test moves by hand. Only as time passes do its
// agents and bridges act by themselves, and then they only report.
type scene struct {
	*Decider
	t   *testing.T
	now Time
	log []storedEvent
	// last is the latest step that a test's own command caused.
	last   Effects
	orders []Order
	script *transcript

	specs    []GroupSpec
	agents   map[HostID]*sceneAgent
	runtimes map[InstanceID]InstanceReport
	rosters  map[InstanceID][]PlayerID
	mute     map[InstanceID]bool // bridges that send no heartbeats
	frozen   map[InstanceID]bool // servers that answer no pings either
	sequence int64
}

type sceneAgent struct {
	id     HostID
	offer  HostOffer
	cut    bool
	blind  string
	disk   Disk
	skew   Duration
	worlds WorldInventory
}

// newScene has one host, "host-a", with room for ten servers.
func newScene(t *testing.T, specs ...GroupSpec) *scene {
	t.Helper()
	n := emptyScene(t)
	n.addHost("host-a", 10)
	n.configure(specs...)
	return n
}

func emptyScene(t *testing.T) *scene {
	t.Helper()
	n := &scene{
		Decider: NewDecider(NewState(), DefaultSettings(), rand.NewPCG(1, 2), epoch), t: t, now: epoch,
		agents: map[HostID]*sceneAgent{}, runtimes: map[InstanceID]InstanceReport{}, rosters: map[InstanceID][]PlayerID{},
		mute: map[InstanceID]bool{}, frozen: map[InstanceID]bool{},
	}
	t.Cleanup(func() {
		require.JSONEq(t, string(toJSON(n.Snapshot())), string(toJSON(n.replay().Snapshot())), "the state differs from a replay")
		require.Empty(t, differingIndexes(n.State))
	})
	return n
}

func (n *scene) replay() *State {
	state := NewState()
	for _, event := range n.log {
		_, _, err := event.applyTo(state)
		require.NoError(n.t, err)
	}
	return state
}

// restart has a new owner take over, after a time in which none listened.
func (n *scene) restart(outage Duration) {
	n.now = n.now.Add(outage)
	n.Decider = NewDecider(n.replay(), n.settings, rand.NewPCG(uint64(n.now), 3), n.now)
	do(n, Resume{})
}

func attempt[R any](n *scene, request Request, command Command[R]) (R, error) {
	result, effects, err := Decide(n.Decider, n.now, request, command)
	for _, event := range effects.Events {
		n.log = append(n.log, store(event))
	}
	for _, order := range effects.Orders {
		if _, known := n.runtimes[order.Instance]; order.Operation == Start && !known {
			n.runtimes[order.Instance] = InstanceReport{}
		}
	}
	n.last, n.orders = effects, append(n.orders, effects.Orders...)
	n.script.record(n, command, effects, err)
	return result, err
}

func do[R any](n *scene, command Command[R]) R {
	n.t.Helper()
	result, err := attempt(n, Request{Actor: Operator}, command)
	require.NoError(n.t, err)
	return result
}

// refused also requires that the command changed nothing.
func refused[R any](n *scene, command Command[R], kind RefusalKind, message string) {
	n.t.Helper()
	before := toJSON(n.Snapshot())
	_, err := attempt(n, Request{Actor: Operator}, command)
	refusal, ok := errors.AsType[*Refusal](err)
	require.True(n.t, ok, "%T%+v was not refused", command, command)
	require.Equal(n.t, kind, refusal.Kind, refusal.Message)
	require.Contains(n.t, refusal.Message, message)
	require.Empty(n.t, n.last.Events)
	require.Empty(n.t, n.last.Orders)
	require.Equal(n.t, string(before), string(toJSON(n.Snapshot())))
}

// configuration takes each variant's revision from its checksum. A variant's name may say that it is "large" or "pinged".
func configuration(specs ...GroupSpec) Configure {
	c := Configuration{Groups: specs}
	for _, spec := range specs {
		for _, choice := range spec.Variants {
			_, revision, _ := strings.Cut(string(choice.Checksum), "@")
			number, _ := strconv.Atoi(revision)
			v := variantOf(choice.ID, number)
			switch choice.ID {
			case "large":
				v.Resources.Memory = 64 * GiB
			case "edge":
				v.Configurator = VelocityProxy
			case "pinged":
				v.Ready = ReadyByPing
			}
			c.Variants = append(c.Variants, v)
		}
	}
	return Configure{c}
}

func (n *scene) configure(specs ...GroupSpec) {
	n.t.Helper()
	n.specs = specs
	do(n, configuration(specs...))
}

// edit changes the first group's file.
func (n *scene) edit(change func(*GroupSpec)) {
	n.t.Helper()
	specs := slices.Clone(n.specs)
	change(&specs[0])
	n.configure(specs...)
}

// release gives the first group's only variant a new revision.
func (n *scene) release(revision int) {
	n.t.Helper()
	n.edit(func(g *GroupSpec) { g.Variants = []VariantChoice{choiceOf(variantOf(g.Variants[0].ID, revision), 1)} })
}

func (n *scene) addHost(id HostID, servers int) *sceneAgent {
	n.agents[id] = &sceneAgent{id: id, offer: offerOf(servers)}
	do(n, n.keepAlive(id))
	return n.agents[id]
}

func (n *scene) look(host HostID, runtimes ...InstanceReport) Report {
	n.sequence++
	return Report{host, Stamp{1, n.sequence}, runtimes}
}

func (n *scene) keepAlive(host HostID) KeepAlive {
	agent := n.agents[host]
	k := KeepAlive{Report: n.look(host), Offer: agent.offer, Blind: agent.blind, Disk: agent.disk, Clock: n.now.Add(agent.skew)}
	k.Worlds = &agent.worlds
	for runtime := range byID(n.runtimes) {
		if i := n.Instance(runtime.Instance); i != nil && i.Host == host && agent.blind == "" {
			k.Runtimes = append(k.Runtimes, runtime)
		}
	}
	return k
}

// pass lets time go by. Agents and bridges report at every fifth second.
func (n *scene) pass(span Duration) {
	n.t.Helper()
	const round = Time(5000)
	for end := n.now.Add(span); ; {
		next := n.now - n.now%round + round
		if wake := n.NextWake(); wake != 0 && wake < next && wake <= end {
			n.now = max(n.now, wake)
			do(n, Tick{})
			continue
		}
		if next > end {
			n.now = end
			return
		}
		n.now = next
		n.reportRound()
	}
}

func (n *scene) reportRound() {
	for agent := range byID(n.agents) {
		if !agent.cut {
			do(n, n.keepAlive(agent.id))
		}
	}
	for i := range n.Instances() {
		if (i.State == InstanceStateRunning || i.State == InstanceStateDraining) && !n.mute[i.ID] && !n.frozen[i.ID] {
			do(n, Heartbeat{Instance: i.ID, Players: n.rosters[i.ID]})
		}
	}
	for _, order := range n.take(Ping) {
		if runtime := n.runtimes[order.Instance]; !n.agents[order.Host].cut {
			runtime.Ping = &PingResult{!n.frozen[order.Instance], len(n.rosters[order.Instance])}
			do(n, n.look(order.Host, runtime))
		}
	}
}

// take removes and returns the orders of one kind that have been sent so far.
func (n *scene) take(operation Operation) (taken []Order) {
	n.orders = slices.DeleteFunc(n.orders, func(order Order) bool {
		if order.Operation == operation {
			taken = append(taken, order)
		}
		return order.Operation == operation
	})
	return taken
}

// named finds an instance that has not stopped.
func (n *scene) named(name string) *Instance {
	n.t.Helper()
	for i := range n.Instances() {
		if i.Name() == name && i.State != InstanceStateStopped {
			return i
		}
	}
	require.FailNow(n.t, "no instance is named "+name, "there are %v", n.fleet())
	return nil
}

// fleet lists the instances that have not stopped, as in "duel-1 RUNNING".
func (n *scene) fleet() (lines []string) {
	for i := range n.Instances() {
		if i.State != InstanceStateStopped {
			lines = append(lines, fmt.Sprintf("%s %s", i.Name(), i.State))
		}
	}
	slices.Sort(lines)
	return lines
}

func (n *scene) report(i *Instance, runtime InstanceReport) {
	n.t.Helper()
	runtime.Instance = i.ID
	if n.runtimes[i.ID] = runtime; runtime.State == RuntimeRemoved {
		delete(n.runtimes, i.ID)
	}
	do(n, n.look(i.Host, runtime))
}

func (n *scene) launch(i *Instance) *Instance {
	n.report(i, InstanceReport{State: RuntimeRunning, Endpoint: "10.0.0.1:" + strconv.Itoa(20000+i.Number)})
	return i
}

func (n *scene) boot(name string) *Instance {
	n.t.Helper()
	i := n.launch(n.named(name))
	do(n, ServerReady{Instance: i.ID})
	return i
}

// bootAll boots by name, a millisecond apart.
func (n *scene) bootAll() *scene {
	for _, line := range n.fleet() {
		if name, creating := strings.CutSuffix(line, " CREATING"); creating {
			n.boot(name)
			n.pass(Millisecond)
		}
	}
	return n
}

func (n *scene) exit(i *Instance, reason FailureReason) {
	n.report(i, InstanceReport{State: RuntimeExited, Failure: Failure{reason, "the server exited\nits last line"}})
}

func (n *scene) remove(i *Instance) { n.report(i, InstanceReport{State: RuntimeRemoved}) }

func partyOf(players ...int) PartyID { return PartyID("party-" + strconv.Itoa(players[0])) }

// enqueue uses the first group, and names the party for its first player.
func (n *scene) enqueue(players ...int) *Ticket {
	n.t.Helper()
	return n.Ticket(do(n, Enqueue{Group: n.specs[0].ID, Party: partyOf(players...), Players: playerIDs(players...)}).Ticket)
}

// match enqueues each player alone, and returns the last one's session.
func (n *scene) match(players ...int) *Session {
	n.t.Helper()
	var last *Ticket
	for _, player := range players {
		last = n.enqueue(player)
	}
	require.NotEmpty(n.t, last.Session, "no match was made")
	return n.Session(last.Session)
}

// play takes the players into a running game.
func (n *scene) play(players ...int) (*Session, *Instance) {
	n.t.Helper()
	session := n.match(players...)
	i := n.Instance(session.Instance)
	n.join(i, players...)
	do(n, GameStarting{i.ID, session.ID})
	do(n, GameStarted{i.ID, session.ID})
	return session, i
}

func (n *scene) join(i *Instance, players ...int) {
	n.t.Helper()
	for _, player := range playerIDs(players...) {
		n.rosters[i.ID] = append(n.rosters[i.ID], player)
		do(n, ReportJoin{Instance: i.ID, Player: player})
	}
}

// vanish takes players off a server with no word of it.
func (n *scene) vanish(i *Instance, players ...int) {
	n.rosters[i.ID] = slices.DeleteFunc(n.rosters[i.ID], func(p PlayerID) bool { return slices.Contains(playerIDs(players...), p) })
}

func (n *scene) quit(i *Instance, players ...int) {
	n.t.Helper()
	n.vanish(i, players...)
	for _, player := range playerIDs(players...) {
		do(n, ReportQuit{Instance: i.ID, Player: player})
	}
}

// eventsIn returns the types of the events that happen meanwhile.
func (n *scene) eventsIn(action func()) (types []EventType) {
	before := len(n.log)
	action()
	for _, event := range n.log[before:] {
		types = append(types, event.eventType)
	}
	return types
}

func (n *scene) headedFor(player int) string {
	if t := n.transferOf[playerID(player)]; t != nil {
		return n.Instance(t.Target).Name()
	}
	return ""
}

func memberOf(session *Session, player int) Member { return *session.member(playerID(player)) }

func numbersTo(first, last int) (numbers []int) {
	for number := first; number <= last; number++ {
		numbers = append(numbers, number)
	}
	return numbers
}

// The groups that most tests use. Capacity is: minimum, maximum, minimum warm, maximum warm.
func duel() GroupSpec   { return minigameOf("duel", Capacity{0, 5, 1, 2}, teamsOf(2, 1, 2)) }
func squads() GroupSpec { return minigameOf("squads", Capacity{0, 5, 1, 2}, teamsOf(2, 4, 4)) }
func lobby() GroupSpec  { return hubOf("lobby", Capacity{1, 4, 1, 1}, Routing{10, 7}) }

func with(spec GroupSpec, capacity Capacity) GroupSpec {
	spec.Capacity = capacity
	return spec
}

// even allows only teams of one size.
func even(spec GroupSpec) GroupSpec {
	spec.Matchmaking.MaximumSpread = 0
	return spec
}

func withVariants(spec GroupSpec, choices ...VariantChoice) GroupSpec {
	spec.Variants = choices
	return spec
}
