// Package fair keeps a network that floods a controller from slowing the others.
//
// Nothing is limited while the controller keeps up, or serves only one network. Otherwise the
// busiest network is held to a rate, which shrinks until the controller keeps up, and then grows again.
package fair

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"spawner/domain"
	"spawner/internal/backoff"
)

// ErrOverShare means that the request was not looked at, and may be sent again.
var ErrOverShare = errors.New("this network is sending more than its share of what the controller can do")

const (
	// A round is how often rates change. In each, the wait for a core is sampled a few times.
	round           = 100 * time.Millisecond
	samplesPerRound = 5
	toleratedWait   = time.Millisecond

	// leastPerRound is what no network is held below.
	leastPerRound = 50
	// modestPerRound is what each credential gets regardless, so that staff can act during a flood.
	modestPerRound = 5
	// neighbourRounds is how long a network counts as in use after its last request.
	neighbourRounds = int(time.Minute / round)
	// refusalDelay slows a client that ignores Retry-After, since even a refusal costs time.
	refusalDelay = 500 * time.Millisecond
)

// Share is one network's part of a controller. The zero value is not limited.
type Share struct {
	taken, refused atomic.Int64 // in this round
	limit          atomic.Pointer[limit]
	// inUseFor counts rounds, and belongs to [Govern].
	inUseFor int
}

// limit lasts for one round.
type limit struct {
	perRound float64
	pace     *rate.Limiter

	mu    sync.Mutex
	asked map[domain.Actor]int
}

// Count notes a request that is never refused.
func (s *Share) Count() { s.taken.Add(1) }

// Admit returns at once, unless it refuses.
func (s *Share) Admit(ctx context.Context, caller domain.Actor) error {
	if l := s.limit.Load(); l != nil && !l.allows(caller) {
		s.refused.Add(1)
		backoff.Sleep(ctx, refusalDelay)
		return ErrOverShare
	}
	s.Count()
	return nil
}

func (l *limit) allows(caller domain.Actor) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.asked[caller]++
	return l.asked[caller] <= modestPerRound || l.pace.Allow()
}

func (s *Share) holdTo(perRound float64) {
	perRound = max(perRound, leastPerRound)
	pace := rate.NewLimiter(rate.Limit(perRound/round.Seconds()), int(perRound/samplesPerRound))
	s.limit.Store(&limit{perRound: perRound, pace: pace, asked: map[domain.Actor]int{}})
}

// Govern sets the rates of the networks' shares until ctx ends.
func Govern(ctx context.Context, shares func() []*Share) {
	for ctx.Err() == nil {
		if all := shares(); len(all) > 1 {
			adjust(all, fallsBehind(ctx))
		} else {
			adjust(all, false)
			backoff.Sleep(ctx, time.Second)
		}
	}
}

// fallsBehind takes a round. A goroutine that yields joins the end of the line for a core, as a new request does.
func fallsBehind(ctx context.Context) bool {
	late := 0
	for range samplesPerRound {
		backoff.Sleep(ctx, round/samplesPerRound)
		yielded := time.Now()
		runtime.Gosched()
		if time.Since(yielded) > toleratedWait {
			late++
		}
	}
	return 2*late > samplesPerRound
}

// adjust ends a round.
func adjust(shares []*Share, behind bool) {
	var (
		busiest *Share
		most    int64
		inUse   int
	)
	for _, s := range shares {
		taken, refused := s.taken.Swap(0), s.refused.Swap(0)
		if s.inUseFor = max(0, s.inUseFor-1); taken > 0 {
			s.inUseFor = neighbourRounds
		}
		if s.inUseFor > 0 {
			inUse++
		}
		if taken > most {
			busiest, most = s, taken
		}
		switch l := s.limit.Load(); {
		case l == nil:
		case behind:
			s.holdTo(l.perRound)
		case refused == 0 && l.perRound > 4*max(float64(taken), leastPerRound):
			s.limit.Store(nil)
		default:
			s.holdTo(l.perRound * 1.1)
		}
	}
	if behind && inUse > 1 && most > leastPerRound {
		perRound := float64(most)
		if l := busiest.limit.Load(); l != nil {
			perRound = min(perRound, l.perRound)
		}
		busiest.holdTo(perRound / 2)
	}
}
