package health

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

func TestASkewedClockIsToldAsAWarningOnceItHasLasted(t *testing.T) {
	w := NewWatch(Config{Controller: "first", Logger: slog.New(slog.DiscardHandler)})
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
