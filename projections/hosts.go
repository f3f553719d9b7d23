package projections

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

// SaveHostVitals takes every host of the network. It keeps what is stored of those that this owner has not heard.
func (m *ReadModels) SaveHostVitals(ctx context.Context, vitals map[domain.HostID]domain.HostVitals) error {
	var (
		hosts          []string
		heard, started []int64
	)
	for id, latest := range vitals {
		hosts, heard, started = append(hosts, string(id)), append(heard, int64(latest.HeardAt)), append(started, int64(latest.StartedAt))
	}
	config := m.follower.config
	_, err := config.Pool.Exec(ctx, `
		WITH removed AS (DELETE FROM host_vitals WHERE network = $1 AND host <> ALL ($2))
		INSERT INTO host_vitals SELECT $1, * FROM unnest($2::text[], $3::bigint[], $4::bigint[])
		ON CONFLICT (network, host) DO UPDATE SET heard_at = excluded.heard_at, started_at = excluded.started_at
		WHERE excluded.heard_at NOT IN (0, host_vitals.heard_at)`, config.Network, hosts, heard, started)
	return err
}

// Hosts is [Follower.Hosts] with their vitals.
func (m *ReadModels) Hosts(ctx context.Context) ([]wire.Host, error) {
	var (
		config = m.follower.config
		stored = map[domain.HostID]domain.HostVitals{}
		id     domain.HostID
		vitals domain.HostVitals
	)
	// A failed query returns its error with the rows.
	rows, _ := config.Pool.Query(ctx, `SELECT host, heard_at, started_at FROM host_vitals WHERE network = $1`, config.Network)
	keep := func() error { stored[id] = vitals; return nil }
	if _, err := pgx.ForEachRow(rows, []any{&id, &vitals.HeardAt, &vitals.StartedAt}, keep); err != nil {
		return nil, err
	}
	hosts := m.follower.Hosts()
	for n, h := range hosts {
		latest := stored[h.ID]
		if h.JoinedAt == 0 || latest.HeardAt < h.JoinedAt { // nothing is saved yet, or it is of an earlier host with that ID
			latest = domain.HostVitals{HeardAt: h.JoinedAt}
		}
		hosts[n].Vitals = domain.HostVitals{HeardAt: latest.HeardAt, StartedAt: cmp.Or(latest.StartedAt, h.JoinedAt)}
	}
	return hosts, nil
}

// Host is one of [ReadModels.Hosts].
func (m *ReadModels) Host(ctx context.Context, id domain.HostID) (wire.Host, error) {
	hosts, err := m.Hosts(ctx)
	if n := slices.IndexFunc(hosts, func(h wire.Host) bool { return h.ID == id }); n >= 0 {
		return hosts[n], nil
	}
	return wire.Host{}, cmp.Or(err, fmt.Errorf("%w: no host has the ID %.80q", ErrNotFound, id))
}
