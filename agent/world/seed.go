package world

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"

	"spawner/domain"
	"spawner/internal/durable"
	"spawner/internal/layers"
)

const (
	// downloadsFile lists the files that downloaded layers put in a world. It lies
	// among them, so that it travels with a backup.
	downloadsFile  = ".spawner-downloads.json"
	downloadsLimit = 16 << 20
)

// Source lays out a part of a stack of layers.
type Source interface {
	LayOutSome(ctx context.Context, stack []domain.Layer, selection layers.Selection, dir string) error
}

// downloads maps paths to the content that Spawner gave them.
type downloads map[string]domain.Checksum

// Seed adds the files of a stack that the world lacks, and has those of downloaded
// layers follow the stack. Each is written in scratch, an empty directory on the same file
// system, and enters the world only when it is whole and on the disk.
func (h Home) Seed(ctx context.Context, source Source, stack []domain.Layer, scratch string) error {
	if err := os.MkdirAll(h.Data(), 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(h.Data())
	if err != nil {
		return err
	}
	defer root.Close()
	var lacking layers.Manifest
	err = source.LayOutSome(ctx, stack, func(contents []layers.Content) (layers.Manifest, error) {
		merged, err := layers.Everything(contents)
		if err == nil {
			err = removeStaleDownloads(root, downloadsOf(stack, contents), scratch)
		}
		if err == nil {
			lacking, err = missingFrom(root, merged)
		}
		return lacking, err
	}, scratch)
	if err != nil {
		return err
	}
	if err := flushAll(ctx, scratch); err != nil {
		return err
	}
	for _, entry := range lacking {
		if entry.Directory {
			err = root.MkdirAll(entry.Path, 0o755)
		} else {
			err = os.Rename(filepath.Join(scratch, entry.Path), filepath.Join(h.Data(), entry.Path))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func downloadsOf(stack []domain.Layer, contents []layers.Content) downloads {
	wanted := downloads{}
	for n, content := range contents {
		for _, entry := range content.Manifest {
			if delete(wanted, entry.Path); stack[n].Downloaded && !entry.Directory {
				wanted[entry.Path] = entry.Hash
			}
		}
	}
	return wanted
}

// removeStaleDownloads removes the downloads that are no longer wanted, and only then lists
// those that are, so that no interruption leaves one unlisted. It removes no
// content but what Spawner wrote: any other at a wanted path is set aside.
func removeStaleDownloads(root *os.Root, wanted downloads, scratch string) error {
	placed := readDownloads(root)
	for name, hash := range placed {
		if wanted[name] != hash && hashOf(root, name) == hash {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	for name, hash := range wanted {
		if found := hashOf(root, name); found != "" && found != hash {
			if err := root.Rename(name, fmt.Sprintf("%s.%.8s.replaced", name, found)); err != nil {
				return err
			}
		}
	}
	if maps.Equal(placed, wanted) {
		return nil
	}
	text, err := json.MarshalIndent(wanted, "", "  ")
	if err != nil {
		return err
	}
	draft := filepath.Join(scratch, downloadsFile)
	if err := errors.Join(os.WriteFile(draft, text, 0o644), durable.Sync(draft)); err != nil {
		return err
	}
	return move(draft, filepath.Join(root.Name(), downloadsFile))
}

// readDownloads returns an empty list if the file cannot be read, so that nothing is removed.
func readDownloads(root *os.Root) (placed downloads) {
	file, _, err := openRegular(root, downloadsFile)
	if err != nil {
		return nil
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, downloadsLimit)).Decode(&placed) != nil {
		return nil
	}
	return placed
}

// hashOf is empty for anything but a file that can be read.
func hashOf(root *os.Root, name string) domain.Checksum {
	file, _, err := openRegular(root, name)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return domain.Checksum(hex.EncodeToString(hash.Sum(nil)))
}

// missingFrom lists the files that the world lacks, and their directories. If the world has something else where a
// directory should be, that is left alone.
func missingFrom(root *os.Root, merged layers.Manifest) (lacking layers.Manifest, _ error) {
	open := map[string]bool{".": true}
	for _, entry := range merged {
		if !open[path.Dir(entry.Path)] {
			continue
		}
		_, err := root.Lstat(entry.Path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if absent := err != nil; absent || entry.Directory && isDirectory(root, entry.Path) {
			lacking, open[entry.Path] = append(lacking, entry), entry.Directory
		}
	}
	return lacking, nil
}

func isDirectory(root *os.Root, name string) bool {
	info, err := root.Stat(name)
	return err == nil && info.IsDir()
}
