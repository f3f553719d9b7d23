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
	"path/filepath"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"spawner/domain"
)

// sealFile is the last entry of an archive. It holds the SHA-256 of the names, kinds and contents of all the others.
const sealFile = ".spawner-seal"

// groupComment precedes the group's ID in an archive's gzip header, where it can be read without unpacking.
const groupComment = "Spawner world of "

// GroupOf reads the group whose world an archive holds. It is empty if the archive does not say.
func GroupOf(archive io.Reader) domain.GroupID {
	content, err := gzip.NewReader(archive)
	if err != nil {
		return ""
	}
	return groupIn(content.Header)
}

func groupIn(header gzip.Header) domain.GroupID {
	if id, found := strings.CutPrefix(header.Comment, groupComment); found && domain.CheckConfigID(id) == nil {
		return domain.GroupID(id)
	}
	return ""
}

type seal struct{ hash.Hash }

func (s seal) begin(entry *tar.Header) {
	fmt.Fprintf(s, "%c %o %d %s\x00%s\x00", entry.Typeflag, entry.Mode, entry.Size, entry.Name, entry.Linkname)
}

func (s seal) text() string { return fmt.Sprintf("sha256 %x\n", s.Sum(nil)) }

// Pack writes a [Snapshot] as a sealed tar.gz. It removes each file once that is
// written, so that the two together take little more room than one.
func Pack(ctx context.Context, snapshot string, group domain.GroupID, w io.Writer, progress Progress) error {
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed) // region files are compressed already
	if err != nil {
		return err
	}
	compressed.Comment = groupComment + string(group)
	archive, sealed, packed := tar.NewWriter(compressed), seal{sha256.New()}, map[inode]string{}
	err = filepath.WalkDir(snapshot, func(name string, found fs.DirEntry, err error) error {
		if err != nil || name == snapshot {
			return err
		}
		entry, err := describe(snapshot, name, found, packed)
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

// describe notes in packed the first name of each file that has several.
func describe(snapshot, name string, found fs.DirEntry, packed map[inode]string) (*tar.Header, error) {
	info, err := found.Info()
	if err != nil {
		return nil, err
	}
	entry := &tar.Header{Mode: int64(info.Mode().Perm()), ModTime: info.ModTime().Truncate(time.Second)}
	if entry.Name, err = filepath.Rel(snapshot, name); err != nil {
		return nil, err
	}
	switch id, shared, _ := inodeOf(info); {
	case found.IsDir():
		entry.Typeflag, entry.Name = tar.TypeDir, entry.Name+"/"
	case found.Type() == fs.ModeSymlink:
		entry.Typeflag = tar.TypeSymlink
		entry.Linkname, err = os.Readlink(name)
	case packed[id] != "":
		entry.Typeflag, entry.Linkname = tar.TypeLink, packed[id]
	default:
		if entry.Typeflag, entry.Size = tar.TypeReg, info.Size(); shared {
			packed[id] = entry.Name
		}
	}
	return entry, err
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
