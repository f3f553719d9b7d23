package bench

import (
	"net/http"
	"strings"
	"sync"
	"time"

	hdr "github.com/HdrHistogram/hdrhistogram-go"

	"spawner/api/wire"
)

// wait is a kind of delay that is timed.
type wait int

const (
	matchToTransfer wait = iota
	enqueueReply
	reportReply
	projectionLag
	waits
)

// Percentiles describes many waits, in milliseconds and to three digits.
type Percentiles struct {
	Count int64   `json:"count"`
	P50   float64 `json:"p50Ms"`
	P90   float64 `json:"p90Ms"`
	P99   float64 `json:"p99Ms"`
	Max   float64 `json:"maxMs"`
}

// tally is what the clients saw in some span of time.
type tally struct {
	waits                           [waits]*hdr.Histogram // in microseconds
	finished, requests, unavailable int64
}

func newTally() *tally {
	t := new(tally)
	for kind := range t.waits {
		t.waits[kind] = hdr.New(1, time.Hour.Microseconds(), 3)
	}
	return t
}

func (t *tally) add(more *tally) {
	for kind := range t.waits {
		t.waits[kind].Merge(more.waits[kind])
	}
	t.finished, t.requests, t.unavailable = t.finished+more.finished, t.requests+more.requests, t.unavailable+more.unavailable
}

func (t *tally) percentiles(kind wait) Percentiles {
	h := t.waits[kind]
	at := func(percent float64) float64 { return float64(h.ValueAtPercentile(percent)) / 1000 }
	return Percentiles{Count: h.TotalCount(), P50: at(50), P90: at(90), P99: at(99), Max: at(100)}
}

// meter is the transport of every simulated server and player, and keeps their tally.
type meter struct {
	transport http.RoundTripper

	mu    sync.Mutex
	tally *tally
}

func (m *meter) count(change func(*tally)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(m.tally)
}

func (m *meter) time(kind wait, took time.Duration) {
	m.count(func(t *tally) { _ = t.waits[kind].RecordValue(min(took, time.Hour).Microseconds()) }) // it is in range
}

// take returns the tally since the last call.
func (m *meter) take() *tally {
	taken := newTally()
	m.count(func(t *tally) { *t, *taken = *taken, *t })
	return taken
}

func (m *meter) RoundTrip(request *http.Request) (*http.Response, error) {
	began := time.Now()
	response, err := m.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	m.count(func(t *tally) {
		if t.requests++; response.StatusCode == http.StatusServiceUnavailable {
			t.unavailable++
		}
	})
	if strings.HasSuffix(request.URL.Path, "/queue/entries") {
		m.time(enqueueReply, time.Since(began))
	}
	return response, nil
}

// countReport counts a report on a stream as a request.
func (m *meter) countReport(event wire.GameEventType, took time.Duration, refusal error) {
	m.time(reportReply, took)
	m.count(func(t *tally) {
		if t.requests++; event == wire.GameFinished && refusal == nil {
			t.finished++
		}
	})
}
