package prepared

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/layers"
)

// The entries of a product's directory.
const (
	filesDir     = "files"
	manifestFile = "manifest.json"
)

// jarTime is when every jar of a class path seems to have been written. A JVM refuses an archive if that has changed.
var jarTime = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// key names a product by all that it was made from.
type key string

func keyOf(step string, inputs layers.Manifest, more ...string) key {
	return key(step + "-" + string(layers.ChecksumOf(fmt.Appendf(inputs.Encode(), "%q", more))))
}

func (k key) step() string {
	step, _, _ := strings.Cut(string(k), "-")
	return step
}

// product is the files that one step has made. They belong to the agent's user, and are read-only.
type product struct {
	key   key
	dir   string
	files layers.Manifest
	used  time.Time // guarded by the store
}

func (p *product) path(name string) string { return filepath.Join(p.dir, filesDir, name) }

// verify reads every file, since a JVM trusts its archive and Paper its remapped jars.
func (p *product) verify() error {
	for _, file := range p.files {
		found, err := layers.Describe(p.path(""), file.Path)
		if err != nil {
			return err
		}
		if found.Hash != file.Hash {
			return fmt.Errorf("%s does not match its checksum", file.Path)
		}
	}
	return nil
}

// store keeps products within a limit. Any of them may go at any time, since servers have links or copies.
type store struct {
	dir   string
	limit int64

	mu       sync.Mutex
	products map[key]*product
}

// openStore removes whatever is no whole product, such as the work of an agent that was killed.
func openStore(dir string, limit domain.Bytes) *store {
	s := &store{dir: dir, limit: int64(limit), products: map[key]*product{}}
	entries, _ := os.ReadDir(dir) // What cannot be read is made again.
	for _, entry := range entries {
		found := &product{key: key(entry.Name()), dir: filepath.Join(dir, entry.Name())}
		listing, err := os.ReadFile(filepath.Join(found.dir, manifestFile))
		info, gone := entry.Info()
		var saved savedProduct
		if err != nil || gone != nil || json.Unmarshal(listing, &saved) != nil || saved.Seal != keyOf("", saved.Files, entry.Name()) {
			_ = os.RemoveAll(found.dir)
			continue
		}
		found.files, found.used, s.products[found.key] = saved.Files, info.ModTime(), found
	}
	s.evict(0)
	return s
}

type savedProduct struct {
	Files layers.Manifest `json:"files"`
	// Seal shows that the list is whole, and that of this product.
	Seal key `json:"seal"`
}

// find returns nil if there is no such product.
func (s *store) find(k key) *product {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.products[k]
	if found != nil {
		found.used = time.Now()
		_ = os.Chtimes(found.dir, found.used, found.used) // for the next agent
	}
	return found
}

func (s *store) usedSince(when time.Time) (size int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.products {
		if p.used.After(when) {
			size += p.files.Size()
		}
	}
	return size
}

func (s *store) drop(p *product) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.products[p.key] == p {
		s.remove(p)
	}
}

func (s *store) remove(p *product) {
	delete(s.products, p.key)
	_ = os.RemoveAll(p.dir) // or else the next agent does
}

// evict makes room for that many bytes, at the cost of what was used longest ago.
func (s *store) evict(size int64) {
	for _, p := range s.products {
		size += p.files.Size()
	}
	for _, p := range slices.SortedFunc(maps.Values(s.products), func(a, b *product) int { return a.used.Compare(b.used) }) {
		if size <= s.limit {
			return
		}
		size -= p.files.Size()
		s.remove(p)
	}
}

// scratch returns a new directory on the products' file system. It is closed to other users, as templates are.
func (s *store) scratch() (string, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, "scratch-")
}

// add copies the named files of a directory, so that whoever wrote them has no hold on the product.
func (s *store) add(k key, from string, names []string) (*product, error) {
	draft, err := s.scratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	made := &product{key: k, dir: draft, used: time.Now()}
	if err := made.fill(from, names); err != nil {
		return nil, err
	}
	size := made.files.Size()
	if size > s.limit {
		return nil, fmt.Errorf("it takes %s, and the host keeps at most %s", domain.Bytes(size), domain.Bytes(s.limit))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.evict(size)
	made.dir = filepath.Join(s.dir, string(k))
	if err := errors.Join(os.RemoveAll(made.dir), os.Rename(draft, made.dir)); err != nil {
		return nil, err
	}
	s.products[k] = made
	return made, nil
}

func (p *product) fill(from string, names []string) error {
	if err := os.Mkdir(p.path(""), 0o700); err != nil {
		return err
	}
	source, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer source.Close()
	for _, name := range names {
		original, err := source.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(copyTo(p.path(name), original, 0o444), original.Close()); err != nil {
			return err
		}
		file, err := layers.Describe(p.path(""), name)
		if err != nil {
			return err
		}
		p.files = append(p.files, file)
	}
	listing, _ := json.Marshal(savedProduct{p.files, keyOf("", p.files, string(p.key))}) // It holds nothing that can fail.
	return os.WriteFile(filepath.Join(p.dir, manifestFile), listing, 0o600)
}

// put gives a file of the product another name, as a hard link if it may be shared. It replaces nothing.
func (p *product) put(name, target string, share bool) error {
	if share && reclaim(p.path(name)) == nil && os.MkdirAll(filepath.Dir(target), 0o755) == nil && os.Link(p.path(name), target) == nil {
		return nil
	}
	original, err := os.Open(p.path(name))
	if err != nil {
		return err
	}
	defer original.Close()
	return copyTo(target, original, 0o644)
}

// reclaim undoes what a chown, a chmod or a copy of the data directory did to a file. No checksum shows that, and one
// server could then write to the file of all.
func reclaim(name string) error {
	_ = os.Lchown(name, os.Geteuid(), -1) // Only root can, and only root's servers are another user.
	return errors.Join(os.Chmod(name, 0o444), os.Chtimes(name, jarTime, jarTime))
}

// copyTo leaves no part of a file behind.
func copyTo(target string, original *os.File, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.ReadFrom(original) // a reflink, where the file system has them
	if err = errors.Join(err, file.Chmod(mode), file.Close(), os.Chtimes(target, jarTime, jarTime)); err != nil {
		return errors.Join(err, os.Remove(target))
	}
	return nil
}

// filesUnder lists the regular files in some directories of dir, which need not exist.
func filesUnder(dir string, subdirectories ...string) (names []string) {
	for _, top := range subdirectories {
		_ = fs.WalkDir(os.DirFS(dir), top, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				names = append(names, name)
			}
			return nil
		})
	}
	return names
}

func isJar(name string) bool { return path.Ext(name) == ".jar" }
