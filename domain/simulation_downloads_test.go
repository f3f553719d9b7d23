package domain

import (
	"fmt"
	"maps"
	"slices"
)

// simSite is every download site at once.
type simSite struct {
	downTill, goneTill Time
	// edition is that of the newest file of every download.
	edition int
}

func downloadLandmarks() []landmark {
	return slices.Concat(
		landmarksOf("download", FetchRequested, FetchFailed, FetchPinned, FetchUnchanged),
		landmarksOf("download", DownloadFailing, DownloadGivenUp),
		landmarksOf("start", "without an optional file", "held to an older file"),
	)
}

// addPlugin releases a variant with one more download, which other variants may share.
func (w *world) addPlugin(till Time) {
	id, name := pick(w, slices.Sorted(maps.Keys(w.plan.variants))...), pick(w, "chat", "map", "perms")
	v := w.plan.variants[id]
	plugin := Software{}.Plugin(name, Source{Site: SiteModrinth, Location: name}, w.chance(40))
	if w.chance(25) {
		plugin = Download{Path: ServerJar, Source: Source{Site: SitePaperMC, Location: "paper", Version: "26.3", Java: 25}}
	}
	v.Downloads = append(slices.DeleteFunc(slices.Clone(v.Downloads), func(d Download) bool { return d.Path == plugin.Path }), plugin)
	w.plan.variants[id] = v
	w.site.downTill, w.site.goneTill = pick(w, 0, till), pick(w, 0, 0, till)
	if w.chance(30) {
		w.amend(id)
	} else {
		w.release(id, 0)
		w.configure()
	}
	for range w.between(0, 3) {
		w.after(w.seconds(1, 60), w.updatePlugin)
	}
}

func (w *world) updatePlugin() {
	if r := pick(w, w.replica.Downloads()...); r != nil && !w.healed {
		w.site.edition += pick(w, 0, 1, 1)
		ask(w, Operator, UpdateDownload{r.ID}, nil)
	}
}

// fetchDownloads is the owner's duty, with outcomes that may be lost, repeated or late.
func (w *world) fetchDownloads() {
	for _, r := range w.replica.DueDownloads(w.now) {
		if gone := w.now < w.site.goneTill; !w.healed && (gone || w.now < w.site.downTill) {
			tell(w, Spawner, FailDownload{r.ID, r.Failures + 1, DownloadError{Cause: "the site fails", Permanent: gone}})
		} else {
			tell(w, Spawner, PinDownload{r.ID, Pin{Layer: Checksum(fmt.Sprint(r.Path, "#", w.site.edition))}})
		}
	}
}

func (w *world) retryDownloads() {
	for _, r := range w.replica.Downloads() {
		decide(w, Request{Actor: Operator}, RetryDownload{r.ID}, nil)
	}
}

func (w *world) checkDownload(fact Fact) {
	if e, changed := fact.(*DownloadChanged); changed {
		w.reached.note("download", string(e.Change))
		w.reached.note("download", string(e.Download.State))
		w.expect(e.Download.Failures <= downloadAttempts, "a download was tried %d times", e.Download.Failures)
	}
}

// checkFiles takes an order as it is decided.
func (w *world) checkFiles(order Order) {
	if order.Operation != Start {
		return
	}
	for _, d := range w.owner.Variant(order.Variant.Checksum).Downloads {
		r := w.owner.downloads[d.key()]
		n := slices.IndexFunc(order.Variant.Layers, func(layer Layer) bool { return layer.ID == LayerID(d.Path) })
		switch {
		case n < 0:
			w.expect(d.Optional && r.Missed, "instance %s was ordered without %s", order.Instance, d.Path)
			w.reached.note("start", "without an optional file")
		case order.Variant.Layers[n].Checksum != r.Newest().Layer:
			w.expect(!w.owner.Instance(order.Instance).Soaking, "canary %s does not try the newest %s", order.Instance, d.Path)
			w.reached.note("start", "held to an older file")
		}
	}
}
