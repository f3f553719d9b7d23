package domain

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
)

// DownloadKey tells downloads apart. Variants that agree on it share one file.
type DownloadKey struct {
	Path   string `json:"path"`
	Source Source `json:"source"`
}

func (d Download) key() DownloadKey { return DownloadKey{d.Path, d.Source} }

// DownloadID is a short name for a [DownloadKey].
type DownloadID string

func (k DownloadKey) id() DownloadID {
	s := k.Source
	parts := []string{k.Path, string(s.Site), s.Location, s.Version, s.Software, s.GameVersion, string(s.SHA256)}
	if s.fromMaker() {
		parts = append(parts, fmt.Sprint(s.Build, s.Java))
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return DownloadID(fmt.Sprintf("%x", hash[:8]))
}

// DownloadState says whether a download is to be fetched.
type DownloadState string

// The states of a download. One that has a pin keeps it in every state.
const (
	DownloadPending DownloadState = "PENDING"
	DownloadFailing DownloadState = "FAILING" // it will be tried again
	DownloadGivenUp DownloadState = "GIVEN_UP"
	DownloadPinned  DownloadState = "PINNED"
)

// wanted reports whether another attempt is to come.
func (s DownloadState) wanted() bool { return s == DownloadPending || s == DownloadFailing }

// DownloadRecord is how one download of the known variants stands. Events replace it whole, so it never changes.
type DownloadRecord struct {
	ID DownloadID `json:"id"`
	DownloadKey
	State DownloadState `json:"state"`
	// Failures counts the attempts since it was last asked for, and Cause is why the latest failed.
	Failures int    `json:"failures,omitempty"`
	Cause    string `json:"cause,omitempty"`
	RetryAt  Time   `json:"retryAt,omitzero"`
	// Missed says that servers for which the file is optional have stopped waiting for its first pin.
	Missed bool `json:"missed,omitempty"`
	// Pins ends with the newest. Releases may be held to the others.
	Pins []Pin `json:"pins,omitempty"`
}

// blocksStart reports whether servers must wait for this file.
func (r *DownloadRecord) blocksStart(d Download) bool {
	return len(r.Pins) == 0 && (!d.Optional || !r.Missed)
}

// pinFor returns the pin that a release gets, given its [Release.PinnedBefore], or nil if it runs without the file.
func (r *DownloadRecord) pinFor(d Download, before Position) *Pin {
	for n, pin := range slices.Backward(r.Pins) {
		if before == 0 || pin.Position < before || n == 0 && (!d.Optional || !r.Missed) {
			return &r.Pins[n]
		}
	}
	return nil
}

// Describe says how it stands, as a clause.
func (r *DownloadRecord) Describe() string {
	subject := fmt.Sprintf("the download of %s from %.200s", r.Path, r.Source.Concealed())
	switch r.State {
	case DownloadPending:
		return subject + " is under way"
	case DownloadFailing:
		return fmt.Sprintf("%s failed at attempt %d of %d: %s", subject, r.Failures, downloadAttempts, r.Cause)
	case DownloadGivenUp:
		return fmt.Sprintf("%s was given up at attempt %d: %s", subject, r.Failures, r.Cause)
	case DownloadPinned:
	}
	if r.Cause != "" {
		return fmt.Sprintf("the update of %s from %.200s was given up, so its pin stands: %s", r.Path, r.Source.Concealed(), r.Cause)
	}
	return subject + " is pinned"
}

// Newest returns the zero pin if there is none.
func (r *DownloadRecord) Newest() Pin {
	if len(r.Pins) == 0 {
		return Pin{}
	}
	return r.Pins[len(r.Pins)-1]
}

// DownloadChanged replaces the record of a download. [VariantDefined] makes the first.
type DownloadChanged struct {
	Change   DownloadChange `json:"change"`
	Download DownloadRecord `json:"download"`
}

// DownloadChange says what happened to a download.
type DownloadChange string

// What can happen to a download.
const (
	FetchRequested DownloadChange = "REQUESTED" // an operator asked for it again
	FetchFailed    DownloadChange = "FAILED"
	FetchPinned    DownloadChange = "PINNED"
	FetchUnchanged DownloadChange = "UNCHANGED" // the site still has the pinned file
)

// Type implements [Fact].
func (*DownloadChanged) Type() EventType { return "download.changed" }

func (e *DownloadChanged) apply(s *State) {
	if s.downloads[e.Download.DownloadKey] == nil {
		contradict("no variant has the download %s", e.Download.ID)
	}
	s.putDownload(&e.Download)
	for _, g := range s.GroupsNeeding(&e.Download) {
		note(s, &s.changes.Groups, g)
	}
}

func (s *State) putDownload(r *DownloadRecord) {
	s.downloads[r.DownloadKey], s.unpinned[r.DownloadKey] = r, r
	if r.State == DownloadPinned {
		delete(s.unpinned, r.DownloadKey)
	}
}

func (s *State) addDownloadsOf(v *Variant) {
	for _, d := range v.Downloads {
		if key := d.key(); s.downloads[key] == nil {
			s.putDownload(&DownloadRecord{ID: key.id(), DownloadKey: key, State: DownloadPending})
		}
	}
}

func (s *State) dropUnknownDownloads() {
	known := map[DownloadKey]bool{}
	for _, v := range s.variants {
		for _, d := range v.Downloads {
			known[d.key()] = true
		}
	}
	unknown := func(key DownloadKey, _ *DownloadRecord) bool { return !known[key] }
	maps.DeleteFunc(s.downloads, unknown)
	maps.DeleteFunc(s.unpinned, unknown)
}

// Downloads lists the record of every download of the known variants, by path.
func (s *State) Downloads() []*DownloadRecord { return sortedDownloads(s.downloads) }

func sortedDownloads(records map[DownloadKey]*DownloadRecord) []*DownloadRecord {
	return slices.SortedFunc(maps.Values(records), func(a, b *DownloadRecord) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID, b.ID))
	})
}

