package v0

import (
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
)

// PageLimit is the largest page that can be asked for. A list without a limit is whole.
const PageLimit = 500

// anyOf is a filter's alternatives. With none it lets everything pass.
type anyOf[T comparable] map[T]bool

func (a anyOf[T]) admits(values ...T) bool {
	return len(a) == 0 || slices.ContainsFunc(values, func(value T) bool { return a[value] })
}

// query reads parameters, and keeps an error for the end.
type query struct {
	url.Values
	err error
}

func alternatives[T ~string](q *query, name string) anyOf[T] {
	values := anyOf[T]{}
	for value := range strings.SplitSeq(strings.Join(q.Values[name], ","), ",") {
		if value = strings.TrimSpace(value); value != "" {
			values[T(value)] = true
		}
	}
	return values
}

func words[T ~string](q *query, name string, known ...T) anyOf[T] {
	values := anyOf[T]{}
	for text := range alternatives[T](q, name) {
		value, err := word(name, text, known...)
		if values[value] = true; err != nil {
			q.err = err
		}
	}
	return values
}

// choice returns the first of the known words if the parameter is missing.
func choice[T ~string](q *query, name string, known ...T) T {
	if q.Get(name) == "" {
		return known[0]
	}
	value, err := word(name, T(q.Get(name)), known...)
	if err != nil {
		q.err = err
	}
	return value
}

// word takes one of the known words in any case.
func word[T ~string](name string, text T, known ...T) (T, error) {
	for _, candidate := range known {
		if strings.EqualFold(string(candidate), string(text)) {
			return candidate, nil
		}
	}
	return "", invalid("%s must be one of %q, not %.80q", name, known, text)
}

func (q *query) flags(name string) anyOf[bool] {
	values := anyOf[bool]{}
	for text := range words(q, name, "true", "false") {
		values[text == "true"] = true
	}
	return values
}

func (q *query) numbers(name string) anyOf[int] {
	values := anyOf[int]{}
	for text := range alternatives[string](q, name) {
		values[q.number(name, text, 0, math.MaxInt32)] = true
	}
	return values
}

func (q *query) number(name, text string, least, most int) int {
	number, err := strconv.Atoi(text)
	if err != nil || number < least || number > most {
		q.err = invalid("%s must be a whole number from %d to %d, not %.80q", name, least, most, text)
	}
	return number
}

// groups is a filter by ID that also takes names.
func (q *query) groups(s *domain.State, name string) anyOf[domain.GroupID] {
	ids := anyOf[domain.GroupID]{}
	for id := range alternatives[domain.GroupID](q, name) {
		if g := lookUp(s, string(id)); g != nil {
			id = g.ID
		}
		ids[id] = true
	}
	return ids
}

type page struct{ limit, offset int }

func (q *query) page() page {
	p := page{limit: math.MaxInt}
	if text := q.Get("limit"); text != "" {
		p.limit = q.number("limit", text, 1, PageLimit)
	}
	if text := q.Get("offset"); text != "" {
		if p.offset = q.number("offset", text, 0, math.MaxInt32); q.Get("limit") == "" {
			q.err = invalid("offset needs a limit beside it")
		}
	}
	return p
}

func pageOf[T any](items []T, p page) []T {
	items = items[min(p.offset, len(items)):]
	return items[:min(p.limit, len(items))]
}
