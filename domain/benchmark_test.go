package domain

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"spawner/domain/teams"
)

// arena is a network whose servers start and stop at once, and never fall silent.
type arena struct {
	*Decider
	t       testing.TB
	b       *testing.B // nil in a test
	rating  int        // of the players who queue next
	now     Time
	players int
	orders  []Order
	formed  []SessionID
	events  int
	// log gets every event, if it is not nil.
	log []Event
	// timings gets the length of each step, if it is not nil.
	timings []time.Duration
}

const serversPerHost = 50

func newArena(t testing.TB, rules teams.Rules, servers int) *arena {
	t.Helper()
	b, _ := t.(*testing.B)
	settings := DefaultSettings()
	settings.HostOfflineAfter = 1000 * Hour
	a := &arena{Decider: NewDecider(NewState(), settings, rand.NewPCG(1, 1), epoch), t: t, b: b, now: epoch}
	for n := range 2*servers/serversPerHost + 1 {
		must(a, KeepAlive{Report: Report{Host: HostID("host-" + strconv.Itoa(n))}, Offer: offerOf(serversPerHost)})
	}
	c := Configuration{Variants: []Variant{variantOf("game", 1), variantOf("closed", 1), variantOf("lobby", 1)}}
	c.Variants[1].Resources.Memory = 1000 * GiB // no host has room, so that queue only grows
	c.Groups = []GroupSpec{hubOf("lobby", Capacity{2, 2, 0, 2}, Routing{100, 100})}
	c.Groups[0].Timeouts.Health, c.Groups[0].Timeouts.InstanceLifetime = 500*Hour, 500*Hour
	for id, capacity := range map[GroupID]Capacity{"game": {0, 2 * servers, servers, servers}, "closed": {0, 1, 0, 1}} {
		spec := minigameOf(id, capacity, rules)
		spec.Timeouts.Health, spec.Timeouts.Queue = 500*Hour, 500*Hour
		c.Groups = append(c.Groups, spec)
	}
	must(a, Configure{c})
	for a.obey(); a.Group("game").Census().WarmReady < servers; a.obey() {
		must(a, Tick{})
	}
	return a
}

func must[R any](a *arena, command Command[R]) R {
	return mustRequest(a, Request{Actor: Operator}, command)
}

func mustRequest[R any](a *arena, request Request, command Command[R]) R {
	var began time.Time
	if a.timings != nil {
		began = time.Now()
	}
	result, effects, err := Decide(a.Decider, a.now, request, command)
	if a.timings != nil {
		a.timings = append(a.timings, time.Since(began))
	}
	if err != nil {
		a.t.Fatal(err)
	}
	a.orders, a.events = append(a.orders, effects.Orders...), a.events+len(effects.Events)
	if a.log != nil {
		a.log = append(a.log, effects.Events...)
	}
	for _, event := range effects.Events {
		if formed, ok := event.Fact.(*SessionFormed); ok {
			a.formed = append(a.formed, formed.Session)
		}
	}
	return result
}

func (a *arena) obey() {
	for ; len(a.orders) > 0; a.orders = a.orders[1:] {
		order := a.orders[0]
		if order.Operation == Stop {
			must(a, Report{Host: order.Host, Runtimes: []InstanceReport{{Instance: order.Instance, State: RuntimeRemoved}}})
			continue
		}
		running := InstanceReport{Instance: order.Instance, State: RuntimeRunning, Endpoint: "10.0.0.1:25565"}
		must(a, Report{Host: order.Host, Runtimes: []InstanceReport{running}})
		must(a, ServerReady{Instance: order.Instance})
	}
}

// enqueue carries a request ID, as a bridge's does.
func (a *arena) enqueue(group GroupID, size int) {
	players := make([]PlayerID, size)
	for n := range players {
		a.players++
		players[n] = playerID(a.players)
	}
	a.now += 5
	name := strconv.Itoa(a.players)
	c := Enqueue{Group: group, Party: PartyID(name), Players: players}
	if a.groups[group].Matchmaking.Ranked() {
		c.Known = make(map[PlayerID]int, size)
		for _, player := range players {
			c.Known[player] = a.rating
		}
	}
	mustRequest(a, Request{Actor: Operator, ID: RequestID(name)}, c)
}

func (a *arena) arrive(session *Session) {
	for _, m := range session.Members {
		if m.State == MemberTransferring {
			must(a, ReportJoin{Instance: session.Instance, Player: m.Player})
		}
	}
}

func (a *arena) finish(session *Session) {
	must(a, GameStarting{session.Instance, session.ID})
	must(a, GameFinished{Instance: session.Instance, Session: session.ID})
	for _, m := range session.Members {
		must(a, ReportQuit{Instance: session.Instance, Player: m.Player})
	}
}

func (a *arena) finishAll() {
	for _, id := range a.formed {
		a.finish(a.Session(id))
	}
	a.formed = a.formed[:0]
	a.obey()
}

// BenchmarkEnqueue times an enqueue with its reactions. Every second one makes a
// match, reserves a server, orders the transfer and orders a new server.
func BenchmarkEnqueue(b *testing.B) {
	for _, load := range []struct {
		name                   string
		rules                  teams.Rules
		backlogGroup           GroupID
		backlogSize, partySize int
	}{
		{"duel", teamsOf(2, 1, 2), "closed", 1, 1},
		// The backlog is in the same queue: trios, which nothing that comes can complete.
		{"squads", teamsOf(2, 4, 8), "game", 3, 4},
	} {
		for _, scale := range []struct{ tickets, servers int }{{100, 100}, {100_000, 10_000}} {
			b.Run(fmt.Sprintf("%s/%d_tickets/%d_servers", load.name, scale.tickets, scale.servers), func(b *testing.B) {
				a := newArena(b, load.rules, scale.servers)
				for range scale.tickets {
					a.enqueue(load.backlogGroup, load.backlogSize)
				}
				a.inRounds(func() { a.enqueue("game", load.partySize) })
			})
		}
	}
}

