package wire

import (
	"spawner/domain"
	"spawner/domain/teams"
)

// HeaderCSRF comes with the dashboard's cookie, which opens no route without it.
const HeaderCSRF = "X-Csrf-Token"

// LoginLink logs one browser in to the dashboard.
type LoginLink struct {
	// URL names the controller that was asked, though any would do.
	URL       string      `json:"url"`
	ExpiresAt domain.Time `json:"expiresAt"`
}

// Overview is a network at a glance. Its size does not grow with servers or players.
type Overview struct {
	Position domain.Position `json:"position"`
	// Totals sums the groups.
	Totals    domain.Census  `json:"totals"`
	Groups    []Group        `json:"groups"`
	Hosts     []Host         `json:"hosts"`
	Queues    []QueueSummary `json:"queues"`
	Incidents []Incident     `json:"incidents"`
}

// QueueSummary is a [Queue] without its tickets.
type QueueSummary struct {
	Group       domain.GroupID `json:"groupId"`
	Players     int            `json:"players"`
	OldestSince domain.Time    `json:"oldestSince,omitzero"`
	WaitingFor  domain.Blocker `json:"waitingFor,omitzero"`
}

// GroupVariant is a variant as one group uses it. Its environment is left out, since that may hold passwords.
type GroupVariant struct {
	domain.VariantChoice
	Revision  int                  `json:"revision"`
	Layers    []domain.Layer       `json:"layers"`
	Image     string               `json:"image"`
	Resources domain.Resources     `json:"resources"`
	Ready     domain.Readiness     `json:"ready"`
	Startup   domain.StartupPolicy `json:"startup,omitzero"`
}

// SessionDetail is a session with what is known of it only while it lasts, and shortly after.
type SessionDetail struct {
	Session
	Rules teams.Rules `json:"rules,omitzero"`
	// Teams is the recommended profile of the connected players. The game's plugin decides who plays where.
	Teams     teams.Profile     `json:"recommendedProfile,omitempty"`
	Transfers []PendingTransfer `json:"transfers"`
}

// PendingTransfer is an order to move players, some of whom have yet to arrive.
type PendingTransfer struct {
	ID        domain.TransferID `json:"transferId"`
	Target    domain.InstanceID `json:"instanceId"`
	Awaited   []domain.PlayerID `json:"awaited"`
	ExpiresAt domain.Time       `json:"expiresAt"`
}

// Monitoring is the sampled history of a group, or of the whole network. Steps without a sample are left out.
type Monitoring struct {
	Range string          `json:"range"`
	Step  domain.Duration `json:"step"`
	From  domain.Time     `json:"from"`
	To    domain.Time     `json:"to"`

	Load      []LoadPoint `json:"load"`
	QueueWait []WaitPoint `json:"queueWait"`
	// Forecast is for a group whose pool floats.
	Forecast []ForecastPoint `json:"forecast"`
	// Variants has one entry with no ID for the whole network.
	Variants []VariantHistory `json:"variants"`
}

// LoadPoint holds the means over one step.
type LoadPoint struct {
	At      domain.Time `json:"at"`
	Players float64     `json:"players"`
	Queued  float64     `json:"queuedPlayers"`
	Active  float64     `json:"activeInstances"`
	Warm    float64     `json:"warmReady"`
}

// ForecastPoint sets a group's forecast beside what came, as means over one step.
type ForecastPoint struct {
	At domain.Time `json:"at"`
	// Expected and Came are players a minute: those who join a minigame's queue, or by how many a hub's grow.
	Expected float64 `json:"expectedPerMinute"`
	Came     float64 `json:"camePerMinute"`
	// Wanted is the servers that the forecast and the bounds asked for. Compare it with [LoadPoint.Warm].
	Wanted float64 `json:"wantedServers"`
}

// WaitPoint is how long the tickets that were matched in one step had queued.
type WaitPoint struct {
	At      domain.Time `json:"at"`
	Average float64     `json:"averageMs"`
	Samples int64       `json:"sampleCount"`
}

// VariantHistory is how one variant's servers have done.
type VariantHistory struct {
	ID      domain.VariantID `json:"variantId,omitempty"`
	TPS     []TPSPoint       `json:"tps"`
	Startup []StartupPoint   `json:"startup"`
}

// TPSPoint holds the means of the heartbeats in one step.
type TPSPoint struct {
	At domain.Time `json:"at"`
	domain.TPS
	Samples int64 `json:"sampleCount"`
}

// StartupPoint averages the servers that became ready in the hour before it.
type StartupPoint struct {
	At domain.Time `json:"at"`
	// Total runs from a server's creation, and Boot from its launch.
	Total   float64 `json:"totalAverageMs"`
	Boot    float64 `json:"bootAverageMs"`
	Samples int64   `json:"sampleCount"`
}

// MonitoringSummary lists the alerts that hold now.
type MonitoringSummary struct {
	Alerts []Alert `json:"alerts"`
}

// Alert says that a variant's samples have crossed a threshold. It is no incident, and is in no event.
type Alert struct {
	Kind      AlertKind        `json:"kind" enum:"TPS_5M,STARTUP_BOOT_60M"`
	Group     domain.GroupID   `json:"groupId"`
	Variant   domain.VariantID `json:"variantId"`
	Value     float64          `json:"value"`
	Threshold float64          `json:"threshold"`
	Summary   string           `json:"summary"`
}

// AlertKind classifies an [Alert].
type AlertKind string

// The kinds of alert. The second one's figures are milliseconds.
const (
	LowTPS   AlertKind = "TPS_5M"
	SlowBoot AlertKind = "STARTUP_BOOT_60M"
)

// DashboardPath is where a network's pages begin. It ends with a slash.
func DashboardPath(network domain.NetworkID) string {
	if network == domain.DefaultNetwork {
		return "/"
	}
	return "/n/" + string(network) + "/"
}

// LoginPath has the token in its fragment, which reaches no access log and no link preview.
func LoginPath(network domain.NetworkID, token string) string {
	return DashboardPath(network) + "login#" + token
}
