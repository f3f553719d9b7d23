package wire

import "spawner/domain"

// RolloutStatus is how one variant's latest release stands in one group.
type RolloutStatus struct {
	Group   domain.GroupID   `json:"groupId"`
	Variant domain.VariantID `json:"variantId"`
	domain.Rollout
	// Applied is the revision that the group's file names, which a rollback or an undo leaves as it is.
	Applied int `json:"appliedRevision"`
	// Outdated counts the active servers that are not of the serving release.
	Outdated int    `json:"outdatedServers"`
	Canary   Canary `json:"canary,omitzero"`
	// Blocker is set while the group cannot start the server that its rollout needs next.
	Blocker domain.Blocker `json:"blocker,omitzero"`
	// Disabled says that the group or the variant is, so that no canary starts.
	Disabled bool `json:"disabled,omitempty"`
	// Persistent says that no server is replaced, and Divergence how the one server differs from the applied files.
	Persistent bool     `json:"persistent,omitempty"`
	Divergence []string `json:"divergence,omitempty"`
	// DownloadGivenUp says that the target lacks a file, which Spawner has stopped trying to fetch.
	DownloadGivenUp bool `json:"downloadGivenUp,omitempty"`
}

// Pending reports whether the rollout is under way, and not put off until its group and variant are enabled,
// or until a persistent server restarts.
func (s RolloutStatus) Pending() bool {
	return s.State == domain.RolloutReplacing && !s.Persistent || s.State == domain.RolloutCanary && !s.Disabled
}

// Canary is the server that tries a release.
type Canary struct {
	ID      domain.InstanceID `json:"instanceId"`
	Name    string            `json:"name"`
	ReadyAt domain.Time       `json:"readyAt,omitzero"`
}

// RolloutOrder is what an operator can ask of a group's rollout.
type RolloutOrder string

// The orders.
const (
	PauseRollout  RolloutOrder = "pause"
	ResumeRollout RolloutOrder = "resume"
	UndoRollout   RolloutOrder = "undo"
	RestartGroup  RolloutOrder = "restart"
)
