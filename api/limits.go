package api

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/domain"
)

// HeaderLimit bounds a request's line and headers, in bytes.
const HeaderLimit = 64 << 10

const (
	// listItemLimit bounds the memory of a decoded body: the two bytes "{}" in a list can decode to a whole group.
	listItemLimit = domain.ResultsLimit / 2

	// The requests, streams included, that one credential may have open on one controller.
	openLimit        = 256
	trustedOpenLimit = 16_384

	// searchesAtOnce keeps viewers from taking the database's connections from the owner.
	searchesAtOnce = 3
)

func tooMany(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusTooManyRequests, wire.CodeTooMany, format, args...)
}

// body is the request's, up to a limit. One that announces more fails before any of it is read.
func (c *call) body(limit int64) io.Reader {
	if c.Request().ContentLength > limit {
		return oversized{limit}
	}
	return http.MaxBytesReader(c.Response().Writer, c.Request().Body, limit)
}

type oversized struct{ limit int64 }

func (o oversized) Read([]byte) (int, error) { return 0, &http.MaxBytesError{Limit: o.limit} }

// checkListItems leaves bad syntax for the decoder to explain.
func checkListItems(body []byte) error {
	if bytes.Count(body, []byte(","))+bytes.Count(body, []byte("[")) <= listItemLimit {
		return nil
	}
	tokens := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for items := 0; items <= listItemLimit; {
		if within, _ := tokens.StackIndex(tokens.StackDepth()); within == '[' && tokens.PeekKind() != ']' {
			items++
		}
		if _, err := tokens.ReadToken(); err != nil {
			return nil //nolint:nilerr // the end, or bad syntax
		}
	}
	return wire.Errorf(http.StatusRequestEntityTooLarge, wire.CodeInvalid, "the body's lists have more than %d items in all", listItemLimit)
}

// caller is a credential of one network.
type caller struct {
	network domain.NetworkID
	actor   domain.Actor
}

// openRequests counts the open requests of each caller.
type openRequests struct {
	mu   sync.Mutex
	open map[caller]int
}

// enter changes nothing if that would pass the limit.
func (a *openRequests) enter(who caller, limit int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open[who] >= limit {
		return false
	}
	a.open[who]++
	return true
}

func (a *openRequests) leave(who caller) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open[who]--; a.open[who] == 0 {
		delete(a.open, who)
	}
}

// isViewer includes moderators and builders.
func (c *call) isViewer() bool {
	return c.credential != nil && !c.credential.Operates() && c.credential.Role != wire.Proxy
}

// isLifeline says that servers, proxies or hosts need the route to keep running. Proxies may call others too, for players and staff.
func (r *route) isLifeline() bool {
	return r.access == ownServer || r.access == agents || r.access == proxies && r.tag == tagProxies
}

// takeShare never refuses what servers and hosts say of themselves, so that a flood fails none of them.
func (c *call) takeShare() error {
	switch {
	case c.network == nil:
	case c.route.isLifeline():
		c.network.Gateway.Share.Count()
	default:
		return c.network.Gateway.Share.Admit(c.context(), c.actor)
	}
	return nil
}

// countRequest counts a request against its caller's limit, until uncountRequest. Writes are not counted: the owner's
// inbox bounds them, and open reads must never keep a server from reporting. Writes to /v0 read first, so they do count.
func (c *call) countRequest() error {
	request := c.Request()
	if c.network == nil || request.Method != http.MethodGet && !c.isViewer() && !strings.HasPrefix(request.URL.Path, v0.Prefix) {
		return nil
	}
	limit := trustedOpenLimit
	if _, isServer := c.actor.Instance(); isServer || c.isViewer() {
		limit = openLimit
	}
	if c.counted = c.service.openRequests.enter(caller{c.network.ID, c.actor}, limit); !c.counted {
		return tooMany("%s has %d streams and reads open on this controller, which is the limit; close some", c.actor, limit)
	}
	return nil
}

func (c *call) uncountRequest() {
	if c.counted {
		c.service.openRequests.leave(caller{c.network.ID, c.actor})
	}
}

// withSearchSlot runs a read that may search the database. A viewer first
// waits for one of the slots that all viewers share.
func withSearchSlot[T any](c *call, read func() (T, error)) (result T, _ error) {
	if c.isViewer() {
		if err := c.service.searchSlots.Acquire(c.context(), 1); err != nil {
			return result, err
		}
		defer c.service.searchSlots.Release(1)
	}
	return read()
}
