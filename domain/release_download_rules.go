package domain

import (
	"cmp"
	"fmt"
	"slices"
)

const (
	// These outlast a site's outage of a quarter of an hour.
	downloadAttempts   = 10
	downloadRetryDelay = 2 * Second
	downloadWaitLimit  = 10 * Minute
	// optionalAttempts is how many attempts servers wait for a file that they can do without.
	optionalAttempts = 3
	causeLimit       = 400
)

// PinDownload reports a file that has been stored as a layer.
type PinDownload struct {
	Download DownloadID
	Pin      Pin
}

func (c PinDownload) decide(s *step) (Done, error) {
	old, err := s.knownDownload(c.Download)
	if err != nil || !old.State.wanted() { // a repeat must not move the pin
		return Done{}, err
	}
	r := old.resetTo(DownloadPinned)
	// One file can come in two layers: Paper's launcher comes with Mojang's server whenever that can be had.
	if held := old.Newest(); held.Layer == c.Pin.Layer || held.SHA256 != "" && held.SHA256 == c.Pin.SHA256 {
		s.emit(&DownloadChanged{Change: FetchUnchanged, Download: r})
		return Done{}, nil
	}
	c.Pin.Version, c.Pin.Position = cleanText(c.Pin.Version, 128), s.position+1
	r.Pins = append(s.pinsInUse(old), c.Pin)
	s.emit(&DownloadChanged{Change: FetchPinned, Download: r})
	for _, g := range s.GroupsNeeding(old) {
		// A persistent server has no canary, so it takes the file at its next start.
		if g.Type != Persistent {
			s.rollOutPin(g, old, c.Pin.Position)
		}
		for _, choice := range g.choices { // the old file may be what made starts fail
			if _, failing := g.policyOf(choice); failing && s.downloadIn(Release{Checksum: choice.Checksum}, old) != nil {
				s.dropPolicy(g, choice.ID)
			}
		}
	}
	return Done{}, nil
}

func (s *State) knownDownload(id DownloadID) (*DownloadRecord, error) {
	for _, r := range s.downloads {
		if r.ID == id {
			return r, nil
		}
	}
	return nil, refuse(NotFound, "no download has the ID %.80q", id)
}

func (r *DownloadRecord) resetTo(state DownloadState) DownloadRecord {
	return DownloadRecord{ID: r.ID, DownloadKey: r.DownloadKey, State: state, Missed: r.Missed, Pins: r.Pins}
}

