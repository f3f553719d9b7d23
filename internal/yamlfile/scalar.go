package yamlfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"spawner/domain"
)

// Parse converts a scalar from its spelling, so quotes make no difference and
// 1.20 never becomes 1.2. It returns fallback for an absent or failed value.
// An error from parse follows the value's name, as for [Value.Fail].
func Parse[T any](v *Value, fallback T, parse func(text string) (T, error)) T {
	switch {
	case v.shape != nil:
		v.shape.allow("string", "number", "boolean")
	case v.failed || v.node == nil:
	case v.node.Kind != yaml.ScalarNode:
		v.Fail("must be a single value, not a list or a mapping")
	case v.node.Tag == nullTag:
		v.Fail("has no value")
	case strings.ContainsRune(v.node.Value, 0):
		v.Fail("cannot hold a NUL character")
	default:
		parsed, err := parse(v.node.Value)
		if err == nil {
			return parsed
		}
		v.Fail("%v", err)
	}
	return fallback
}

// Text returns a scalar as it is spelt.
func (v *Value) Text() string {
	// Minecraft's colour codes look like anchors: unquoted, "&aHello world" is only "world".
	if v.node != nil && v.node.Anchor != "" && !v.aliased[v.node] {
		v.Fail(`starts with "&", which makes its first word a YAML anchor; put it in quotes`)
	}
	return Parse(v, "", func(text string) (string, error) { return text, nil })
}

// Int returns a whole number from least to most.
func (v *Value) Int(fallback, least, most int) int {
	if v.shape != nil {
		v.shape.allowInt(least, most)
		return max(fallback, least)
	}
	return Parse(v, fallback, func(text string) (int, error) {
		number, err := strconv.Atoi(strings.TrimSuffix(text, ".0"))
		switch {
		case err != nil && !errors.Is(err, strconv.ErrRange):
			return 0, fmt.Errorf("must be a whole number, not %.80q", text)
		case number < least:
			return 0, fmt.Errorf("must be at least %d, not %.80s", least, text)
		case number > most:
			return 0, fmt.Errorf("must be at most %d, not %.80s", most, text)
		}
		return number, nil
	})
}

// Bool returns true or false, in any of YAML's spellings.
func (v *Value) Bool(fallback bool) bool {
	if v.shape != nil {
		v.shape.allowBool()
		return fallback
	}
	return Parse(v, fallback, func(text string) (bool, error) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, fmt.Errorf("must be true or false, not %.80q", text)
	})
}

// OneOf returns one of the choices, or "". Case makes no difference, nor does "-" for "_".
func OneOf[S ~string](v *Value, choices ...S) S {
	if v.shape != nil {
		return probeChoices(v, choices)
	}
	return Parse(v, "", func(text string) (S, error) {
		plain := func(choice string) string { return strings.ReplaceAll(strings.ToLower(choice), "-", "_") }
		n := slices.IndexFunc(choices, func(choice S) bool { return plain(string(choice)) == plain(text) })
		if n < 0 {
			return "", fmt.Errorf("must be one of %q, not %.80q", choices, text)
		}
		return choices[n], nil
	})
}

// ID returns an identifier that an operator chose, or "".
func ID[S ~string](v *Value) S {
	return Parse(v, "", func(text string) (S, error) { return S(text), domain.CheckConfigID(text) })
}
