package domain

import "slices"

// A queued instance has no host and no content yet: it gets both once its group can start a server.

// queuesStarts reports whether the group shows the servers that it lacks as queued instances.
func (g *Group) queuesStarts() bool { return g.Scaling.Mode != "" || g.Type == Persistent }

func (i *Instance) queued() bool { return i.State == InstanceStateCreating && i.Host == "" }

// room is how many more instances the group may have, queued or not.
func (g *Group) room() int {
	return g.Bounds().MaximumInstances - g.pool.active - g.pool.queued.len() - g.pool.requested.len()
}

// keepQueued has one queued instance stand for each server that the group lacks and may have.
func (s *step) keepQueued(g *Group) {
	wanted := 0
	if g.queuesStarts() && !g.awaitsPredecessor() {
		wanted = max(0, min(g.Plan().Start, g.room()+g.pool.queued.len()))
	}
	for g.pool.queued.len() > wanted {
		s.cancelStart(g.pool.queued.last(), "its group no longer needs it")
	}
	for g.pool.queued.len() < wanted && s.mayStartMore() {
		s.started++
		s.create(g, Origin{Reason: g.Plan().Reason})
	}
}

// placeRequested returns what keeps a start that an operator asked for waiting, if anything does.
func (s *step) placeRequested(g *Group) (cause BlockerCause) {
	for _, i := range slices.Collect(g.pool.requested.all) {
		options, blocked := s.findStartAmong(g.choices, g, startOverrides{host: i.WantedHost})
		switch {
		case options == nil && i.WantedHost == "":
			return blocked // the later ones would be blocked too
		case options == nil:
			cause = blocked
		case s.mayStartMore():
			s.placeQueued(g, i, options)
		}
	}
	return cause
}

// StartInstance is an operator's order for one more server, which is queued until the group can start it.
type StartInstance struct {
	Group GroupID
	// Host is optional.
	Host       HostID
	Properties Properties
	// KeepRefusal has a group at its maximum list the start as refused, and gives an empty ID rather than an error.
	KeepRefusal bool
}

func (c StartInstance) decide(s *step) (InstanceID, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return "", err
	}
	if err := c.Properties.check(); err != nil {
		return "", refuse(Invalid, "%v", err)
	}
	if c.Host != "" {
		h, err := s.knownHost(c.Host)
		if err != nil {
			return "", err
		}
		if _, allowed := g.Placement.rank(h); !allowed {
			return "", refuse(Conflict, "the placement of group %s does not allow host %s", g.ID, h.ID)
		}
	}
	var obstacle string
	switch {
	case g.Type == Persistent:
		return "", refuse(Conflict, "%s is a persistent server, which runs whenever it is enabled", g.ID)
	case !g.Enabled:
		obstacle = g.describeDisabled()
	case g.room() <= 0:
		obstacle = g.describeMaximum()
	default:
		i := s.create(g, Origin{Reason: StartByOperator, WantedHost: c.Host})
		if c.Properties != "" {
			s.emit(&InstanceAdjusted{Instance: i.ID, Adjustments: Adjustments{Properties: c.Properties}})
		}
		return i.ID, nil
	}
	if !c.KeepRefusal {
		return "", refuse(Conflict, "%s", obstacle)
	}
	s.emit(&GroupStartRefused{Group: g.ID, Start: newID[InstanceID](s), Reason: obstacle})
	return "", nil
}

func (StartInstance) repeat(_ *step, receipt Receipt) InstanceID { return receipt.Instance }

// RequestedStarts lists the queued instances that operators asked for, oldest first.
func (g *Group) RequestedStarts() []*Instance { return slices.Collect(g.pool.requested.all) }

// ClearStarts calls off the starts that operators asked of a group and that still wait, and forgets the refused ones.
type ClearStarts struct {
	Group GroupID
}

func (c ClearStarts) decide(s *step) (Done, error) {
	g, err := s.knownGroup(c.Group)
	if err != nil {
		return Done{}, err
	}
	for _, i := range g.RequestedStarts() {
		s.cancelStart(i, "an operator called it off")
	}
	if len(g.Refused) > 0 {
		s.emit(&GroupRefusedStartsCleared{g.ID})
	}
	return Done{}, nil
}
