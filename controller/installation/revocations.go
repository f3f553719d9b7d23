package installation

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"spawner/domain"
	"spawner/internal/datadir"
)

// Access is who may use a network at one moment. An older database learns from it what has been revoked since.
type Access struct {
	Network domain.NetworkID `json:"networkId"`
	// CreatedAt tells the network from another of the same ID.
	CreatedAt time.Time `json:"createdAt"`
	// Revision rises with every change of a credential, so it shows which of two knows better.
	Revision int64  `json:"revision"`
	Secret   []byte `json:"secretHash"`
	Admin    []byte `json:"adminHash"`
	// Hashes are those of its keys and hosts. Each has a salt of its own.
	Hashes [][]byte `json:"hashes"`
}

// ReadAccess returns that of every network.
func ReadAccess(ctx context.Context, tx pgx.Tx) ([]Access, error) {
	rows, _ := tx.Query(ctx, `
		SELECT id, created_at, revision, secret_hash, (SELECT admin_hash FROM installation), ARRAY(
			SELECT secret_hash FROM network_keys WHERE network = id UNION ALL SELECT secret_hash FROM host_credentials WHERE network = id)
		FROM networks`)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Access])
}

// RememberedAccess is what the controller of a data directory last knew.
func RememberedAccess(dir datadir.Dir) ([]Access, error) { return accessFile(dir).Read() }

func accessFile(dir datadir.Dir) datadir.JSONFile[[]Access] {
	return datadir.JSONFile[[]Access](dir.Access())
}

// RevokeAgain changes only the networks of which the database knows less. Those lose their join tokens too, since any may have been used.
func RevokeAgain(ctx context.Context, tx pgx.Tx, known []Access) error {
	var batch pgx.Batch
	for _, a := range known {
		batch.Queue(`
			WITH outdated AS (
				UPDATE networks SET revision = $3, secret_hash = $4 WHERE id = $1 AND created_at = $2 AND revision < $3 RETURNING id
			), keys AS (
				DELETE FROM network_keys USING outdated WHERE network = id AND secret_hash <> ALL ($6)
			), hosts AS (
				DELETE FROM host_credentials USING outdated WHERE network = id AND secret_hash <> ALL ($6)
			), tokens AS (
				DELETE FROM invitations USING outdated WHERE network = id
			), admin AS (
				UPDATE installation SET admin_hash = $5 FROM outdated WHERE id = $7
			)
			SELECT setval(sequence, greatest($3, nextval(sequence))) FROM outdated, pg_get_serial_sequence('networks', 'revision') AS sequence`,
			a.Network, a.CreatedAt, a.Revision, a.Secret, a.Admin, a.Hashes, domain.DefaultNetwork)
	}
	return tx.SendBatch(ctx, &batch).Close()
}

// Revocations keeps a credential revoked when the database goes back in time, by a copy of [Access] in a data directory.
type Revocations struct {
	installation *Installation
	dir          datadir.Dir
	known        []Access
}

// OpenRevocations revokes again what the database has forgotten since the directory's controller last ran.
func (i *Installation) OpenRevocations(ctx context.Context, dir datadir.Dir) (*Revocations, error) {
	known, err := RememberedAccess(dir)
	if err != nil {
		return nil, err
	}
	r := &Revocations{installation: i, dir: dir, known: known}
	return r, r.compare(ctx)
}

// Refresh is due whenever a network's revision has changed.
func (r *Revocations) Refresh(ctx context.Context) error {
	if err := r.compare(ctx); err != nil {
		return err
	}
	return accessFile(r.dir).Save(r.known)
}

func (r *Revocations) compare(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	var current []Access
	err := pgx.BeginFunc(ctx, r.installation.pool, func(tx pgx.Tx) (err error) {
		if err = RevokeAgain(ctx, tx, r.known); err == nil {
			current, err = ReadAccess(ctx, tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	// A start on an empty or wrong database must not cost what is known of the right one.
	for _, before := range r.known {
		same := func(a Access) bool { return a.Network == before.Network && a.CreatedAt.Equal(before.CreatedAt) }
		if !slices.ContainsFunc(current, same) {
			current = append(current, before)
		}
	}
	r.known = current
	return nil
}