// BenchmarkDuel times all that two players wait for: both enqueues, and both arrivals.
func BenchmarkDuel(b *testing.B) {
	a := newArena(b, teamsOf(2, 1, 2), 100)
	a.inRounds(func() {
		a.enqueue("game", 1)
		a.enqueue("game", 1)
		a.arrive(a.Session(a.formed[len(a.formed)-1]))
	})
}

// playDuel takes two players from the queue to a hub and off it, and their server from its start to its removal.
func (a *arena) playDuel() {
	a.enqueue("game", 1)
	a.enqueue("game", 1)
	session := a.Session(a.formed[0])
	a.formed = a.formed[:0]
	game, players := session.Instance, []PlayerID{session.Members[0].Player, session.Members[1].Player}
	a.arrive(session)
	must(a, GameStarting{game, session.ID})
	must(a, GameStarted{game, session.ID})
	must(a, GameFinished{Instance: game, Session: session.ID})
	must(a, SendToHub{game, players})
	hub := a.transferOf[players[0]].Target
	for _, player := range players {
		must(a, ReportJoin{Instance: hub, Player: player})
		must(a, ReportQuit{Instance: game, Player: player})
		must(a, ReportQuit{Instance: hub, Player: player})
	}
	must(a, Heartbeat{Instance: hub})
	a.obey()
}

func BenchmarkWholeDuel(b *testing.B) {
	a := newArena(b, teamsOf(2, 1, 2), 100)
	a.inRounds(a.playDuel)
}

// BenchmarkFollowDuel times what a follower spends on the events of one whole duel.
func BenchmarkFollowDuel(b *testing.B) {
	a := newArena(b, teamsOf(2, 1, 2), 100)
	follower := restoreJSON(toJSON(a.Snapshot()))
	var duels [][]Event
	b.ReportAllocs()
	for b.Loop() {
		if len(duels) == 0 {
			b.StopTimer()
			for range 200 {
				a.log = []Event{}
				a.playDuel()
				duels = append(duels, a.log)
			}
			b.StartTimer()
		}
		for n := range duels[0] {
			if _, err := follower.Apply(&duels[0][n]); err != nil {
				b.Fatal(err)
			}
		}
		duels = duels[1:]
	}
}

// inRounds stops the clock now and then, to end the games and refill the pool.
func (a *arena) inRounds(timed func()) {
	a.b.ReportAllocs()
	events := 0
	for a.b.Loop() {
		before := a.events
		timed()
		if events += a.events - before; len(a.formed) == 80 {
			a.b.StopTimer()
			a.finishAll()
			a.b.StartTimer()
		}
	}
	a.b.ReportMetric(float64(events)/float64(a.b.N), "events/op")
}

// BenchmarkLargeTeams reports the slowest step and the slowest assignment in a
// fixed run of matches. Each counts with its best time, which leaves out the machine's noise.
func BenchmarkLargeTeams(b *testing.B) {
	for _, shape := range [][2]int{{25, 4}, {10, 10}, {2, 50}} {
		b.Run(fmt.Sprintf("%dx%d", shape[0], shape[1]), func(b *testing.B) {
			var steps, assignments []time.Duration
			for b.Loop() {
				newSteps, newAssignments := playLargeMatches(b, shape[0], shape[1])
				steps, assignments = bestOf(steps, newSteps), bestOf(assignments, newAssignments)
			}
			b.ReportMetric(slices.Max(steps).Seconds()*1000, "worst-step-ms")
			b.ReportMetric(slices.Max(assignments).Seconds()*1000, "worst-assignment-ms")
		})
	}
}

func bestOf(best, latest []time.Duration) []time.Duration {
	for n := range best {
		latest[n] = min(latest[n], best[n])
	}
	return latest
}

// playLargeMatches tries loose and strict balance, small and large parties, many open lobbies, and a long queue.
func playLargeMatches(b *testing.B, count, size int) (steps, assignments []time.Duration) {
	b.Helper()
	random := rand.New(rand.NewPCG(uint64(count), uint64(size)))
	for _, balance := range [][3]int{{30, 0, size}, {60, 1, 2}, {90, size / 2, 1}, {100, size, 0}} {
		for _, largest := range []int{min(size, 4), size} {
			rules := teamsOf(count, size, balance[0])
			rules.MinimumPerTeam, rules.MaximumSpread = balance[1], balance[2]
			a := newArena(b, rules, 8)
			a.timings = []time.Duration{}
			for round := range 1200 {
				a.enqueue("game", 1+random.IntN(largest))
				for a.NextWake() <= a.now {
					must(a, Tick{})
				}
				a.obey()
				if round%40 != 0 || len(a.formed) == 0 {
					continue
				}
				session := a.Session(a.formed[random.IntN(len(a.formed))])
				a.arrive(session)
				began := time.Now()
				session.Assignment()
				assignments = append(assignments, time.Since(began))
				if len(a.formed) >= 16 {
					a.formed = slices.DeleteFunc(a.formed, func(id SessionID) bool { return id == session.ID })
					a.finish(session)
				}
			}
			steps = append(steps, a.timings...)
		}
	}
	return steps, assignments
}
