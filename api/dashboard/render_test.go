package dashboard

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/api/wire"
)

// Templates are checked only as they run, so this runs their branches on arbitrary documents.
func TestEveryPageDrawsWithAnyContentAndKeepsMarkupAsText(t *testing.T) {
	for _, blank := range []View{
		Overview{},
		Groups{},
		Group{},
		Hosts{},
		Servers{},
		Server{},
		Matches{},
		Match{},
		Queues{},
		Incidents{},
		Events{},
		Why{},
		Players{},
		Player{},
		Crashes{},
		Crash{},
		Persistent{},
		World{},
		Schedules{},
		Maintenance{},
		Charts{},
		Leaderboards{},
	} {
		for seed := range uint64(40) {
			view := reflect.New(reflect.TypeOf(blank)).Elem()
			invent(view, rand.New(rand.NewPCG(seed, 0)))
			rights := wire.Rights{Role: []wire.Role{wire.Operator, wire.Operator, wire.Moderator, wire.Viewer}[seed%4]}
			content, err := RenderContent(view.Interface().(View), rights)
			require.NoError(t, err, "%T, seed %d", blank, seed)
			require.NotContains(t, content.HTML, "<planted", "%T, seed %d", blank, seed)
		}
	}
}

// invent fills in a value. Lists have an item or two, since the API's often must.
func invent(v reflect.Value, random *rand.Rand) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`"<planted>"`))
	case kind == reflect.String:
		v.SetString([]string{"", `"><planted>`, `"><planted>`, "RUNNING", "BLOCKED", "MOVE"}[random.IntN(6)])
	case kind == reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(random.Int64N(3))
	case v.CanFloat():
		v.SetFloat(random.Float64())
	case kind == reflect.Pointer && random.IntN(2) == 0:
		v.Set(reflect.New(v.Type().Elem()))
		invent(v.Elem(), random)
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			invent(field, random)
		}
	case kind == reflect.Slice:
		for range 1 + random.IntN(2) {
			item := reflect.New(v.Type().Elem()).Elem()
			invent(item, random)
			v.Set(reflect.Append(v, item))
		}
	}
}
