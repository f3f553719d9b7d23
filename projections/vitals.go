package projections

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/bulk"
)

// SaveVitals replaces what is stored of each server's last word.
func (m *ReadModels) SaveVitals(ctx context.Context, vitals map[domain.InstanceID]domain.Vitals) error {
	config := m.follower.config
	conn, err := config.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	var a bulk.Arguments
	for instances := range slices.Chunk(slices.Sorted(maps.Keys(vitals)), rowsPerStatement) {
		bulk.Add(&a, bulk.Text, string(config.Network))
		bulk.AddColumn(&a, bulk.Text, instances, func(id *domain.InstanceID) string { return string(*id) })
		bulk.AddColumn(&a, bulk.Bytea, instances, func(id *domain.InstanceID) []byte {
			document, _ := json.Marshal(vitals[*id]) // a heartbeat's numbers are finite
			return document
		})
		_, err := a.Exec(ctx, conn.Conn(), `
			INSERT INTO vitals SELECT $1::text, * FROM unnest($2::text[], $3::bytea[])
			ON CONFLICT (network, instance) DO UPDATE SET document = excluded.document`)
		if err != nil {
			return err
		}
	}
	return nil
}

// Vitals returns a server's last word, or the zero value if none is stored.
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
