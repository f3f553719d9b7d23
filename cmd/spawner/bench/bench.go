// Package bench measures an installation with whole match cycles on a throwaway network. Its hosts,
// servers and players are goroutines, which speak the same protocols as real ones.
package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// Config describes a run.
type Config struct {
	Shape
	Installation
	// Duration is how long to measure, once the first matches have ended.
	Duration time.Duration
	// Interval is the span of each sample.
	Interval time.Duration
	// Seed draws the sizes of parties.
	Seed uint64
	// ProxyReports has the proxies report each move, and their rosters.
	ProxyReports bool
	// Tell hears of each phase, and Sampled of each sample.
	Tell    func(string)
	Sampled func(Figures)
}

// Result is what a run measured.
type Result struct {
	Shape      Shape     `json:"shape"`
	GameLength float64   `json:"gameSeconds"`
	Total      Figures   `json:"total"`
	Samples    []Figures `json:"samples"`
}

// gcPercent makes garbage collection rare in this process, since a collection inflates every wait that is being timed.
const gcPercent = 700

// ErrInterrupted comes with as much of a result as there was.
var ErrInterrupted = errors.New("interrupted")

// Run registers a network, measures it, and deletes it, even if ctx ends first.
func Run(ctx context.Context, config Config) (result Result, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(max(1, runtime.GOMAXPROCS(0)/2))) // the controller may be on this machine
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))
	result = Result{Shape: config.Shape, GameLength: config.GameLength().Seconds()}
	hostsCtx, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	admin, err := client.New(client.Config{URL: config.URL, Pin: config.Pin, Token: config.AdminToken, Patience: 2 * time.Second})
	if err != nil {
		return result, err
	}
	defer admin.Close()
	credentials, err := admin.CreateNetwork(hostsCtx, domain.NetworkID("bench-"+strings.ToLower(rand.Text()[:8])))
	if err != nil {
		return result, err
	}
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	n, err := newNetwork(config, credentials, fail)
	if err != nil {
		return result, err
	}

	err = n.run(running, hostsCtx, &result)
	if err = cmp.Or(context.Cause(running), err); ctx.Err() != nil {
		err = ErrInterrupted
	}
	fail(nil)
	defer n.running.Wait()
	defer end()
	if config.throwaway {
		return result, err
	}
	config.Tell(fmt.Sprintf("Deleting the network %s...", n.id))
	left := n.stopEverything(hostsCtx)
	if left == nil {
		end()
		n.running.Wait()
		left = admin.DeleteNetwork(context.WithoutCancel(ctx), n.id)
	}
	if left != nil {
		err = errors.Join(err, fmt.Errorf("%w; once its hosts count as offline, run `spawner network delete %s`", left, n.id))
	}
	return result, err
}

// run leaves the hosts running until hostsCtx ends.
func (n *network) run(ctx, hostsCtx context.Context, result *Result) error {
	n.Tell(fmt.Sprintf("Joining %d simulated hosts to the network %s at %s...", n.Hosts, n.id, n.URL))
	if err := n.addHosts(ctx, hostsCtx); err != nil {
		return err
	}
	if err := await(ctx, "hosts", n.Hosts, sum(n.operator.Hosts, func(wire.Host) int { return 1 })); err != nil {
		return err
	}

	n.Tell(fmt.Sprintf("Starting %d hubs and %d game servers...", n.hubs(), n.gameServers()))
	if err := n.configure(ctx); err != nil {
		return err
	}
	ready := sum(n.operator.Groups, func(g wire.Group) int { return g.Census.WarmReady })
	if err := await(ctx, "ready servers", n.Servers, ready); err != nil {
		return err
	}

	n.Tell(fmt.Sprintf("Logging %d players in...", n.Players))
	n.crowd.logIn()
	if err := await(ctx, "players", n.Players, sum(n.operator.Groups, func(g wire.Group) int { return g.Census.Players })); err != nil {
		return err
	}

	n.Tell(fmt.Sprintf("Starting %g matches a second. Measuring begins in %s, when the first ones end...", n.Rate, n.GameLength()))
	n.background(func() error { return n.crowd.follow(ctx) })
	if n.ProxyReports {
		for _, x := range n.crowd.proxies {
			n.background(func() error { return x.run(ctx) })
		}
	}
	n.background(func() error { return n.keepProbing(ctx) })
	n.running.Go(func() { n.crowd.keepQueueing(ctx, n.Seed, n.fail) })
	pause(ctx, n.GameLength())
	if err := n.measure(ctx, result); err != nil {
		return err
	}
	if result.Total.MatchesFinished == 0 {
		return fmt.Errorf("no match finished within %s", n.Duration)
	}
	return nil
}
