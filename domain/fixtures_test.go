package domain

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"spawner/domain/teams"
)

// epoch is 2030-01-01T00:00:00Z.
const epoch Time = 1_893_456_000_000

func playerID(number int) (id PlayerID) {
	binary.BigEndian.PutUint64(id[8:], uint64(number))
	return id
}

func playerIDs(numbers ...int) []PlayerID {
	ids := make([]PlayerID, len(numbers))
	for n, number := range numbers {
		ids[n] = playerID(number)
	}
	return ids
}

// variantOf takes one core and 1 GiB.
func variantOf(id VariantID, revision int) Variant {
	return Variant{
		ID: id, Revision: revision, Checksum: Checksum(fmt.Sprintf("%s@%d", id, revision)),
		Resources: Resources{1000, GiB}, Ready: ReadyByBridge,
	}
}

func offerOf(servers int) HostOffer {
	return HostOffer{GameAddress: "10.0.0.1", Allocatable: Resources{Millicores(servers) * 1000, Bytes(servers) * GiB}, Ports: servers}
}

func choiceOf(v Variant, weight int) VariantChoice {
	return VariantChoice{v.ID, v.Checksum, true, weight}
}

// groupOf has the timeouts that a file gets by default, and one variant of its own name.
func groupOf(id GroupID, groupType GroupType, capacity Capacity) GroupSpec {
	return GroupSpec{
		ID: id, Type: groupType, Enabled: true, File: "groups/" + string(id) + ".yml", Capacity: capacity,
		Variants: []VariantChoice{choiceOf(variantOf(VariantID(id), 1), 1)},
		Timeouts: Timeouts{
			Startup: 90 * Second, Drain: 15 * Minute, CancelledDrain: 10 * Second, Shutdown: 20 * Second,
			Transfer: 20 * Second, PlayerStale: 30 * Second, Health: 30 * Second,
		},
	}
}

func hubOf(id GroupID, capacity Capacity, routing Routing) GroupSpec {
	spec := groupOf(id, Hub, capacity)
	spec.Routing, spec.Timeouts.InstanceLifetime = routing, 4*Hour
	return spec
}

func proxyOf(id GroupID, capacity Capacity, port uint16) GroupSpec {
	spec := groupOf(id, Proxy, capacity)
	spec.Public = PublicEndpoint{"0.0.0.0", port}
	return spec
}

// plainOf has no file. Its servers take one core and 1 GiB, have 10 places, and are pinged.
func plainOf(id GroupID, minimum, maximum int, scaling Scaling) GroupSpec {
	return GroupSpec{
		ID: id, Type: Plain, Enabled: true, Capacity: CapacityOf(minimum, maximum), Scaling: scaling, Timeouts: UsualTimeouts(Plain),
		Routing: Routing{MaximumPlayers: 10}, Recipe: Recipe{Image: "server", Resources: Resources{1000, GiB}},
	}
}

func persistentOf(id GroupID, host HostID) GroupSpec {
	spec := plainOf(id, 1, 1, Scaling{})
	spec.Type, spec.Host = Persistent, host
	return spec
}

func minigameOf(id GroupID, capacity Capacity, rules teams.Rules) GroupSpec {
	spec := groupOf(id, Minigame, capacity)
	spec.Matchmaking = Matchmaking{Rules: rules, CandidateWindow: 20}
	spec.Timeouts.InstanceAcquisition, spec.Timeouts.LobbyStale, spec.Timeouts.Queue = 45*Second, 135*Second, Hour
	return spec
}

// teamsOf allows any spread, and starts with so many players.
func teamsOf(count, size, minimumPlayers int) teams.Rules {
	return teams.Rules{MinimumPlayers: minimumPlayers, MaximumPlayers: count * size, TeamCount: count, TeamSize: size, MaximumSpread: size}
}

// toJSON encodes as the log does.
func toJSON(value any) []byte {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(buffer.Bytes())
}

// storedEvent is an event whose body has become JSON.
type storedEvent struct {
	header    Event
	eventType EventType
	body      []byte
	// decided is the fact itself, with which the owner's state may share memory.
	decided Fact
}

func store(event Event) storedEvent {
	stored := storedEvent{header: event, eventType: event.Fact.Type(), body: toJSON(event.Fact), decided: event.Fact}
	stored.header.Fact = nil
	return stored
}

func (e storedEvent) applyTo(state *State) (Fact, *Changes, error) {
	fact, known := NewFact(e.eventType)
	if !known {
		return nil, nil, fmt.Errorf("no fact has the type %s", e.eventType)
	}
	event := e.header
	event.Fact = fact
	if err := json.Unmarshal(e.body, event.Fact); err != nil {
		return nil, nil, err
	}
	changes, err := state.Apply(&event)
	return event.Fact, changes, err
}

func restoreJSON(encoded []byte) *State {
	var snapshot Snapshot
	if err := json.Unmarshal(encoded, &snapshot); err != nil {
		panic(err)
	}
	return Restore(snapshot)
}
