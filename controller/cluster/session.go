package cluster

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// channel is notified whenever the view has changed in a way that somebody may be waiting for.
const channel = "spawner_cluster"

// session is a member's own connection. PostgreSQL frees its lock the moment
// that the process dies, which is how a death is known before the lease ends.
type session struct {
	conn *pgx.Conn
	lock int64

	renewedAt, trustLeasesUntil time.Time
	mustAnnounce                bool
}

func openSession(ctx context.Context, pool *pgxpool.Pool) (*session, error) {
	// A connection has its own time limit for each of several servers.
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, databaseLimit)
	defer cancel()
	s := &session{conn: conn, lock: rand.Int64(), mustAnnounce: true}
	// What this session writes is written again within a second if a crash loses it.
	setUp := fmt.Sprintf(`SET synchronous_commit = off; LISTEN %s; SELECT pg_advisory_lock(%d)`, channel, s.lock)
	if _, err := conn.Exec(ctx, setUp); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *session) close() {
	ctx, cancel := context.WithTimeout(context.Background(), retryPause)
	defer cancel()
	_ = s.conn.Close(ctx) // the socket is closed whatever it says
}

// deletePredecessors deletes the rows of controllers whose leases ended long ago, and that of an earlier run of this one,
// whose session may linger after a power cut. That run cannot be alive, since this one has its port.
func (s *session) deletePredecessors(ctx context.Context, self Controller) error {
	_, err := s.conn.Exec(ctx, `DELETE FROM controllers WHERE lease_until < now() - interval '1 hour' OR name = $1 AND peer_url = $2`,
		self.Name, self.PeerURL)
	return err
}

func (s *session) renew(ctx context.Context, self Controller, lease time.Duration) error {
	_, err := s.conn.Exec(ctx, `
		WITH renewed AS (
			INSERT INTO controllers VALUES ($1, $2, $3, $4, now() + $5, $6)
			ON CONFLICT (id) DO UPDATE SET lock = $4, lease_until = now() + $5, document = $6
		)
		SELECT pg_notify($7, '') WHERE $8`, self.ID, self.Name, self.PeerURL, s.lock, lease, self, channel, s.mustAnnounce)
	s.renewedAt, s.mustAnnounce = time.Now(), false
	return err
}

// replaceLeader takes over from a dead leader. If several controllers try at once, only one is elected.
func (s *session) replaceLeader(ctx context.Context, dead, self ControllerID) (elected bool, _ error) {
	result, err := s.conn.Exec(ctx, `UPDATE leadership SET controller = $2 WHERE controller = $1`, dead, self)
	return result.RowsAffected() == 1, err
}

// assign does nothing if the leader was replaced, or the network assigned, since the plan was made.
func (s *session) assign(ctx context.Context, leader ControllerID, network Network, to ControllerID) error {
	_, err := s.conn.Exec(ctx, `
		WITH assigned AS (
			UPDATE networks SET controller = $4 FROM leadership WHERE leadership.controller = $1 AND id = $2 AND networks.controller = $3
		)
		SELECT pg_notify($5, '')`, leader, network.ID, network.Assigned, to, channel)
	return err
}

// AnyLease reports whether, as far as the database knows, a controller has run within the length of a lease.
func AnyLease(ctx context.Context, pool *pgxpool.Pool) (found bool, err error) {
	err = pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM controllers WHERE lease_until > now())`).Scan(&found)
	return found, err
}
