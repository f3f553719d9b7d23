package world

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
)

// sealFile is the last entry of an archive. It holds the SHA-256 of the names, kinds and contents of all the others.
const sealFile = ".spawner-seal"

// linksLimit bounds the bytes of the links that wait in memory for the archive's end.
const linksLimit = 16 << 20

// ErrUnsealed means that an archive may be sound, but that nothing proves it.
var ErrUnsealed = errors.New("the archive has no seal, so Spawner did not make it; --unsealed restores it all the same")

type seal struct{ hash.Hash }

func (s seal) begin(entry *tar.Header) {
	fmt.Fprintf(s, "%c %o %d %s\x00%s\x00", entry.Typeflag, entry.Mode, entry.Size, entry.Name, entry.Linkname)
}

func (s seal) text() string { return fmt.Sprintf("sha256 %x\n", s.Sum(nil)) }

// Pack writes a [Snapshot] as a sealed tar.gz. It removes each file once that is
// written, so that the two together take little more room than one.
func Pack(ctx context.Context, snapshot string, w io.Writer, progress Progress) error {
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed) // region files are compressed already
	if err != nil {
		return err
	}
	archive, sealed := tar.NewWriter(compressed), seal{sha256.New()}
	err = filepath.WalkDir(snapshot, func(name string, found fs.DirEntry, err error) error {
		if err != nil || name == snapshot {
			return err
		}
		entry, err := describe(snapshot, name, found)
		if err != nil {
			return err
		}
		sealed.begin(entry)
		if err := archive.WriteHeader(entry); err != nil || entry.Typeflag != tar.TypeReg {
			return err
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.MultiWriter(archive, sealed), progressReader{ctx, file, progress})
		return errors.Join(err, file.Close(), os.Remove(name))
	})
	if err != nil {
		return err
	}
	text := sealed.text()
	if err := archive.WriteHeader(&tar.Header{Name: sealFile, Mode: 0o644, Size: int64(len(text)), ModTime: time.Now()}); err != nil {
		return err
	}
	_, err = io.WriteString(archive, text)
	return errors.Join(err, archive.Close(), compressed.Close())
}

func describe(snapshot, name string, found fs.DirEntry) (*tar.Header, error) {
	info, err := found.Info()
	if err != nil {
		return nil, err
	}
	entry := &tar.Header{Mode: 0o755, ModTime: info.ModTime().Truncate(time.Second)}
	if entry.Name, err = filepath.Rel(snapshot, name); err != nil {
		return nil, err
	}
	switch {
	case found.IsDir():
		entry.Typeflag, entry.Name = tar.TypeDir, entry.Name+"/"
	case found.Type() == fs.ModeSymlink:
		entry.Typeflag = tar.TypeSymlink
		entry.Linkname, err = os.Readlink(name)
	default:
		entry.Typeflag, entry.Mode, entry.Size = tar.TypeReg, int64(info.Mode().Perm()), info.Size()
	}
	return entry, err
}

// UnpackOptions says how to [Unpack].
type UnpackOptions struct {
	// Unsealed accepts an archive without a seal, though never one whose seal is wrong.
	Unsealed bool
	// Room refuses a file of that size if the disk cannot spare it.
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
	// Links come last, so that no entry is written through one.
	for _, link := range u.links {
		if err := root.Symlink(link.target, link.name); err != nil {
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
		return u.root.MkdirAll(entry.Name, 0o755)
	case tar.TypeReg, tar.TypeGNUSparse:
		return u.extractFile(entry)
	case tar.TypeSymlink:
		return u.deferLink(entry)
	}
	return errors.New("a world holds only files, directories and symbolic links")
}

func (u *unpacker) deferLink(entry *tar.Header) error {
	if u.linkBytes += len(entry.Name) + len(entry.Linkname); u.linkBytes > linksLimit {
		return fmt.Errorf("the archive's links have more than %d MiB of paths", linksLimit>>20)
	}
	if !staysInside(entry.Name, entry.Linkname) {
		return fmt.Errorf("the link to %.200q leads out of the world", entry.Linkname)
	}
	// The header's strings may be parts of a far larger one.
	u.links = append(u.links, symlink{name: strings.Clone(entry.Name), target: strings.Clone(entry.Linkname)})
	return nil
}

func (u *unpacker) extractFile(entry *tar.Header) error {
	if err := u.Room(entry.Size); err != nil {
		return err
	}
	file, err := u.root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(entry.Mode).Perm()|0o600)
	if err != nil {
		return err
	}
	u.files++
	_, err = io.Copy(io.MultiWriter(file, u.seal), u.archive)
	return errors.Join(err, file.Close(), u.root.Chtimes(entry.Name, time.Time{}, entry.ModTime))
}

// progressReader reports its progress, and stops when its context ends.
type progressReader struct {
	ctx      context.Context
	reader   io.Reader
	progress Progress
}

func (w progressReader) Read(into []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.reader.Read(into)
	w.progress(int64(n))
	return n, err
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
