package domain

import (
	"slices"
	"strings"
)

// AppliesKept is how many applies a network remembers, with their files.
const AppliesKept = 20

// ApplyNumber counts a network's applies from 1.
type ApplyNumber int

// Apply is one entry in the history of a network's files.
type Apply struct {
	Number ApplyNumber `json:"number"`
	By     Actor       `json:"by"`
	At     Time        `json:"at"`
	// Tree names the whole directory. It is empty if the caller sent a configuration without its files.
	Tree Checksum `json:"tree,omitempty"`
	ChangedFiles
	// Restores is the earlier apply that it went back to, if any.
	Restores ApplyNumber `json:"restores,omitzero"`
	// InPlace says that it was made in an editor, so that no directory has it, not even its author's.
	InPlace bool `json:"inPlace,omitzero"`
}

// Applies lists those that are kept, oldest first. Later events leave the list as it is.
func (s *State) Applies() []Apply { return s.applies }

// Templates lists the layers that groups without a file take by name. Later events leave the list as it is.
func (s *State) Templates() []Layer { return s.templates }

// LatestApply is zero before the first.
func (s *State) LatestApply() Apply { return LatestOf(s.applies) }

// LatestOf returns the last of a history, which is zero if that is empty.
func LatestOf(history []Apply) Apply {
	if len(history) == 0 {
		return Apply{}
	}
	return history[len(history)-1]
}

// ConfigurationApplied adds to the history of the network's files, and drops its oldest entry if that is full.
type ConfigurationApplied struct {
	Apply Apply `json:"apply"`
}

// Type implements [Fact].
func (*ConfigurationApplied) Type() EventType { return "configuration.applied" }

func (e *ConfigurationApplied) apply(s *State) {
	s.applies = slices.Concat(s.applies[max(0, len(s.applies)+1-AppliesKept):], []Apply{e.Apply})
}

// ApplyFiles is [Configure] for files that are kept. It overwrites no apply that its caller has not seen, and
// disables no group in use unasked.
type ApplyFiles struct {
	Configuration Configuration
	Tree          Checksum
	Changed       ChangedFiles
	Restores      ApplyNumber
	// Basis is the latest apply that the caller knows of.
	Basis ApplyNumber
	// Remove lists the groups that may be disabled although they have servers.
	Remove  []GroupID
	InPlace bool `json:",omitzero"`
}

func (c ApplyFiles) decide(s *step) (Done, error) {
	if c.Tree == "" {
		return Done{}, refuse(Invalid, "an apply needs its files")
	}
	repeated := c.Tree == s.LatestApply().Tree
	if err := s.LatestApply().CheckBasis(c.Basis); err != nil && !repeated {
		return Done{}, err
	}
	files := c.Configuration.withFileNames()
	if err := files.check(s); err != nil {
		return Done{}, err
	}
	if err := c.checkRemovals(s); err != nil {
		return Done{}, err
	}
	if !repeated {
		s.recordApply(Apply{Tree: c.Tree, ChangedFiles: c.Changed, Restores: c.Restores, InPlace: c.InPlace})
	}
	s.configure(files, s.LatestApply())
	return Done{}, nil
}

// CheckBasis refuses a change that builds on another apply than this latest one.
func (a Apply) CheckBasis(basis ApplyNumber) error {
	switch {
	case basis < a.Number:
		return refuse(Stale, "%s made apply %d meanwhile, so nothing was applied: look at it, and apply again", a.By, a.Number)
	case basis > a.Number:
		return refuse(Stale, "the change builds on apply %d, and the latest is %d", basis, a.Number)
	}
	return nil
}

func (c ApplyFiles) checkRemovals(s *step) error {
	var running []string
	for g := range s.Groups() {
		// After `down` or a reboot, a controller that starts finds no servers even in the groups that always have some.
		wanted := s.request.Actor == Files && g.Capacity.MinimumInstances+g.Capacity.MinimumWarm > 0
		if c.Configuration.lacks(g) && g.Enabled && (g.pool.active > 0 || wanted) && !slices.Contains(c.Remove, g.ID) {
			running = append(running, string(g.ID))
		}
	}
	if running != nil {
		return refuse(Unconfirmed, "it would disable groups that are in use, since it lacks their files: %.500s", strings.Join(running, ", "))
	}
	return nil
}

func (s *step) recordApply(a Apply) {
	a.Number, a.By, a.At = s.LatestApply().Number+1, s.request.Actor, s.now
	s.apart()
	s.emit(&ConfigurationApplied{a})
}
