package domain

// observeExit judges a server that its agent found ended.
func (s *step) observeExit(i *Instance, reported InstanceReport) {
	failure := Failure{reported.Failure.Reason, cleanText(reported.Failure.WithoutOutput().Detail, FailureDetailLimit)}
	switch failure.Reason {
	case CreateFailed, HostFault, OutOfMemory, RuntimeMissing, WorldAbsent, WorldForeign:
	default:
		failure.Reason = ServerExited
	}
	switch exited := failure.Reason == ServerExited; {
	case i.Command.Operation == Halt && i.Command.unfinished():
		s.emit(&InstanceHalted{Instance: i.ID})
	case i.State == InstanceStateFailed:
		s.watch(i).pingEmpty = true
		s.touch(refTo(KindInstance, i.ID))
	case i.State == InstanceStateDraining && exited: // a game may well shut its own server down when it is over
		s.stop(i, StopExited)
	case i.State == InstanceStateRunning && exited && reported.Orderly && !s.mayEndRelease(i):
		s.stop(i, StopExited)
		if s.now < i.ReadyAt.Add(shortLife) && !i.ConsoleUsed {
			s.countCrash(i)
		}
	case i.State.Active():
		s.fail(i, failure)
	}
}

// mayEndRelease says that the server has a release to prove, which it fails by any exit that nobody asked for.
func (s *step) mayEndRelease(i *Instance) bool { return i.Soaking && !i.ConsoleUsed }

// observeShutDown stops what `spawner down` has stopped already, so that the log has no failure for it.
func (s *step) observeShutDown(h *Host, stopped []InstanceID) {
	for _, id := range stopped {
		switch i := h.instances[id]; {
		case i == nil || !i.State.Active():
		case i.State == InstanceStateCreating:
			s.apart()
			s.cancelStart(i, "its host was shut down")
		default:
			s.apart()
			s.stop(i, StopShutDown)
		}
	}
}

// InstanceEnded records that a stopping server has exited, and that only its files are left.
type InstanceEnded struct {
	Instance InstanceID `json:"instanceId"`
}

// Type implements [Fact].
func (*InstanceEnded) Type() EventType { return "instance.ended" }

func (e *InstanceEnded) apply(s *State) {
	s.editInstance(e.Instance, func(i *Instance) { i.Ended = true })
}
