package domain

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullQueueRefusesOnlyNewTickets(t *testing.T) {
	// Parties of this size never fill a team, so they all stay.
	const size = 400
	d := NewDecider(NewState(), DefaultSettings(), rand.NewPCG(1, 2), epoch)
	_, _, err := Decide(d, epoch, Request{Actor: Operator}, configuration(minigameOf("war", Capacity{0, 1, 0, 0}, teamsOf(2, 500, 1000))))
	require.NoError(t, err)
	enqueue := func(n int) error {
		party := Enqueue{Group: "war", Party: PartyID(strconv.Itoa(n)), Players: playerIDs(numbersTo(n*size+1, (n+1)*size)...)}
		_, _, err := Decide(d, epoch, Request{Actor: Operator}, party)
		return err
	}
	const last = queueLimit / size
	for n := range last {
		require.NoError(t, enqueue(n))
	}

	assert.EqualError(t, enqueue(last), "the queue of group war is full: 500000 players wait, and the limit is 500000")
	assert.NoError(t, enqueue(0), "a repeat")
	_, _, err = Decide(d, epoch, Request{Actor: Operator}, Leave{"war", "0"})
	require.NoError(t, err)
	assert.NoError(t, enqueue(last))
}

func TestTheGroupsOfOneConfigurationCountTogether(t *testing.T) {
	specs := make([]GroupSpec, catalogLimit+1)
	for n := range specs {
		specs[n] = minigameOf(GroupID("game-"+strconv.Itoa(n)), Capacity{0, 1, 0, 0}, teamsOf(2, 1, 2))
	}
	n := newScene(t, specs[0])
	refused(n, configuration(specs[1:]...), Conflict, "would have 5001 groups, disabled ones included, and the limit is 5000")
	assert.NoError(t, n.checkGroupCount(specs[:catalogLimit]))
}

func TestARequestIDHasALimit(t *testing.T) {
	d := NewDecider(NewState(), DefaultSettings(), rand.NewPCG(1, 2), epoch)
	ask := func(length int) error {
		_, _, err := Decide(d, epoch, Request{Actor: Operator, ID: RequestID(strings.Repeat("r", length))}, configuration())
		return err
	}
	assert.NoError(t, ask(128))
	assert.ErrorContains(t, ask(129), "128 characters, not 129")
}

func BenchmarkScaleRoster(b *testing.B) {
	for _, size := range []int{100, 1000, RosterLimit} {
		b.Run(strconv.Itoa(size)+"_players", func(b *testing.B) {
			a := newArena(b, teamsOf(2, 1, 2), 1)
			beat := Heartbeat{Players: playerIDs(numbersTo(1, size)...)}
			for id, i := range a.instances {
				if i.Group == "lobby" {
					beat.Instance = id
				}
			}
			must(a, beat)
			for b.Loop() {
				must(a, beat)
			}
		})
	}
}

// BenchmarkScaleQueue fills a queue from empty.
func BenchmarkScaleQueue(b *testing.B) {
	for _, size := range []int{5000, 50_000} {
		b.Run(strconv.Itoa(size)+"_players", func(b *testing.B) {
			for b.Loop() {
				a := newArena(b, teamsOf(2, 1, 2), 1)
				for range size {
					a.enqueue("closed", 1)
				}
			}
		})
	}
}

func BenchmarkScaleResults(b *testing.B) {
	for _, size := range []int{50, 500} {
		b.Run(strconv.Itoa(size)+"_KiB", func(b *testing.B) {
			results := []byte("[" + strings.Repeat(`{"score":12345},`, size<<10/16) + "{}]")
			for b.Loop() {
				_, err := compactResults(results)
				require.NoError(b, err)
			}
		})
	}
}

func TestPropertiesCannotBeNestedDeeperThanTheLogCouldReadBack(t *testing.T) {
	nested := func(levels int) Properties {
		return Properties(strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels))
	}
	n, spec := newScene(t), plainOf("shop", 0, 1, slots(0, 0))
	for _, levels := range []int{9999, depthLimit + 1} { // the first passes a decoder in a request, but not in an event
		spec.Properties = nested(levels)
		refused(n, n.changeOf(spec), Invalid, "nested more than 100 levels deep")
	}
	spec.Properties = nested(depthLimit)
	n.define(spec)
}

func TestAPingCannotClaimMorePlayersThanAServerMayHave(t *testing.T) {
	n := newScene(t)
	n.define(plainOf("shop", 1, 2, slots(0.8, 0)))
	i := n.launch(n.named("shop-1"))
	n.pings(i, Second, math.MaxInt)
	assert.Zero(t, i.PlayerCount())
	assert.Len(t, n.fleet(), 1)
}
