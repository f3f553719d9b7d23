// Package download fetches server jars and plugins from URLs, their makers and Modrinth,
// and stores each as a layer. Whoever may edit a network chooses the addresses,
// so it bounds every download and connects only to public ones.
package download

import (
	"archive/zip"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"spawner/domain"
	"spawner/internal/layers"
	"spawner/internal/paperclip"
)

// The sites' own APIs.
const (
	DefaultModrinthURL = "https://api.modrinth.com/v2"
	DefaultPaperMCURL  = "https://fill.papermc.io/v3"
	DefaultPurpurURL   = "https://api.purpurmc.org/v2"
)

// Config is what an installation allows. Its zero value is the default.
type Config struct {
	Allowance                          Allowance
	ModrinthURL, PaperMCURL, PurpurURL string
	// Contact is a URL or an email address at which the sites can reach whoever asks them.
	Contact   string
	SizeLimit domain.Bytes
	// Timeout bounds a whole attempt, and StallTimeout a silence within it.
	Timeout, StallTimeout time.Duration
}

// Fetcher may be used by several goroutines.
type Fetcher struct {
	config Config
	client *http.Client
}

// NewFetcher fills in the defaults.
func NewFetcher(config Config) *Fetcher {
	config.ModrinthURL = strings.TrimSuffix(cmp.Or(config.ModrinthURL, DefaultModrinthURL), "/")
	config.PaperMCURL = strings.TrimSuffix(cmp.Or(config.PaperMCURL, DefaultPaperMCURL), "/")
	config.PurpurURL = strings.TrimSuffix(cmp.Or(config.PurpurURL, DefaultPurpurURL), "/")
	config.SizeLimit = cmp.Or(config.SizeLimit, 256*domain.MiB)
	config.Timeout, config.StallTimeout = cmp.Or(config.Timeout, 10*time.Minute), cmp.Or(config.StallTimeout, 30*time.Second)
	return &Fetcher{config, newClient(config.Allowance)}
}

// offer is a file as its site describes it.
type offer struct {
	url string
	// A URL has neither of these.
	version string
	hash    listedHash
}

type listedHash struct {
	site, algorithm, hex string
	new                  func() hash.Hash
}

func (f *Fetcher) offerOf(ctx context.Context, source domain.Source) (offer, error) {
	switch source.Site {
	case domain.SiteURL:
		return offer{url: source.Location}, nil
	case domain.SiteModrinth:
		return f.askModrinth(ctx, source)
	case domain.SitePaperMC:
		return f.askPaperMC(ctx, source)
	case domain.SitePurpur:
		return f.askPurpur(ctx, source)
	}
	return offer{}, permanent("this controller does not know the site %.80q; upgrade it", source.Site)
}

// check passes any file from a site that lists no hashes at all.
func (h listedHash) check(file io.Reader) error {
	if h.new == nil {
		return nil
	}
	if h.hex == "" {
		return permanent("%s lists no %s for the file", h.site, h.algorithm)
	}
	sum := h.new()
	if _, err := io.Copy(sum, file); err != nil {
		return err
	}
	if !strings.EqualFold(h.hex, hex.EncodeToString(sum.Sum(nil))) {
		return temporary("the file does not have the %s that %s lists", h.algorithm, h.site)
	}
	return nil
}

// Fetch makes one attempt, and gives the receiver a layer that holds the file at a path. The
// error is a [*domain.DownloadError] unless the fault is this machine's.
func (f *Fetcher) Fetch(ctx context.Context, source domain.Source, at string, to layers.Receiver) (domain.Pin, error) {
	file, err := namelessFile()
	if err != nil {
		return domain.Pin{}, err
	}
	defer file.Close()
	pin, err := f.receive(ctx, source, file)
	if err != nil {
		return domain.Pin{}, err
	}

	manifest, err := send(ctx, file, pin, at, to)
	if err != nil {
		return domain.Pin{}, err
	}
	if at == domain.ServerJar {
		manifest = append(f.fetchOriginal(ctx, io.NewSectionReader(file, 0, int64(pin.Size)), to), manifest...)
	}
	pin.Layer = manifest.Checksum()
	lacking, err := to.AddManifest(ctx, manifest)
	if err == nil && len(lacking) > 0 {
		err = os.ErrNotExist
	}
	return pin, err
}

