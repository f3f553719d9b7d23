package controller

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/internal/testkit"
	"spawner/projections"
)

func TestReadersGetEveryEventOnceAndInOrderWhileOwnersOverlap(t *testing.T) {
	r := newRig(t)
	first, _ := r.addOwner()
	second := r.addReplica("second")

	var (
		writers      sync.WaitGroup
		mu           sync.Mutex
		acknowledged []domain.TicketID
	)
	flood := func(p *replica) {
		for range 8 {
			writers.Go(func() {
				for range 40 {
					entry, err := Do(t.Context(), p.Gateway, operator, newParty())
					if err != nil {
						assert.ErrorIs(t, err, ErrUnavailable)
						return
					}
					mu.Lock()
					acknowledged = append(acknowledged, entry.Ticket)
					mu.Unlock()
				}
			})
		}
	}
	flood(first)
	second.own()
	flood(second)
	written := make(chan struct{})
	go func() { writers.Wait(); close(written) }()

	// It follows positions, as an outside reader would.
	var chain eventstore.Chain
	for last := false; !last; {
		select {
		case <-written:
			last = true
		case <-time.After(time.Millisecond):
		}
		require.NoError(t, r.log.Read(t.Context(), chain.Last.Position, r.head().Position, func(record *eventstore.Record) error {
			_, err := chain.Add(record)
			return err
		}))
	}
	assert.Greater(t, chain.Last.Position, domain.Position(8*40))
	assert.ElementsMatch(t, acknowledged, r.tickets())
	first.assertSameAsReplay()
	second.assertSameAsReplay()
}

func TestACommitWhoseOutcomeIsUnknownTakesEffectOnce(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	kept := p.enqueue(newParty())
	party, request := newParty(), domain.Request{Actor: domain.Operator, ID: "once"}
	owner := p.direction.Load().local
	holdTheCommitOf := func(hold func(), command domain.Enqueue, request domain.Request) *batch {
		// With the lock held, no check of the epoch can slip in ahead and be the one that is held up.
		require.NoError(t, owner.confirm().await())
		owner.mu.Lock()
		defer owner.mu.Unlock()
		require.NoError(t, owner.inFlight.await())
		hold()
		_, effects, err := domain.Decide(owner.decider, domain.TimeOf(time.Now()), request, command)
		require.NoError(t, err)
		return owner.record(effects, atOnce)
	}

	// The database commits, and its answer is lost.
	doubtful := holdTheCommitOf(p.link.HoldReplies, party, request)
	eventually(t, func(c *assert.CollectT) { assert.Len(c, r.tickets(), 2) })
	p.link.Break()
	require.ErrorIs(t, doubtful.await(), ErrUnavailable)
	committed := slices.DeleteFunc(r.tickets(), func(id domain.TicketID) bool { return id == kept })[0]
	_, err := Do(t.Context(), p.Gateway, operator, domain.Leave{Group: party.Group, Party: party.Party})
	require.NoError(t, err)
	entry, err := Do(t.Context(), p.Gateway, request, party)
	require.NoError(t, err)
	assert.Equal(t, committed, entry.Ticket, "the retry is told of the first attempt, and queues nobody again")
	assert.Nil(t, r.replay().TicketOf(party.Players[0]))

	// The commit never arrives, and a snapshot is taken meanwhile.
	lost := newParty()
	doubtful = holdTheCommitOf(p.link.HoldRequests, lost, operator)
	require.NoError(t, r.log.SaveSnapshot(t.Context(), r.head()))
	p.link.Break()
	require.ErrorIs(t, doubtful.await(), ErrUnavailable)
	p.enqueue(newParty())
	p.assertSameAsReplay()
	loaded, err := r.log.Load(t.Context(), r.head())
	require.NoError(t, err)
	assert.Nil(t, loaded.TicketOf(lost.Players[0]))
	assert.NotNil(t, loaded.Ticket(kept))
}

