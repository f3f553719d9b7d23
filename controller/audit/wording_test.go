package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
	"spawner/projections/stage"
)

func TestAnOrdinaryStopIsNotToldAsAFailure(t *testing.T) {
	for name, stop := range map[string]func(rig, domain.InstanceID){
		"was told to stop": func(r rig, id domain.InstanceID) {
			stage.Do(r.Stage, domain.Operator, domain.StopInstance{Instance: id})
		},
		"had exited by itself": func(r rig, id domain.InstanceID) {
			r.Report(domain.InstanceReport{Instance: id, State: domain.RuntimeExited, Orderly: true})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			hub := r.Named("lobby-1").ID
			stop(r, hub)
			story := strings.Join(told(r.why(string(hub))), "\n")
			assert.Contains(t, story, name)
			assert.NotContains(t, story, "fail")
		})
	}
}
