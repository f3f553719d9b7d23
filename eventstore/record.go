package eventstore

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// Hash covers a record and, through the hash before it, the whole log up to there.
type Hash [sha256.Size]byte

// MarshalText writes lowercase hex.
func (h Hash) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h[:]), nil }

// UnmarshalText reads hex.
func (h *Hash) UnmarshalText(text []byte) error {
	decoded, err := hex.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	return h.ScanBytes(decoded)
}

// ScanBytes lets pgx read a bytea.
func (h *Hash) ScanBytes(stored []byte) error {
	if len(stored) != len(h) {
		return fmt.Errorf("a hash has %d bytes, not %d", len(h), len(stored))
	}
	*h = Hash(stored)
	return nil
}

// Mark is a point in one history. The zero value is the start of every log.
type Mark struct {
	Position domain.Position `json:"position"`
	Hash     Hash            `json:"hash"`
}

// String writes position:hash.
func (m Mark) String() string { return fmt.Sprintf("%d:%x", m.Position, m.Hash[:]) }

// ParseMark reverses [Mark.String].
func ParseMark(text string) (mark Mark, _ error) {
	position, hash, _ := strings.Cut(text, ":")
	number, err := strconv.ParseUint(position, 10, 63)
	if err != nil || mark.Hash.UnmarshalText([]byte(hash)) != nil {
		return Mark{}, fmt.Errorf("%.100q is not a head: expected a position, a colon and 64 hexadecimal digits", text)
	}
	mark.Position = domain.Position(number)
	return mark, nil
}

// LogMark returns the form in which agents keep a mark.
func (m Mark) LogMark() domain.LogMark {
	return domain.LogMark{Position: m.Position, Hash: domain.Checksum(hex.EncodeToString(m.Hash[:]))}
}

// MarkOf reverses [Mark.LogMark].
func MarkOf(kept domain.LogMark) (Mark, error) {
	mark := Mark{Position: kept.Position}
	err := mark.Hash.UnmarshalText([]byte(kept.Hash))
	return mark, err
}

// Record is an event as it is stored and relayed. Its JSON is a line of an archive.
type Record struct {
	Position    domain.Position    `json:"position"`
	Time        domain.Time        `json:"time"`
	Type        domain.EventType   `json:"type"`
	Version     int16              `json:"version"`
	Actor       domain.Actor       `json:"actor"`
	Request     domain.RequestID   `json:"requestId,omitempty"`
	Fingerprint domain.Fingerprint `json:"fingerprint,omitempty,string"`
	Cause       domain.Position    `json:"cause,omitempty"`
	// Concerns names entities as kind:id, with spaces between them.
	Concerns string          `json:"concerns"`
	EndsStep bool            `json:"endsStep,omitempty"`
	Body     json.RawMessage `json:"body"`
	Hash     Hash            `json:"hash"`
}

// Mark is the point in the log just after the record.
func (r *Record) Mark() Mark { return Mark{r.Position, r.Hash} }

func (r *Record) hashAfter(previous Hash) Hash {
	var room [1024]byte
	return sha256.Sum256(r.appendContent(append(room[:0], previous[:]...)))
}

// sealer turns events into records, and uses its memory again for the next ones.
type sealer struct {
	records []Record
	bodies  *fastjson.Encoder
}

// keptRecords is the largest commit whose memory is worth keeping.
const keptRecords = 2048

// seal takes the steps that follow a mark.
func (s *sealer) seal(after Mark, steps [][]domain.Event) ([]Record, error) {
	if s.bodies == nil || len(s.records) > keptRecords {
		s.records, s.bodies = nil, fastjson.NewEncoder(0)
	}
	clear(s.records)
	s.records = s.records[:0]
	s.bodies.Reset()
	for _, step := range steps {
		for n := range step {
			event := &step[n]
			if event.Position != after.Position+1 {
				return nil, fmt.Errorf("expected position %d, found %d", after.Position+1, event.Position)
			}
			body, err := s.bodies.Encode(event.Fact)
			if err != nil {
				return nil, fmt.Errorf("encode event %d (%s): %w", event.Position, event.Fact.Type(), err)
			}
			record := Record{
				Position: event.Position, Time: event.Time, Type: event.Fact.Type(), Version: upgrades.version(event.Fact.Type()),
				Actor: event.Actor, Request: event.Request, Fingerprint: event.Fingerprint, Cause: event.Cause,
				Concerns: joinRefs(event.Concerns), EndsStep: event.EndsStep, Body: body,
			}
			record.Hash = record.hashAfter(after.Hash)
			s.records, after = append(s.records, record), record.Mark()
		}
	}
	return s.records, nil
}

func joinRefs(refs []domain.Ref) string {
	var room [512]byte
	joined := room[:0]
	for _, ref := range refs {
		joined = append(append(append(append(joined, ' '), ref.Kind...), ':'), ref.ID...)
	}
	return string(joined[min(1, len(joined)):])
}

// Refs yields what the record concerns.
func (r *Record) Refs(yield func(domain.Ref) bool) {
	for ref := range strings.FieldsSeq(r.Concerns) {
		kind, id, _ := strings.Cut(ref, ":")
		if !yield(domain.Ref{Kind: domain.Kind(kind), ID: id}) {
			return
		}
	}
}

// Fact decodes the body, of whichever version it is.
func (r *Record) Fact() (domain.Fact, error) { return upgrades.decode(r) }
