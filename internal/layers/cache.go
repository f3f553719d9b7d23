package layers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"spawner/domain"
)

// ErrDownload means that a host did not get a layer's true content. The variant is not to blame.
var ErrDownload = errors.New("cannot download from the controller")

const (
	// DefaultCacheLimit is room for a few dozen large variants.
	DefaultCacheLimit   = 10 * domain.GiB
	defaultStallTimeout = 30 * time.Second

	// parallelDownloads is a limit for each server start, so that a stalled start does not hold up the others.
	parallelDownloads = 16
)

// CacheConfig says where a host keeps layers and where it gets them.
type CacheConfig struct {
	// Dir belongs to one cache alone. On the file system of the instances, files
	// can be laid out as reflinks.
	Dir string
	// URLs is where each controller has mounted its [Handler].
	URLs []string
	// Client supplies TLS and credentials. It should have no overall timeout, since
	// a large file takes as long as it takes. The default is [http.DefaultClient].
	Client *http.Client
	// Limit is exceeded only by what starts are using. It defaults to [DefaultCacheLimit].
	Limit domain.Bytes
	// StallTimeout ends a download that makes no progress. It defaults to 30 seconds.
	StallTimeout time.Duration
}

// Cache lays out the controller's layers on another machine. It downloads only
// the files that it lacks, and drops those that were used longest ago.
type Cache struct {
	store     *Store
	usage     *usage
	origins   []*url.URL
	preferred atomic.Int64 // the origin that delivered last
	client    *http.Client
	stall     time.Duration
	downloads singleflight.Group
}

// OpenCache opens the cache in a directory, and creates it if need be.
func OpenCache(config CacheConfig) (*Cache, error) {
	origins := make([]*url.URL, len(config.URLs))
	for n, address := range config.URLs {
		origins[n], _ = url.Parse(address) // nil if it is malformed
	}
	if len(origins) == 0 || slices.ContainsFunc(origins, func(origin *url.URL) bool { return origin == nil || origin.Host == "" }) {
		return nil, errors.New("the layer cache needs each controller's URL, such as https://controller:1337/layers")
	}
	if config.Limit < 0 {
		return nil, errors.New("the layer cache's limit cannot be negative")
	}
	store, err := Open(config.Dir)
	if err != nil {
		return nil, err
	}
	// An agent that was killed leaves its downloads half done.
	if err := errors.Join(os.RemoveAll(store.incoming()), os.Mkdir(store.incoming(), 0o700)); err != nil {
		return nil, fmt.Errorf("open the layer cache: %w", err)
	}
	usage, err := measureUsage(store, int64(cmp.Or(config.Limit, DefaultCacheLimit)))
	if err != nil {
		return nil, fmt.Errorf("open the layer cache: %w", err)
	}
	return &Cache{
		store: store, usage: usage, origins: origins,
		client: cmp.Or(config.Client, http.DefaultClient), stall: cmp.Or(config.StallTimeout, defaultStallTimeout),
	}, nil
}

// LayOut is [Store.LayOut], once all that the stack needs is here and verified.
func (c *Cache) LayOut(ctx context.Context, stack []domain.Layer, dir string) error {
	return c.LayOutSome(ctx, stack, Everything, dir)
}

// LayOutSome downloads only what is selected.
func (c *Cache) LayOutSome(ctx context.Context, stack []domain.Layer, selection Selection, dir string) error {
	contents, err := c.Contents(ctx, stack)
	if err != nil {
		return err
	}
	merged, err := selection(contents)
	if err != nil {
		return err
	}
	release, err := c.fetch(ctx, stack, contents, merged)
	defer release()
	if err != nil {
		return err
	}
	return c.store.layOut(ctx, merged, dir, c.open)
}

// Contents is [Store.Contents], once the manifests are here.
func (c *Cache) Contents(ctx context.Context, stack []domain.Layer) ([]Content, error) {
	return contentsOf(stack, func(checksum domain.Checksum) (Manifest, error) { return c.manifest(ctx, checksum) })
}

// fetch downloads those of a stack's files that are missing, and keeps all of them until release is called.
func (c *Cache) fetch(ctx context.Context, stack []domain.Layer, contents []Content, files Manifest) (release func(), _ error) {
	needed := make(map[item]int64, len(files))
	for _, entry := range files {
		if !entry.Directory {
			needed[item{blobs, entry.Hash}] = entry.Size
		}
	}
	release = c.usage.hold(needed)

	missing := c.store.missing(files)
	for n, layer := range stack {
		missing = c.fetchBatches(ctx, layer.Checksum, contents[n].Manifest, missing)
	}
	downloads, downloading := errgroup.WithContext(ctx)
	downloads.SetLimit(parallelDownloads)
	for _, file := range missing {
		downloads.Go(func() error {
			err := c.obtain(downloading, item{blobs, file.Hash}, file.Size, func() bool { return c.store.has(file) })
			if err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
			return nil
		})
	}
	return release, downloads.Wait()
}

