package api

import (
	"hash/maphash"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// failedAuthLimit is how many different wrong credentials one address may show in a failedAuthPeriod.
	failedAuthLimit  = 30
	failedAuthPeriod = time.Minute
	// failedOriginLimit bounds the addresses that are told apart. Any more count as one.
	failedOriginLimit = 10_000
)

// failedAuths remembers the wrong credentials of the current period, by where they came from.
type failedAuths struct {
	mu      sync.Mutex
	seed    maphash.Seed
	began   time.Time
	digests map[netip.Prefix][]uint64
}

// origin is an IPv4 address, or the /64 that one subscriber of IPv6 gets.
func origin(remote string) netip.Prefix {
	peer, _ := netip.ParseAddrPort(remote) // all that are no IP address count as one
	address := peer.Addr().Unmap()
	prefix, _ := address.Prefix(min(address.BitLen(), 64))
	return prefix
}

// key returns the map key under which an origin's failures count. It starts a new period when the current one has ended.
func (g *failedAuths) key(from netip.Prefix, now time.Time) netip.Prefix {
	if now.Sub(g.began) >= failedAuthPeriod {
		g.seed, g.began, g.digests = maphash.MakeSeed(), now, map[netip.Prefix][]uint64{}
	}
	if g.digests[from] == nil && len(g.digests) >= failedOriginLimit {
		return netip.Prefix{}
	}
	return from
}

func (g *failedAuths) hasFailed(from netip.Prefix, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := g.key(from, now)
	return g.digests[key] != nil
}

// fail notes a wrong credential, and reports whether it is within the limit.
// A repeat is no guess, so whoever holds a revoked credential keeps being told so.
func (g *failedAuths) fail(from netip.Prefix, credential string, now time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	key := g.key(from, now)
	digest := maphash.String(g.seed, credential)
	if slices.Contains(g.digests[key], digest) {
		return true
	}
	if len(g.digests[key]) == failedAuthLimit {
		return false
	}
	g.digests[key] = append(g.digests[key], digest)
	return true
}

// neverThrottled is passed to verify in place of a cookie. A bad cookie must
// always lead to the login form, and never to a 429.
const neverThrottled = ""

// verify runs a credential check that needs the database. Every credential is checked, so a right one is never locked out.
// But addresses that have recently failed take turns on one connection, so they cannot exhaust the pool.
func (c *call) verify(credential string, check func() error) error {
	from := origin(c.Request().RemoteAddr)
	if c.service.failedAuths.hasFailed(from, time.Now()) {
		if err := c.service.failedAuthSlots.Acquire(c.context(), 1); err != nil {
			return err
		}
		defer c.service.failedAuthSlots.Release(1)
	}
	err := check()
	if err == nil {
		return nil
	}
	if problem := translate(err); problem != nil && problem.Status == http.StatusUnauthorized {
		if within := c.service.failedAuths.fail(from, credential, time.Now()); !within && credential != neverThrottled {
			return tooMany("this credential is wrong, as were %d others from this address within a minute; a right one still works", failedAuthLimit)
		}
	}
	return err
}