// fetchOriginal gives the receiver the server that Paper's launcher would download from Mojang. If it cannot, each host tries once.
func (f *Fetcher) fetchOriginal(ctx context.Context, launcher *io.SectionReader, to layers.Receiver) layers.Manifest {
	jar, err := zip.NewReader(launcher, launcher.Size())
	if err != nil {
		return nil
	}
	original, found := paperclip.OriginalOf(jar)
	if !found {
		return nil
	}
	file, err := namelessFile()
	if err != nil {
		return nil
	}
	defer file.Close()
	pin, err := f.receive(ctx, domain.Source{Site: domain.SiteURL, Location: original.URL, SHA256: original.SHA256}, file)
	if err != nil {
		return nil
	}
	manifest, _ := send(ctx, file, pin, original.Path, to) // It is empty after a failure.
	return manifest
}

// namelessFile leaves nothing after a crash.
func namelessFile() (*os.File, error) {
	file, err := os.CreateTemp("", "spawner-download-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// send returns the entries that put the file at a path.
func send(ctx context.Context, file *os.File, pin domain.Pin, at string, to layers.Receiver) (manifest layers.Manifest, _ error) {
	if err := to.AddBlob(ctx, pin.SHA256, io.NewSectionReader(file, 0, int64(pin.Size))); err != nil {
		return nil, err
	}
	for parent := path.Dir(at); parent != "."; parent = path.Dir(parent) {
		manifest = slices.Insert(manifest, 0, layers.Entry{Path: parent, Directory: true})
	}
	return append(manifest, layers.Entry{Path: at, Size: int64(pin.Size), Hash: pin.SHA256}), nil
}

func (f *Fetcher) receive(ctx context.Context, source domain.Source, file *os.File) (pin domain.Pin, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.config.Timeout, temporary("it took longer than %s", f.config.Timeout))
	defer cancel()
	offered, err := f.offerOf(ctx, source)
	if err != nil {
		return pin, err
	}
	ours := sha256.New()
	if err := f.get(ctx, offered.url, f.config.SizeLimit, io.MultiWriter(file, ours)); err != nil {
		return pin, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return pin, err
	}
	pin = domain.Pin{Version: offered.version, SHA256: domain.Checksum(hex.EncodeToString(ours.Sum(nil))), Size: domain.Bytes(size)}
	if err := offered.hash.check(io.NewSectionReader(file, 0, size)); err != nil {
		return pin, err
	}
	if err := checkJar(io.NewSectionReader(file, 0, size)); err != nil {
		return pin, err
	}
	if source.SHA256 != "" && source.SHA256 != pin.SHA256 {
		return pin, permanent("the file's SHA-256 is %s, not %s", pin.SHA256, source.SHA256)
	}
	return pin, nil
}

func checkJar(file *io.SectionReader) error {
	archive, err := zip.NewReader(file, file.Size())
	if err == nil {
		isJava := func(entry *zip.File) bool {
			return entry.Name == "META-INF/MANIFEST.MF" || path.Ext(entry.Name) == ".class"
		}
		if !slices.ContainsFunc(archive.File, isJava) {
			return permanent("the file is not a jar, but a zip archive with no Java in it")
		}
		return nil
	}
	head := make([]byte, 512)
	n, _ := file.ReadAt(head, 0) // a short read is enough to detect the type
	switch kind, _, _ := strings.Cut(http.DetectContentType(head[:n]), ";"); {
	case n == 0:
		return temporary("the file is empty")
	case kind == "application/zip":
		return temporary("the jar is damaged or cut short")
	case kind == "text/html":
		return permanent("the address gives a web page, not a jar; it must lead straight to the file")
	default:
		return permanent("the file is not a jar, but %s", kind)
	}
}
