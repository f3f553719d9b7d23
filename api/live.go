package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"spawner/api/dashboard"
	"spawner/controller"
	"spawner/domain"
)

const (
	// A page is rendered again once the log has moved. Between two renders lie at least
	// minRenderInterval, and at least renderCostFactor times what the last render took.
	minRenderInterval = 500 * time.Millisecond
	renderCostFactor  = 50
	// maxRenderInterval also picks up what is in no event, such as TPS.
	maxRenderInterval = 5 * time.Second
)

// renderedPage is a page's content as one server-sent event.
type renderedPage struct {
	event    []byte
	position domain.Position
	still    bool
	// output is set if the page shows a server's.
	output outputSource
	// staleAt is when it may be rendered again.
	staleAt time.Time
}

// pageKey identifies a page's content: browsers with the same key see the same page.
type pageKey struct {
	network *controller.Network
	url     string
	rights  string
}

// pageCache holds the latest rendering for one [pageKey].
type pageCache struct {
	watchers int // under the lock of pageCaches

	mu     sync.Mutex
	latest renderedPage
}

// pageCaches lets a page cost the same however many have it open.
type pageCaches struct {
	mu   sync.Mutex
	open map[pageKey]*pageCache
}

func (e *pageCaches) join(a pageKey) (_ *pageCache, leave func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.open == nil {
		e.open = map[pageKey]*pageCache{}
	}
	if e.open[a] == nil {
		e.open[a] = new(pageCache)
	}
	shared := e.open[a]
	shared.watchers++
	return shared, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if shared.watchers--; shared.watchers == 0 {
			delete(e.open, a)
		}
	}
}

// current returns a rendering that is not stale, and that shows the log at least up to the given position.
func (e *pageCache) current(c *call, p page, reached domain.Position) (renderedPage, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	began, position := time.Now(), c.network.Follower.Position()
	if began.Before(e.latest.staleAt) && e.latest.position >= reached {
		return e.latest, nil
	}
	view, err := p.gather(c)
	if err != nil {
		problem := translate(err)
		if problem == nil || problem.Status >= http.StatusInternalServerError {
			return renderedPage{}, err // the browser keeps what it has, and says that it is out of date
		}
		view = dashboard.Problem{Error: problem}
	}
	content, err := c.draw(view)
	if err != nil {
		return renderedPage{}, err
	}
	event := bytes.NewBufferString("data: ")
	encoder := json.NewEncoder(event)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(content); err != nil {
		return renderedPage{}, fmt.Errorf("encode a page: %w", err)
	}
	rest := min(max(renderCostFactor*time.Since(began), minRenderInterval), maxRenderInterval)
	e.latest = renderedPage{append(event.Bytes(), '\n'), position, content.Still, c.outputOf(view), time.Now().Add(rest)}
	return e.latest, nil
}

// push sends the page's content, and again whenever it differs, for as long as the login lasts.
func (p page) push(c *call) error {
	ctx, cancel := c.untilClosing()
	defer cancel()
	shared, leave := c.service.pageCaches.join(pageKey{c.network, c.place().String(), c.rights().String()})
	defer leave()
	// The first is no older than the page that the browser has just loaded.
	latest, err := shared.current(c, p, c.network.Follower.Position())
	if err != nil {
		return err
	}
	updates := &sharedStream{stream: openStream[dashboard.Content](c)}
	if updates.send(latest.event) != nil {
		return nil
	}
	var output sync.WaitGroup
	defer output.Wait()
	defer cancel()
	source, fleet := latest.output, c.network.Fleet
	if source.instance != "" {
		output.Go(func() { source.push(ctx, fleet, updates) })
	}
	// Once the page shows another server, the browser connects again and gets that one's output.
	for !latest.still && latest.output == source && c.awaitStale(ctx, latest) {
		shown := latest
		if latest, err = shared.current(c, p, 0); err != nil {
			return err
		}
		event := latest.event
		if bytes.Equal(event, shown.event) {
			event = keepAliveComment
		}
		if updates.send(event) != nil {
			break
		}
	}
	return nil
}

// awaitStale returns false if ctx ends first.
func (c *call) awaitStale(ctx context.Context, shown renderedPage) bool {
	anyway := time.After(maxRenderInterval)
	select {
	case <-time.After(time.Until(shown.staleAt)):
	case <-ctx.Done():
	}
	if advanced := c.network.Follower.Advanced(); c.network.Follower.Position() == shown.position {
		select {
		case <-advanced:
		case <-anyway:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
