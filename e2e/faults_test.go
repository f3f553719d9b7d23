package e2e

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/natstest"
)

var (
	faultRounds = flag.Int("fault-rounds", 1, "how many times the fault test applies each fault")
	faultSeed   = flag.Uint64("fault-seed", 1, "the seed of the fault test's order and clients")
)

// A fault strikes, and returns what mends it. Writes must go on in between, unless it stops them.
type fault struct {
	strike      func(i *installation, owner *replica, random *rand.Rand) (mend func())
	stopsWrites bool
}

func freeze(r *replica) func() {
	r.signal(syscall.SIGSTOP)
	return func() { r.signal(syscall.SIGCONT) }
}

var faults = map[string]fault{
	"kill -9 of the owner": {strike: func(i *installation, owner *replica, _ *rand.Rand) func() {
		owner.kill()
		return func() { i.restart(owner) }
	}},
	"a graceful stop of the owner": {strike: func(i *installation, owner *replica, _ *rand.Rand) func() {
		owner.stop(i.t)
		return func() { i.restart(owner) }
	}},
	"SIGSTOP of the owner":   {strike: func(_ *installation, owner *replica, _ *rand.Rand) func() { return freeze(owner) }},
	"SIGSTOP of one replica": {strike: func(i *installation, owner *replica, _ *rand.Rand) func() { return freeze(i.other(owner)) }},
	"the owner is cut off from the database and its peers": {strike: func(_ *installation, owner *replica, _ *rand.Rand) func() {
		owner.toDatabase.Partition()
		owner.toPeer.Partition()
		return func() { owner.toDatabase.Heal(); owner.toPeer.Heal() } // what was held arrives late
	}},
	"the owner's commits go unconfirmed": {strike: func(_ *installation, owner *replica, _ *rand.Rand) func() {
		owner.toDatabase.HoldReplies()
		return owner.toDatabase.Break
	}},
	"the owner's answers to its peers are lost": {strike: func(_ *installation, owner *replica, _ *rand.Rand) func() {
		owner.toPeer.HoldReplies()
		return owner.toPeer.Break
	}},
	"PostgreSQL crashes and restarts": {stopsWrites: true, strike: func(i *installation, _ *replica, _ *rand.Rand) func() {
		i.database.crash()
		return func() {}
	}},
	"a NATS node is lost with its store": {strike: func(i *installation, _ *replica, random *rand.Rand) func() {
		node := i.nats.Members[random.IntN(len(i.nats.Members))]
		node.Wipe()
		return func() { node.Start(); i.nats.AwaitHealthy() }
	}},
}

func TestNoFaultLosesDoublesOrReordersAWrite(t *testing.T) {
	t.Parallel()
	s := newSite(t, standInNetwork("127.0.0.1", time.Second))
	s.write(waitingRoom("contested"))
	s.write(waitingRoom("growing"))
	i := newInstallation(s, natstest.Options{})
	i.addReplicas(3)
	operator := i.operator()
	i.joinHost(operator, "one")
	i.joinHost(operator, "two")
	playDuels(t, operator, 4)
	awaitSession(t, operator, domain.SessionStateFinished)

	load := startLoad(t, i)
	random := rand.New(rand.NewPCG(*faultSeed, 0))
	for range *faultRounds {
		names := slices.Sorted(maps.Keys(faults))
		random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
		for _, name := range names {
			owner := i.owner(operator)
			t.Logf("%s: %s (%s)", time.Now().Format(time.TimeOnly), name, owner.name)
			mend := faults[name].strike(i, owner, random)
			if !faults[name].stopsWrites {
				load.awaitProgress()
			}
			mend()
			load.awaitProgress()
		}
	}
	load.end()

	t.Logf("%d operations on contested players, and %d tickets that must all be there", len(load.history), len(load.acknowledged))
	assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(queueModel, load.history, patience))
	for _, r := range i.replicas {
		assertQueuedOnce(t, connect(t, operatorAt(r.url())), "growing", load.acknowledged)
	}
	healed := domain.TimeOf(time.Now())
	eventually(t, func(c *assert.CollectT) {
		finished, err := operator.Sessions(t.Context(), client.Filter{State: string(domain.SessionStateFinished)})
		require.NoError(c, err)
		assert.Greater(c, finished[0].FormedAt, healed, "matches are played again")
	})
	sessions, err := operator.Sessions(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	for _, session := range sessions {
		if session.StartedAt != 0 && session.State.Terminal() {
			assert.Equal(t, domain.SessionStateFinished, session.State, "%+v", session)
		}
	}
}

// assertQueuedOnce requires that a group's queue holds exactly those tickets.
func assertQueuedOnce(t *testing.T, c *client.Client, group domain.GroupID, tickets map[domain.PlayerID]domain.TicketID) {
	t.Helper()
	groups, err := c.Groups(t.Context())
	require.NoError(t, err)
	assert.Equal(t, len(tickets), groups[slices.IndexFunc(groups, func(g wire.Group) bool { return g.ID == group })].Census.QueuedTickets)
	for player, id := range tickets {
		ticket, err := c.TicketOf(t.Context(), player)
		require.NoError(t, err)
		require.Equal(t, id, ticket.Ticket)
	}
}

