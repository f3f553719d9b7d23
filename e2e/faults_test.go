package e2e

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/natstest"
)

var (
	faultRounds = flag.Int("fault-rounds", 1, "how many times the fault test applies each fault")
	faultSeed   = flag.Uint64("fault-seed", 1, "the seed of the fault test's order and clients")
)

// badNight is three controllers and two hosts, with matches in play and clients on every controller.
type badNight struct {
	*installation
	*webhook
	operator *client.Client
	random   *rand.Rand
	load     *load
	leave    func()
	// forgotten has the moments to which the database went back.
	forgotten []domain.Time
}

// play lets players in, and returns once they have finished a match.
func (n *badNight) play() {
	n.leave = playDuels(n.t, n.operator, 4)
	n.awaitMatch()
}

func (n *badNight) awaitMatch() {
	since := domain.TimeOf(time.Now())
	eventually(n.t, func(c *assert.CollectT) {
		finished, err := n.operator.Sessions(n.t.Context(), client.Filter{State: string(domain.SessionStateFinished)})
		require.NoError(c, err)
		require.NotEmpty(c, finished)
		assert.Greater(c, finished[0].FormedAt, since, "matches are played")
	})
}

func (n *badNight) suffer(f fault) {
	n.forget()
	mend := f.strike(n, n.owner(n.operator))
	if f.alarm != (alarm{}) {
		n.awaitAlarm(f.alarm, n.clientFlags()...)
	}
	if !f.stopsWrites {
		n.load.awaitProgress()
	}
	mend()
	n.load.awaitProgress()
}

func TestNoFaultLosesDoublesOrReordersAWrite(t *testing.T) {
	t.Parallel()
	flags := []string{fmt.Sprint("-fault-rounds=", *faultRounds), fmt.Sprint("-fault-seed=", *faultSeed)}
	dockertest.Isolate(t, flags, sufferEveryFault)
}

func sufferEveryFault(t *testing.T) {
	s := newSite(t, standInNetwork("127.0.0.1", time.Second))
	s.write(waitingRoom("contested"))
	s.write(waitingRoom("growing"))
	hook := newWebhook(t)
	db := startDatabase(t, mountSmallDisk(t, newDatabaseDir(t), databaseDiskSize))
	i := newInstallationOn(db, s, natstest.Options{}, "--webhook", hook.url)
	i.addReplicas(3)
	operator := i.operator()
	i.joinHost(operator, "one")
	i.joinHost(operator, "two")
	night := &badNight{installation: i, webhook: hook, operator: operator, random: rand.New(rand.NewPCG(*faultSeed, 0))}
	night.play()

	load := startLoad(t, i)
	night.load = load
	for range *faultRounds {
		names := slices.Sorted(maps.Keys(faults))
		night.random.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
		for _, name := range names {
			t.Logf("%s: %s", time.Now().Format(time.TimeOnly), name)
			night.suffer(faults[name])
		}
	}
	load.end()

	t.Logf("%d operations on contested players, and %d tickets that must all be there", len(load.history), len(load.acknowledged))
	assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(queueModel, load.history, patience))
	for _, r := range i.replicas {
		assertQueuedOnce(t, connect(t, operatorAt(r.url())), "growing", load.acknowledged)
	}
	night.awaitMatch()
	sessions, err := operator.Sessions(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	for _, session := range sessions {
		cutShort := slices.ContainsFunc(night.forgotten, func(at domain.Time) bool { return session.FormedAt <= at && at <= session.EndedAt })
		if session.StartedAt != 0 && session.State.Terminal() && !cutShort {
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
