// Package bulk writes many rows with one statement, which takes an array for each
// column. pgx would box every element, and grow a new buffer for every statement.
package bulk

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// Type is a PostgreSQL type, and how a T is written as one.
type Type[T any] struct {
	oid    uint32
	append func([]byte, T) []byte
}

var wire = binary.BigEndian

// The types. None is ever NULL.
var (
	Bigint    = Type[int64]{pgtype.Int8OID, func(to []byte, n int64) []byte { return wire.AppendUint64(to, uint64(n)) }}
	Smallint  = Type[int16]{pgtype.Int2OID, func(to []byte, n int16) []byte { return wire.AppendUint16(to, uint16(n)) }}
	Text      = Type[string]{pgtype.TextOID, func(to []byte, text string) []byte { return append(to, text...) }}
	Bytea     = Type[[]byte]{pgtype.ByteaOID, func(to, bytes []byte) []byte { return append(to, bytes...) }}
	Boolean   = Type[bool]{pgtype.BoolOID, appendBool}
	Timestamp = Type[time.Time]{pgtype.TimestamptzOID, func(to []byte, t time.Time) []byte {
		return Bigint.append(to, t.UnixMicro()-EpochMicros)
	}}
)

// EpochMicros is the year 2000, from which a timestamp counts.
const EpochMicros = 946_684_800_000_000

func appendBool(to []byte, b bool) []byte {
	if b {
		return append(to, 1)
	}
	return append(to, 0)
}

// Arguments are those of one statement after another. The zero value is ready for use.
type Arguments struct {
	encoded []byte
	ends    []int
}

// keptBytes is the largest buffer that is worth keeping for the next statement.
const keptBytes = 1 << 20

// Add adds a single value. The statement must cast it to its type.
func Add[T any](a *Arguments, t Type[T], value T) {
	a.encoded = t.append(slices.Grow(a.encoded, 1), value) // an empty value of a nil buffer would be NULL
	a.ends = append(a.ends, len(a.encoded))
}

// AddColumn adds an array of one field of each row.
func AddColumn[R, T any](a *Arguments, t Type[T], rows []R, field func(*R) T) {
	const dimensions, nulls, firstIndex = 1, 0, 1
	to := a.encoded
	for _, number := range [...]uint32{dimensions, nulls, t.oid, uint32(len(rows)), firstIndex} {
		to = wire.AppendUint32(to, number)
	}
	for n := range rows {
		start := len(to) + 4
		to = t.append(wire.AppendUint32(to, 0), field(&rows[n]))
		wire.PutUint32(to[start-4:], uint32(len(to)-start))
	}
	a.encoded, a.ends = to, append(a.ends, len(to))
}

// Exec runs a statement with the arguments that were added since the last.
func (a *Arguments) Exec(ctx context.Context, conn *pgx.Conn, sql string) (pgconn.CommandTag, error) {
	defer a.reset()
	prepared, err := conn.Prepare(ctx, sql, sql) // once for each connection
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	values, start := make([][]byte, len(a.ends)), 0
	for n, end := range a.ends {
		values[n], start = a.encoded[start:end], end
	}
	conn.PgConn().Frontend().Send(room(len(a.encoded) + 4*len(values) + framing))
	return conn.PgConn().ExecPrepared(ctx, prepared.Name, values, []int16{pgx.BinaryFormatCode}, nil).Close()
}

// room is a message of no bytes. It makes pgx's buffer large enough at once, where pgx would grow it for each argument.
type room int

// framing is more than a statement's messages take beside its arguments.
const framing = 256

func (room) Frontend()                          {}
func (room) Decode([]byte) error                { return nil }
func (r room) Encode(to []byte) ([]byte, error) { return slices.Grow(to, int(r)), nil }

func (a *Arguments) reset() {
	if a.encoded, a.ends = a.encoded[:0], a.ends[:0]; cap(a.encoded) > keptBytes {
		a.encoded = nil
	}
}
