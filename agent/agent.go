// Package agent runs the servers of one host. It obeys the controller's orders
// and reports what it sees; it decides nothing.
//
// Each instance has one goroutine that takes it from start to removal, so orders
// need no queue: they only signal that goroutine. All reports leave through one
// other goroutine, which is what keeps their stamps in order.
package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"spawner/agent/prepared"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
)

// parallelFetches keeps a burst of starts from flooding the controller with
// requests for credentials.
const parallelFetches = 16

// Link is the agent's connection to its controller; see [bus.HostLink].
type Link interface {
	Orders(ctx context.Context, handle func(domain.Order)) error
	Report(domain.Report) error
	KeepAlive(domain.KeepAlive) error
	Credentials(context.Context, domain.InstanceID) (bus.Credentials, error)
	Reconnected() <-chan struct{}
	AppendLog(context.Context, domain.InstanceID, bus.LogBatch) error
	SendRemains(context.Context, bus.Remains) error
	ServeConsoles(bus.ConsoleHandler) (stop func(), err error)
	ServeWorlds(bus.WorldHandler) (stop func(), err error)
	LogHolds(context.Context, domain.LogMark) (bool, error)
	Upcoming(_ context.Context, seen domain.Checksum) (bus.Upcoming, error)
}

// Layers writes a variant's files into a directory: a [layers.Library] beside the
// controller, or a [layers.Cache] elsewhere. Every start calls it at once.
type Layers = prepared.Layers

// Config is what an agent needs.
type Config struct {
	Network domain.NetworkID
	Host    domain.HostID
	// Dir belongs to the agent alone, and is created if need be.
	Dir     string
	Runtime Runtime
	Link    Link
	Layers  Layers
	Backups Backups
	// ControllerURLs is where this machine reaches the API of each controller.
	ControllerURLs []string
	// Pin names the key by which servers know those controllers, if they use TLS.
	Pin wire.Pin
	// GameAddress is the IP address or name at which proxies reach this machine.
	// It defaults to loopback.
	GameAddress string
	// Allocatable defaults, field by field, to [MachineResources].
	Allocatable domain.Resources
	// Ports defaults to [DefaultPorts].
	Ports PortRange
	// DiskHeadroom defaults to [DefaultDiskHeadroom].
	DiskHeadroom domain.Bytes
	// FreezeLimit is the longest that a backup has a server stand still. It defaults to a few seconds.
	FreezeLimit  time.Duration
	Version      string
	JavaVersions []int
	Updater      Updater
	Logger       *slog.Logger
}

// Agent runs the servers of one host.
type Agent struct {
	host     domain.HostID
	offer    domain.HostOffer
	started  domain.Time
	shutDown []domain.InstanceID
	headroom domain.Bytes
	pin      wire.Pin
	runtime  Runtime
	link     Link
	layers   Layers
	backups  Backups
	log      *slog.Logger
	dir      *directory
	ports    *portPool
	reporter *reporter
	updates  *updates
	worlds   *worlds
	prepared *prepared.Cache

	freezeLimit time.Duration

	fetches, launches, appends *semaphore.Weighted
	tasks                      sync.WaitGroup

	mu         sync.Mutex
	instances  map[domain.InstanceID]*instance
	tombstones map[domain.InstanceID]tombstone
}

// New checks the configuration and locks the directory, which [Agent.Run] releases.
func New(config Config) (*Agent, error) {
	offer, gameIP, err := config.offer()
	if err != nil {
		return nil, err
	}
	dir, err := openDirectory(config.Dir, config.Runtime.Kind())
	if err != nil {
		return nil, err
	}
	a := &Agent{
		host:      config.Host,
		offer:     offer,
		started:   domain.TimeOf(time.Now()),
		shutDown:  dir.shutDown(),
		headroom:  cmp.Or(config.DiskHeadroom, DefaultDiskHeadroom),
		pin:       config.Pin,
		runtime:   config.Runtime,
		link:      config.Link,
		layers:    config.Layers,
		backups:   config.Backups,
		log:       cmp.Or(config.Logger, slog.Default()).With("host", config.Host),
		dir:       dir,
		ports:     newPortPool(gameIP, cmp.Or(config.Ports, DefaultPorts)),
		reporter:  newReporter(dir.boot),
		updates:   newUpdates(config.Updater, dir.Dir),
		fetches:   semaphore.NewWeighted(parallelFetches),
		launches:  semaphore.NewWeighted(int64(max(4, runtime.NumCPU()))),
		appends:   semaphore.NewWeighted(parallelAppends),
		instances: map[domain.InstanceID]*instance{},
	}
	a.freezeLimit = cmp.Or(config.FreezeLimit, defaultFreezeLimit)
	dir.Network, dir.Host, dir.ControllerURLs = config.Network, config.Host, config.ControllerURLs
	dir.Ended, dir.Logger = a.requestCheck, a.log
	a.worlds = newWorlds(a)
	return a, nil
}

