package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

const (
	jobRetryLimit = time.Duration(domain.WorldJobIdleLimit)
	pollInterval  = 100 * time.Millisecond
	// transferStall is longer than a controller waits for a host, and leaves a job time to go on elsewhere.
	transferStall = 40 * time.Second
)

// Worlds lists the persistent worlds on the network's hosts.
func (c *Client) Worlds(ctx context.Context) (wire.Worlds, error) {
	return get[wire.Worlds](ctx, c, path("/worlds"))
}

// AdoptWorld lets this event log start a world that another started last.
func (c *Client) AdoptWorld(ctx context.Context, host domain.HostID, group domain.GroupID) error {
	return post(ctx, c, path("/hosts/%v/worlds/%v/adopt", host, group), nothing{})
}

// DeleteWorld deletes a world for good, or only the replaced one that is named.
func (c *Client) DeleteWorld(ctx context.Context, host domain.HostID, group domain.GroupID, replaced string) error {
	query := url.Values{"confirm": {string(group)}}
	if replaced != "" {
		query.Set("replaced", replaced)
	}
	_, err := call[nothing](ctx, c, http.MethodDelete, path("/hosts/%v/worlds/%v", host, group)+"?"+query.Encode(), nothing{})
	return err
}

// WorldJob is a backup or restore on a host. Its calls outlast the loss of a controller, and go on where they were.
type WorldJob struct {
	client *Client
	path   string
}

// BeginWorldJob starts one, which [WorldJob.Close] ends.
func (c *Client) BeginWorldJob(ctx context.Context, host domain.HostID, spec domain.WorldJobSpec) (*WorldJob, error) {
	j := &WorldJob{client: c.Patient(), path: path("/hosts/%v/world-jobs/%v", host, rand.Text()[:16])}
	if _, err := call[domain.WorldJob](ctx, c, http.MethodPut, j.path, spec); err != nil {
		return nil, err
	}
	return j, nil
}

// Close calls off a job that is not finished. If the host does not hear of it, it gives the job up by itself.
func (j *WorldJob) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_, _ = call[nothing](ctx, j.client, http.MethodDelete, j.path, nothing{})
}

// AwaitReady shows each state of the job to watch, whose error ends the wait.
func (j *WorldJob) AwaitReady(ctx context.Context, watch func(domain.WorldJob) error) (domain.WorldJob, error) {
	for {
		state, err := get[domain.WorldJob](ctx, j.client, j.path)
		switch {
		case err != nil || state.Phase == domain.JobReady:
			return state, err
		case state.Phase == domain.JobFailed:
			return state, errors.New(state.Problem)
		}
		if err := watch(state); err != nil {
			return state, err
		}
		select {
		case <-ctx.Done():
			return state, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// Finish ends a job that is ready, and has it recorded. For a restore this is the swap.
func (j *WorldJob) Finish(ctx context.Context) (domain.WorldJob, error) {
	return call[domain.WorldJob](ctx, j.client, http.MethodPost, j.path+"/finish", nothing{})
}

// Download writes the archive of a backup that is ready, and fails unless it has the host's checksum.
func (j *WorldJob) Download(ctx context.Context, ready domain.WorldJob, w io.Writer, progress func(reached int64)) error {
	hash, reached := sha256.New(), int64(0)
	err := j.transfer(ctx, progress, func(ctx context.Context, c *Client, moved func(int64)) error {
		r := request{method: http.MethodGet, path: fmt.Sprintf("%s/archive?offset=%d", j.path, reached)}
		return c.sendWithRetries(ctx, r, func(response *http.Response) error {
			for piece := make([]byte, 256<<10); reached < int64(ready.Size); {
				n, cut := response.Body.Read(piece)
				if _, err := io.MultiWriter(w, hash).Write(piece[:n]); err != nil {
					return permanentError{err}
				}
				if reached += int64(n); n > 0 {
					moved(reached)
				}
				if cut != nil && reached < int64(ready.Size) {
					return fmt.Errorf("the download broke off: %w", cut)
				}
			}
			return nil
		})
	})
	if got := domain.Checksum(hex.EncodeToString(hash.Sum(nil))); err == nil && got != ready.Checksum {
		return fmt.Errorf("the archive was damaged on its way: its SHA-256 is %s, and the host's is %.64s", got, ready.Checksum)
	}
	return err
}

// Upload sends the archive of a restore. Progress may be called from another goroutine.
func (j *WorldJob) Upload(ctx context.Context, archive *io.SectionReader, progress func(reached int64)) error {
	return j.transfer(ctx, progress, func(ctx context.Context, c *Client, moved func(int64)) error {
		state, err := get[domain.WorldJob](ctx, c, j.path)
		if err != nil || state.Phase != domain.JobReceiving {
			return err
		}
		offset := int64(state.Done)
		_, err = exchange[nothing](ctx, c, request{
			method: http.MethodPut, path: fmt.Sprintf("%s/archive?offset=%d", j.path, offset),
			body: io.NewSectionReader(progressReader{archive, moved}, offset, archive.Size()-offset),
		})
		return err
	})
}

// permanentError is a failure on this side, which no other attempt would mend.
type permanentError struct{ error }

// transfer repeats an attempt, on each controller in turn. It gives up when it has made no
// progress for jobRetryLimit, after which the host drops the job anyway.
func (j *WorldJob) transfer(
	ctx context.Context, progress func(int64), attempt func(_ context.Context, _ *Client, moved func(reached int64)) error,
) error {
	single := *j.client
	single.once = true
	var furthest atomic.Int64
	for deadline := time.Now().Add(jobRetryLimit); ; {
		before := furthest.Load()
		trying, cancel := context.WithCancelCause(ctx)
		watchdog := time.AfterFunc(transferStall, func() { cancel(errNoAnswer) })
		err := attempt(trying, &single, func(reached int64) {
			watchdog.Reset(transferStall)
			furthest.Store(max(furthest.Load(), reached))
			progress(reached)
		})
		watchdog.Stop()
		if cancel(nil); errors.Is(context.Cause(trying), errNoAnswer) {
			single.urlIndex.Add(1)
		}
		if furthest.Load() > before {
			deadline = time.Now().Add(jobRetryLimit)
		}
		if _, permanent := errors.AsType[permanentError](err); permanent || !Temporary(err) || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

// progressReader tells how far it has been read.
type progressReader struct {
	io.ReaderAt
	reached func(int64)
}

func (f progressReader) ReadAt(into []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(into, offset)
	f.reached(offset + int64(n))
	return n, err
}
