package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
)

// webhook keeps what controllers tell it.
type webhook struct {
	tb  testing.TB
	url string

	mu      sync.Mutex
	notices []wire.Notice
}

func newWebhook(t testing.TB) *webhook {
	w := &webhook{tb: t}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var notice wire.Notice
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&notice))
		w.mu.Lock()
		defer w.mu.Unlock()
		w.notices = append(w.notices, notice)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	return w
}

func (w *webhook) forget() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notices = nil
}

// awaitNotice waits for a minute at most.
func (w *webhook) awaitNotice(what wire.NoticeType, cause string) {
	w.tb.Helper()
	eventually(w.tb, func(c *assert.CollectT) {
		w.mu.Lock()
		defer w.mu.Unlock()
		told := slices.ContainsFunc(w.notices, func(n wire.Notice) bool { return n.Type == what && n.Incident.Cause == cause })
		assert.True(c, told, "no %s for %s among %+v", what, cause, w.notices)
	})
}

// alarm is the cause that a webhook is told, and words that status says.
type alarm struct{ cause, words string }

// awaitAlarm is the check: within a minute a webhook has been told, and status fails and says why.
func (w *webhook) awaitAlarm(a alarm, statusFlags ...string) {
	w.tb.Helper()
	w.awaitNotice(wire.IncidentActivated, a.cause)
	require.EventuallyWithT(w.tb, func(c *assert.CollectT) {
		output, err := tryRun(append([]string{"status"}, statusFlags...)...)
		require.Error(c, err)
		assert.Contains(c, output+err.Error(), a.words)
	}, patience, time.Second)
}
