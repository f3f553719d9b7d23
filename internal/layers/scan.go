package layers

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
)

var descriptorPattern = regexp.MustCompile(`(?i)^variant\.ya?ml$`)

// IsDescriptor reports whether a path within a layer is its variant.yml, however that is spelt.
func IsDescriptor(path string) bool { return descriptorPattern.MatchString(path) }

// Scan describes the layer in dir, but for its litter. The error joins one [fs.PathError], with a
// path relative to dir, for each thing that cannot be read or is neither a
// regular file nor a directory.
func Scan(dir string) (Manifest, error) {
	manifest, refusals := list(os.DirFS(dir))
	if excesses := manifest.excesses(); excesses != nil { // before the hashing, which would take long
		return nil, errors.Join(append(refusals, excesses...)...)
	}

	failures := make([]error, len(manifest))
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	for i := range manifest {
		if !manifest[i].Directory {
			hashing.Go(func() error {
				manifest[i], failures[i] = Describe(dir, manifest[i].Path)
				return nil
			})
		}
	}
	_ = hashing.Wait() // every failure is kept, not only the first

	if err := errors.Join(append(refusals, failures...)...); err != nil {
		return nil, err
	}
	slices.SortFunc(manifest, byPath)
	return manifest, nil
}

func byPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

func list(files fs.FS) (manifest Manifest, refusals []error) {
	refuse := func(path, reason string) {
		refusals = append(refusals, &fs.PathError{Op: "scan", Path: path, Err: errors.New(reason)})
	}
	_ = fs.WalkDir(files, ".", func(path string, found fs.DirEntry, err error) error { // it only collects
		switch {
		case len(manifest)+len(refusals) > entryLimit:
			refusals = append(refusals, errTooManyEntries)
			manifest = nil
			return fs.SkipAll
		case err != nil:
			refusals = append(refusals, err)
		case path == ".":
		case isLitter(path):
			if found.IsDir() {
				return fs.SkipDir
			}
		case !utf8.ValidString(path):
			refuse(path, "the name is not UTF-8; rename it")
			if found.IsDir() {
				return fs.SkipDir
			}
		case found.Type()&fs.ModeSymlink != 0:
			refuse(path, "a layer cannot hold a symbolic link; copy its target here instead")
		case !found.IsDir() && !found.Type().IsRegular():
			refuse(path, "a layer can hold only regular files and directories")
		case found.IsDir():
			manifest = append(manifest, Entry{Path: path, Directory: true})
		default:
			if info, err := fs.Stat(files, path); err != nil {
				refusals = append(refusals, err)
			} else {
				manifest = append(manifest, Entry{Path: path, Size: info.Size()})
			}
		}
		return nil
	})
	return manifest, refusals
}

// Describe returns the entry of one file.
func Describe(dir, path string) (Entry, error) {
	entry := Entry{Path: path}
	file, err := os.OpenFile(filepath.Join(dir, path), os.O_RDONLY|unpolled, 0)
	if err == nil {
		defer file.Close()
		err = entry.describe(file)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path
	}
	return entry, err
}

func (e *Entry) describe(file *os.File) error {
	info, err := file.Stat()
	if err == nil {
		e.Executable = info.Mode()&0o100 != 0
		e.Size, e.Hash, err = copyAndHash(io.Discard, file)
	}
	return err
}

// copyBuffers spares each of many small files a buffer of its own.
var copyBuffers = sync.Pool{New: func() any { return new([128 << 10]byte) }}

func copyAndHash(destination io.Writer, source io.Reader) (int64, domain.Checksum, error) {
	hash, buffer := sha256.New(), copyBuffers.Get().(*[128 << 10]byte)
	defer copyBuffers.Put(buffer)
	size, err := io.CopyBuffer(hash, io.TeeReader(source, destination), buffer[:])
	return size, domain.Checksum(hex.EncodeToString(hash.Sum(nil))), err
}
