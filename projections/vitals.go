package projections

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"spawner/domain"
	"spawner/eventstore/bulk"
)

// vitalsPause spreads the vitals of a large network over the time until the next are due.
const vitalsPause = 50 * time.Millisecond

// SaveVitals replaces each server's stored vitals.
func (m *ReadModels) SaveVitals(ctx context.Context, vitals map[domain.InstanceID]domain.Vitals) error {
	config, turns := m.follower.config, time.Tick(vitalsPause)
	var a bulk.Arguments
	for instances := range slices.Chunk(slices.Sorted(maps.Keys(vitals)), rowsPerStatement) {
		err := config.Pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
			bulk.Add(&a, bulk.Text, string(config.Network))
			bulk.AddColumn(&a, bulk.Text, instances, func(id *domain.InstanceID) string { return string(*id) })
			bulk.AddColumn(&a, bulk.Bytea, instances, func(id *domain.InstanceID) []byte {
				document, _ := json.Marshal(vitals[*id]) // a heartbeat's numbers are finite
				return document
			})
			_, err := a.Exec(ctx, conn.Conn(), `
				INSERT INTO vitals SELECT $1::text, * FROM unnest($2::text[], $3::bytea[])
				ON CONFLICT (network, instance) DO UPDATE SET document = excluded.document`)
			return err
		})
		if err != nil || len(instances) < rowsPerStatement {
			return err
		}
		<-turns
	}
	return nil
}

// Vitals returns a server's stored vitals, or the zero value if there are none.
func (m *ReadModels) Vitals(ctx context.Context, id domain.InstanceID) (vitals domain.Vitals, err error) {
	var document []byte
	config := m.follower.config
	err = config.Pool.QueryRow(ctx, `SELECT document FROM vitals WHERE network = $1 AND instance = $2`, config.Network, id).Scan(&document)
	if errors.Is(err, pgx.ErrNoRows) {
		return vitals, nil
	} else if err != nil {
		return vitals, err
	}
	return vitals, json.Unmarshal(document, &vitals)
}
