package node

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"spawner/controller"
	"spawner/controller/cluster"
)

const (
	probeInterval = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
)

// peerWatch learns what the database cannot tell: which controllers this one can
// reach, and whether an outage of the database is everybody's or only its own.
type peerWatch struct {
	*controllerNode

	mu          sync.Mutex
	unreachable []cluster.ControllerID
	inTouch     context.Context
	loseTouch   context.CancelFunc
}

func newPeerWatch(c *controllerNode) *peerWatch {
	w := &peerWatch{controllerNode: c}
	w.inTouch, w.loseTouch = context.WithCancel(context.Background())
	return w
}

// InTouch implements [api.Replica].
func (w *peerWatch) InTouch() context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.inTouch
}

func (w *peerWatch) unreached() []cluster.ControllerID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unreachable
}

// probeHandler answers the other controllers' probes.
func (w *peerWatch) probeHandler() http.Handler {
	return w.peers.ProbeHandler(string(w.member.ID()), func() bool {
		view, _ := w.member.View()
		return view.Stale
	})
}

func (w *peerWatch) run(ctx context.Context) error {
	for {
		view, _ := w.member.View()
		if conditions := w.probe(ctx, view); ctx.Err() == nil {
			w.judge(view, conditions)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(probeInterval):
		}
	}
}

func (w *peerWatch) probe(ctx context.Context, view *cluster.View) map[cluster.ControllerID]controller.Condition {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var (
		conditions = map[cluster.ControllerID]controller.Condition{}
		noting     sync.Mutex
		probes     sync.WaitGroup
	)
	for _, peer := range view.Controllers {
		if peer.ID != w.member.ID() {
			probes.Go(func() {
				condition := w.peers.Probe(ctx, peer.PeerURL, string(peer.ID))
				noting.Lock()
				defer noting.Unlock()
				conditions[peer.ID] = condition
			})
		}
	}
	probes.Wait()
	return conditions
}

// judge lets a controller without a database serve from memory only while nobody can have anything newer.
func (w *peerWatch) judge(view *cluster.View, conditions map[cluster.ControllerID]controller.Condition) {
	all := slices.Collect(maps.Values(conditions))
	outageIsShared := len(all) == 0 || slices.Contains(all, controller.Stranded) && !slices.Contains(all, controller.Working)
	cutOff := view.Stale && !outageIsShared

	w.mu.Lock()
	defer w.mu.Unlock()
	switch wasCutOff := w.inTouch.Err() != nil; {
	case cutOff && !wasCutOff:
		w.logger.Warn("this controller is cut off, and sends its clients to the others")
		w.loseTouch()
	case wasCutOff && !cutOff:
		w.inTouch, w.loseTouch = context.WithCancel(context.Background())
	}
	before := w.unreachable
	w.unreachable = nil
	for _, peer := range view.Controllers {
		if conditions[peer.ID] == controller.Unreachable {
			if w.unreachable = append(w.unreachable, peer.ID); !slices.Contains(before, peer.ID) {
				w.logger.Warn("cannot reach another controller; if that lasts, check its --listen and --peer-url", "controller", peer.Name, "url", peer.PeerURL)
			}
		}
	}
}
