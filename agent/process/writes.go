//go:build unix

package process

import (
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"spawner/domain"
)

// sweepInterval paces trimming, and the polling of output that cannot be watched.
const sweepInterval = time.Second

// watchOutput has the kernel tell of a server's writes, so an idle server costs nothing.
func (r *Runtime) watchOutput(s *server) {
	if r.writes != nil {
		if err := r.writes.Add(s.outputPath()); err != nil {
			r.site.Logger.Warn("cannot watch a server's output, so it will be polled", "instance", s.id, "error", err)
		} else {
			s.watched.Store(true)
		}
	}
	s.noteWrite()
}

func (s *server) noteWrite() {
	s.untrimmed.Store(true)
	close(*s.written.Swap(new(make(chan struct{}))))
}

// keepWatchingWrites passes on the news of writes, and trims the files that had some.
func (r *Runtime) keepWatchingWrites() {
	var events <-chan fsnotify.Event
	var overflows <-chan error
	if r.writes != nil {
		defer r.writes.Close()
		events, overflows = r.writes.Events, r.writes.Errors
	}
	sweeps := time.NewTicker(sweepInterval)
	defer sweeps.Stop()
	for {
		select {
		case <-r.open.Done():
			return
		case event := <-events:
			if s := r.find(domain.InstanceID(filepath.Base(filepath.Dir(event.Name)))); s != nil {
				s.noteWrite()
			}
		case <-overflows:
			for _, s := range r.all() {
				s.noteWrite()
			}
		case <-sweeps.C:
			r.sweep()
		}
	}
}

func (r *Runtime) sweep() {
	for id, s := range r.all() {
		if !s.watched.Load() {
			s.noteWrite()
		}
		if s.untrimmed.Swap(false) {
			if err := trimOutput(s.outputPath()); err != nil {
				r.site.Logger.Warn("cannot trim a server's output", "instance", id, "error", err)
			}
		}
	}
}
