package domain

// CheckToken refuses the token of a server that has failed or stopped, even if it turns up again as an orphan.
func (s *State) CheckToken(id InstanceID) error {
	if i := s.instances[id]; i == nil || i.orphan() || i.State == InstanceStateStopped || i.Failure.Reason != "" {
		return refuse(Forbidden, "this token belongs to instance %s, which has failed or stopped", id)
	}
	return nil
}

// CheckProxyToken is [State.CheckToken] for the routes that only proxies may call.
func (s *State) CheckProxyToken(id InstanceID) error {
	if err := s.CheckToken(id); err != nil {
		return err
	}
	if !s.instances[id].proxy() {
		return refuse(Forbidden, "a game server's token opens only its own routes and the queue")
	}
	return nil
}

// AuthorizeLaunch asks whether a host may have an instance's credentials, and which secrets are among them.
type AuthorizeLaunch struct {
	Host     HostID
	Instance InstanceID
}

func (AuthorizeLaunch) isObservation() {}

func (c AuthorizeLaunch) decide(s *step) ([]SecretName, error) {
	i := s.instances[c.Instance]
	if i == nil || i.Host != c.Host || !i.State.Active() {
		return nil, refuse(Forbidden, "instance %.80q is not wanted on host %s", c.Instance, c.Host)
	}
	return s.variants[i.Checksum].Secrets(), nil
}
