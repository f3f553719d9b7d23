package eventstore

import (
	"encoding/json"
	"errors"
	"fmt"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// upgrade rewrites a body as the next version of its type. Stored events never change.
type upgrade func(body json.RawMessage) (json.RawMessage, error)

// versions holds each type's upgrades in order: the first turns version 1 into version 2.
type versions map[domain.EventType][]upgrade

// upgrades gets an entry whenever a field of a released type changes its meaning. A new field needs none,
// since an older build refuses an event that has it.
var upgrades = versions{}

// version is the one that this build writes.
func (v versions) version(eventType domain.EventType) int16 { return int16(len(v[eventType]) + 1) }

func (v versions) decode(r *Record) (fact domain.Fact, err error) {
	fact, known := domain.NewFact(r.Type)
	if !known || r.Version < 1 || r.Version > v.version(r.Type) {
		return nil, damage(r.Position, TooNew, "event %d is version %d of %q, which only a newer Spawner can read: run the release that wrote it",
			r.Position, r.Version, r.Type)
	}
	body := r.Body
	for _, upgrade := range v[r.Type][r.Version-1:] {
		if body, err = upgrade(body); err != nil {
			break
		}
	}
	if err == nil {
		err = fastjson.UnmarshalStrictly(body, fact)
	}
	if errors.Is(err, fastjson.ErrUnknownName) {
		return nil, damage(r.Position, TooNew, "event %d (%s) has a field that only a newer Spawner can read: run the release that wrote it",
			r.Position, r.Type)
	} else if err != nil {
		return nil, &DamageError{r.Position, Altered, fmt.Sprintf("decode event %d (%s): %v", r.Position, r.Type, err)}
	}
	return fact, nil
}
