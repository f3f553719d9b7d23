package domain

// Phase is a server's life as one word: its state, its host and its players taken together.
type Phase string

// The phases, in order.
const (
	PhaseQueued    Phase = "QUEUED"
	PhasePreparing Phase = "PREPARING"
	PhaseStarting  Phase = "STARTING"
	PhaseAvailable Phase = "AVAILABLE"
	PhaseInGame    Phase = "INGAME"
	PhaseStopping  Phase = "STOPPING"
	PhaseCleanup   Phase = "CLEANUP" // it has exited or been given up, and what is left of it has yet to go
	PhaseStopped   Phase = "STOPPED"
)

// Phases lists them in order.
func Phases() []Phase {
	return []Phase{PhaseQueued, PhasePreparing, PhaseStarting, PhaseAvailable, PhaseInGame, PhaseStopping, PhaseCleanup, PhaseStopped}
}

// Phase derives from the instance, and is not stored.
func (i *Instance) Phase() Phase {
	switch {
	case i.State == InstanceStateStopped:
		return PhaseStopped
	case i.Failure.Reason != "" || i.Ended:
		return PhaseCleanup
	case i.queued():
		return PhaseQueued
	case i.State == InstanceStateCreating:
		return PhasePreparing
	case i.booting() || i.State == InstanceStateRunning && i.Soaking:
		return PhaseStarting
	case i.State != InstanceStateRunning:
		return PhaseStopping
	case i.reserved() || i.PlayerCount() > 0:
		return PhaseInGame
	default:
		return PhaseAvailable
	}
}
