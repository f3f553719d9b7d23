// Package cluster lets the controllers of one database find each other, elect a
// leader and share out the networks. PostgreSQL is the only arbiter.
//
// Nothing here is needed for safety: a log's epoch fences off whoever should not
// write. So a wrong guess about who lives costs a takeover, and never a write.
package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
)

// ControllerID names one run of a controller.
type ControllerID string

// Controller is a living controller, as it last described itself.
type Controller struct {
	ID   ControllerID `json:"id"`
	Name string       `json:"name"`
	// URL is where hosts and bridges reach it, and PeerURL where controllers do.
	URL       string    `json:"url"`
	PeerURL   string    `json:"peerUrl"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"startedAt"`
	// Format is higher in a release that can store what an earlier one cannot read.
	Format int `json:"format"`
	// OwnBus says that it runs an embedded NATS, which no other controller can use.
	OwnBus  bool `json:"ownBus"`
	Leaving bool `json:"leaving"`
	Report

	// Silent says that it has stopped renewing its lease, which has yet to end. It is frozen, or cut off from the database.
	Silent     bool `json:"-"`
	leaseUntil time.Time
}

// available says that it can be given a network.
func (c Controller) available() bool { return !c.Leaving && !c.Silent }

// Report is what changes about a controller as it runs.
type Report struct {
	// Networks holds those that it follows.
	Networks map[domain.NetworkID]NetworkStatus `json:"networks"`
	// Unreachable lists the living controllers that it cannot call.
	Unreachable []ControllerID             `json:"unreachable,omitempty"`
	Troubles    []domain.ControllerTrouble `json:"troubles,omitempty"`
}

// NetworkStatus is how well one controller is placed to run one network.
type NetworkStatus struct {
	// HostsHeard counts the hosts whose keep-alives reach it.
	HostsHeard int `json:"hostsHeard"`
	Instances  int `json:"instances"`
	// Position is the last event that its readers see, and Lag how many the log then had beyond that.
	Position domain.Position `json:"position"`
	Lag      int64           `json:"lag"`
}

// Network is a tenant, and who runs it.
type Network struct {
	ID domain.NetworkID
	// CreatedAt tells a network from an earlier one of the same ID.
	CreatedAt time.Time
	// Revision changes with its credentials.
	Revision int64
	// Assigned is who should own it, and Owner who last claimed its log. Either may be dead.
	Assigned, Owner ControllerID
	Head            domain.Position
}

// View is the cluster at one moment. It is never changed once it is shared.
type View struct {
	Leader ControllerID
	// Controllers are the living ones, by name.
	Controllers []Controller
	Networks    []Network
	// Stale says that the database has not answered since.
	Stale bool
	// Skew is how far this controller's clock is ahead of the database's.
	Skew time.Duration

	takenAt time.Time
}

// Controller finds a living controller.
func (v *View) Controller(id ControllerID) (Controller, bool) {
	if n := slices.IndexFunc(v.Controllers, func(c Controller) bool { return c.ID == id }); n >= 0 {
		return v.Controllers[n], true
	}
	return Controller{}, false
}

// Network finds a network.
func (v *View) Network(id domain.NetworkID) (Network, bool) {
	if n := slices.IndexFunc(v.Networks, func(network Network) bool { return network.ID == id }); n >= 0 {
		return v.Networks[n], true
	}
	return Network{}, false
}

// readView counts a controller as dead if its advisory lock is free, since its session
// must then have ended. With leasesAlone it goes only by the leases.
func readView(ctx context.Context, conn *pgx.Conn, self ControllerID, leasesAlone bool) (*View, error) {
	var (
		view  = View{takenAt: time.Now()}
		batch pgx.Batch
	)
	batch.Queue(`SELECT controller, now() FROM leadership`).QueryRow(func(row pgx.Row) error {
		var now time.Time
		err := row.Scan(&view.Leader, &now)
		view.Skew = time.Since(now)
		return err
	})
	batch.Queue(`
		SELECT document, lease_until FROM controllers
		WHERE lease_until > now() AND (id = $1 OR $2 OR NOT pg_try_advisory_xact_lock_shared(lock)) ORDER BY name, id`,
		self, leasesAlone).Query(func(rows pgx.Rows) (err error) {
		view.Controllers, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (c Controller, _ error) {
			var leaseUntil time.Time
			err := row.Scan(&c, &leaseUntil)
			c.leaseUntil = leaseUntil
			return c, err
		})
		return err
	})
	batch.Queue(`
		SELECT id, created_at, revision, controller, coalesce(owner, ''), coalesce(position, 0)
		FROM networks LEFT JOIN log_heads ON network = id ORDER BY id`).Query(func(rows pgx.Rows) (err error) {
		view.Networks, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Network])
		return err
	})
	return &view, conn.SendBatch(ctx, &batch).Close()
}
