package domain

import (
	"flag"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const defaultSeeds = 600

var (
	seedCount = flag.Int("seeds", defaultSeeds, "how many seeds the simulation runs")
	firstSeed = flag.Uint64("seed", 1, "the simulation's first seed")
	narrate   = flag.Bool("narrate", false, "print the simulation's commands, events and faults")
)

func TestSimulation(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // a world is small, and all garbage when it ends
	var taken, failures atomic.Int64
	var workers sync.WaitGroup
	shares := make([]landmarks, runtime.GOMAXPROCS(0))
	for n := range shares {
		shares[n] = landmarks{}
		workers.Go(func() {
			for next := taken.Add(1); next <= int64(*seedCount) && failures.Load() < 5; next = taken.Add(1) {
				seed := *firstSeed + uint64(next) - 1
				if _, err := simulate(seed, shares[n]); err != nil {
					failures.Add(1)
					t.Errorf("seed %d: %v\nrerun with: go test ./domain -run 'TestSimulation$' -v -seeds 1 -seed %d -narrate", seed, err, seed)
				}
			}
		})
	}
	workers.Wait()
	reached := landmarks{}
	for _, share := range shares {
		for landmark, count := range share {
			reached[landmark] += count
		}
	}
	if testing.Verbose() {
		for _, landmark := range slices.Sorted(maps.Keys(reached)) {
			t.Log(reached[landmark], landmark)
		}
	}
	if *seedCount >= defaultSeeds && !t.Failed() {
		missed := slices.DeleteFunc(expectedLandmarks(), func(l landmark) bool { return reached[l] > 0 })
		assert.Empty(t, missed, "no seed got there, so the simulation proves less than it should")
	}
}

func TestASeedAlwaysWritesTheSameLog(t *testing.T) {
	for seed := range uint64(5) {
		first, err := simulate(seed, landmarks{})
		require.NoError(t, err)
		second, err := simulate(seed, landmarks{})
		require.NoError(t, err)
		require.Equal(t, first, second)
	}
}

// simulate runs one network through a spell of faults, then through its recovery.
func simulate(seed uint64, reached landmarks) (log []storedEvent, err error) {
	w := newWorld(seed, reached)
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			err = fmt.Errorf("at %s: %s", w.elapsed(), cause)
		default:
			err = fmt.Errorf("at %s: panic: %v\n%s", w.elapsed(), cause, debug.Stack())
		}
	}()
	w.begin()
	w.runFor(150 * Second)
	w.heal()
	for deadline := w.now.Add(30 * Minute); ; {
		w.runFor(20 * Second)
		unsettled := w.unsettled()
		if unsettled == "" {
			break
		}
		w.expect(w.now < deadline, "half an hour after the last fault, %s", unsettled)
	}
	w.checkReplica()
	w.checkIndexes()
	w.checkFactsUnchanged()
	return w.log, nil
}

// checkFactsUnchanged is what lets an owner hand its facts to a follower.
func (w *world) checkFactsUnchanged() {
	for _, event := range w.log {
		if now := toJSON(event.decided); string(now) != string(event.body) {
			violate("event %d (%s) was changed after its step, from %s to %s", event.header.Position, event.eventType, event.body, now)
		}
	}
}

// landmark is something that the seeds together must reach, such as an event type or an arrow.
type landmark string

type landmarks map[landmark]int

func (l landmarks) note(kind, name string) { l[landmark(kind+" "+name)]++ }

func landmarksOf[S ~string](kind string, names ...S) (all []landmark) {
	for _, name := range names {
		all = append(all, landmark(kind+" "+string(name)))
	}
	return all
}

