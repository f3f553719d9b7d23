package agent_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/bus"
)

func (c *controller) remainsOf(id domain.InstanceID) bus.Remains {
	stored, _ := c.remains.Load(id)
	remains, _ := stored.(bus.Remains)
	return remains
}

func TestACrashReportIsHandedInWithoutSecretsBeforeItIsRemoved(t *testing.T) {
	h := runningHost(t, script(`sleep 0.05; echo "token $SPAWNER_TOKEN" > crash-reports/new.txt; yes frame | head -c 100000 > hs_err_pid1.log
		ln -s ../../record.json crash-reports/link.txt; mkfifo hs_err_pid2.log; echo bye`))
	h.variant.Layers = []domain.Layer{h.layer("crash-reports/old.txt", "of the template")}
	order := h.startOrder()

	exited := h.obeyed(order, domain.RuntimeExited)
	h.obeyed(stopOrder(order.Instance), domain.RuntimeRemoved)

	assert.False(t, exited.Clean || exited.Orderly, "it exited with status 0, but left a report")
	remains := h.remainsOf(order.Instance)
	require.Len(t, remains.Reports, 2)
	assert.Equal(t, bus.CrashReport{Path: "crash-reports/new.txt", Text: "token [redacted]\n"}, remains.Reports[0])
	assert.Len(t, remains.Reports[1].Text, bus.ReportSizeLimit/len("frame\n")*len("frame\n"))
	assert.Equal(t, "the server exited with status 0\nbye", remains.Failure.Detail)
}

func TestATemplatesOldReportMakesNoCrashOfAnOrderlyExit(t *testing.T) {
	h := runningHost(t, script("true"))
	h.variant.Layers = []domain.Layer{h.layer("crash-reports/old.txt", "of the template")}
	exited := h.obeyed(h.startOrder(), domain.RuntimeExited)
	assert.True(t, exited.Orderly)
	assert.DirExists(t, exited.Path)
}

func TestOnlyAServerThatFailedHandsInItsOutputAsItIsStopped(t *testing.T) {
	h := runningHost(t, script("echo thread dump; echo launched >> launches; read line"))
	for diagnose, detail := range map[bool]string{true: "the server was halted and exited with status 0\nthread dump", false: ""} {
		id := h.launch(h.startOrder()).Instance
		stop := stopOrder(id)
		stop.Diagnose = diagnose
		h.obeyed(stop, domain.RuntimeRemoved)
		assert.Equal(t, detail, h.remainsOf(id).Failure.Detail)
	}
}

func TestTheAgentAfterADownNamesTheServersThatItStopped(t *testing.T) {
	h := runningHost(t, script("echo launched >> launches; read line"))
	id := h.launch(h.startOrder()).Instance
	h.shutDown()
	h.stopAll()
	h.stopAll()
	assert.Equal(t, []domain.InstanceID{id}, h.restart().ShutDown)
}
