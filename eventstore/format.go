package eventstore

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"spawner/domain"
)

// storedFields lists every field that this build can store, as in "state.hosts.offer" or "host.offered.offer".
// A release only ever adds to the list, so what an older one stored can always be read.
var storedFields = sync.OnceValue(func() []string {
	fields := fieldsOf("state", reflect.TypeFor[domain.Snapshot]())
	for _, eventType := range domain.EventTypes() {
		fact, _ := domain.NewFact(eventType)
		fields = append(fields, fieldsOf(string(eventType), reflect.TypeOf(fact))...)
		for version := range upgrades.version(eventType) {
			fields = append(fields, fmt.Sprintf("%s@%d", eventType, version+1))
		}
	}
	slices.Sort(fields)
	return slices.Compact(fields)
})

// Format is higher in a build that can store something that another cannot read. It is counted, so that nobody has
// to remember to raise it.
func Format() int { return len(storedFields()) }

func fieldsOf(path string, t reflect.Type) (paths []string) {
	switch kind := t.Kind(); {
	case t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Map:
		return fieldsOf(path, t.Elem())
	case kind == reflect.Struct:
		for field := range t.Fields() {
			switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case field.Anonymous && name == "":
				paths = append(paths, fieldsOf(path, field.Type)...)
			case field.IsExported() && name != "-":
				inner := path + "." + cmp.Or(name, field.Name)
				paths = append(append(paths, inner), fieldsOf(inner, field.Type)...)
			}
		}
	}
	return paths
}
