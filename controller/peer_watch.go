package controller

import (
	"context"
	"io"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"spawner/controller/cluster"
	"spawner/internal/backoff"
)

const (
	probeInterval = 500 * time.Millisecond
	probeTimeout  = 2 * time.Second
)

// peerCondition is a controller's answer to a probe.
type peerCondition string

const (
	peerWorking         peerCondition = "working"
	peerWithoutDatabase peerCondition = "stranded"
	peerUnreachable     peerCondition = "unreachable"
)

// peerWatch learns what the database cannot tell: which controllers this one can
// reach, and whether an outage of the database is everybody's or only its own.
type peerWatch struct {
	replica *Replica

	mu          sync.Mutex
	unreachable []cluster.ControllerID
	inTouch     context.Context
	loseTouch   context.CancelFunc
}

func newPeerWatch(r *Replica) *peerWatch {
	w := &peerWatch{replica: r}
	w.inTouch, w.loseTouch = context.WithCancel(context.Background())
	return w
}

// InTouch ends when other controllers may know more than this one can learn.
func (r *Replica) InTouch() context.Context {
	r.peers.mu.Lock()
	defer r.peers.mu.Unlock()
	return r.peers.inTouch
}

func (w *peerWatch) unreached() []cluster.ControllerID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.unreachable
}

// ProbeHandler serves [ProbePath].
func (r *Replica) ProbeHandler() http.Handler {
	return r.config.Peers.serve(func(request *http.Request) ([]byte, error) {
		view, _ := r.Member.View()
		switch meant, err := io.ReadAll(request.Body); {
		case err != nil || cluster.ControllerID(meant) != r.Member.ID():
			return []byte(peerUnreachable), err
		case view.Stale:
			return []byte(peerWithoutDatabase), nil
		}
		return []byte(peerWorking), nil
	})
}

func (w *peerWatch) run(ctx context.Context) {
	for ; ctx.Err() == nil; backoff.Sleep(ctx, probeInterval) {
		view, _ := w.replica.Member.View()
		if conditions := w.probeAll(ctx, view); ctx.Err() == nil {
			w.judge(view, conditions)
		}
	}
}

// probe names the controller that it means, since a wrong URL may lead to another.
func (w *peerWatch) probe(ctx context.Context, peer cluster.Controller) peerCondition {
	answer, err := w.replica.config.Peers.post(ctx, peer.PeerURL+ProbePath, []byte(peer.ID))
	if err != nil {
		return peerUnreachable
	}
	return peerCondition(answer)
}

func (w *peerWatch) probeAll(ctx context.Context, view *cluster.View) map[cluster.ControllerID]peerCondition {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var (
		conditions = map[cluster.ControllerID]peerCondition{}
		noting     sync.Mutex
		probes     sync.WaitGroup
	)
	for _, peer := range view.Controllers {
		if peer.ID != w.replica.Member.ID() {
			probes.Go(func() {
				condition := w.probe(ctx, peer)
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
func (w *peerWatch) judge(view *cluster.View, conditions map[cluster.ControllerID]peerCondition) {
	all := slices.Collect(maps.Values(conditions))
	outageIsShared := len(all) == 0 || slices.Contains(all, peerWithoutDatabase) && !slices.Contains(all, peerWorking)
	cutOff := view.Stale && !outageIsShared
	logger := w.replica.config.Logger

	w.mu.Lock()
	defer w.mu.Unlock()
	switch wasCutOff := w.inTouch.Err() != nil; {
	case cutOff && !wasCutOff:
		logger.Warn("this controller is cut off, and sends its clients to the others")
		w.loseTouch()
	case wasCutOff && !cutOff:
		w.inTouch, w.loseTouch = context.WithCancel(context.Background())
	}
	before := w.unreachable
	w.unreachable = nil
	for _, peer := range view.Controllers {
		if conditions[peer.ID] == peerUnreachable {
			if w.unreachable = append(w.unreachable, peer.ID); !slices.Contains(before, peer.ID) {
				logger.Warn("cannot reach another controller; if that lasts, check its --listen and --peer-url",
					"controller", peer.Name, "url", peer.PeerURL)
			}
		}
	}
}
