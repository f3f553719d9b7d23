package world

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"spawner/domain"
	"spawner/internal/durable"
)

const (
	// ledgerFile lies among the world's files, so that it travels with a backup.
	ledgerFile = ".spawner-files.json"
	// downloadsFile is the ledger of an earlier release, which listed only downloads.
	downloadsFile = ".spawner-downloads.json"
	ledgerLimit   = 64 << 20
)

// ledger holds what Spawner has put in a world, by path.
type ledger map[string]given

type given struct {
	domain.TemplateFile
	// Edited is the content that Spawner's own settings made of it.
	Edited domain.Checksum `json:"edited,omitempty"`
}

func (g given) content() domain.Checksum { return cmp.Or(g.Edited, g.Hash) }

// readLedger leaves out what it cannot read, which then counts as the server's own.
func readLedger(root *os.Root) ledger {
	known := ledger{}
	for name, hash := range readJSON[map[string]domain.Checksum](root, downloadsFile) {
		known[name] = given{TemplateFile: domain.TemplateFile{Path: name, Hash: hash, Downloaded: true}}
	}
	for _, file := range readJSON[[]given](root, ledgerFile) {
		known[file.Path] = file
	}
	return known
}

func readJSON[T []given | map[string]domain.Checksum](root *os.Root, name string) (value T) {
	file, _, err := openRegular(root, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, ledgerLimit)).Decode(&value) != nil {
		return nil
	}
	return value
}

func (l ledger) save(root *os.Root) error {
	if maps.Equal(l, readLedger(root)) && holds(root.FS(), ".", ledgerFile) {
		return nil
	}
	files := slices.SortedFunc(maps.Values(l), func(a, b given) int { return cmp.Compare(a.Path, b.Path) })
	err := durable.WriteFile(filepath.Join(root.Name(), ledgerFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(files) })
	if err == nil {
		if err = root.Remove(downloadsFile); errors.Is(err, fs.ErrNotExist) {
			return nil
		}
	}
	return err
}

// hashOf is empty for anything but a file that can be read, and so for a link.
func hashOf(root *os.Root, name string) domain.Checksum {
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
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
