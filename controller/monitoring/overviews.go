package monitoring

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	// largeNetwork is the number of servers from which a replay is too slow for
	// the dashboard's time slider, so overviews are stored.
	largeNetwork = 1000

	// Overviews older than a day are thinned to one in each coarse step, and kept for as long as charts reach.
	fineStep   = domain.Duration(sampleInterval)
	fineAge    = 24 * domain.Hour
	coarseStep = 5 * domain.Minute
)

func (s Store) keepOverview(ctx context.Context, at domain.Time, overview wire.Overview) error {
	if overview.Totals.Active < largeNetwork {
		return nil
	}
	document, err := json.Marshal(overview)
	if err == nil {
		_, err = s.Pool.Exec(ctx, `INSERT INTO overviews VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, s.Network, int64(at), document)
	}
	return err
}

// OverviewAt returns the last overview that was kept before a time, and when that was.
// That is zero if none is close enough, which leaves the time to a replay.
func (s Store) OverviewAt(ctx context.Context, wanted, now domain.Time) (overview wire.Overview, at domain.Time, _ error) {
	step := fineStep
	if wanted.Add(fineAge) < now {
		step = coarseStep
	}
	var document []byte
	err := s.Pool.QueryRow(ctx, `SELECT at, document FROM overviews WHERE network = $1 AND at BETWEEN $2 AND $3 ORDER BY at DESC LIMIT 1`,
		s.Network, int64(wanted.Add(-step-fineStep)), int64(wanted)).Scan((*int64)(&at), &document)
	if errors.Is(err, pgx.ErrNoRows) {
		return overview, 0, nil
	} else if err != nil {
		return overview, 0, err
	}
	return overview, at, json.Unmarshal(document, &overview)
}

func (s Store) queueOverviewPruning(batch *pgx.Batch, now domain.Time) {
	batch.Queue(`DELETE FROM overviews WHERE network = $1 AND (at < $2 OR at < $3 AND at % $4 >= $5)`, s.Network,
		int64(Spans[len(Spans)-1].oldest(now)), int64(now.Add(-fineAge)),
		int64(coarseStep/domain.Millisecond), int64(fineStep/domain.Millisecond))
}
