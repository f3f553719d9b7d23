package domain

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// HostSettings is what an operator has chosen for a host. The zero value leaves all to its agent.
type HostSettings struct {
	// Name is for people. Placement lists may use it in place of the ID.
	Name string `json:"name,omitempty"`
	// MemoryCap lowers the memory that the agent offers, and never raises it.
	MemoryCap Bytes `json:"memoryCapBytes,omitempty"`
	// Deactivated keeps new servers off the host. Unlike a drain, it leaves those that run in service.
	Deactivated bool `json:"deactivated,omitempty"`
	// AccessMode and CustomURL are kept for outside tools. No rule reads them.
	AccessMode string `json:"accessMode,omitempty"`
	CustomURL  string `json:"customUrl,omitempty"`
	// TargetVersion is what the agent should run, in place of the controller's version.
	TargetVersion Version `json:"targetVersion,omitempty"`
}

// HostEdit changes the settings that it gives, and keeps the rest. A zero value clears one.
type HostEdit struct {
	Name          *string  `json:"name,omitempty"`
	MemoryCap     *Bytes   `json:"memoryCapBytes,omitempty"`
	Deactivated   *bool    `json:"deactivated,omitempty"`
	AccessMode    *string  `json:"accessMode,omitempty"`
	CustomURL     *string  `json:"customUrl,omitempty"`
	TargetVersion *Version `json:"targetVersion,omitempty"`
}

func (e HostEdit) appliedTo(old HostSettings) HostSettings {
	return HostSettings{
		Name:          *cmp.Or(e.Name, &old.Name),
		MemoryCap:     *cmp.Or(e.MemoryCap, &old.MemoryCap),
		Deactivated:   *cmp.Or(e.Deactivated, &old.Deactivated),
		AccessMode:    *cmp.Or(e.AccessMode, &old.AccessMode),
		CustomURL:     *cmp.Or(e.CustomURL, &old.CustomURL),
		TargetVersion: *cmp.Or(e.TargetVersion, &old.TargetVersion),
	}
}

func (c HostSettings) check() error {
	if c.MemoryCap < 0 {
		return refuse(Invalid, "a host's memory cap cannot be negative; zero lifts it")
	}
	if c.Name != strings.TrimSpace(c.Name) {
		return refuse(Invalid, "a host's name must not begin or end with a space")
	}
	address, err := url.Parse(c.CustomURL)
	if c.CustomURL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return refuse(Invalid, "a host's custom URL must be an http or https address, not %.80q", c.CustomURL)
	}
	if err := c.TargetVersion.Check(); c.TargetVersion != "" && err != nil {
		return err
	}
	return cmp.Or(
		checkText("a host's name", c.Name, 0, 100),
		checkText("a host's access mode", c.AccessMode, 0, 64),
		checkText("a host's custom URL", c.CustomURL, 0, 2048),
	)
}

// answersTo reports whether the name is the host's ID or, ignoring case, its display name.
func (h *Host) answersTo(name string) bool {
	return name == string(h.ID) || name != "" && strings.EqualFold(name, h.Settings.Name)
}

// ConfigureHost changes a host's settings, or registers a host whose agent has yet to join. Its result is the host's ID.
type ConfigureHost struct {
	// Host may be empty in a registration, which then makes an ID from the name.
	Host HostID
	// Register says that the host must be new. Otherwise it must be known.
	Register bool
	HostEdit
}

func (c ConfigureHost) decide(s *step) (HostID, error) {
	h, err := c.subject(s.State)
	if err != nil {
		return "", err
	}
	settings := c.appliedTo(h.Settings)
	if err := settings.check(); err != nil {
		return "", err
	}
	if settings.Name != h.Settings.Name {
		if err := s.checkHostNameFree(settings.Name, h); err != nil {
			return "", err
		}
	}
	switch {
	case c.Register:
		s.emit(&HostConfigured{Host: h.ID, Settings: settings})
		s.emit(&HostHealthChanged{Host: h.ID, Health: HostOffline, Detail: "its agent has not joined yet"})
	case settings != h.Settings:
		s.changeHost(h, &HostConfigured{Host: h.ID, Settings: settings})
	}
	return h.ID, nil
}

func (c ConfigureHost) repeat(_ *step, receipt Receipt) HostID { return cmp.Or(receipt.Host, c.Host) }

// subject returns the host to configure. For a registration that is a new one, not yet in the state.
func (c ConfigureHost) subject(s *State) (*Host, error) {
	switch {
	case !c.Register:
		return s.knownHost(c.Host)
	case c.Host != "":
		if err := CheckConfigID(c.Host); err != nil {
			return nil, refuse(Invalid, "host: %v", err)
		}
		return &Host{ID: c.Host}, s.checkHostNameFree(string(c.Host), nil)
	case c.Name == nil || *c.Name == "":
		return nil, refuse(Invalid, "a new host needs an ID or a name")
	default:
		return &Host{ID: s.freeHostID(*c.Name)}, nil
	}
}

func (s *State) checkHostNameFree(name string, except *Host) error {
	if other := s.hostCalled(name, except); other != nil {
		return refuse(Conflict, "host %s already goes by the name %q", other.ID, name)
	}
	return nil
}

func (s *State) hostCalled(name string, except *Host) *Host {
	for h := range s.Hosts() {
		if h != except && h.answersTo(strings.ToLower(name)) {
			return h
		}
	}
	return nil
}

func (s *State) freeHostID(name string) HostID {
	stem := IDStem("host", name)
	id := stem
	for n := 2; s.hostCalled(id, nil) != nil; n++ {
		id = fmt.Sprintf("%s-%d", stem, n)
	}
	return HostID(id)
}

// HostConfigured replaces a host's settings, and registers the host if it is new.
type HostConfigured struct {
	Host     HostID       `json:"hostId"`
	Settings HostSettings `json:"settings"`
}

// Type implements [Fact].
func (*HostConfigured) Type() EventType { return "host.configured" }

func (e *HostConfigured) apply(s *State) {
	s.admitHost(e.Host)
	s.editHost(e.Host, func(h *Host) {
		if e.Settings.TargetVersion != h.Settings.TargetVersion {
			h.Update = HostUpdate{}
		}
		h.Settings, h.DeactivatedAt = e.Settings, cmp.Or(h.DeactivatedAt, s.time)
		if !e.Settings.Deactivated {
			h.DeactivatedAt = 0
		}
	})
}