// declaredArrows repeats the machines on purpose: an arrow that is added to one must be added here too.
var declaredArrows = map[string][]string{
	"instance": strings.Fields(`>CREATING >ORPHANED CREATING>STARTING CREATING>FAILED STARTING>RUNNING STARTING>FAILED STARTING>STOPPING
		RUNNING>DRAINING RUNNING>STOPPING RUNNING>FAILED DRAINING>STOPPING DRAINING>FAILED STOPPING>STOPPED STOPPING>FAILED
		FAILED>STOPPING FAILED>STOPPED ORPHANED>STOPPING`),
	"session": strings.Fields(`>FORMING FORMING>WAITING_FOR_INSTANCE FORMING>TRANSFERRING FORMING>CANCELLED WAITING_FOR_INSTANCE>FORMING
		WAITING_FOR_INSTANCE>TRANSFERRING WAITING_FOR_INSTANCE>CANCELLED WAITING_FOR_INSTANCE>FAILED TRANSFERRING>WAITING
		TRANSFERRING>STARTING TRANSFERRING>CANCELLED TRANSFERRING>FAILED WAITING>STARTING WAITING>CANCELLED WAITING>FAILED
		STARTING>RUNNING STARTING>CANCELLED STARTING>FAILED RUNNING>FINISHED RUNNING>CANCELLED RUNNING>FAILED`),
	"health":   strings.Fields(`>RECOVERING RECOVERING>ONLINE RECOVERING>OFFLINE ONLINE>RECOVERING ONLINE>OFFLINE OFFLINE>RECOVERING`),
	"admin":    strings.Fields(`>ACTIVE ACTIVE>DRAINING DRAINING>MAINTENANCE DRAINING>ACTIVE MAINTENANCE>ACTIVE`),
	"job":      strings.Fields(`>RUNNING RUNNING>DONE RUNNING>FAILED RUNNING>CANCELLED`),
	"incident": strings.Fields(`>PENDING PENDING>ACTIVE PENDING>RESOLVED ACTIVE>RESOLVED`),
}

func expectedLandmarks() []landmark {
	all := slices.Concat(
		landmarksOf("event", slices.DeleteFunc(EventTypes(), func(t EventType) bool { return t == new(SessionAcknowledged).Type() })...),
		landmarksOf("active incident", IncidentKinds()...),
		landmarksOf("session end", EndGameFinished, EndGameCancelled, EndTooFewPlayers, EndGroupDisabled,
			EndAcquisitionTimeout, EndLobbyTimeout, EndInstanceLost, EndAbandoned),
		landmarksOf("ticket end", ClosedPlayed, ClosedWithdrawn, ClosedDisconnected, ClosedExpired, ClosedGroupDisabled, ClosedPartyTooLarge,
			ClosedTransferFailed, ClosedLeftLobby, ClosedMissedStart, ClosedGameCancelled, ClosedPartyIncomplete, ClosedRetriesExhausted,
			ClosedAbsent, ClosedRefused, ClosedMaintenance),
		landmarksOf("duplicate login", "spared a ticket"),
		landmarksOf("member end", LeftWithdrawn, LeftDisconnected, LeftTransferTimeout, LeftQuit, LeftStale, LeftEliminated, LeftBehind,
			LeftRefused),
		landmarksOf("move", MoveArrived, MoveLeft, MoveSuperseded, MoveAbandoned, MoveRefused),
		landmarksOf("transfer", TransferCompleted, TransferExpired, TransferCancelled),
		landmarksOf("start", StartForMinimum, StartForWarmPool, StartForHubDemand, StartForSession, StartForRenewal, StartForMaintenance),
		landmarksOf("drain", DrainGameOver, DrainSessionCancelled, DrainSurplus, DrainGroupDisabled, DrainRenewal, DrainMaintenance),
		landmarksOf("proxy drain", DrainSurplus, DrainRenewal, DrainMaintenance),
		landmarksOf("stop", StopDrained, StopDrainDeadline, StopUnwanted, StopAfterFailure, StopOrphan),
		landmarksOf("failure", CreateFailed, HostFault, ServerExited, OutOfMemory, RuntimeMissing, StartupTimeout, HealthTimeout,
			HostLost, CreateCancelled, StopFailed),
		landmarksOf("policy", StartupBackingOff, StartupProbing, StartupBlocked),
		releaseLandmarks(),
		applyLandmarks(),
		crashLandmarks(),
		catalogLandmarks(),
		downloadLandmarks(),
		scheduleLandmarks(),
		floatingLandmarks(),
		bridgeLandmarks(),
		signsLandmarks(),
		ratingLandmarks(),
		jobLandmarks(),
		partyLandmarks(),
		handoverLandmarks(),
		landmarksOf("drain", DrainStrangers),
		landmarksOf("owner", "lost a tail", "met a repeated request"),
		landmarksOf("server", "killed", "spared", "cut off"),
	)
	for machine, arrows := range declaredArrows {
		all = append(all, landmarksOf(machine, arrows...)...)
	}
	// A session that loses its server before any transfer looks for another, so no rule takes this arrow.
	return slices.DeleteFunc(all, func(l landmark) bool { return l == "session WAITING_FOR_INSTANCE>FAILED" })
}
