package v0

import (
	"cmp"

	"spawner/domain"
)

// ServerPatch changes one server.
type ServerPatch struct {
	State      domain.Phase       `json:"state,omitempty" enum:"AVAILABLE,INGAME,STOPPING"`
	Players    *int               `json:"player_count,omitempty"`
	MaxPlayers *int               `json:"max_players,omitempty" doc:"Zero goes back to its owner's."`
	MinMemory  *Megabytes         `json:"min_memory,omitempty" doc:"It cannot change."`
	MaxMemory  *Megabytes         `json:"max_memory,omitempty" doc:"It cannot change."`
	Properties *domain.Properties `json:"properties,omitempty" doc:"They are merged into its own."`
}

// Adjust returns the command for all but a stop, and whether one must follow.
func (in ServerPatch) Adjust(s *domain.State, i *domain.Instance) (command domain.AdjustInstance, stop bool, err error) {
	shown := ServerOf(s, "", i)
	if *cmp.Or(in.MinMemory, &shown.MinMemory) != shown.MinMemory || *cmp.Or(in.MaxMemory, &shown.MaxMemory) != shown.MaxMemory {
		return command, false, invalid("the memory of a server cannot change, and this one has %d to %d MB: change its owner's instead",
			shown.MinMemory, shown.MaxMemory)
	}
	if command, _, err = (PropertyEdit{given: *cmp.Or(in.Properties, new(domain.Properties))}).OfServer(s, i); err != nil {
		return command, false, err
	}
	command.Players = cmp.Or(in.Players, command.Players)
	if in.MaxPlayers != nil && *in.MaxPlayers != shown.MaxPlayers {
		command.To.MaximumPlayers = *in.MaxPlayers
	}
	if in.State == "" {
		return command, false, nil
	}
	state, err := word("state", in.State, domain.PhaseAvailable, domain.PhaseInGame, domain.PhaseStopping)
	if stop = state == domain.PhaseStopping; !stop {
		command.To.Held = state == domain.PhaseInGame
	}
	return command, stop, err
}

// OfServer returns the command that changes a server's own properties, and takes what they say of its players.
func (e PropertyEdit) OfServer(s *domain.State, i *domain.Instance) (command domain.AdjustInstance, _ Properties, err error) {
	command = domain.AdjustInstance{Instance: i.ID, From: i.Adjustments, To: i.Adjustments}
	command.To.Properties = e.appliedTo(i.Properties)
	shown := cmp.Or(s.Group(i.Group), &domain.Group{}).Properties.Merge(command.To.Properties)
	command.To.SelfCounted = objectOf(shown)[propertyPing] == "skip"
	command.Players, err = objectOf(e.given).whole(propertyPlayers, 0, domain.PlayersLimit)
	return command, e.outcome(i.Properties, shown), err
}

// ServerStopping is the reply to a stop, which it does not wait for.
type ServerStopping struct {
	ID    domain.InstanceID `json:"server_id"`
	State domain.Phase      `json:"state" enum:"STOPPING"`
	Note
}

// ServerForgotten is the reply to the removal of a server's record.
type ServerForgotten struct {
	ID domain.InstanceID `json:"server_id"`
	Note
}

// ConsoleCommand is one line for a server's console.
type ConsoleCommand struct {
	Command string `json:"command"`
}

// CommandSent is the reply to a [ConsoleCommand]. It has none of the output.
type CommandSent struct {
	ID domain.InstanceID `json:"server_id"`
	ConsoleCommand
	Note
}
