package health

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
)

func TestASkewedClockIsToldAsAWarningOnceItHasLasted(t *testing.T) {
	w := NewWatch(Config{Controller: "first", Dir: datadir.Dir(t.TempDir()), Logger: slog.New(slog.DiscardHandler)})
	notices, skew, began := w.ReadNotices(), trouble(domain.ClockSkewed, "The clocks are apart."), time.Now()
	w.update(nil, skew, began)
	w.update(skew, skew, began.Add(Patience-time.Second))
	assert.Empty(t, w.Troubles())
	w.update(skew, skew, began.Add(Patience))
	assert.Len(t, w.Troubles(), 1)
	w.update(skew, nil, began.Add(time.Minute))
	assert.Empty(t, w.Troubles())

	require.Len(t, notices.waiting, 2)
	assert.Equal(t, wire.IncidentActivated, notices.waiting[0].Type)
	assert.Equal(t, domain.Warning, notices.waiting[0].Incident.Severity)
	assert.Equal(t, wire.IncidentResolved, notices.waiting[1].Type)
}

func TestTheEndOfATroubleIsToldAfterARestart(t *testing.T) {
	config, now := Config{Controller: "first", Dir: datadir.Dir(t.TempDir()), Logger: slog.New(slog.DiscardHandler)}, time.Now()
	lasting, mended := trouble(domain.DiskLow, "The disk is low."), trouble(domain.ClockJumped, "The clock jumped.")
	w := NewWatch(config)
	before := w.ReadNotices()
	w.update(nil, append(mended, lasting...), now)

	w = NewWatch(config)
	after := w.ReadNotices()
	assert.Empty(t, w.Troubles())
	w.update(nil, lasting, now)
	w.endRecalled(now)
	assert.Len(t, w.Troubles(), 1)
	require.Len(t, after.waiting, 1)
	assert.Equal(t, wire.IncidentResolved, after.waiting[0].Type)
	assert.Equal(t, before.waiting[0].Incident.ID, after.waiting[0].Incident.ID)
}
