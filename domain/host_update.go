package domain

import (
	"cmp"
	"strings"

	"golang.org/x/mod/semver"
)

// Version names a build of Spawner, as in v1.4.2. A development build is neither older nor newer than any other.
type Version string

func (v Version) tag() string { return "v" + strings.TrimPrefix(string(v), "v") }

// canonical spells a known version as its release does: 1.4 is v1.4.0.
func (v Version) canonical() Version {
	return Version(semver.Canonical(v.tag()) + semver.Build(v.tag()))
}

func (v Version) known() bool { return len(v) <= 100 && semver.IsValid(v.tag()) }

// Check accepts only the form of a release's name, which is safe in a path or a URL.
func (v Version) Check() error {
	if !v.known() {
		return refuse(Invalid, "%.80q is not a version such as v1.4.2", v)
	}
	return nil
}

// Before reports whether both versions are known, and v is the older.
func (v Version) Before(other Version) bool {
	return v.known() && other.known() && semver.Compare(v.tag(), other.tag()) < 0
}

// WantedVersion is what the host's agent should run, under a controller of that version.
func (c HostSettings) WantedVersion(controller Version) Version {
	return cmp.Or(c.TargetVersion, controller)
}

// UpdateRequest asks an agent to run its update command, once.
type UpdateRequest struct {
	Command CommandID `json:"commandId"`
	Version Version   `json:"version"`
	// Downgrade says that an operator knows the version to be older than the agent's.
	Downgrade bool `json:"downgrade,omitempty"`
}

// MetBy reports whether an agent of that version has nothing left to do.
func (r UpdateRequest) MetBy(v Version) bool {
	return v.known() && !v.Before(r.Version) && (!r.Downgrade || !r.Version.Before(v))
}

// UpdateAttempt is an agent's account of the last request that it took.
type UpdateAttempt struct {
	Command CommandID `json:"commandId"`
	// Failure is empty while the update command runs.
	Failure string `json:"failure,omitempty"`
}

// UpdateState says what became of an [UpdateRequest].
type UpdateState string

// The states of an update.
const (
	UpdateRequested UpdateState = "REQUESTED"
	UpdateDone      UpdateState = "DONE"
	UpdateFailed    UpdateState = "FAILED"
)

// HostUpdate is the last update that a host was asked for.
type HostUpdate struct {
	UpdateRequest
	State   UpdateState `json:"state"`
	Failure string      `json:"failure,omitempty"`
}

// observeVersion asks for each version only once, so that neither a failing
// command nor a binary that is put back by hand starts a loop.
func (s *step) observeVersion(h *Host, attempt UpdateAttempt) {
	update, wanted := h.Update, h.Settings.WantedVersion(s.settings.Version)
	switch {
	case update.State != UpdateRequested:
		if h.Offer.Updatable && h.Offer.Version.Before(wanted) && (update.State == "" || update.Version.Before(wanted)) {
			s.requestUpdate(h, wanted)
		}
		return
	case update.MetBy(h.Offer.Version):
		update.State = UpdateDone
	case attempt.Command == update.Command && attempt.Failure != "":
		update.State, update.Failure = UpdateFailed, cleanText(attempt.Failure, FailureDetailLimit)
	case !h.Offer.Updatable:
		update.State, update.Failure = UpdateFailed, "its agent no longer has an update command"
	default:
		if attempt.Command != update.Command {
			s.sendUpdate(h)
		}
		return
	}
	s.emit(&HostUpdateChanged{Host: h.ID, Update: update})
}

func (s *step) requestUpdate(h *Host, to Version) {
	request := UpdateRequest{newID[CommandID](s), to.canonical(), to.Before(h.Offer.Version)}
	s.emit(&HostUpdateChanged{Host: h.ID, Update: HostUpdate{UpdateRequest: request, State: UpdateRequested}})
	s.sendUpdate(h)
}

func (s *step) sendUpdate(h *Host) {
	s.Orders = append(s.Orders, Order{Operation: Update, Command: h.Update.Command, Host: h.ID, Update: h.Update.UpdateRequest})
}

// UpdateHost asks a host's agent to update, even if that has failed before.
type UpdateHost struct {
	Host HostID
	// Version, if set, becomes the host's target.
	Version Version
	// Downgrade permits a version that is older than the agent's.
	Downgrade bool
}

func (c UpdateHost) decide(s *step) (Done, error) {
	h, err := s.knownHost(c.Host)
	if err != nil {
		return Done{}, err
	}
	settings := h.Settings
	settings.TargetVersion = cmp.Or(c.Version, settings.TargetVersion)
	if err := settings.check(); err != nil {
		return Done{}, err
	}
	switch wanted, running := settings.WantedVersion(s.settings.Version), h.Offer.Version; {
	case h.Health == HostOffline:
		return Done{}, refuse(Conflict, "%s", h.healthBlocker().Message)
	case !h.Offer.Updatable:
		return Done{}, refuse(Conflict, "the agent of host %s has no update command: start `spawner agent` with --update-command", h.ID)
	case !wanted.known():
		return Done{}, refuse(Conflict, "the controller is a development build, so name the version that host %s should run", h.ID)
	case wanted.Before(running) && !c.Downgrade:
		return Done{}, refuse(Conflict, "host %s runs %s, so %s would be a downgrade, which you must ask for", h.ID, running, wanted)
	case UpdateRequest{Version: wanted, Downgrade: true}.MetBy(running):
		return Done{}, refuse(Conflict, "host %s already runs %s", h.ID, running)
	default:
		if settings != h.Settings {
			s.emit(&HostConfigured{Host: h.ID, Settings: settings})
		}
		s.requestUpdate(h, wanted)
		return Done{}, nil
	}
}

// HostUpdateChanged records that a host was asked to update, or what came of it.
type HostUpdateChanged struct {
	Host   HostID     `json:"hostId"`
	Update HostUpdate `json:"update"`
}

// Type implements [Fact].
func (*HostUpdateChanged) Type() EventType { return "host.update_changed" }

func (e *HostUpdateChanged) apply(s *State) {
	s.editHost(e.Host, func(h *Host) { h.Update = e.Update })
}