// pinsInUse lists the newest pin, and those that some release is held to.
func (s *State) pinsInUse(r *DownloadRecord) []Pin {
	used := map[Position]bool{}
	for _, g := range s.groups {
		for _, rollout := range g.Rollouts {
			for _, release := range append([]Release{rollout.Serving}, rollout.Earlier...) {
				if d := s.downloadIn(release, r); d != nil {
					used[cmp.Or(r.pinFor(*d, release.PinnedBefore), &Pin{}).Position] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Pins), func(pin Pin) bool { return !used[pin.Position] && pin != r.Newest() })
}

// rollOutPin begins a rollout of a new file, for each variant whose servers could already start with an older file or
// without it. Earlier releases keep their own files, so that the rollout can be undone.
func (s *step) rollOutPin(g *Group, old *DownloadRecord, pinned Position) {
	ranOtherwise := func(release Release) bool {
		d := s.downloadIn(release, old)
		return d != nil && !old.blocksStart(*d)
	}
	for _, choice := range g.Variants {
		last := s.RolloutOf(g, choice)
		if !ranOtherwise(last.Serving) && !ranOtherwise(last.upcoming()) {
			continue
		}
		held := append([]Release{last.Serving}, last.Earlier...)
		for n := range held {
			held[n].PinnedBefore = cmp.Or(held[n].PinnedBefore, pinned)
		}
		last.Serving, last.Earlier = held[0], held[1:]
		s.beginRolloutAfter(g, choice.ID, last, last.upcoming().Checksum)
	}
}

// FailDownload reports an attempt that gave no file.
type FailDownload struct {
	Download DownloadID
	// Attempt counts from 1, and keeps a repeated report from counting twice.
	Attempt int
	Failure DownloadError
}

func (c FailDownload) decide(s *step) (Done, error) {
	old, err := s.knownDownload(c.Download)
	if err != nil || !old.State.wanted() || c.Attempt != old.Failures+1 {
		return Done{}, err
	}
	r := old.resetTo(DownloadFailing)
	r.Failures, r.Cause = c.Attempt, cleanText(c.Failure.Cause, causeLimit)
	switch {
	case !c.Failure.Permanent && r.Failures < downloadAttempts:
		r.RetryAt = s.now.Add(max(downloadRetryDelay<<(r.Failures-1), min(c.Failure.Wait, downloadWaitLimit)))
	case len(r.Pins) > 0: // only an update has failed
		r.State = DownloadPinned
	default:
		r.State = DownloadGivenUp
	}
	if len(r.Pins) == 0 && (r.State == DownloadGivenUp || r.Failures >= optionalAttempts || c.Failure.Wait > Minute) {
		r.Missed = true
	}
	s.emit(&DownloadChanged{Change: FetchFailed, Download: r})
	return Done{}, nil
}

// RetryDownload gives a download that is failing or was given up all its attempts again, the first at once.
type RetryDownload struct {
	Download DownloadID
}

func (c RetryDownload) decide(s *step) (Done, error) {
	r, err := s.knownDownload(c.Download)
	switch {
	case err != nil:
		return Done{}, err
	case r.State == DownloadPinned:
		return Done{}, refuse(Conflict, "%s is pinned already; an update looks for a newer file", r.Path)
	}
	return Done{}, s.requestDownload(r)
}

// UpdateDownload asks the site for its newest file. If that is another, it is rolled out.
type UpdateDownload struct {
	Download DownloadID
}

func (c UpdateDownload) decide(s *step) (Done, error) {
	r, err := s.knownDownload(c.Download)
	switch {
	case err != nil:
		return Done{}, err
	case r.Source.Fixed():
		return Done{}, refuse(Conflict, "%s names its version, its build or its SHA-256: change that instead", r.Path)
	}
	return Done{}, s.requestDownload(r)
}

func (s *step) requestDownload(r *DownloadRecord) error {
	if s.GroupsNeeding(r) == nil {
		return refuse(Conflict, "no group needs %s from %.200s any more", r.Path, r.Source)
	}
	if r.State != DownloadPending {
		s.emit(&DownloadChanged{Change: FetchRequested, Download: r.resetTo(DownloadPending)})
	}
	return nil
}

// DownloadTrouble returns the worst of the failing downloads that a group's servers are to get, or nil.
// It is vital if it keeps a release that serves from starting.
func (s *State) DownloadTrouble(g *Group) (worst *DownloadRecord, vital bool) {
	if len(s.unpinned) == 0 || !g.Enabled {
		return nil, false
	}
	for _, choice := range g.Variants {
		if !choice.Enabled {
			continue
		}
		rollout := s.RolloutOf(g, choice)
		if r := s.missingDownload(rollout.Serving.Checksum); r != nil && r.Failures > 0 {
			return r, true
		}
		for _, release := range [...]Release{rollout.Serving, rollout.upcoming()} {
			for _, d := range s.variants[release.Checksum].Downloads {
				if r := s.unpinned[d.key()]; r != nil && r.Failures > 0 && r.worseThan(worst) {
					worst = r
				}
			}
		}
	}
	return worst, false
}

func (s *step) watchDownloads(g *Group) {
	t := groupTrouble("download", g, "")
	r, vital := s.DownloadTrouble(g)
	if r == nil {
		s.clear(t)
		return
	}
	tentative := r.State == DownloadFailing && r.Failures < failureThreshold
	found := symptom{kind: DownloadFailed, severity: Warning, occurrences: r.Failures, tentative: tentative}
	advice := "It will be tried again."
	if r.State == DownloadGivenUp {
		advice = fmt.Sprintf("Mend its source, or run `spawner downloads retry %s`.", r.ID)
		if vital {
			found.severity = Critical
		}
	}
	found.explain = func() (string, string) {
		return string(r.State), fmt.Sprintf("In group %s, %s. %s", g.ID, r.Describe(), advice)
	}
	if incident := s.incidents[t.fingerprint()]; incident != nil && incident.Cause != string(r.State) {
		// Update it now, or until its next refresh it would still promise another attempt.
		s.emit(&IncidentUpdated{IncidentRef: incident.ref(), Finding: found.finding()})
	}
	s.raise(t, found)
}
