package domain

import "strings"

// retains reports whether a failed instance is kept for diagnosis. A host's drain lets it go.
func (s *State) retains(i *Instance) bool {
	return !i.orphan() && s.groups[i.Group].Startup[i.Variant].Retained == i.ID &&
		i.Command.Operation != Stop && s.hosts[i.Host].Admin == HostActive
}

// halt ends the process of a server that is kept for diagnosis. Only one whose startup timed out is still running.
func (s *step) halt(i *Instance) {
	if i.Failure.Reason == StartupTimeout && i.Command.Operation != Halt {
		s.emit(&InstanceHalting{Instance: i.ID, Command: newID[CommandID](s), Grace: s.grace(i)})
		s.sendCommand(i)
	}
}

// InstanceHalting orders a failed server's end, and keeps its files and reservation.
type InstanceHalting struct {
	Instance InstanceID `json:"instanceId"`
	Command  CommandID  `json:"commandId"`
	Grace    Duration   `json:"grace"`
}

// Type implements [Fact].
func (*InstanceHalting) Type() EventType { return "instance.halting" }

func (e *InstanceHalting) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		i.Command = HostCommand{ID: e.Command, Operation: Halt, State: CommandPending, Grace: e.Grace}
	})
}

// InstanceHalted completes a halt.
type InstanceHalted struct {
	Instance InstanceID `json:"instanceId"`
	// Output is only in older logs.
	Output string `json:"output,omitempty"`
}

// Type implements [Fact].
func (*InstanceHalted) Type() EventType { return "instance.halted" }

func (e *InstanceHalted) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) {
		i.Command.State = CommandSucceeded
		i.Failure.Detail = strings.TrimSpace(i.Failure.Detail + "\n" + e.Output)
		g := existing(s.groups, i.Group)
		if policy := g.Startup[i.Variant]; policy.Retained == i.ID {
			policy.LastFailure = i.Failure
			g.Startup[i.Variant] = policy
			note(s, &s.changes.Groups, g)
		}
	})
}
