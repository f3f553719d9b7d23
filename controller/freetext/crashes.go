package freetext

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

// These bound a network's crashes, however many there are.
const (
	tracesKept = 100
	latestKept = 5
	// matchesKept is how many of the matches that were lost to one trace are remembered.
	matchesKept = 1000
)

const insertCrash = `INSERT INTO crashes (network, instance, trace, number, document, matches)
	SELECT $1, $2, $3, coalesce(max(number), 0) + 1, $4, (array_remove(ARRAY[$5::text], '') ||
		(SELECT matches FROM crashes WHERE network = $1 AND trace = $3 ORDER BY number DESC LIMIT 1))[:$6::int]
	FROM crashes WHERE network = $1 AND trace = $3
	ON CONFLICT (network, instance) DO NOTHING`

const trimCrashes = `WITH traces AS (
		SELECT trace, max(number) AS count, row_number() OVER (ORDER BY max(kept_at) DESC) AS place
		FROM crashes WHERE network = $1 GROUP BY trace
	), dropped AS (
		DELETE FROM crashes USING traces
		WHERE network = $1 AND crashes.trace = traces.trace AND (place > $2 OR number BETWEEN 2 AND count - $3)
		RETURNING instance
	)
	DELETE FROM texts WHERE network = $1 AND subject IN (SELECT instance FROM dropped)`

// AddCrash files a crash under the stack trace in its texts, which come best first. It can be repeated.
func (s Store) AddCrash(ctx context.Context, crash wire.Crash, texts []wire.Text) error {
	trace := traceOf(texts)
	crash.Headline = cmp.Or(trace.headline(), crash.Failure.Detail, string(crash.Failure.Reason))
	document, err := json.Marshal(crash)
	if err != nil {
		return err
	}
	var batch pgx.Batch // a batch is one transaction
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext('crashes'), hashtext($1))`, s.Network)
	batch.Queue(insertCrash, s.Network, crash.Instance, trace.id(crash), document, crash.Session, matchesKept)
	for _, text := range texts {
		batch.Queue(insertText, s.Network, crash.Instance, plaintext.OneLine(text.Name), plaintext.Clean(text.Body))
	}
	batch.Queue(trimCrashes, s.Network, tracesKept, latestKept)
	return s.Pool.SendBatch(ctx, &batch).Close()
}

// Traces lists the kept crashes by trace, beginning with the one that crashed last.
func (s Store) Traces(ctx context.Context) ([]wire.Trace, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT trace, number, document FROM crashes WHERE network = $1
		ORDER BY max(kept_at) OVER (PARTITION BY trace) DESC, trace, number DESC`, s.Network)
	var (
		traces   = []wire.Trace{}
		id       wire.TraceID
		number   int
		document []byte
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &number, &document}, func() error {
		var crash wire.Crash
		if err := json.Unmarshal(document, &crash); err != nil {
			return err
		}
		if len(traces) == 0 || traces[len(traces)-1].ID != id {
			traces = append(traces, wire.Trace{ID: id, Group: crash.Group, Count: number})
		}
		trace := &traces[len(traces)-1]
		if trace.First = crash; len(trace.Latest) < latestKept {
			trace.Latest = append(trace.Latest, crash)
		}
		return nil
	})
	return traces, err
}

// Crash finds a crash by its server's ID, which may be a short one, or else the latest of a trace, a server's name or a group.
func (s Store) Crash(ctx context.Context, subject string) (found wire.CrashDetail, _ error) {
	traces, err := s.Traces(ctx)
	if err != nil {
		return found, err
	}
	for _, trace := range traces {
		for _, crash := range append(slices.Clone(trace.Latest), trace.First) {
			names := []string{string(crash.Instance), string(trace.ID), crash.Name, string(crash.Group)}
			short := domain.IsShortID(subject) && strings.HasPrefix(string(crash.Instance), subject)
			if (short || slices.Contains(names, subject) || slices.Contains(names, strings.ToLower(subject))) && crash.At > found.At {
				found.Crash, found.Trace = crash, trace
			}
		}
	}
	if found.Instance == "" {
		message := fmt.Sprintf("no crash of %.80q is kept; `spawner crashes` lists those that are", subject)
		return found, &domain.Refusal{Kind: domain.NotFound, Message: message}
	}
	if found.Texts, err = s.all(ctx, found.Instance); err != nil {
		return found, err
	}
	rows, _ := s.Pool.Query(ctx, `SELECT matches FROM crashes WHERE network = $1 AND trace = $2 ORDER BY number DESC LIMIT 1`,
		s.Network, found.Trace.ID)
	found.Matches, err = pgx.CollectOneRow(rows, pgx.RowTo[[]domain.SessionID])
	for _, crash := range append(slices.Clone(found.Trace.Latest), found.Trace.First) { // older releases kept no list
		if crash.Session != "" && len(found.Matches) < matchesKept && !slices.Contains(found.Matches, crash.Session) {
			found.Matches = append(found.Matches, crash.Session)
		}
	}
	return found, err
}

// HasCrash reports whether a server's crash is kept.
func (s Store) HasCrash(ctx context.Context, instance domain.InstanceID) (kept bool, _ error) {
	err := s.Pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM crashes WHERE network = $1 AND instance = $2)`, s.Network, instance).Scan(&kept)
	return kept, err
}
