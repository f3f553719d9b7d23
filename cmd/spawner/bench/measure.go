package bench

import (
	"context"
	"fmt"
	"time"
)

// probeInterval is out of step with the saving of read models, so that probes meet it in every phase.
const probeInterval = 930 * time.Millisecond

// Figures describes a span of a run.
type Figures struct {
	// Until is the span's end, in seconds since the measuring began.
	Until float64 `json:"untilSeconds"`

	MatchesStarted  float64 `json:"matchesStartedPerSecond"`
	MatchesFinished float64 `json:"matchesFinishedPerSecond"`
	Requests        float64 `json:"requestsPerSecond"`
	// Unavailable counts the answers of 503, each of which was retried.
	Unavailable int64 `json:"unavailable"`

	MatchToTransfer Percentiles `json:"matchToTransfer"`
	Enqueue         Percentiles `json:"enqueue"`
	// Report covers all that servers report, heartbeats included.
	Report Percentiles `json:"report"`
	// ProjectionLag is how long a read waits for the follower to reach the log's head.
	ProjectionLag Percentiles `json:"projectionLag"`

	Controller Usage `json:"controller"`
}

// Usage is what the controller that answers says of its own process, with all its networks.
type Usage struct {
	// MemoryMB is resident. It and Goroutines are the highest readings.
	MemoryMB      float64 `json:"memoryMb"`
	Goroutines    float64 `json:"goroutines"`
	Events        float64 `json:"eventsPerSecond"`
	Cores         float64 `json:"cores"`
	CPUPerRequest float64 `json:"cpuMicrosecondsPerRequest"`
}

// reading is the controller's metrics at one moment.
type reading struct {
	at                              time.Time
	cpu, events, memory, goroutines float64
}

func (n *network) read(ctx context.Context) (reading, error) {
	metrics, err := n.anonymous.Metrics(ctx)
	if err != nil {
		return reading{}, fmt.Errorf("read the controller's metrics: %w", err)
	}
	return reading{
		at: time.Now(), cpu: metrics["process_cpu_seconds_total"], events: metrics["spawner_events_total"],
		memory: metrics["process_resident_memory_bytes"], goroutines: metrics["go_goroutines"],
	}, nil
}

func figuresOf(t *tally, began, from, to reading) Figures {
	seconds, cpu := to.at.Sub(from.at).Seconds(), to.cpu-from.cpu
	return Figures{
		Until:          to.at.Sub(began.at).Seconds(),
		MatchesStarted: float64(t.waits[matchToTransfer].TotalCount()) / seconds, MatchesFinished: float64(t.finished) / seconds,
		Requests: float64(t.requests) / seconds, Unavailable: t.unavailable,
		MatchToTransfer: t.percentiles(matchToTransfer), Enqueue: t.percentiles(enqueueReply),
		Report: t.percentiles(reportReply), ProjectionLag: t.percentiles(projectionLag),
		Controller: Usage{
			MemoryMB: to.memory / (1 << 20), Goroutines: to.goroutines, Events: (to.events - from.events) / seconds,
			Cores: cpu / seconds, CPUPerRequest: cpu * 1e6 / float64(max(1, t.requests)),
		},
	}
}

// measure fills in the result as it goes, so that an interrupted run has one too.
func (n *network) measure(ctx context.Context, result *Result) error {
	began, err := n.read(ctx)
	if err != nil {
		return err
	}
	n.meter.take()
	total, last, highest, end := newTally(), began, began, began.at.Add(n.Duration)
	for due := began.at; due.Before(end); {
		if due = due.Add(n.Interval); due.Add(n.Interval / 2).After(end) {
			due = end
		}
		if !pause(ctx, time.Until(due)) {
			return ctx.Err()
		}
		now, err := n.read(ctx)
		if err != nil {
			return err
		}
		span := n.meter.take()
		total.add(span)
		sample := figuresOf(span, began, last, now)
		last, now.memory, now.goroutines = now, max(now.memory, highest.memory), max(now.goroutines, highest.goroutines)
		highest = now
		result.Samples, result.Total = append(result.Samples, sample), figuresOf(total, began, began, highest)
		n.Sampled(sample)
	}
	return nil
}

// keepProbing reads a server as an operator does, which waits for the follower.
func (n *network) keepProbing(ctx context.Context) error {
	for ctx.Err() == nil {
		began := time.Now()
		if _, err := n.operator.Instance(ctx, string(hubGroup)+"-1"); err != nil && ctx.Err() == nil {
			return fmt.Errorf("read a server: %w", err)
		}
		n.meter.time(projectionLag, time.Since(began))
		pause(ctx, probeInterval)
	}
	return nil
}
