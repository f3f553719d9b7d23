package bulk

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type row struct {
	Label string
	Big   int64
	Small int16
	Text  string
	Bytes []byte
	Flag  bool
	At    time.Time
}

func TestRowsArriveAsTheyWereGiven(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx, pgtest.URL(t))
	require.NoError(t, err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `CREATE TABLE given
		(n serial, label text, big bigint, small smallint, text text, bytes bytea, flag boolean, at timestamptz)`)
	require.NoError(t, err)

	var arguments Arguments
	edges := []row{
		{"", math.MinInt64, math.MinInt16, "", []byte{}, false, time.UnixMicro(1)},
		{"", math.MaxInt64, math.MaxInt16, `{"é",NULL}\'`, []byte{0, 255}, true, time.UnixMicro(1 << 52)},
	}
	for _, rows := range [][]row{edges, {}, slices.Repeat(edges, keptBytes/50), edges[1:]} {
		Add(&arguments, Text, "")
		AddColumn(&arguments, Bigint, rows, func(r *row) int64 { return r.Big })
		AddColumn(&arguments, Smallint, rows, func(r *row) int16 { return r.Small })
		AddColumn(&arguments, Text, rows, func(r *row) string { return r.Text })
		AddColumn(&arguments, Bytea, rows, func(r *row) []byte { return r.Bytes })
		AddColumn(&arguments, Boolean, rows, func(r *row) bool { return r.Flag })
		AddColumn(&arguments, Timestamp, rows, func(r *row) time.Time { return r.At })
		result, err := arguments.Exec(ctx, conn, `
			INSERT INTO given (label, big, small, text, bytes, flag, at)
			SELECT $1::text, * FROM unnest($2::bigint[], $3::smallint[], $4::text[], $5::bytea[], $6::boolean[], $7::timestamptz[])`)
		require.NoError(t, err)
		assert.EqualValues(t, len(rows), result.RowsAffected())

		found, _ := conn.Query(ctx, `WITH taken AS (DELETE FROM given RETURNING *)
			SELECT label, big, small, text, bytes, flag, at FROM taken ORDER BY n`)
		stored, err := pgx.CollectRows(found, pgx.RowToStructByPos[row])
		require.NoError(t, err)
		assert.Equal(t, rows, stored)
	}
}
