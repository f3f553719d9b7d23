package projections

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"spawner/domain"
)

const (
	// countPause lets the results of a busy network share a transaction. It is longer after a round that took long.
	countPause = 100 * time.Millisecond
	// restPerWork is how much longer than the round, as far as readers can wait.
	restPerWork = 50
	// countCheck finds work that no event announces, as after a rebuild.
	countCheck = 30 * time.Second
	// countPatience is how long a reader waits for the count. After that it is told that the count goes on.
	countPatience = time.Second
)

// Ladders keeps ratings, statistics and leaderboards in PostgreSQL, by group and season. They are counted from the
// read models of results and voidings, a batch at a time, so that voiding an old match holds up nothing else.
type Ladders struct {
	follower *Follower
	// rankedSeasons has the current season of each ranked group, so that an enqueue for another does not wait for the follower's lock.
	rankedSeasons sync.Map
	// latest is the position of the last result or voiding that this follower has seen.
	latest atomic.Int64
	news   chan struct{}
}

func resultRow(r *domain.Result) row[domain.Result] {
	return row[domain.Result]{
		id: string(r.Session), group: r.Group, name: string(r.Season), beganAt: r.EndedAt, version: r.Position, document: *r,
	}
}

func voidingRow(v *domain.Voiding) row[domain.Voiding] {
	return row[domain.Voiding]{
		id: strconv.FormatInt(int64(v.Position), 10), name: cmp.Or(string(v.Session), v.Player.String()),
		beganAt: v.At, version: v.Position, document: *v,
	}
}

func (l *Ladders) reset(state *domain.State) {
	l.rankedSeasons.Clear()
	for g := range state.Groups() {
		l.noteGroup(g)
	}
	l.latest.Store(0)
	l.announce()
}

func (l *Ladders) apply(event *domain.Event, changes *domain.Changes) {
	for _, g := range changes.Groups {
		l.noteGroup(g)
	}
	if len(changes.Results)+len(changes.Voidings) > 0 {
		l.latest.Store(int64(event.Position))
		l.announce()
	}
}

func (*Ladders) endStep(*domain.State) {}

func (l *Ladders) noteGroup(g *domain.Group) {
	if g.Matchmaking.Ranked() {
		l.rankedSeasons.Store(g.ID, g.Matchmaking.CurrentSeason())
	} else {
		l.rankedSeasons.Delete(g.ID)
	}
}

func (l *Ladders) announce() {
	select {
	case l.news <- struct{}{}:
	default:
	}
}

// KeepCounting counts until ctx ends, and reports how each round went. One replica calls it for all.
func (l *Ladders) KeepCounting(ctx context.Context, report func(error)) {
	for checks := time.Tick(countCheck); ; {
		began := time.Now()
		more, err := l.countSome(ctx)
		if report(err); more {
			continue
		}
		pause := min(max(countPause, restPerWork*time.Since(began)), countPatience/2)
		if err != nil {
			pause = time.Second
			l.announce()
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		select {
		case <-ctx.Done():
			return
		case <-l.news:
		case <-checks:
		}
	}
}

// countAnew drops a network's ladders, for when the results that they were counted from have changed.
const countAnew = `DELETE FROM ladder_progress WHERE network = $1`

// uncounted asks whether a result or a voiding up to position $2 has yet to show. One at $3 is known to exist.
const uncounted = `
	WITH progress AS (SELECT coalesce((SELECT seen FROM ladder_progress WHERE network = $1), 0) AS seen)
	SELECT seen < $3
		OR coalesce((SELECT min(version) <= $2 FROM results WHERE network = $1 AND version > seen), false)
		OR coalesce((SELECT min(version) <= $2 FROM voidings WHERE network = $1 AND version > seen), false)
		OR EXISTS (SELECT FROM ladders WHERE network = $1 AND counted < least(latest, $2))
	FROM progress`

func (l *Ladders) behind(ctx context.Context, upTo, known domain.Position) (behind bool, err error) {
	config := l.follower.config
	if err := config.Pool.QueryRow(ctx, uncounted, config.Network, upTo, known).Scan(&behind); err != nil {
		return false, fmt.Errorf("look for uncounted results: %w", err)
	}
	return behind, nil
}

// Await returns once all that the follower has seen is counted, or when that takes too long.
func (l *Ladders) Await(ctx context.Context) error {
	known, upTo := domain.Position(l.latest.Load()), l.follower.Position()
	for giveUp := time.Now().Add(countPatience); ; time.Sleep(countPause / 5) {
		if behind, err := l.behind(ctx, upTo, known); !behind || time.Now().After(giveUp) {
			return err
		}
	}
}
