package audit

import (
	"fmt"

	"spawner/domain"
)

func ofDownload(e decodedEvent, f *domain.DownloadChanged) string {
	d := &f.Download
	switch pin := d.Newest(); f.Change {
	case domain.FetchRequested:
		return fmt.Sprintf("the file %s was asked for again from %.200s", d.Path, d.Source.Concealed())
	case domain.FetchPinned:
		return fmt.Sprintf("the file %s was downloaded from %.200s, and pinned%s with the SHA-256 %.12s",
			d.Path, d.Source.Concealed(), when(pin.Version != "", " at version "+pin.Version), pin.SHA256)
	case domain.FetchUnchanged:
		return fmt.Sprintf("the newest %s from %.200s was the pinned one", d.Path, d.Source.Concealed())
	default:
		return d.Describe() + when(d.RetryAt != 0, "; the next was due in "+span(e.Time, d.RetryAt))
	}
}

// ofDownloads leaves what keeps servers from starting to the group's blocker.
func (o *currentStatus) ofDownloads(g *domain.Group) {
	if failing, _ := o.state.DownloadTrouble(g); failing != nil && o.state.GroupBlocker(g, o.now).Message != failing.Describe() {
		o.say("%s", failing.Describe())
	}
}