func TestARefusalDoesNotHarmTheCommitThatItShares(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	var callers sync.WaitGroup
	for n := range 40 {
		callers.Go(func() {
			party := newParty()
			if n%2 == 0 {
				p.enqueue(party)
				return
			}
			party.Party = "a\x00b"
			_, err := Do(t.Context(), p.Gateway, operator, party)
			assert.ErrorContains(t, err, "NUL")
		})
	}
	callers.Wait()
	// Prose that nobody can be refused for is cleaned and cut instead.
	for range 3 {
		p.TaskRan(t.Context(), "noisy", errors.New("a\x00"+strings.Repeat("b", 2<<20)))
	}
	p.enqueue(newParty())
	assert.Len(t, r.tickets(), 21)
	quotesTheError := func(i *domain.Incident) bool { return strings.Contains(i.Summary, "abbb") }
	assert.True(t, slices.ContainsFunc(slices.Collect(r.replay().Incidents()), quotesTheError))
	require.NoError(t, r.log.Read(t.Context(), 0, r.head().Position, func(record *eventstore.Record) error {
		assert.Less(t, len(record.Body), 64<<10)
		return nil
	}))
	p.assertSameAsReplay()
}

func TestReportsThatFollowACommitGoWithTheNextOne(t *testing.T) {
	r := newRig(t)
	replica, _ := r.addOwner()
	replica.enqueue(newParty())
	owner := replica.direction.Load().local
	report := func() *batch {
		_, basis, err := submit(owner, operator, newParty(), inTime)
		require.NoError(t, err)
		return basis
	}
	require.NoError(t, report().await(), "no other commit comes")

	owner.mu.Lock()
	owner.lastTaken = time.Now().Add(time.Hour)
	owner.mu.Unlock()
	first := report()
	time.Sleep(2 * commitPause)
	assert.Same(t, first, report())
	replica.enqueue(newParty())
	assert.NoError(t, first.await())
	assert.Len(t, r.tickets(), 5)
}

func TestAnOwnerThatWakesUpReplacedWritesAndAcknowledgesNothing(t *testing.T) {
	r := newRig(t)
	frozen, stop := r.addOwner()
	party := newParty()
	ticket := frozen.enqueue(party)
	owner := frozen.direction.Load().local

	owner.mu.Lock() // it stands still
	successor := r.addReplica("second")
	successor.own()
	_, err := Do(t.Context(), successor.Gateway, operator, domain.Leave{Group: party.Group, Party: party.Party})
	require.NoError(t, err)
	// By its stale state, this repeat needs no event, and the next command does.
	var answers []*batch
	for _, command := range []domain.Enqueue{party, newParty()} {
		_, effects, err := domain.Decide(owner.decider, domain.TimeOf(time.Now()), operator, command)
		require.NoError(t, err)
		answers = append(answers, owner.record(effects, atOnce))
	}
	owner.mu.Unlock()

	for _, answer := range answers {
		assert.ErrorIs(t, answer.await(), errNotTaken)
	}
	eventually(t, func(c *assert.CollectT) { assert.False(c, frozen.Owns()) })
	assert.ErrorIs(t, stop(), eventstore.ErrDeposed)
	assert.Equal(t, []domain.TicketID{ticket}, r.tickets())
	successor.enqueue(newParty())
}

func TestADeposedOwnerConfirmsNoAnswerThatNeedsNoEvent(t *testing.T) {
	r := newRig(t)
	deposed, _ := r.addOwner()
	party, owner := newParty(), deposed.direction.Load().local
	deposed.enqueue(party)
	r.addReplica("second").own()
	_, err := decide(owner, operator, party)
	assert.ErrorIs(t, err, errNotTaken)
}

func TestProjectionsReachTheHeadWhenTheLastMessageIsLost(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	bystander := r.addReplica("second")
	p.enqueue(newParty())
	p.publishing.Close()
	party := newParty()
	p.enqueue(party)

	// Nobody reads through the bystander, and nothing more is written.
	eventually(t, func(c *assert.CollectT) {
		queued, _ := projections.Read(bystander.follower, func(state *domain.State) (bool, error) {
			return state.TicketOf(party.Players[0]) != nil, nil
		})
		assert.True(c, queued)
	})
}

