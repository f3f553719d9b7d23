// Package freetext keeps what servers and people wrote: crash reports, last output, console lines and reasons to cancel a match.
// It may hold addresses and passwords, so it stands beside the log, where it expires and can be erased.
package freetext

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// Lifetime is how long a text is kept, and a trace after its last crash.
const Lifetime = 14 * 24 * time.Hour

// The names of texts that are no files.
const (
	Output       = "output"
	ConsoleLine  = "line"
	CancelReason = "reason"
)

const erased = "[erased]"

// Store is one network's texts and crashes.
type Store struct {
	Pool    *pgxpool.Pool
	Network domain.NetworkID
}

const insertText = `INSERT INTO texts (network, subject, name, body) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`

// Put keeps a text, unless its subject already has one of that name.
func (s Store) Put(ctx context.Context, subject, name, body string) error {
	_, err := s.Pool.Exec(ctx, insertText, s.Network, subject, name, plaintext.Clean(body))
	return err
}

// Proposal is the subject under which an actor's text waits until the command that it explains is decided.
func Proposal(subject string, by domain.Actor) string { return subject + " " + string(by) }

// Propose keeps a text as a [Proposal], in place of any that an earlier attempt has left.
func (s Store) Propose(ctx context.Context, subject string, by domain.Actor, name, body string) error {
	_, err := s.Pool.Exec(ctx, `INSERT INTO texts (network, subject, name, body) VALUES ($1, $2, $3, $4)
		ON CONFLICT (network, subject, name) DO UPDATE SET body = $4, kept_at = DEFAULT`,
		s.Network, Proposal(subject, by), name, plaintext.Clean(body))
	return err
}

// Settle makes a proposed text the subject's own, or else deletes it.
func (s Store) Settle(ctx context.Context, subject string, by domain.Actor, name string, accepted bool) error {
	_, err := s.Pool.Exec(ctx, `WITH proposed AS (DELETE FROM texts WHERE network = $1 AND subject = $2 AND name = $3 RETURNING body)
		INSERT INTO texts (network, subject, name, body) SELECT $1, $4, $3, body FROM proposed WHERE $5 ON CONFLICT DO NOTHING`,
		s.Network, Proposal(subject, by), name, subject, accepted)
	return err
}

// Named returns, by subject, the texts of one name that the subjects have.
func (s Store) Named(ctx context.Context, name string, subjects ...string) (map[string]string, error) {
	if len(subjects) == 0 {
		return nil, nil
	}
	rows, _ := s.Pool.Query(ctx, `SELECT subject, body FROM texts WHERE network = $1 AND subject = ANY($2) AND name = $3`,
		s.Network, subjects, name)
	bodies := map[string]string{}
	var subject, body string
	_, err := pgx.ForEachRow(rows, []any{&subject, &body}, func() error {
		bodies[subject] = body
		return nil
	})
	return bodies, err
}

// all lists a server's texts, with its output last.
func (s Store) all(ctx context.Context, id domain.InstanceID) ([]wire.Text, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT name, body FROM texts WHERE network = $1 AND subject = $2 ORDER BY name = $3, name`,
		s.Network, id, Output)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[wire.Text])
}

// Erase blanks every line for which mentions is true, and counts them.
func (s Store) Erase(ctx context.Context, mentions func(line string) bool) (lines int, err error) {
	var (
		subject, name, body string
		rewrites            pgx.Batch
	)
	rows, _ := s.Pool.Query(ctx, `SELECT subject, name, body FROM texts WHERE network = $1`, s.Network)
	_, err = pgx.ForEachRow(rows, []any{&subject, &name, &body}, func() error {
		all := strings.Split(body, "\n")
		for n := range all {
			if all[n] != erased && mentions(all[n]) {
				// One line at a time, so that two erasures at once cannot bring each other's lines back.
				rewrites.Queue(`UPDATE texts SET body = array_to_string(array_replace(string_to_array(body, E'\n'), $4, $5), E'\n')
					WHERE network = $1 AND subject = $2 AND name = $3`, s.Network, subject, name, all[n], erased)
			}
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return rewrites.Len(), s.Pool.SendBatch(ctx, &rewrites).Close()
}

// Expire deletes the texts that were kept before a time, and the traces whose last crash was.
func (s Store) Expire(ctx context.Context, before time.Time) error {
	var batch pgx.Batch
	batch.Queue(`DELETE FROM texts WHERE network = $1 AND kept_at < $2`, s.Network, before)
	batch.Queue(`DELETE FROM crashes WHERE network = $1
		AND trace IN (SELECT trace FROM crashes WHERE network = $1 GROUP BY trace HAVING max(kept_at) < $2)`, s.Network, before)
	return s.Pool.SendBatch(ctx, &batch).Close()
}
