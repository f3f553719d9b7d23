// Package stage writes a network's history with the real rules, into a real log, on a clock of its own.
package stage

import (
	"log/slog"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/domain/teams"
	"spawner/eventstore"
	"spawner/projections"
)

// never outlasts any test, and is within the longest timeout that a group may have.
const never = 500 * domain.Hour

// Stage is one network, whose hosts and servers do as they are told and never fall silent.
type Stage struct {
	*domain.Decider
	Pool    *pgxpool.Pool
	Network domain.NetworkID
	Log     *eventstore.Log
	Now     domain.Time
	// Orders holds those that no host has carried out yet.
	Orders []domain.Order

	t        testing.TB
	writer   *eventstore.Writer
	unsaved  []domain.Event
	requests int
}

// New registers a network, whose history begins at a time. A variant is blocked by its first failed start.
func New(t testing.TB, pool *pgxpool.Pool, network domain.NetworkID, begins domain.Time) *Stage {
	t.Helper()
	_, err := pool.Exec(t.Context(), `INSERT INTO networks (id, secret_hash) VALUES ($1, '')`, network)
	require.NoError(t, err)
	settings := domain.DefaultSettings()
	settings.HostOfflineAfter, settings.StartRetryLimit = never, 0
	s := &Stage{
		Decider: domain.NewDecider(domain.NewState(), settings, rand.NewPCG(uint64(len(network)), 1), begins),
		Pool:    pool, Network: network, Log: eventstore.NewLog(pool, network, slog.New(slog.DiscardHandler)), Now: begins, t: t,
	}
	s.writer = s.Log.NewWriter("stage")
	_, err = s.writer.Claim(t.Context())
	require.NoError(t, err)
	return s
}

// Do runs a command that must succeed, a millisecond after the last.
func Do[R any](s *Stage, actor domain.Actor, command domain.Command[R]) R {
	return Ask(s, domain.Request{Actor: actor}, command)
}

// Ask is [Do] for a whole request.
func Ask[R any](s *Stage, request domain.Request, command domain.Command[R]) R {
	s.Now++
	result, effects, err := domain.Decide(s.Decider, s.Now, request, command)
	if err != nil {
		s.t.Fatalf("%T: %v", command, err)
	}
	s.unsaved, s.Orders = append(s.unsaved, effects.Events...), append(s.Orders, effects.Orders...)
	return result
}

// Inject appends an event that today's rules would not make, as an older release did.
func (s *Stage) Inject(fact domain.Fact, concerns ...domain.Ref) {
	event := domain.Event{Position: s.Position() + 1, Time: s.Now, Actor: domain.Spawner, Concerns: concerns, EndsStep: true, Fact: fact}
	_, err := s.Apply(&event)
	require.NoError(s.t, err)
	s.unsaved = append(s.unsaved, event)
}

// Wait lets time pass, and deadlines with it.
func (s *Stage) Wait(d domain.Duration) {
	end := s.Now.Add(d)
	for s.NextWake() != 0 && s.NextWake() <= end {
		s.Now = max(s.Now, s.NextWake()-1)
		Do(s, domain.Spawner, domain.Tick{})
	}
	s.Now = max(s.Now, end)
}

// Commit appends what has happened since the last call, and returns the head.
func (s *Stage) Commit() eventstore.Mark {
	s.t.Helper()
	_, err := s.writer.Append(s.t.Context(), s.unsaved)
	require.NoError(s.t, err)
	s.unsaved = s.unsaved[:0]
	return s.writer.Head()
}

// Recent commits, and returns the state with the head.
func (s *Stage) Recent() (domain.Snapshot, eventstore.Mark) { return s.Snapshot(), s.Commit() }

// Follower commits, and returns a follower that has seen and saved it all. It does not run.
func (s *Stage) Follower() *projections.Follower {
	s.t.Helper()
	s.Commit()
	config := projections.Config{Network: s.Network, Pool: s.Pool, Log: s.Log, Logger: slog.New(slog.DiscardHandler)}
	follower, err := projections.NewFollower(s.t.Context(), config)
	require.NoError(s.t, err)
	require.NoError(s.t, follower.ReadModels.Save(s.t.Context()))
	return follower
}

// Offer is what a host with room for so many servers gives.
func Offer(servers int) domain.HostOffer {
	return domain.HostOffer{
		GameAddress: "10.0.0.1", Ports: 1000, Runtime: "docker",
		Allocatable: domain.Resources{CPU: 1_000_000, Memory: domain.Bytes(servers) * domain.GiB},
	}
}

// AddHost brings a host online that has room for so many servers.
func (s *Stage) AddHost(id domain.HostID, servers int) {
	Do(s, domain.HostActor(id), domain.KeepAlive{Report: domain.Report{Host: id}, Offer: Offer(servers)})
}

func group(id domain.GroupID, kind domain.GroupType, capacity domain.Capacity) domain.GroupSpec {
	return domain.GroupSpec{
		ID: id, Type: kind, Enabled: true, Capacity: capacity,
		Variants: []domain.VariantChoice{{ID: domain.VariantID(id), Checksum: domain.Checksum(id), Enabled: true, Weight: 1}},
		Timeouts: domain.Timeouts{
			Startup: 90 * domain.Second, Drain: 5 * domain.Minute, CancelledDrain: 10 * domain.Second, Shutdown: 20 * domain.Second,
			Transfer: 20 * domain.Second, PlayerStale: never, Health: never,
		},
	}
}

