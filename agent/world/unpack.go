package world

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"spawner/domain"
)

// linksLimit bounds the bytes of the links that wait in memory for the archive's end.
const linksLimit = 16 << 20

// ErrUnsealed means that an archive may be sound, but that nothing proves it.
var ErrUnsealed = errors.New("the archive has no seal, so Spawner did not make it; --unsealed restores it all the same")

// UnpackOptions says how to [Unpack].
type UnpackOptions struct {
	// Unsealed accepts an archive without a seal, though never one whose seal is wrong.
	Unsealed bool
	// Group is the only one that the archive may name as its own.
	Group domain.GroupID
	// Room refuses a write of that size if the disk cannot spare it.
	Room func(bytes int64) error
	// Progress counts the archive's own bytes.
	Progress Progress
}

// Unpack reads a tar.gz to its end, into an empty directory. If it returns nil,
// that holds the whole world, on the disk, and nothing in it leads outside.
func Unpack(ctx context.Context, r io.Reader, dir string, options UnpackOptions) error {
	content, err := gzip.NewReader(progressReader{ctx, r, options.Progress})
	if err != nil {
		return fmt.Errorf("the archive is not a tar.gz: %w", err)
	}
	if group := groupIn(content.Header); group != "" && group != options.Group {
		return fmt.Errorf("the archive holds the world of %s, not of %s", group, options.Group)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := unpacker{UnpackOptions: options, root: root, archive: tar.NewReader(damageReporter{content}), seal: seal{sha256.New()}}
	if err := u.readEntries(); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, damageReporter{content}); err != nil { // gzip checks its sum at the very end
		return err
	}
	switch {
	case !u.sealed && !options.Unsealed:
		return ErrUnsealed
	case u.files == 0:
		return errors.New("the archive holds no file")
	}
	from, to := ".", "."
	if !u.sealed {
		if from, to, err = unwrap(root); err != nil {
			return err
		}
	}
	// Links come last, so that no entry is written through one.
	for _, link := range u.links {
		if err := link.create(root, from, to); err != nil {
			return fmt.Errorf("the link %.200q: %w", link.name, err)
		}
	}
	return flushAll(ctx, dir)
}

type unpacker struct {
	UnpackOptions
	root    *os.Root
	archive *tar.Reader
	seal    seal

	sealed    bool
	files     int
	links     []symlink
	linkBytes int
}

type symlink struct{ name, target string }

// create makes the link where the content of one folder has gone.
func (l symlink) create(root *os.Root, from, to string) error {
	name, err := filepath.Rel(from, l.name)
	if err != nil || !filepath.IsLocal(name) || !staysInside(name, l.target) {
		return fmt.Errorf("its target %.200q leads out of the world", l.target)
	}
	return root.Symlink(l.target, path.Join(to, name))
}

func (u *unpacker) readEntries() error {
	for {
		entry, err := u.archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("read the archive: %w", err)
		case u.sealed:
			return fmt.Errorf("the archive was changed: %.200q follows its seal", entry.Name)
		case entry.Typeflag == tar.TypeXGlobalHeader: // no file, though GNU tar names it by an absolute path
		case entry.Name == sealFile:
			err = u.checkSeal()
		default:
			u.seal.begin(entry)
			if err = u.extract(entry); err != nil {
				err = fmt.Errorf("%.200q: %w", entry.Name, err)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (u *unpacker) checkSeal() error {
	want := u.seal.text()
	found, err := io.ReadAll(io.LimitReader(u.archive, int64(len(want))+1))
	if u.sealed = string(found) == want; err == nil && !u.sealed {
		return errors.New("the archive is damaged or was changed: its content does not match its seal")
	}
	return err
}

func (u *unpacker) extract(entry *tar.Header) error {
	if !filepath.IsLocal(entry.Name) {
		return errors.New("the path leads out of the world")
	}
	entry.Name = path.Clean(entry.Name)
	if err := u.root.MkdirAll(path.Dir(entry.Name), 0o755); err != nil {
		return err
	}
	switch entry.Typeflag {
	case tar.TypeDir:
		if entry.Name == "." {
			return nil
		}
		return errors.Join(u.root.MkdirAll(entry.Name, 0o700), u.root.Chmod(entry.Name, fs.FileMode(entry.Mode).Perm()|0o700))
	case tar.TypeLink:
		if !filepath.IsLocal(entry.Linkname) {
			return errors.New("the hard link leads out of the world")
		}
		return u.root.Link(entry.Linkname, entry.Name)
	case tar.TypeReg, tar.TypeGNUSparse:
		return u.extractFile(entry)
	case tar.TypeSymlink:
		return u.deferLink(entry)
	}
	return errors.New("a world holds only files, directories and links")
}

func (u *unpacker) deferLink(entry *tar.Header) error {
	if u.linkBytes += len(entry.Name) + len(entry.Linkname); u.linkBytes > linksLimit {
		return fmt.Errorf("the archive's links have more than %d MiB of paths", linksLimit>>20)
	}
	// The header's strings may be parts of a far larger one.
	u.links = append(u.links, symlink{name: strings.Clone(entry.Name), target: strings.Clone(entry.Linkname)})
	return nil
}

func (u *unpacker) extractFile(entry *tar.Header) error {
	file, err := u.root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	u.files++
	err = copySparsely(file, io.TeeReader(u.archive, u.seal), u.Room)
	return errors.Join(err, file.Chmod(fs.FileMode(entry.Mode).Perm()|0o600), file.Close(),
		u.root.Chtimes(entry.Name, time.Time{}, entry.ModTime))
}

// damageReporter words a decompressor's errors as damage to the archive.
type damageReporter struct{ io.Reader }

func (d damageReporter) Read(into []byte) (int, error) {
	n, err := d.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	return n, err
}
