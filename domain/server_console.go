package domain

// InstanceConsoleUsed records that its actor sent a line to a server's console. The line is kept beside the log.
type InstanceConsoleUsed struct {
	Instance InstanceID `json:"instanceId"`
	// Line names the kept text.
	Line CommandID `json:"lineId"`
}

// Type implements [Fact].
func (*InstanceConsoleUsed) Type() EventType { return "instance.console_used" }

func (e *InstanceConsoleUsed) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.ConsoleUsed = true })
}

// UseConsole comes before a line is typed, so that none goes unrecorded. It lacks the line's text, since the log keeps a
// digest of each command, from which a password could be guessed.
type UseConsole struct {
	// Instances that have no console are passed over, unless none has one.
	Instances []InstanceID
	Line      CommandID
}

func (c UseConsole) decide(s *step) (Done, error) {
	if err := CheckGeneratedID(c.Line); err != nil {
		return Done{}, refuse(Invalid, "line: %v", err)
	}
	refusal, before := refuse(Conflict, "the server has stopped"), s.position
	for _, id := range c.Instances {
		switch i := s.instances[id]; {
		case i == nil || i.State == InstanceStateStopped:
		case i.queued():
			refusal = refuse(Conflict, "server %s is still queued", i.Name())
		default:
			s.apart()
			s.emit(&InstanceConsoleUsed{Instance: id, Line: c.Line})
		}
	}
	if s.position == before {
		return Done{}, refusal
	}
	return Done{}, nil
}
