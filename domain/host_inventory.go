package domain

import (
	"net"
	"reflect"
	"strconv"
	"strings"
)

const (
	// resendAfter gives an order time to arrive before an inventory counts as having missed it.
	resendAfter = 2 * Second
	// cleanupTime is what a stop may take beyond its grace before it counts as failed and is ordered afresh.
	cleanupTime = Minute

	javaVersionsLimit = 64
)

func (KeepAlive) isObservation() {}

func (k KeepAlive) decide(s *step) (UnknownInstances, error) {
	if err := k.check(); err != nil {
		return nil, err
	}
	if len(k.Offer.JavaVersions) == 0 {
		k.Offer.JavaVersions = nil // as the log would give it back
	}
	w := s.watchHost(k.Host)
	w.heardAt, w.startedAt, w.listError = s.now, k.StartedAt, cleanText(k.Blind, FailureDetailLimit)
	if h := s.hosts[k.Host]; h == nil || !reflect.DeepEqual(h.Offer, k.Offer) {
		s.emit(&HostOffered{Host: k.Host, Offer: k.Offer})
	}
	h := s.hosts[k.Host]
	if s.apart(); h.Health == HostOffline || h.Health == HostOnline && k.Blind != "" {
		s.changeHost(h, &HostHealthChanged{Host: h.ID, Health: HostRecovering, Detail: w.listError})
	}
	s.apart()
	s.observeDisk(h, k.Disk)
	s.apart()
	s.observeClock(h, k.Clock)
	s.apart()
	s.observeTwin(h, k.Twin)
	s.apart()
	s.observeVersion(h, k.Update)
	s.observeWorlds(h, k.Worlds)
	if k.Blind != "" {
		return nil, nil
	}
	w.inventoryAt = s.now
	s.observeShutDown(h, k.ShutDown)
	unknown := s.compareInventory(h, k.Report)
	s.apart()
	s.observeForeign(h, unknown)
	s.apart()
	if len(unknown) == 0 {
		w.foreign = nil
		s.clearHostTroubles(h, topicForeign)
	}
	if h.Health == HostRecovering {
		s.changeHost(h, &HostHealthChanged{Host: h.ID, Health: HostOnline})
	}
	return unknown, nil
}

func (k KeepAlive) check() error {
	if err := CheckConfigID(k.Host); err != nil {
		return refuse(Invalid, "host: %v", err)
	}
	if k.Offer.Allocatable.CPU <= 0 || k.Offer.Allocatable.Memory <= 0 || k.Offer.Ports <= 0 {
		return refuse(Invalid, "host %s must offer some CPU, memory and ports", k.Host)
	}
	if len(k.Offer.JavaVersions) > javaVersionsLimit {
		return refuse(Invalid, "host %s lists more than %d versions of Java", k.Host, javaVersionsLimit)
	}
	return checkText("the host's address, runtime and version", k.Offer.GameAddress+k.Offer.Runtime+string(k.Offer.Version), 0, 512)
}

func (s *step) compareInventory(h *Host, inventory Report) (unknown UnknownInstances) {
	listed := make(map[InstanceID]RuntimeState, len(inventory.Runtimes))
	for _, reported := range inventory.Runtimes {
		listed[reported.Instance] = reported.State
		switch i := s.instances[reported.Instance]; {
		case h.instances[reported.Instance] != nil:
			s.observeInstance(i, reported, inventory.Stamp)
		case i == nil:
			unknown = append(unknown, reported)
		case i.State == InstanceStateStopped && i.Host == h.ID && reported.State != RuntimeStopping:
			s.Orders = append(s.Orders, s.order(i, Stop))
		}
	}
	for i := range byID(h.instances) {
		s.apart()
		state, found := listed[i.ID]
		switch {
		case !found && i.confirmedBefore(inventory.Stamp):
			s.observeLoss(i, "the host's inventory no longer lists it")
		case !i.Command.unfinished():
		case i.Command.Operation == Start && found, i.Command.Operation == Stop && state == RuntimeStopping:
			s.observeWork(i)
		case s.watch(i).orderedAt.Add(resendAfter) <= s.now:
			s.sendCommand(i)
		}
	}
	return unknown
}

// observeWork handles an agent's report that it is still working on the instance's command.
func (s *step) observeWork(i *Instance) {
	switch command := i.Command; {
	case command.State == CommandPending:
		taken := &InstanceCommandTaken{Instance: i.ID, Command: command.ID}
		if command.Operation == Stop {
			taken.Deadline = s.now.Add(command.Grace + cleanupTime)
		}
		s.emit(taken)
	case s.due(command.Deadline):
		s.noteHostFailure(i, Stop)
		s.emit(&InstanceFailed{Instance: i.ID, Failure: Failure{StopFailed, "its host had not removed it by " + command.Deadline.String()}})
	}
}

func (Report) isObservation() {}

func (r Report) decide(s *step) (Done, error) {
	h := s.hosts[r.Host]
	if h == nil {
		return Done{}, nil // its first keep-alive will say the same
	}
	for _, reported := range r.Runtimes {
		if i := h.instances[reported.Instance]; i != nil {
			s.observeInstance(i, reported, r.Stamp)
		}
	}
	return Done{}, nil
}

func (s *step) observeInstance(i *Instance, reported InstanceReport, stamp Stamp) {
	s.apart()
	s.observePath(i, reported.Path)
	s.observeWorldUse(i, reported)
	s.apart()
	switch reported.State {
	case RuntimeRunning:
		if i.State == InstanceStateCreating {
			s.beginStartup(i)
		}
		if i.Command.Operation == Start && i.Command.unfinished() && checkEndpoint(reported.Endpoint) == nil {
			s.emit(&InstanceConfirmed{Instance: i.ID, Endpoint: reported.Endpoint, Stamp: stamp, Left: reported.Left.bounded()})
		}
		if reported.Ping != nil {
			s.observePing(i, *reported.Ping, reported.Game)
		}
		s.observeGame(i, reported)
	case RuntimeExited:
		if s.endedByExit(i, reported) {
			return
		}
		s.observeExit(i, reported)
	case RuntimeRemoved:
		if i.State == InstanceStateStopping {
			s.emit(&InstanceStopped{Instance: i.ID, Killed: reported.Killed, Cutoff: s.cutoffOf(i, reported.Cutoff)})
			s.noteHostSuccess(i, Stop)
		} else if i.Command.unfinished() || i.confirmedBefore(stamp) {
			s.observeLoss(i, "its host has removed it")
		}
	case RuntimeStopping:
		if reported.Ended && i.State == InstanceStateStopping && i.Phase() != PhaseCleanup {
			s.emit(&InstanceEnded{Instance: i.ID})
		}
	case RuntimePreparing:
	}
}

func (s *step) observePath(i *Instance, path string) {
	const limit = 4096
	if w := s.watch(i); path != "" && w.Path == "" {
		w.Path = cleanText(path, limit)
	}
}

func (s *step) observeLoss(i *Instance, detail string) {
	if i.State == InstanceStateFailed {
		s.stop(i, StopAfterFailure) // nothing is left to spare or to keep
	} else {
		s.fail(i, Failure{RuntimeMissing, detail})
	}
}

func checkEndpoint(endpoint string) error {
	host, port, err := net.SplitHostPort(endpoint)
	number, _ := strconv.Atoi(port)
	if err != nil || host == "" || strings.ContainsAny(host, " /") || number < 1 || number > 65535 {
		return refuse(Invalid, "endpoint %.80q is not of the form host:port", endpoint)
	}
	return checkText("endpoint", endpoint, 1, 300)
}
