package cluster

import (
	"context"
	crand "crypto/rand"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
)

// DefaultLease is how long a silent controller stays in the cluster, and stays its leader.
const DefaultLease = 30 * time.Second

const (
	// watchInterval is how long a dead controller may go unnoticed. One that is alone watches less often.
	watchInterval = 100 * time.Millisecond
	soloInterval  = time.Second
	renewInterval = 500 * time.Millisecond
	retryPause    = 250 * time.Millisecond
	databaseLimit = 5 * time.Second
	// lastingDifference is how long another controller must be the better one before a working owner is moved.
	lastingDifference = 3 * renewInterval
)

// Config is what a member needs.
type Config struct {
	Pool *pgxpool.Pool
	// Self describes this controller. The member fills in its ID, start time and report.
	Self  Controller
	Lease time.Duration
	// Report is asked at each renewal. It leaves the lag to the member.
	Report func() Report
	// Lost is called when the database connection is lost, since other connections
	// may lead to a server that is no longer the primary.
	Lost   func()
	Logger *slog.Logger
}

// Member is one controller's place in the cluster.
type Member struct {
	config  Config
	leaving atomic.Bool
	wakeUp  chan struct{}

	// These belong to the goroutine of Run. The session is nil while the database is away.
	session      *session
	silences     silences
	plannedSince map[domain.NetworkID]time.Time

	mu   sync.Mutex
	view *View
	next chan struct{}
}

// Join enters the cluster and takes a first look at it.
func Join(ctx context.Context, config Config) (*Member, error) {
	config.Self.ID, config.Self.StartedAt = ControllerID(strings.ToLower(crand.Text()[:16])), time.Now()
	m := &Member{
		config: config, wakeUp: make(chan struct{}, 1), plannedSince: map[domain.NetworkID]time.Time{},
		view: new(View), next: make(chan struct{}),
	}
	if err := m.enter(ctx); err != nil {
		m.closeSession()
		return nil, err
	}
	return m, nil
}

func (m *Member) enter(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*databaseLimit)
	defer cancel()
	self := m.config.Self
	if m.session, err = openSession(ctx, m.config.Pool); err != nil {
		return err
	}
	if err := m.session.deletePredecessors(ctx, self); err != nil {
		return err
	}
	view, err := readView(ctx, m.session.conn, self.ID, false)
	if err != nil {
		return err
	}
	if n := slices.IndexFunc(view.Controllers, func(c Controller) bool { return c.OwnBus || self.OwnBus }); n >= 0 {
		return fmt.Errorf("controller %s already uses this database, and controllers that share a database must share a NATS too: "+
			"give each of them --nats-url and --nats-secret",
			view.Controllers[n].Name)
	}
	return m.refreshAndLead(ctx)
}

// ID names this run of the controller.
func (m *Member) ID() ControllerID { return m.config.Self.ID }

// View returns the latest view, and a channel that closes when there is a later one.
func (m *Member) View() (*View, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view, m.next
}

func (m *Member) publish(view *View) {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.next)
	m.view, m.next = view, make(chan struct{})
}

// Await returns the first view that satisfies the condition.
func (m *Member) Await(ctx context.Context, condition func(*View) bool) (*View, error) {
	for {
		view, next := m.View()
		if condition(view) {
			return view, nil
		}
		select {
		case <-next:
		case <-ctx.Done():
			return view, ctx.Err()
		}
	}
}

// Announce has every controller look again now, since something has changed.
func (m *Member) Announce() {
	select {
	case m.wakeUp <- struct{}{}:
	default:
	}
}

// Refresh announces, and returns a view that was taken after the call began.
func (m *Member) Refresh(ctx context.Context) (*View, error) {
	asked := time.Now()
	m.Announce()
	return m.Await(ctx, func(view *View) bool { return view.Stale || view.takenAt.After(asked) })
}

// Leave returns once the other controllers own this one's networks, or none can.
func (m *Member) Leave(ctx context.Context) error {
	m.leaving.Store(true)
	m.Announce()
	_, err := m.Await(ctx, func(view *View) bool {
		return view.Stale || !slices.ContainsFunc(view.Controllers, func(c Controller) bool { return c.ID != m.ID() && c.available() }) ||
			!slices.ContainsFunc(view.Networks, func(n Network) bool { return n.Owner == m.ID() || n.Assigned == m.ID() })
	})
	return err
}

