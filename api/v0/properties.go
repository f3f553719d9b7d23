package v0

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
)

// The properties that mean something to Spawner.
const (
	propertyPort    = "start-port"
	propertyPlayers = "player-count"
	propertyPing    = "player-count-ping"
)

// PropertiesInput replaces properties, or is merged into them.
type PropertiesInput struct {
	Properties *domain.Properties `json:"properties"`
}

// PropertyKeys names the properties to delete.
type PropertyKeys struct {
	Keys []string `json:"keys"`
}

// Properties is what a group or server has after a change.
type Properties struct {
	Properties domain.Properties `json:"properties"`
	// DeletedKeys lists those that it had, in the reply to a deletion.
	DeletedKeys []string `json:"deleted_keys,omitzero"`
	Note
}

// PropertyEdit is a change to the properties of a group or server.
type PropertyEdit struct {
	write   Write
	given   domain.Properties
	removed []string
}

// Edit returns the change that the request asks for.
func (in PropertiesInput) Edit(write Write) (PropertyEdit, error) {
	if in.Properties == nil {
		return PropertyEdit{}, invalid("properties is required")
	}
	return PropertyEdit{write: write, given: *in.Properties}, nil
}

// Edit returns the change that the request asks for.
func (in PropertyKeys) Edit() (PropertyEdit, error) {
	if in.Keys == nil {
		return PropertyEdit{}, invalid("keys is required")
	}
	return PropertyEdit{removed: in.Keys}, nil
}

func (e PropertyEdit) appliedTo(old domain.Properties) domain.Properties {
	switch {
	case e.write == Replace:
		return e.given
	case e.removed == nil:
		return old.Merge(e.given)
	}
	fields := objectOf(old)
	for _, key := range e.removed {
		delete(fields, key)
	}
	return fields.properties()
}

// outcome takes the properties that were edited, and those that show afterwards.
func (e PropertyEdit) outcome(before, after domain.Properties) Properties {
	if e.removed == nil {
		return Properties{Properties: after, Note: Notef("the properties were saved")}
	}
	had := objectOf(before)
	absent := func(key string) bool {
		_, found := had[key]
		return !found
	}
	deleted := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(e.removed))), absent)
	return Properties{after, neverNil(deleted), Notef("properties deleted: %d", len(deleted))}
}

// object is decoded JSON, whose numbers keep their digits.
type object map[string]any

func objectOf(p domain.Properties) object {
	fields := object{}
	decoder := json.NewDecoder(strings.NewReader(string(p)))
	decoder.UseNumber()
	_ = decoder.Decode(&fields) // properties are an object, or empty
	return fields
}

func (o object) properties() domain.Properties {
	if len(o) == 0 {
		return ""
	}
	text, _ := json.Marshal(o) // it came from JSON
	return domain.Properties(text)
}

// whole reads a property that holds a whole number, in quotes or not. It returns nil if there is none.
func (o object) whole(key string, least, most int) (*int, error) {
	if o[key] == nil {
		return nil, nil
	}
	text, _ := json.Marshal(o[key]) // it came from JSON
	number, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err != nil || number != math.Trunc(number) || number < float64(least) || number > float64(most) {
		return nil, invalid("the property %s must be a whole number from %d to %d, not %.80s", key, least, most, text)
	}
	return new(int(number)), nil
}
