package e2e

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// load is two clients on each replica. Each retries a write until it is answered.
type load struct {
	t    *testing.T
	end  func()
	done []atomic.Int64 // by client
	// pause is locked for the time that a restored database will forget.
	pause sync.RWMutex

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
				l.pause.RLock()
				// A new client begins with its own replica again.
				c, _ := client.New(config)
				for range 4 {
					l.contest(c, n, queueInput{l.contested(), "ab"[random.IntN(2):][:1], random.IntN(2) == 0})
				}
				l.grow(c)
				c.Close()
				l.pause.RUnlock()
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
