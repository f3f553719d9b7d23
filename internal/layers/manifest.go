// Package layers keeps template files by their content, and lays stacks of them
// out as instance directories.
//
// [Scan] describes a directory as a [Manifest], whose checksum names that exact
// version of a layer. A [Store] holds manifests and the file contents, called
// blobs, that they list. Editing a template therefore never changes what a
// checksum means, and a file that many layers share is stored once. Other
// machines keep a [Cache], which fills itself from the store's [Handler].
package layers

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"spawner/domain"
)

// Entry is one file or directory of a layer.
type Entry struct {
	// Path is relative to the layer and separated by slashes.
	Path      string
	Directory bool

	// For a file.
	Size       int64
	Executable bool
	// Hash is that of a file's content. In the root of a [Tree], it is also the checksum of a directory that is a layer.
	Hash domain.Checksum
}

// Manifest lists all of a layer, sorted by path, so that a directory comes before its contents.
type Manifest []Entry

// The encoding is this header, then "KIND SIZE HASH PATH" and a NUL for each
// entry. Any change to it changes the checksum of every layer.
const (
	manifestHeader = "spawner-layer-1\n"

	kindDirectory  = "d"
	kindFile       = "f"
	kindExecutable = "x"
)

// Checksum identifies the layer's paths, contents and executable bits.
func (m Manifest) Checksum() domain.Checksum { return ChecksumOf(m.Encode()) }

// Encode returns the canonical bytes that the checksum covers.
func (m Manifest) Encode() []byte {
	encoded := []byte(manifestHeader)
	for _, entry := range m {
		kind := kindFile
		switch {
		case entry.Directory:
			kind = kindDirectory
		case entry.Executable:
			kind = kindExecutable
		}
		encoded = fmt.Appendf(encoded, "%s %d %s %s\x00", kind, entry.Size, entry.Hash, entry.Path)
	}
	return encoded
}

// DecodeManifest reads what [Manifest.Encode] wrote, if it has the wanted
// checksum and is safe to lay out.
func DecodeManifest(encoded []byte, want domain.Checksum) (Manifest, error) {
	if bytes.Count(encoded, []byte{0}) > entryLimit {
		return nil, errTooManyEntries
	}
	var manifest Manifest
	for record := range bytes.SplitSeq(bytes.TrimPrefix(encoded, []byte(manifestHeader)), []byte{0}) {
		fields := strings.SplitN(string(record), " ", 4)
		if len(fields) < 4 {
			break
		}
		size, _ := strconv.ParseInt(fields[1], 10, 64) // a bad number fails the checksum
		manifest = append(manifest, Entry{
			Path:       fields[3],
			Directory:  fields[0] == kindDirectory,
			Size:       size,
			Executable: fields[0] == kindExecutable,
			Hash:       domain.Checksum(fields[2]),
		})
	}
	if manifest.Checksum() != want {
		return nil, fmt.Errorf("manifest %s is damaged: its content does not match its checksum", want)
	}
	if err := manifest.check(); err != nil {
		return nil, fmt.Errorf("manifest %s: %w", want, err)
	}
	return manifest, nil
}

// check refuses what [Scan] could not have produced.
func (m Manifest) check() error {
	if excesses := m.excesses(); excesses != nil {
		return excesses[0]
	}
	directories := map[string]bool{".": true}
	previous := ""
	for _, entry := range m {
		if err := checkPath(entry.Path); err != nil {
			return fmt.Errorf("%q %w", entry.Path, err)
		}
		switch {
		case entry.Path <= previous:
			return fmt.Errorf("%q is repeated or out of order", entry.Path)
		case !directories[path.Dir(entry.Path)]:
			return fmt.Errorf("%q is in no listed directory", entry.Path)
		case entry.Directory:
			directories[entry.Path] = true
		default:
			if err := checkChecksum(entry.Hash); err != nil {
				return fmt.Errorf("%q: %w", entry.Path, err)
			}
		}
		previous = entry.Path
	}
	return nil
}

func checkPath(name string) error {
	if _, err := filepath.Localize(name); err != nil || name == "." {
		return errors.New("is not a path inside the layer")
	}
	return nil
}

// checkChecksum guards each place where a checksum becomes a file name.
func checkChecksum(checksum domain.Checksum) error {
	if len(checksum) != 2*sha256.Size || strings.Trim(string(checksum), "0123456789abcdef") != "" {
		return fmt.Errorf("%.80q is not a checksum: %w", checksum, fs.ErrInvalid)
	}
	return nil
}

// ChecksumOf returns the name of some content.
func ChecksumOf(content []byte) domain.Checksum {
	sum := sha256.Sum256(content)
	return domain.Checksum(hex.EncodeToString(sum[:]))
}

// Hashes lists the content of each file.
func (m Manifest) Hashes() (hashes []domain.Checksum) {
	for _, entry := range m {
		if !entry.Directory {
			hashes = append(hashes, entry.Hash)
		}
	}
	return hashes
}

// Find returns the entry at a path.
func (m Manifest) Find(path string) (Entry, bool) {
	if n, found := slices.BinarySearchFunc(m, Entry{Path: path}, byPath); found {
		return m[n], true
	}
	return Entry{}, false
}

// Only returns one file for each of the contents that it has.
func (m Manifest) Only(hashes []domain.Checksum) (files Manifest) {
	wanted := make(map[domain.Checksum]bool, len(hashes))
	for _, hash := range hashes {
		wanted[hash] = true
	}
	for _, entry := range m {
		if !entry.Directory && wanted[entry.Hash] {
			files, wanted[entry.Hash] = append(files, entry), false
		}
	}
	return files
}

// Size adds up the files.
func (m Manifest) Size() (size int64) {
	for _, entry := range m {
		size += entry.Size
	}
	return size
}

// Within returns all that lies in a directory, at any depth.
func (m Manifest) Within(directory string) Manifest {
	from, _ := slices.BinarySearchFunc(m, Entry{Path: directory + "/"}, byPath)
	to, _ := slices.BinarySearchFunc(m, Entry{Path: directory + string('/'+1)}, byPath)
	return m[from:to]
}