// Hub describes a hub group of so many servers.
func Hub(id domain.GroupID, servers int) domain.GroupSpec {
	spec := group(id, domain.Hub, domain.Capacity{MinimumInstances: servers, MaximumInstances: servers, MaximumWarm: servers})
	spec.Timeouts.InstanceLifetime, spec.Routing = never, domain.Routing{MaximumPlayers: 1000, TargetPlayers: 1000}
	return spec
}

// Duel describes a game for two that keeps so many servers warm.
func Duel(id domain.GroupID, warm int) domain.GroupSpec {
	spec := group(id, domain.Minigame, domain.Capacity{MaximumInstances: 10_000, MinimumWarm: warm, MaximumWarm: warm})
	spec.Timeouts.InstanceAcquisition, spec.Timeouts.LobbyStale, spec.Timeouts.Queue = 45*domain.Second, 2*domain.Minute, domain.Hour
	rules := teams.Rules{MinimumPlayers: 2, MaximumPlayers: 2, TeamCount: 2, TeamSize: 1, MaximumSpread: 1}
	spec.Matchmaking = domain.Matchmaking{Rules: rules, CandidateWindow: 20}
	return spec
}

// Configure adds or changes groups, and keeps the others.
func (s *Stage) Configure(groups ...domain.GroupSpec) {
	for known := range s.Groups() {
		if !slices.ContainsFunc(groups, func(g domain.GroupSpec) bool { return g.ID == known.ID }) {
			groups = append(groups, known.GroupSpec)
		}
	}
	Do(s, domain.Files, domain.Configure{Configuration: Configuration(groups...)})
}

// Configuration gives each group a variant of its own name, which needs 1G.
func Configuration(groups ...domain.GroupSpec) domain.Configuration {
	configuration := domain.Configuration{Groups: groups}
	for _, g := range groups {
		configuration.Variants = append(configuration.Variants, domain.Variant{
			ID: domain.VariantID(g.ID), Revision: 7, Checksum: domain.Checksum(g.ID), Image: "paper:1", Ready: domain.ReadyByBridge,
			Resources: domain.Resources{CPU: 1000, Memory: domain.GiB},
		})
	}
	return configuration
}

// Report sends a host's report about one of its servers.
func (s *Stage) Report(runtime domain.InstanceReport) {
	host := s.Instance(runtime.Instance).Host
	Do(s, domain.HostActor(host), domain.Report{Host: host, Runtimes: []domain.InstanceReport{runtime}})
}

// Obey carries out the orders, and those that follow from them.
func (s *Stage) Obey() {
	for ; len(s.Orders) > 0; s.Orders = s.Orders[1:] {
		switch id := s.Orders[0].Instance; s.Orders[0].Operation {
		case domain.Start:
			s.Report(domain.InstanceReport{Instance: id, State: domain.RuntimeRunning, Endpoint: "10.0.0.1:25565"})
			Do(s, domain.InstanceActor(id), domain.ServerReady{Instance: id})
		case domain.Stop:
			s.Report(domain.InstanceReport{Instance: id, State: domain.RuntimeRemoved})
		default:
		}
	}
}

// Crash ends a server with some last output.
func (s *Stage) Crash(id domain.InstanceID, output string) {
	failure := domain.Failure{Detail: "the server exited with status 1\n" + output}
	s.Report(domain.InstanceReport{Instance: id, State: domain.RuntimeExited, Failure: failure})
}

// Named returns the server that has a name now.
func (s *Stage) Named(name string) *domain.Instance {
	for i := range s.Instances() {
		if i.Name() == name && i.State != domain.InstanceStateStopped {
			return i
		}
	}
	s.t.Fatalf("no server is called %s", name)
	return nil
}

// Player returns the same player for the same number.
func Player(number int) domain.PlayerID {
	return domain.PlayerID(uuid.NewMD5(uuid.Nil, []byte(strconv.Itoa(number))))
}

// Enqueue queues a player alone, under a request ID as a bridge would.
func (s *Stage) Enqueue(group domain.GroupID, player domain.PlayerID) *domain.Ticket {
	s.requests++
	request := domain.Request{Actor: domain.Operator, ID: domain.RequestID(strconv.Itoa(s.requests))}
	enqueue := domain.Enqueue{Group: group, Party: domain.PartyID(player.String()), Players: []domain.PlayerID{player}}
	return s.Ticket(Ask(s, request, enqueue).Ticket)
}

// Join has a server report a player.
func (s *Stage) Join(id domain.InstanceID, player domain.PlayerID) {
	Do(s, domain.InstanceActor(id), domain.ReportJoin{Instance: id, Player: player})
}

// Begin takes two players from the queue to a running duel on a warm server.
func (s *Stage) Begin(group domain.GroupID, first, second domain.PlayerID) *domain.Session {
	s.Enqueue(group, first)
	session := s.Session(s.Enqueue(group, second).Session)
	id, actor := session.Instance, domain.InstanceActor(session.Instance)
	s.Join(id, first)
	s.Join(id, second)
	Do(s, actor, domain.GameStarting{Instance: id, Session: session.ID})
	Do(s, actor, domain.GameStarted{Instance: id, Session: session.ID})
	s.Obey()
	return session
}

// Finish plays a match to its end and to the removal of its server.
func (s *Stage) Finish(session *domain.Session) {
	id, actor := session.Instance, domain.InstanceActor(session.Instance)
	Do(s, actor, domain.GameFinished{Instance: id, Session: session.ID, Results: []byte(`{"winner":"<red> & \u0000"}`)})
	for _, m := range session.Members {
		Do(s, actor, domain.ReportQuit{Instance: id, Player: m.Player})
	}
	s.Obey()
}