// DueDownloads lists those to fetch now. One that only an old variant has is left alone.
func (s *State) DueDownloads(now Time) []*DownloadRecord {
	return slices.DeleteFunc(sortedDownloads(s.unpinned), func(r *DownloadRecord) bool {
		return r.RetryAt > now || !s.WantsDownload(r.DownloadKey)
	})
}

// WantsDownload reports whether a download is still worth an attempt.
func (s *State) WantsDownload(key DownloadKey) bool {
	r := s.downloads[key]
	return r != nil && r.State.wanted() && s.GroupsNeeding(r) != nil
}

// GroupsNeeding lists the groups whose new servers get the download, or will after a rollout.
func (s *State) GroupsNeeding(r *DownloadRecord) (groups []*Group) {
	for g := range s.Groups() {
		if slices.ContainsFunc(g.Variants, func(choice VariantChoice) bool {
			rollout := s.RolloutOf(g, choice)
			return s.downloadIn(rollout.Serving, r) != nil || s.downloadIn(rollout.upcoming(), r) != nil
		}) {
			groups = append(groups, g)
		}
	}
	return groups
}

// upcoming is the release that serves if all goes well.
func (r Rollout) upcoming() Release {
	if r.State == RolloutCanary {
		return r.Target
	}
	return r.Serving
}

func (s *State) downloadIn(release Release, r *DownloadRecord) *Download {
	downloads := s.variants[release.Checksum].Downloads
	if n := slices.IndexFunc(downloads, func(d Download) bool { return d.key() == r.DownloadKey }); n >= 0 {
		return &downloads[n]
	}
	return nil
}

// missingDownload returns the one that keeps a variant from starting and has failed most, or nil.
func (s *State) missingDownload(variant Checksum) (worst *DownloadRecord) {
	if len(s.unpinned) == 0 {
		return nil
	}
	for _, d := range s.variants[variant].Downloads {
		if r := s.unpinned[d.key()]; r != nil && r.blocksStart(d) && r.worseThan(worst) {
			worst = r
		}
	}
	return worst
}

func (r *DownloadRecord) worseThan(other *DownloadRecord) bool {
	return other == nil || other.State != DownloadGivenUp && (r.State == DownloadGivenUp || r.Failures > other.Failures)
}

// awaitedDownload returns one of the missing downloads if every enabled choice has one.
func (s *State) awaitedDownload(choices []VariantChoice) (missing *DownloadRecord) {
	for _, choice := range choices {
		if choice.Enabled {
			if missing = s.missingDownload(choice.Checksum); missing == nil {
				return nil
			}
		}
	}
	return missing
}

func (s *State) variantToLaunch(i *Instance) *Variant {
	var before Position
	if r := s.groups[i.Group].Rollouts[i.Variant]; r != nil && !i.Soaking {
		before = r.Serving.PinnedBefore
	}
	return s.withDownloads(s.variants[i.Checksum], before)
}

// withDownloads turns the pinned downloads into layers under the templates, so that a host needs no download site.
func (s *State) withDownloads(v *Variant, before Position) *Variant {
	if len(v.Downloads) == 0 {
		return v
	}
	var pinned []Layer
	for _, d := range v.Downloads {
		if pin := s.downloads[d.key()].pinFor(d, before); pin != nil {
			pinned = append(pinned, Layer{ID: LayerID(d.Path), Checksum: pin.Layer, Downloaded: true})
		}
	}
	launched := *v
	launched.Layers, launched.Downloads = slices.Concat(pinned, v.Layers), nil
	return &launched
}