func (c Config) offer() (offer domain.HostOffer, gameIP netip.Addr, err error) {
	if err := domain.CheckConfigID(c.Host); err != nil {
		return offer, gameIP, fmt.Errorf("host: %w", err)
	}
	if c.DiskHeadroom < 0 {
		return offer, gameIP, errors.New("the disk headroom cannot be negative")
	}
	if len(c.ControllerURLs) == 0 {
		return offer, gameIP, errors.New("the agent needs the controller's URL for its servers")
	}
	address := cmp.Or(c.GameAddress, "127.0.0.1")
	resolved, err := net.ResolveIPAddr("ip", address)
	if err != nil {
		return offer, gameIP, fmt.Errorf("game address: %w", err)
	}
	if resolved.IP.IsUnspecified() {
		return offer, gameIP, fmt.Errorf("game address %s: give the one address at which proxies reach this machine", address)
	}
	gameIP, _ = netip.AddrFromSlice(resolved.IP)
	machine, err := MachineResources()
	return domain.HostOffer{
		GameAddress: address,
		Allocatable: domain.Resources{
			CPU:    cmp.Or(c.Allocatable.CPU, machine.CPU),
			Memory: cmp.Or(c.Allocatable.Memory, machine.Memory),
		},
		Ports:        cmp.Or(c.Ports, DefaultPorts).Size(),
		Runtime:      string(c.Runtime.Kind()),
		Version:      domain.Version(c.Version),
		Updatable:    c.Updater.Command != "",
		JavaVersions: c.JavaVersions,
	}, gameIP.Unmap(), err
}

// Run adopts the servers of earlier runs and obeys orders until ctx ends, when it
// returns nil, or until [ErrUpdated]. It leaves the servers running. An agent runs once.
func (a *Agent) Run(ctx context.Context) error {
	defer a.dir.close()
	if err := a.runtime.Open(a.dir.Site); err != nil {
		return err
	}
	defer a.runtime.Close()
	a.prepared = prepared.Open(prepared.Config{
		Dir: filepath.Join(a.dir.Dir, preparedDir), Headroom: a.headroom, Layers: a.layers, Logger: a.log,
	})
	defer a.prepared.Close()
	defer a.tasks.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	if err := a.worlds.open(); err != nil {
		return err
	}
	if err := a.adoptAll(ctx); err != nil {
		return err
	}
	stopConsoles, err := a.link.ServeConsoles(a.runtime.Console)
	if err != nil {
		return err
	}
	defer stopConsoles()
	stopWorlds, err := a.link.ServeWorlds(newWorldService(ctx, a.worlds))
	if err != nil {
		return err
	}
	defer stopWorlds()
	a.tasks.Go(func() { a.keepSurveying(ctx) })
	a.tasks.Go(func() { a.keepReporting(ctx) })
	a.tasks.Go(func() { a.keepPrefetching(ctx) })
	a.tasks.Go(func() { a.updates.await(ctx, cancel) })

	err = a.link.Orders(ctx, func(order domain.Order) { a.obey(ctx, order) })
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, ErrUpdated):
		return cause
	case cause != nil:
		return nil
	default:
		return err
	}
}

// obey never blocks: it leaves the work to the instance's goroutine.
func (a *Agent) obey(ctx context.Context, order domain.Order) {
	if order.Operation == domain.Update && order.Host == a.host {
		a.update(order.Update)
		return
	}
	if order.Operation.ConcernsWorlds() && order.Host == a.host {
		a.worlds.obey(ctx, order)
		return
	}
	id := order.Instance
	if domain.CheckGeneratedID(id) != nil || order.Host != a.host {
		a.log.Warn("ignored an order that is malformed or for another host", "command", order.Command)
		return
	}
	a.log.Debug("received an order", "operation", order.Operation, "instance", id, "command", order.Command)
	ending := order.Operation == domain.Stop || order.Operation == domain.Halt
	a.mu.Lock()
	defer a.mu.Unlock()
	known := a.instances[id]
	grave, stopped := a.tombstones[id]
	switch {
	case known == nil && stopped:
		a.reporter.note(removalOf(domain.InstanceReport{Instance: id}, grave.cutoff))
	case order.Operation == domain.Start && known == nil:
		fresh := a.newInstance(ctx, id, recordOf(order))
		fresh.enter(domain.RuntimePreparing)
		a.tasks.Go(func() { fresh.run(ctx, func() { fresh.start(order) }) })
	case ending && known == nil:
		unknown := a.newInstance(ctx, id, record{})
		unknown.orderEnd(order)
		a.tasks.Go(func() { unknown.run(ctx, func() {}) })
	case order.Operation == domain.Start:
		a.reporter.repeat(id)
	case ending:
		known.orderEnd(order)
		a.reporter.repeat(id)
	case order.Operation == domain.Ping && known != nil:
		known.pingWanted.raise()
	case order.Operation == domain.Type && known != nil:
		known.orderTyping(order)
	default:
		a.log.Warn("ignored an order", "operation", order.Operation, "instance", id, "command", order.Command)
	}
}

// requestCheck has an instance check its server again.
func (a *Agent) requestCheck(id domain.InstanceID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if known := a.instances[id]; known != nil {
		known.checkWanted.raise()
	}
}
