package projections

import (
	"context"
	_ "embed"
	"fmt"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/zstd"

	"spawner/domain"
	"spawner/eventstore"
)

// dictionary is what documents have in common, without which one so small would hardly compress.
// Stored documents cannot be read with any other, so a new one needs a new ID beside this.
//
//go:embed dictionary_1.txt
var dictionary []byte

const dictionaryID = 1

var (
	// The errors are those of bad options.
	documentEncoder = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderDictRaw(dictionaryID, dictionary),
			zstd.WithWindowSize(1<<16), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	documentDecoder = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderDictRaw(dictionaryID, dictionary))
		return decoder
	})
)

// isPlain is the SQL for a stored document that is still JSON.
const isPlain = `substr(stored.document, 1, 1) = '{'`

// unpackDocument returns the JSON of a stored document, packed or not.
func unpackDocument(stored []byte) ([]byte, error) {
	if len(stored) > 0 && stored[0] == '{' {
		return stored, nil
	}
	return documentDecoder().DecodeAll(stored, nil)
}

// PackEnded compresses the documents of the servers and matches that began in a span and have ended.
func PackEnded(ctx context.Context, pool *pgxpool.Pool, network domain.NetworkID, began eventstore.Span) error {
	models := newTables()
	for _, t := range []table{models.Instances, models.Sessions} {
		err := pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
			var (
				id       string
				document []byte
				ids      []string
				packed   [][]byte
			)
			rows, _ := tx.Query(ctx, `SELECT id, document FROM `+t.name()+` AS stored
				WHERE network = $1 AND began_at BETWEEN $2 AND $3 AND NOT live AND `+isPlain+` FOR UPDATE SKIP LOCKED`,
				network, began.From.UTC(), began.To.UTC())
			_, err := pgx.ForEachRow(rows, []any{&id, &document}, func() error {
				ids, packed = append(ids, id), append(packed, documentEncoder().EncodeAll(document, nil))
				return nil
			})
			if err == nil && ids != nil {
				_, err = tx.Exec(ctx, `UPDATE `+t.name()+` AS stored SET document = given.document
					FROM unnest($2::text[], $3::bytea[]) AS given (id, document) WHERE network = $1 AND stored.id = given.id`, network, ids, packed)
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("pack the %s: %w", t.name(), err)
		}
	}
	return nil
}