// open downloads a file again if its copy is damaged or gone.
func (c *Cache) open(ctx context.Context, file Entry) (*os.File, error) {
	if blob, err := c.store.OpenBlob(file.Hash); err == nil {
		return blob, nil
	}
	if err := c.obtain(ctx, item{blobs, file.Hash}, file.Size, func() bool { return false }); err != nil {
		return nil, err
	}
	return c.store.OpenBlob(file.Hash)
}

func (c *Cache) manifest(ctx context.Context, checksum domain.Checksum) (Manifest, error) {
	if err := checkChecksum(checksum); err != nil {
		return nil, err
	}
	wanted := item{manifests, checksum}
	defer c.usage.hold(map[item]int64{wanted: 0})()
	if manifest, err := c.store.Manifest(checksum); err == nil {
		return manifest, nil
	}
	present := func() bool {
		_, err := c.store.Manifest(checksum)
		return err == nil
	}
	if err := c.obtain(ctx, wanted, ManifestLimit, present); err != nil {
		return nil, err
	}
	return c.store.Manifest(checksum)
}

func (c *Cache) obtain(ctx context.Context, wanted item, sizeLimit int64, present func() bool) error {
	return c.once(ctx, c.store.path(wanted), func() error {
		// It may end a moment after its start has let go of the item.
		defer c.usage.hold(map[item]int64{wanted: 0})()
		if present() {
			return nil
		}
		return c.download(ctx, wanted, sizeLimit)
	})
}

// once joins any download of that name that is under way, and takes over if the
// start that began it is called off.
func (c *Cache) once(ctx context.Context, name string, download func() error) error {
	for ctx.Err() == nil {
		outcomes := c.downloads.DoChan(name, func() (any, error) {
			err := download()
			if err != nil && ctx.Err() != nil {
				return nil, errAbandoned
			}
			return nil, err
		})
		select {
		case <-ctx.Done():
		case outcome := <-outcomes:
			if !errors.Is(outcome.Err, errAbandoned) {
				return outcome.Err
			}
		}
	}
	return ctx.Err()
}

var (
	errAbandoned = errors.New("the download was called off")
	errMismatch  = fmt.Errorf("%w: the content does not match its checksum", ErrDownload)
)

// download asks each controller in turn, since any may be away or lack the item.
func (c *Cache) download(ctx context.Context, wanted item, sizeLimit int64) error {
	var failures []error
	first := int(c.preferred.Load())
	for n := range c.origins {
		n = (first + n) % len(c.origins)
		err := c.downloadFrom(ctx, c.origins[n], wanted, sizeLimit, nil)
		if errors.Is(err, errMismatch) { // the controller's own copy may be damaged
			err = c.downloadFrom(ctx, c.origins[n], wanted, sizeLimit, http.Header{cacheControl: {noCache}})
		}
		if err == nil {
			c.preferred.Store(int64(n))
			return nil
		}
		failures = append(failures, err)
	}
	return errors.Join(failures...)
}

func (c *Cache) downloadFrom(ctx context.Context, origin *url.URL, wanted item, sizeLimit int64, header http.Header) error {
	return c.read(ctx, origin.JoinPath(string(wanted.kind), string(wanted.checksum)), header, func(body io.Reader) error {
		return c.store.write(wanted, io.LimitReader(body, sizeLimit+1))
	})
}

// read gives up on a download that stalls.
func (c *Cache) read(ctx context.Context, address *url.URL, header http.Header, take func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(c.stall, func() { cancel(fmt.Errorf("nothing arrived for %s", c.stall)) })
	defer stalled.Stop()

	err := c.get(ctx, address, header, func(body io.Reader) error { return take(progress{body, func() { stalled.Reset(c.stall) }}) })
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrChanged):
		return errMismatch
	default:
		return fmt.Errorf("%w: %w", ErrDownload, cmp.Or(context.Cause(ctx), err))
	}
}

func (c *Cache) get(ctx context.Context, address *url.URL, header http.Header, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	maps.Copy(request.Header, header)
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answers %s", response.Status)
	}
	return read(response.Body)
}

// progress is a reader that tells of each read.
type progress struct {
	reader io.Reader
	made   func()
}

func (p progress) Read(buffer []byte) (int, error) {
	defer p.made()
	return p.reader.Read(buffer)
}
