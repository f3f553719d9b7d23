package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	"spawner/controller/download"
	"spawner/domain"
	"spawner/internal/backoff"
	"spawner/projections"
)

// parallelDownloads counts for each network, so that one's slow site holds up no other.
const parallelDownloads = 4

// downloader is the owner's duty to fetch what its rules find due, and to tell them how that went.
type downloader struct {
	network *Network
	fetcher *download.Fetcher
}

func (d downloader) run(ctx context.Context) {
	changed := make(chan struct{}, 1)
	defer d.network.Follower.Watch(func(event *domain.Event, _ *domain.Changes) {
		switch event.Fact.(type) {
		case *domain.VariantDefined, *domain.DownloadChanged:
			select {
			case changed <- struct{}{}:
			default:
			}
		}
	})()
	var attempts sync.WaitGroup
	defer attempts.Wait()
	underWay, ended := map[domain.DownloadKey]context.CancelFunc{}, make(chan domain.DownloadKey, parallelDownloads)
	for ticks := time.Tick(time.Second); ; {
		for _, due := range d.review(ctx, underWay) {
			if underWay[due.DownloadKey] == nil && len(underWay) < parallelDownloads {
				attempt, cancel := context.WithCancel(ctx)
				underWay[due.DownloadKey] = cancel
				attempts.Go(func() {
					defer cancel()
					d.attempt(attempt, due)
					ended <- due.DownloadKey
				})
			}
		}
		select {
		case key := <-ended:
			delete(underWay, key)
		case <-changed:
		case <-ticks:
		case <-ctx.Done():
			return
		}
	}
}

// review calls off the attempts that no group needs any more, and lists what is due.
func (d downloader) review(ctx context.Context, underWay map[domain.DownloadKey]context.CancelFunc) []*domain.DownloadRecord {
	if d.network.Follower.AwaitExpected(ctx) != nil { // otherwise an attempt that has just ended would look due
		return nil
	}
	due, _ := projections.Read(d.network.Follower, func(state *domain.State) ([]*domain.DownloadRecord, error) {
		for key, cancel := range underWay {
			if !state.WantsDownload(key) {
				cancel()
			}
		}
		return state.DueDownloads(domain.TimeOf(time.Now())), nil
	})
	return due
}

func (d downloader) attempt(ctx context.Context, due *domain.DownloadRecord) {
	pin, err := d.fetcher.Fetch(ctx, due.Source, due.Path, d.network.Layers)
	if ctx.Err() != nil {
		return
	}
	var outcome domain.Command[domain.Done] = domain.PinDownload{Download: due.ID, Pin: pin}
	if err != nil {
		d.network.logger.Warn("a download failed", "download", due.ID, "path", due.Path, "error", err)
		failure, sitesFault := errors.AsType[*domain.DownloadError](err)
		if !sitesFault {
			failure = &domain.DownloadError{Cause: "the controller cannot store the file; its log says why"}
		}
		outcome = domain.FailDownload{Download: due.ID, Attempt: due.Failures + 1, Failure: *failure}
	}
	for ; ctx.Err() == nil; backoff.Sleep(ctx, time.Second) {
		_, err := Do(ctx, d.network.Gateway, ownRequest, outcome)
		if _, refused := errors.AsType[*domain.Refusal](err); err == nil || refused { // its variant may be gone
			return
		}
	}
}