// load is two clients on each replica. Each retries a write until it is answered.
type load struct {
	t    *testing.T
	end  func()
	done []atomic.Int64 // by client

	mu           sync.Mutex
	history      []porcupine.Operation
	player       domain.PlayerID
	draws        int
	acknowledged map[domain.PlayerID]domain.TicketID
}

func startLoad(t *testing.T, i *installation) *load {
	l := &load{t: t, done: make([]atomic.Int64, 2*len(i.replicas)), acknowledged: map[domain.PlayerID]domain.TicketID{}}
	running, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	l.end = func() { stop(); clients.Wait() }
	t.Cleanup(l.end)
	for n := range l.done {
		config := operatorAt(i.urls(n))
		config.Timeout = time.Second
		random := rand.New(rand.NewPCG(*faultSeed, uint64(n)))
		clients.Go(func() {
			for running.Err() == nil && !t.Failed() {
				// A new client begins with its own replica again.
				c, _ := client.New(config)
				for range 4 {
					l.contest(c, n, queueInput{l.contested(), "ab"[random.IntN(2):][:1], random.IntN(2) == 0})
				}
				l.grow(c)
				c.Close()
				l.done[n].Add(1)
				time.Sleep(50 * time.Millisecond)
			}
		})
	}
	return l
}

// awaitProgress waits until every client has had a round of writes answered that began after now.
func (l *load) awaitProgress() {
	for n := range l.done {
		before := l.done[n].Load()
		defer eventually(l.t, func(c *assert.CollectT) { assert.Greater(c, l.done[n].Load(), before+1) })
	}
}

func (l *load) grow(c *client.Client) {
	player := newPlayers(1)[0]
	entry, err := c.Enqueue(l.t.Context(), partyOf("growing", player))
	assert.NoError(l.t, err)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged[player] = entry.Ticket
}

// contested is the player whom all clients fight over. It changes before it can have left a queue more often than one may.
func (l *load) contested() domain.PlayerID {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.draws++; l.draws%36 == 1 {
		l.player = newPlayers(1)[0]
	}
	return l.player
}

func (l *load) contest(c *client.Client, id int, in queueInput) {
	operation := porcupine.Operation{ClientId: id, Input: in, Call: int64(time.Since(testsBegan))}
	party := domain.PartyID(in.party + in.player.String())
	var (
		entry domain.Entry
		err   error
	)
	if in.leave {
		_, err = c.Leave(l.t.Context(), "contested", party)
	} else if entry, err = c.Enqueue(l.t.Context(), wire.Enqueue{
		Group: "contested", Party: party, Players: []domain.PlayerID{in.player},
	}); client.HasCode(err, wire.CodeConflict) {
		err = nil
	}
	assert.NoError(l.t, err)
	operation.Output, operation.Return = entry.Ticket, int64(time.Since(testsBegan))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.history = append(l.history, operation)
}

var testsBegan = time.Now()

// queueInput is an enqueue or a leave of one player, in one of two parties. Its output is a ticket, or none for a conflict.
type queueInput struct {
	player domain.PlayerID
	party  string
	leave  bool
}

// queueState is one player's. With no party, the ticket is the last that the player had.
type queueState struct {
	party  string
	ticket domain.TicketID
}

var queueModel = porcupine.Model{
	Partition: func(history []porcupine.Operation) [][]porcupine.Operation {
		byPlayer := map[domain.PlayerID][]porcupine.Operation{}
		for _, operation := range history {
			player := operation.Input.(queueInput).player
			byPlayer[player] = append(byPlayer[player], operation)
		}
		return slices.Collect(maps.Values(byPlayer))
	},
	Init: func() any { return queueState{} },
	Step: func(before, input, output any) (bool, any) {
		state, in, ticket := before.(queueState), input.(queueInput), output.(domain.TicketID)
		switch {
		case in.leave && state.party == in.party:
			return true, queueState{ticket: state.ticket}
		case in.leave:
			return true, state
		case state.party == "":
			return ticket != "" && ticket != state.ticket, queueState{in.party, ticket}
		case state.party == in.party:
			return ticket == state.ticket, state
		default:
			return ticket == "", state
		}
	},
}

func TestTheQueueModelRejectsALostAndADoubledWrite(t *testing.T) {
	joinA, joinB, leaveA := queueInput{party: "a"}, queueInput{party: "b"}, queueInput{party: "a", leave: true}
	holds := func(inputs []queueInput, outputs ...domain.TicketID) bool {
		var history []porcupine.Operation
		for n, input := range inputs {
			history = append(history, porcupine.Operation{Input: input, Output: outputs[n], Call: int64(2 * n), Return: int64(2*n + 1)})
		}
		return porcupine.CheckOperations(queueModel, history)
	}
	assert.True(t, holds([]queueInput{joinA, joinB, leaveA, joinB}, "1", "", "", "2"))
	assert.False(t, holds([]queueInput{joinA, joinA}, "1", "2"), "the first enqueue was lost")
	assert.False(t, holds([]queueInput{joinA, leaveA, joinB}, "1", "", ""), "the first enqueue took effect again")
}
