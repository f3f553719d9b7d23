package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAControllersTroubleIsAnIncidentForAsLongAsItIsReported(t *testing.T) {
	n := newScene(t, duel()).bootAll()
	low := ControllerTrouble{Controller: "c1", Cause: DiskLow, Summary: "It is low."}
	full := ControllerTrouble{Controller: "c2", Cause: DiskFull, Summary: "It is full."}
	do(n, ReportControllers{[]ControllerTrouble{low, full}})
	require.Len(t, n.incidents, 2)
	subject, finding := full.Incident()
	assert.Equal(t, finding, n.incidents[subject.Fingerprint].Finding)
	assert.Equal(t, Critical, finding.Severity)

	n.restart(Minute)
	do(n, ReportControllers{[]ControllerTrouble{low}})
	require.Len(t, n.incidents, 1)
	assert.Equal(t, Warning, n.incidents["controller:c1:DISK_LOW"].Severity)
	do(n, ReportControllers{})
	assert.Empty(t, n.incidents)
}

func TestAGroupThatLacksItsMinimumForAnyReasonIsCriticalWithinAMinute(t *testing.T) {
	n := emptyScene(t)
	n.settings.StartRetryBaseDelay = 10 * Minute
	n.addHost("host-a", 10)
	n.configure(lobby())
	n.exit(n.launch(n.named("lobby-1")), ServerExited)
	n.pass(Minute - 5*Second)
	incident := n.incidents["capacity:lobby"]
	require.NotNil(t, incident)
	assert.Equal(t, IncidentStateActive, incident.State)
	assert.Equal(t, Critical, incident.Severity)
	assert.Equal(t, string(VariantsFailing), incident.Cause)

	n.remove(n.named("lobby-1"))
	n.release(2)
	n.bootAll()
	assert.Nil(t, n.incidents["capacity:lobby"])
}
