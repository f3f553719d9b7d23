package wire

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAReplyConcealsThePropertiesOfEveryGroupAndServerInIt(t *testing.T) {
	var group Group
	var instance Instance
	group.Properties, instance.Properties = `{"db":"hunter2"}`, `{"db":"hunter2"}`
	for _, reply := range []Concealer{
		new(group), new(instance),
		Groups{group},
		Page[Instance]{Items: []Instance{instance}},
		Overview{Groups: []Group{group}},
		Moment{Groups: []Group{group}, Instances: []Instance{instance}},
		&PersistentServer{Group: group, Instance: instance},
	} {
		reply.Conceal()
		text, err := json.Marshal(reply)
		require.NoError(t, err)
		assert.Contains(t, string(text), `{"db":"[hidden]"}`, "%T", reply)
		assert.NotContains(t, string(text), "hunter2", "%T", reply)
	}
}