// Run renews the lease, keeps the view current and leads when it must, until ctx ends.
func (m *Member) Run(ctx context.Context) error {
	defer m.closeSession()
	for ctx.Err() == nil {
		err := m.keepSession(ctx)
		if ctx.Err() != nil {
			break
		}
		if view, _ := m.View(); !view.Stale {
			m.config.Logger.Warn("lost the database", "error", err)
			stale := *view
			stale.Stale = true
			m.publish(&stale)
			m.config.Lost()
		}
		m.closeSession()
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
	}
	return nil
}

func (m *Member) closeSession() {
	if m.session != nil {
		m.session.close()
		m.session = nil
	}
}

func (m *Member) keepSession(ctx context.Context) (err error) {
	if m.session == nil {
		if m.session, err = openSession(ctx, m.config.Pool); err != nil {
			return err
		}
		// If the database was away, the others have yet to take their locks again.
		m.session.trustLeasesUntil = time.Now().Add(8 * retryPause)
		m.config.Logger.Info("the database is back")
	}
	for err == nil {
		if err = m.refreshAndLead(ctx); err == nil {
			err = m.awaitNextRound(ctx)
		}
	}
	return err
}

// awaitNextRound waits for the next turn, which an announcement from anywhere brings forward.
func (m *Member) awaitNextRound(ctx context.Context) error {
	interval := watchInterval
	if view, _ := m.View(); len(view.Controllers) == 1 {
		interval = soloInterval
	}
	resting, wake := context.WithTimeout(ctx, min(interval, m.config.Lease/4))
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-m.wakeUp:
			m.session.mustAnnounce = true
			wake()
		case <-resting.Done():
		}
	})
	_, err := m.session.conn.WaitForNotification(resting)
	rested := resting.Err() != nil
	wake()
	watcher.Wait()
	if rested {
		return ctx.Err()
	}
	return err
}

func (m *Member) renewEvery() time.Duration { return min(renewInterval, m.config.Lease/4) }

func (m *Member) refreshAndLead(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, databaseLimit)
	defer cancel()
	s := m.session
	if s.mustAnnounce || time.Since(s.renewedAt) >= m.renewEvery() {
		if err := s.renew(ctx, m.describe(), m.config.Lease); err != nil {
			return err
		}
	}
	view, err := readView(ctx, s.conn, m.ID(), time.Now().Before(s.trustLeasesUntil))
	if err != nil {
		return err
	}
	m.silences.mark(view, m.ID())
	err = m.lead(ctx, view)
	m.publish(view)
	return err
}

func (m *Member) describe() Controller {
	self := m.config.Self
	self.Leaving, self.Report = m.leaving.Load(), m.config.Report()
	view, _ := m.View()
	for _, network := range view.Networks {
		if status, follows := self.Networks[network.ID]; follows {
			status.Lag = int64(max(0, network.Head-status.Position))
			self.Networks[network.ID] = status
		}
	}
	return self
}

// lead replaces a dead leader, and assigns networks to controllers if this member is the leader.
// While the leader is silent, every other member stands in for it, but only for the networks that cannot wait.
func (m *Member) lead(ctx context.Context, view *View) error {
	if _, living := view.Controller(view.Leader); !living {
		elected, err := m.session.replaceLeader(ctx, view.Leader, m.ID())
		if !elected {
			return err
		}
		view.Leader = m.ID()
		m.config.Logger.Debug("this controller leads")
	}
	leads := view.Leader == m.ID()
	if leader, _ := view.Controller(view.Leader); !leads && !leader.Silent {
		return nil
	}
	planned := plan(view)
	maps.DeleteFunc(m.plannedSince, func(id domain.NetworkID, _ time.Time) bool { return planned[id] == "" })
	for id, to := range planned {
		network, _ := view.Network(id)
		from, living := view.Controller(network.Assigned)
		if m.plannedSince[id].IsZero() {
			m.plannedSince[id] = time.Now()
		}
		// Controllers report at different moments, so only a lasting difference between them counts.
		if living && from.available() && (!leads || time.Since(m.plannedSince[id]) < lastingDifference) {
			continue
		}
		if err := m.session.assign(ctx, view.Leader, network, to); err != nil {
			return err
		}
	}
	return nil
}
