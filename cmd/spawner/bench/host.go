package bench

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/bus"
)

const retryPause = 200 * time.Millisecond

// host speaks an agent's side of the protocol, and runs its servers as goroutines.
type host struct {
	link  *bus.HostLink
	offer domain.HostOffer
	// serve is a server's life, which lasts until ctx ends.
	serve func(ctx context.Context, order domain.Order, token string)

	// mu is held while sending, so that reports leave in the order of their stamps.
	mu       sync.Mutex
	runtimes map[domain.InstanceID]*hosted
	stamp    domain.Stamp
	started  int
}

type hosted struct {
	domain.InstanceReport
	stop context.CancelFunc
}

// run returns once ctx has ended and every server with it.
func (h *host) run(ctx context.Context) error {
	var parts sync.WaitGroup
	defer parts.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	parts.Go(func() { h.keepAlive(ctx) })
	return h.link.Orders(ctx, func(order domain.Order) {
		if serving, fresh := h.handleOrder(ctx, order); fresh {
			parts.Go(func() { h.launch(serving, order) })
		}
	})
}

func (h *host) keepAlive(ctx context.Context) {
	const interval = time.Duration(domain.KeepAliveInterval)
	for pause := rand.N(interval); ; pause = interval { // real hosts are not in step
		select {
		case <-ctx.Done():
			return
		case <-h.link.Reconnected():
		case <-time.After(pause):
		}
		h.sendInventory()
	}
}

func (h *host) sendInventory() {
	h.mu.Lock()
	defer h.mu.Unlock()
	inventory := make([]domain.InstanceReport, 0, len(h.runtimes))
	for _, r := range h.runtimes {
		inventory = append(inventory, r.InstanceReport)
	}
	_ = h.link.KeepAlive(domain.KeepAlive{Report: h.stamped(inventory), Offer: h.offer}) // the next one says the same
}

func (h *host) stamped(runtimes []domain.InstanceReport) domain.Report {
	h.stamp.Sequence++
	return domain.Report{Stamp: h.stamp, Runtimes: runtimes}
}

func (h *host) report(r domain.InstanceReport) {
	_ = h.link.Report(h.stamped([]domain.InstanceReport{r})) // the next keep-alive heals a loss
}

// handleOrder returns the context of a server that is now to be launched.
func (h *host) handleOrder(ctx context.Context, order domain.Order) (serving context.Context, fresh bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch r := h.runtimes[order.Instance]; {
	case r == nil && order.Operation == domain.Start:
		r = &hosted{InstanceReport: domain.InstanceReport{
			Instance: order.Instance, State: domain.RuntimePreparing, Group: order.Group, Mark: order.Mark,
		}}
		serving, r.stop = context.WithCancel(ctx)
		h.runtimes[order.Instance] = r
		return serving, true
	case r == nil, order.Operation == domain.Stop:
		h.remove(order.Instance)
	case order.Operation == domain.Halt:
		h.exit(r)
	default:
		answer := r.InstanceReport
		if order.Operation == domain.Ping {
			answer.Ping = &domain.PingResult{Answered: r.State == domain.RuntimeRunning}
		}
		h.report(answer)
	}
	return nil, false
}

func (h *host) remove(id domain.InstanceID) {
	if r := h.runtimes[id]; r != nil {
		r.stop()
	}
	delete(h.runtimes, id)
	h.report(domain.InstanceReport{Instance: id, State: domain.RuntimeRemoved})
}

func (h *host) exit(r *hosted) {
	r.stop()
	r.State, r.Failure = domain.RuntimeExited, domain.Failure{Reason: domain.ServerExited}
	h.report(r.InstanceReport)
}

// shutDown has every server end by itself.
func (h *host) shutDown() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.runtimes {
		if r.State == domain.RuntimeRunning {
			h.exit(r)
		}
	}
}

func (h *host) launch(ctx context.Context, order domain.Order) {
	credentials, err := h.link.Credentials(ctx, order.Instance)
	for errors.Is(err, bus.ErrUnavailable) && pause(ctx, retryPause) {
		credentials, err = h.link.Credentials(ctx, order.Instance)
	}
	if h.finishLaunch(ctx, order.Instance, err == nil) {
		h.serve(ctx, order, credentials.Token)
	}
}

func (h *host) finishLaunch(ctx context.Context, id domain.InstanceID, allowed bool) (running bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	if !allowed {
		h.remove(id)
		return false
	}
	h.started++
	r := h.runtimes[id]
	r.State, r.Endpoint = domain.RuntimeRunning, fmt.Sprintf("%s:%d", h.offer.GameAddress, 20_000+h.started%40_000)
	h.report(r.InstanceReport)
	return true
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
