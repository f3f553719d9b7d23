// Package prepared does once, for each host and content, what every start of a Java server would repeat.
//
// There are three steps: Paper's launcher unpacks the server, Paper remaps itself and its plugins, and the JVM archives
// the classes. Each runs as a [Tool] on fresh copies of the template's jars, with no secret, no player and no plugin's code.
// No file of a server is ever kept. All that a server gives is the names of the classes that it loaded.
//
// A step that fails, or whose product is lost or damaged, leaves the work to the server.
package prepared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/layers"
	"spawner/internal/plaintext"
)

// DefaultLimit is room for about ten builds of Paper.
const DefaultLimit = 4 * domain.GiB

const (
	toolTimeout = 10 * time.Minute
	// patience is how long after a step's beginning starts still wait for it. Then they do its work themselves.
	patience = 2 * time.Minute
	// stepRoom is more disk than a step takes for Paper.
	stepRoom = domain.GiB
	// A step that fails is left alone for twice as long each time.
	firstPause, longestPause = time.Minute, 6 * time.Hour
)

// Layers is where a variant's files come from.
type Layers interface {
	Contents(ctx context.Context, stack []domain.Layer) ([]layers.Content, error)
	LayOutSome(ctx context.Context, stack []domain.Layer, selection layers.Selection, dir string) error
}

// Tool is a program that runs to its end, where and as a variant's server would, but in a directory of its own.
type Tool struct {
	Dir     string
	Command []string
	// Online says that it may need the network, and Background that it should yield to servers.
	Online, Background bool
}

// OutputLimit is how many of a tool's last bytes a [Java] returns.
const OutputLimit = 256 << 10

// Java is how a host runs the Java of one variant.
type Java struct {
	// Build changes whenever the JVM does. It is empty if the host cannot tell.
	Build string
	// ReadOnly says that a server cannot change the agent's files, so that it can share them.
	ReadOnly bool
	Run      func(context.Context, Tool) (output []byte, _ error)
}

// Config says where a host keeps what it has prepared.
type Config struct {
	// Dir belongs to the cache alone, and must be on the servers' file system for files to be shared.
	Dir string
	// Limit defaults to [DefaultLimit].
	Limit domain.Bytes
	// Headroom is the free disk that no step may touch.
	Headroom domain.Bytes
	Layers   Layers
	Logger   *slog.Logger
}

// Cache makes and keeps products. It is safe for concurrent use.
type Cache struct {
	config Config
	store  *store
	open   context.Context
	close  context.CancelFunc
	work   sync.WaitGroup
	// Tools use memory that nobody has reserved, so one of each kind runs at a time.
	foreground, background *semaphore.Weighted

	mu       sync.Mutex
	underWay map[key]attempt
	failures map[key]failure
}

type attempt struct {
	began time.Time
	done  chan struct{}
}

type failure struct {
	at    time.Time
	pause time.Duration
}

// Open takes up what earlier agents have made.
func Open(config Config) *Cache {
	c := &Cache{
		config: config, store: openStore(config.Dir, cmp.Or(config.Limit, DefaultLimit)),
		foreground: semaphore.NewWeighted(1), background: semaphore.NewWeighted(1),
		underWay: map[key]attempt{}, failures: map[key]failure{},
	}
	c.open, c.close = context.WithCancel(context.Background())
	return c
}

// Close ends the steps that are under way. No call may overlap or follow it.
func (c *Cache) Close() {
	c.close()
	c.work.Wait()
}

// step makes a product in an empty directory, and names its files.
type step func(ctx context.Context, dir string) (names []string, _ error)

// claim returns the work on a product, and whether that work is the caller's, who must then call [Cache.release].
// There is none if the product is there, or has just failed.
func (c *Cache) claim(k key) (_ attempt, mine bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if last := c.failures[k]; c.underWay[k].done != nil || time.Since(last.at) < last.pause || c.store.find(k) != nil {
		return c.underWay[k], false
	}
	c.underWay[k] = attempt{time.Now(), make(chan struct{})}
	return c.underWay[k], true
}

func (c *Cache) release(k key, err error) {
	if err != nil {
		c.pause(k)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.underWay[k].done)
	delete(c.underWay, k)
}

// pause notes a failure, and forgets those of long ago.
func (c *Cache) pause(k key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.failures, func(_ key, last failure) bool { return time.Since(last.at) > 2*longestPause })
	c.failures[k] = failure{time.Now(), min(max(2*c.failures[k].pause, firstPause), longestPause)}
}

// obtain returns a verified product, or nil. A step goes on for later starts when this one waits no longer.
func (r *Recipe) obtain(ctx context.Context, k key, produce step) *product {
	if found := r.verified(k); found != nil {
		return found
	}
	work, mine := r.cache.claim(k)
	if mine {
		r.cache.work.Go(func() { r.carryOut(k, produce) })
	}
	if work.done != nil {
		select {
		case <-work.done:
		case <-time.After(patience - time.Since(work.began)):
		case <-ctx.Done():
		}
	}
	return r.verified(k)
}

func (r *Recipe) verified(k key) *product {
	found := r.cache.store.find(k)
	if found == nil {
		return nil
	}
	if err := found.verify(); err != nil {
		r.log.Warn("prepared files are damaged, and will be made again", "error", err)
		r.cache.store.drop(found)
		return nil
	}
	return found
}

// carryOut does the work on a product that the caller has claimed.
func (r *Recipe) carryOut(k key, produce step) {
	c, began := r.cache, time.Now()
	err := c.produce(k, produce)
	switch {
	case err == nil:
		r.log.Info("prepared a step of its starts", "step", k.step(), "took", time.Since(began).Round(time.Millisecond))
	case c.open.Err() == nil:
		r.log.Warn("cannot prepare a step of its starts, so they take longer", "step", k.step(), "error", err)
	}
	c.release(k, err)
}

func (c *Cache) produce(k key, produce step) error {
	if err := disk.CheckRoom(c.config.Dir, stepRoom, c.config.Headroom); err != nil {
		return err
	}
	scratch, err := c.store.scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	dir := filepath.Join(scratch, "data") // A runtime may give this one to another user.
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	names, err := produce(c.open, dir)
	if err == nil {
		_, err = c.store.add(k, dir, names)
	}
	return err
}

// javaWith returns a command that has the options which any run of the variant's JVM needs.
func (r *Recipe) javaWith(words ...string) []string {
	return slices.Concat([]string{r.command.java}, r.command.options, words)
}

// stackFrame matches the lines that would push an exception's message out of the end of an output.
var stackFrame = regexp.MustCompile(`(?m)^\s+at .*$`)

func (r *Recipe) run(ctx context.Context, tool Tool) ([]byte, error) {
	turn := r.cache.foreground
	if tool.Background {
		turn = r.cache.background
	}
	if err := turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer turn.Release(1)
	ctx, cancel := context.WithTimeoutCause(ctx, toolTimeout, fmt.Errorf("it took longer than %s", toolTimeout))
	defer cancel()
	output, err := r.java.Run(ctx, tool)
	if err != nil {
		said := plaintext.OneLine(plaintext.Tail(stackFrame.ReplaceAllString(plaintext.Clean(string(output)), ""), 1000))
		return nil, errors.Join(context.Cause(ctx), fmt.Errorf("%s: %w: %s", r.command.java, err, said))
	}
	return output, nil
}
