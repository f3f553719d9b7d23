package controller

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics counts the work of all of a controller's owners.
type metrics struct {
	events, reloads prometheus.Counter
	commits         prometheus.Histogram
}

func newMetrics(registerer prometheus.Registerer) metrics {
	factory := promauto.With(registerer)
	return metrics{
		events: factory.NewCounter(prometheus.CounterOpts{Name: "spawner_events_total", Help: "Events committed."}),
		reloads: factory.NewCounter(prometheus.CounterOpts{
			Name: "spawner_reloads_total", Help: "Times that an owner dropped its state and loaded it again.",
		}),
		commits: factory.NewHistogram(prometheus.HistogramOpts{
			Name: "spawner_commit_seconds", Help: "Time that a batch took to become durable.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
		}),
	}
}

func (m metrics) observeCommit(events int, took time.Duration) {
	if events > 0 {
		m.events.Add(float64(events))
		m.commits.Observe(took.Seconds())
	}
}
