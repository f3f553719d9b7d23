package domain

import (
	"reflect"
	"sync"
)

// Copy returns a snapshot that shares nothing that a state may change.
func (s Snapshot) Copy() (copied Snapshot) {
	receipts := s.Receipts // they are copies already, and the most numerous
	s.Receipts = nil
	snapshotCopier().copy(reflect.ValueOf(&copied).Elem(), reflect.ValueOf(s))
	copied.Receipts = receipts
	return copied
}

var snapshotCopier = sync.OnceValue(func() copier { return copierOf(reflect.TypeFor[Snapshot]()) })

// copier fills a zero value with the exported parts of another. It is nil where an assignment does that.
type copier func(to, from reflect.Value)

func (c copier) copy(to, from reflect.Value) {
	if c == nil {
		to.Set(from)
	} else if !from.IsZero() {
		c(to, from)
	}
}

// copierOf goes by reflection, so that no new field can be forgotten.
func copierOf(t reflect.Type) copier {
	switch t.Kind() {
	case reflect.Struct:
		return structCopier(t)
	case reflect.Pointer:
		target := copierOf(t.Elem())
		return func(to, from reflect.Value) {
			to.Set(reflect.New(t.Elem()))
			target.copy(to.Elem(), from.Elem())
		}
	case reflect.Slice:
		item := copierOf(t.Elem())
		return func(to, from reflect.Value) {
			to.Set(reflect.MakeSlice(t, from.Len(), from.Len()))
			for n := range from.Len() {
				item.copy(to.Index(n), from.Index(n))
			}
		}
	case reflect.Map:
		return mapCopier(t)
	default:
		return nil
	}
}

func structCopier(t reflect.Type) copier {
	type field struct {
		index int
		copier
	}
	var fields []field
	assignable := true
	for f := range t.Fields() {
		if !f.IsExported() {
			assignable = false
			continue
		}
		own := copierOf(f.Type)
		fields, assignable = append(fields, field{f.Index[0], own}), assignable && own == nil
	}
	if assignable {
		return nil
	}
	return func(to, from reflect.Value) {
		for _, f := range fields {
			f.copy(to.Field(f.index), from.Field(f.index))
		}
	}
}

func mapCopier(t reflect.Type) copier {
	item := copierOf(t.Elem())
	return func(to, from reflect.Value) {
		to.Set(reflect.MakeMapWithSize(t, from.Len()))
		key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for entries := from.MapRange(); entries.Next(); value.SetZero() {
			key.SetIterKey(entries)
			item.copy(value, entries.Value())
			to.SetMapIndex(key, value)
		}
	}
}
