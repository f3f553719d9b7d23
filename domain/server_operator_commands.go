package domain

// StopInstance is an operator's order to end one server. Its players are moved to hubs
// first, and its group starts another if it needs one.
type StopInstance struct {
	Instance InstanceID
	// Force waits for neither its players nor its match.
	Force bool
	// Prompt does not wait for its players, but still spares a match.
	Prompt bool
}

func (c StopInstance) decide(s *step) (Done, error) {
	switch i := s.instances[c.Instance]; {
	case i == nil || !i.State.Active():
		return Done{}, refuse(Conflict, "server %.80q is not running", c.Instance)
	case i.State.beforeReady():
		s.cancelStart(i, "an operator stopped it")
	case !c.Force && s.checkRestart(i) != nil:
		return Done{}, s.checkRestart(i)
	case c.Force, c.Prompt && i.Session == "":
		s.stop(i, StopUnwanted)
	case i.State == InstanceStateDraining && !i.drainsEndlessly():
	case i.Session != "":
		return Done{}, refuse(Conflict, "%s holds match %s: cancel that first, or force the stop", i.Name(), i.Session)
	default:
		s.emit(&InstanceDraining{Instance: i.ID, Reason: DrainOrdered, EvacuateAt: s.now, Deadline: s.now.Add(s.timeouts(i).Drain)})
	}
	return Done{}, nil
}

// StopMembers is a prompt [StopInstance] for every server of a group, which then starts as many as it needs.
type StopMembers struct {
	Group GroupID
	// Force also ends matches.
	Force bool
}

// Stops counts the servers that [StopMembers] has told to stop, and those that it has left to their matches.
type Stops struct {
	Stopped int `json:"stopped"`
	Spared  int `json:"spared"`
}

func (c StopMembers) decide(s *step) (stops Stops, _ error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return stops, err
	}
	for i := range byID(g.pool.members) {
		if !i.State.Active() {
			continue
		}
		s.apart()
		if _, err := (StopInstance{Instance: i.ID, Force: c.Force, Prompt: true}).decide(s); err == nil {
			stops.Stopped++
		} else if g.Type == Persistent {
			return stops, err
		} else {
			stops.Spared++
		}
	}
	return stops, nil
}

// CancelSession is an operator's order to call a match off, as its game could.
type CancelSession struct {
	Session SessionID
	// Reason is only checked. It may name a player, so it is kept beside the log.
	Reason string
}

// Check refuses a reason that cannot be kept.
func (c CancelSession) Check() error { return checkText("reason", c.Reason, 0, cancelReasonLimit) }

func (c CancelSession) decide(s *step) (Done, error) {
	if err := c.Check(); err != nil {
		return Done{}, err
	}
	session := s.sessions[c.Session]
	if session == nil || session.State.Terminal() {
		return Done{}, refuse(Conflict, "match %.80q is not under way", c.Session)
	}
	s.endSession(session, SessionEnded{State: SessionStateCancelled, Reason: EndGameCancelled})
	return Done{}, nil
}

// ForgetInstance gives a server up and frees its reservation without waiting for its host to confirm. If it still
// runs, it is stopped when it is next seen.
type ForgetInstance struct {
	Instance InstanceID
}

func (c ForgetInstance) decide(s *step) (Done, error) {
	i := s.instances[c.Instance]
	if i == nil || i.State == InstanceStateStopped {
		return Done{}, refuse(NotFound, "no server has the ID %.80q", c.Instance)
	}
	if g := s.groups[i.Group]; g != nil && g.Type == Persistent && i.Host != "" {
		return Done{}, refuse(Forbidden, "%s may still hold its world, so it cannot be forgotten: "+
			"stop it, or remove its host if that is gone for good", i.Name())
	}
	if i.State.Active() {
		s.clearOut(i, &InstanceFailed{Instance: i.ID, Failure: Failure{Forgotten, "an operator had it forgotten"}})
	}
	s.emit(&InstanceStopped{Instance: i.ID})
	if i.Host != "" {
		s.Orders = append(s.Orders, s.order(i, Stop))
	}
	return Done{}, nil
}