func TestAnOwnersFollowerNeedsNeitherTheRelayNorTheLog(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	p.enqueue(newParty())
	require.NoError(t, p.follower.AwaitExpected(t.Context()))
	p.publishing.Close()

	for range 20 {
		ticket := p.enqueue(newParty())
		require.NoError(t, p.follower.AwaitExpected(t.Context()))
		followed, _ := projections.Read(p.follower, func(state *domain.State) (*domain.PlayerID, error) {
			return &state.Ticket(ticket).Players[0], nil
		})
		owner := p.direction.Load().local
		owner.mu.Lock()
		shared := followed == &owner.decider.Ticket(ticket).Players[0] // one that was decoded would be a copy
		if owner.mu.Unlock(); shared {
			p.assertSameAsReplay()
			return
		}
	}
	t.Fatal("no commit was handed over")
}

func TestAServerOrderedByADeadOwnerIsServedByTheNext(t *testing.T) {
	r := newRig(t)
	_, stop := r.addOwner()
	host, err := bus.DialHost(t.Context(), bus.HostConfig{
		Embedded: r.broker, Network: network, Host: "host", Password: "any", Logger: testkit.Logger(t),
	})
	require.NoError(t, err)
	t.Cleanup(host.Close)
	orders := make(chan domain.Order, 100)
	r.background(func(ctx context.Context) error { return host.Orders(ctx, func(order domain.Order) { orders <- order }) })
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, host.KeepAlive(domain.KeepAlive{Offer: domain.HostOffer{
			GameAddress: "127.0.0.1", Allocatable: domain.Resources{CPU: 1000, Memory: domain.GiB}, Ports: 1,
		}}))
		assert.NotEmpty(c, orders)
	})
	instance := (<-orders).Instance
	before, err := host.Credentials(t.Context(), instance)
	require.NoError(t, err)
	require.NoError(t, stop())

	next := r.addReplica("second")
	next.own()
	eventually(t, func(c *assert.CollectT) {
		after, err := host.Credentials(t.Context(), instance)
		require.NoError(c, err)
		assert.Equal(c, before, after)
	})
	_, bearer, genuine := next.config.Key.VerifyInstanceToken(before.Token)
	require.True(t, genuine)
	ready := domain.ServerReady{Instance: instance, Endpoint: "127.0.0.1:25565"}
	_, err = Do(t.Context(), next.Gateway, domain.Request{Actor: domain.InstanceActor(bearer)}, ready)
	require.NoError(t, err)
	assert.Equal(t, domain.InstanceStateRunning, r.replay().Instance(instance).State)

	// The replica that took over also keeps the stored read models, and a read through any sees them.
	eventually(t, func(c *assert.CollectT) {
		var state string
		assert.NoError(c, r.pool.QueryRow(t.Context(), `SELECT state FROM instances WHERE id = $1`, instance).Scan(&state))
		assert.EqualValues(c, domain.InstanceStateRunning, state)
	})
}

func TestASlowSnapshotDoesNotReplaceANewerOne(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	older := r.head()
	p.enqueue(newParty())
	newer := r.head()
	require.NoError(t, r.log.SaveSnapshot(t.Context(), newer))
	require.NoError(t, r.log.SaveSnapshot(t.Context(), older))
	// With the event between them unreadable, only the newer snapshot leads to the head.
	flip := func() {
		_, err := r.pool.Exec(t.Context(), `UPDATE events SET version = -version WHERE position = $1`, newer.Position)
		require.NoError(t, err)
	}
	flip()
	_, err := r.log.Load(t.Context(), newer)
	require.NoError(t, err)
	flip()

	replayed, err := describe(r.replay())
	require.NoError(t, err)
	for _, damage := range []string{`position = position`, `state = 'damaged'`, `schema = 'other'`, `hash = sha256('other')`} {
		require.NoError(t, r.log.SaveSnapshot(t.Context(), newer))
		_, err := r.pool.Exec(t.Context(), `UPDATE snapshots SET `+damage)
		require.NoError(t, err)
		state, err := r.log.Load(t.Context(), r.head())
		require.NoError(t, err)
		loaded, _ := describe(state)
		assert.Equal(t, replayed, loaded, damage)
	}
}
