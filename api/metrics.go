package api

import (
	"maps"
	"slices"

	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"spawner/controller"
	"spawner/controller/cluster"
	"spawner/domain"
)

type requestMetrics struct {
	seconds *prometheus.HistogramVec
	errors  *prometheus.CounterVec
	batches prometheus.Observer
}

func newRequestMetrics(registerer prometheus.Registerer) requestMetrics {
	factory := promauto.With(registerer)
	m := requestMetrics{
		seconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "spawner_request_seconds", Help: "Time that requests took, waits and streams included.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"route"}),
		errors: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "spawner_request_errors_total", Help: "Requests that got an error.",
		}, []string{"code"}),
	}
	m.batches = m.seconds.WithLabelValues("reportOnStream")
	return m
}

// serveMetrics shows anybody the figures of the process. Those of a network take its
// credentials, and those of all networks the administrator's token.
func (s *service) serveMetrics(context echo.Context) (err error) {
	c := &call{Context: context, service: s}
	collector := networkCollector{self: s.Replica.Member.ID()}
	collector.view, _ = s.Replica.Member.View()
	switch {
	case c.secret() != "":
		err = operators.admit(c)
		collector.networks = []*controller.Network{c.network}
	case c.bearer() != "":
		err = administrators.admit(c)
		collector.networks = s.Replica.Networks()
	}
	if err != nil {
		return err
	}
	networks := prometheus.NewRegistry()
	networks.MustRegister(collector)
	promhttp.HandlerFor(prometheus.Gatherers{s.Metrics, networks}, promhttp.HandlerOpts{}).ServeHTTP(c.Response(), c.Request())
	return nil
}

// networkCollector reads its gauges from the followers when it is asked, so they cost nothing in between.
type networkCollector struct {
	self     cluster.ControllerID
	view     *cluster.View
	networks []*controller.Network
}

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("spawner_"+name, help, append([]string{"network"}, labels...), nil)
}

var (
	ownedGauge          = gauge("network_owned", "1 if this controller owns the network.")
	lagGauge            = gauge("lag_events", "Committed events that this controller's readers have yet to see.")
	queuedTicketsGauge  = gauge("queued_tickets", "Parties in a queue.", "group")
	queuedPlayersGauge  = gauge("queued_players", "Players in a queue.", "group")
	serversGauge        = gauge("servers", "A group's servers that are active, warm, booting or draining.", "group", "state")
	hostsGauge          = gauge("hosts", "Hosts by health.", "health")
	reservedCPUGauge    = gauge("host_cpu_reserved_ratio", "The share of a host's CPU that servers have reserved.", "host")
	reservedMemoryGauge = gauge("host_memory_reserved_ratio", "The share of a host's memory that servers have reserved.", "host")
)

func (networkCollector) Describe(chan<- *prometheus.Desc) {}

func (c networkCollector) Collect(metrics chan<- prometheus.Metric) {
	for _, network := range c.networks {
		set := func(gauge *prometheus.Desc, value float64, labels ...string) {
			metrics <- prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, append([]string{string(network.ID)}, labels...)...)
		}
		placed, _ := c.view.Network(network.ID)
		owned := 0.0
		if placed.Owner == c.self {
			owned = 1
		}
		set(ownedGauge, owned)
		set(lagGauge, float64(max(0, placed.Head-network.Follower.Position())))
		for _, g := range network.Follower.Groups() {
			census, group := g.Census, string(g.ID)
			set(queuedTicketsGauge, float64(census.QueuedTickets), group)
			set(queuedPlayersGauge, float64(census.QueuedPlayers), group)
			set(serversGauge, float64(census.Active), group, "active")
			set(serversGauge, float64(census.WarmReady), group, "warm")
			set(serversGauge, float64(census.WarmPending), group, "booting")
			set(serversGauge, float64(census.Draining), group, "draining")
		}
		byHealth := map[domain.HostHealth]float64{domain.HostOnline: 0, domain.HostRecovering: 0, domain.HostOffline: 0}
		for _, h := range network.Follower.Hosts() {
			byHealth[h.Health]++
			set(reservedCPUGauge, float64(h.Reserved.CPU)/float64(max(h.Allocatable.CPU, 1)), string(h.ID))
			set(reservedMemoryGauge, float64(h.Reserved.Memory)/float64(max(h.Allocatable.Memory, 1)), string(h.ID))
		}
		for _, health := range slices.Sorted(maps.Keys(byHealth)) {
			set(hostsGauge, byHealth[health], string(health))
		}
	}
}
