package layers

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"spawner/domain"
)

// The limits of what a browser uploads.
const (
	UploadLimit   = domain.GiB
	unzippedLimit = 4 * domain.GiB
	zipFilesLimit = 10_000
	// zipIndexLimit holds the list of that many files, with their folders and litter. All of it is read into memory.
	zipIndexLimit = 8 << 20
)

// Upload is content whose checksum was not known beforehand. It is on this controller's disk until it is closed.
type Upload struct {
	library *Library
	file    *os.File
	entry   Entry
}

// Spool reads an upload of about that many bytes.
func (l *Library) Spool(content io.Reader, size int64) (*Upload, error) {
	if err := cmp.Or(l.store.makeDirectories(), l.CheckRoom(size)); err != nil {
		return nil, err
	}
	file, err := os.CreateTemp(l.store.incoming(), "")
	if err != nil {
		return nil, err
	}
	u := &Upload{library: l, file: file}
	if u.entry.Size, u.entry.Hash, err = copyAndHash(file, content); err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}

// Close deletes the spooled copy.
func (u *Upload) Close() error { return errors.Join(u.file.Close(), os.Remove(u.file.Name())) }

// Keep adds the upload to the library as one file, whose path it leaves empty.
func (u *Upload) Keep(ctx context.Context) (Entry, error) {
	return u.entry, u.library.AddBlob(ctx, u.entry.Hash, io.NewSectionReader(u.file, 0, u.entry.Size))
}

// ZipError says why a zip is refused.
type ZipError string

func (e ZipError) Error() string { return "the zip " + string(e) }

func badZip(format string, args ...any) error { return ZipError(fmt.Sprintf(format, args...)) }

// Unzip adds the files of a zip to the library, and lists them. It adds none unless all are sound, and accept,
// which sees them without their checksums, has agreed.
func (u *Upload) Unzip(ctx context.Context, accept func(Manifest) error) (Manifest, error) {
	packed, err := readZip(u.file, u.entry.Size)
	if err != nil {
		return nil, err
	}
	files := packed.manifest()
	if err := cmp.Or(accept(files), u.library.CheckRoom(files.Size())); err != nil {
		return nil, err
	}
	for n, file := range files {
		err := packed.read(file, func(content io.Reader) (err error) {
			_, files[n].Hash, err = copyAndHash(io.Discard, content)
			return err
		})
		if err != nil {
			return nil, badZip("is damaged or encrypted at %.200q: %v", file.Path, err)
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	lacking, err := u.library.Lacking(ctx, files.Hashes())
	if err != nil {
		return nil, err
	}
	return files, packed.addTo(ctx, u.library, files.Only(lacking))
}

// zipped holds the files of a zip, by the paths that they unpack to.
type zipped map[string]*zip.File

func readZip(content io.ReaderAt, size int64) (zipped, error) {
	metered := &meteredReader{content, zipIndexLimit}
	archive, err := zip.NewReader(metered, size)
	if errors.Is(err, errTooManyZipped) {
		return nil, errTooManyZipped
	} else if archive == nil {
		return nil, badZip("cannot be read: it is another kind of file, or was cut short")
	}
	metered.left = 2 * int64(unzippedLimit+UploadLimit) // its files are read twice
	files, room := zipped{}, uint64(unzippedLimit)
	for _, file := range archive.File {
		name := strings.TrimPrefix(strings.ReplaceAll(file.Name, `\`, "/"), "./") // Windows writes backslashes
		name, isFolder := strings.CutSuffix(name, "/")
		switch {
		case file.Name == "./":
		case checkPath(name) != nil || strings.Index(name, ":") == 1:
			return nil, badZip("has %.200q, which leads outside its folder or is no valid name", file.Name)
		case isFolder || isLitter(name):
		case !file.Mode().IsRegular():
			return nil, badZip("has %.200q, which is a link or a device, and could lead outside its folder", file.Name)
		case files[name] != nil:
			return nil, badZip("has %.200q twice", file.Name)
		case len(files) == zipFilesLimit:
			return nil, errTooManyZipped
		case file.UncompressedSize64 > room: // package zip reads no more than this size
			return nil, badZip("unpacks to more than %s, which is the limit", unzippedLimit.Brief())
		default:
			files[name], room = file, room-file.UncompressedSize64
		}
	}
	if len(files) == 0 {
		return nil, badZip("has no files")
	}
	return files.world(), nil
}

var errTooManyZipped = badZip("has more than %d files, which is the limit", zipFilesLimit)

type meteredReader struct {
	io.ReaderAt
	left int64
}

func (m *meteredReader) ReadAt(into []byte, offset int64) (int, error) {
	if m.left -= int64(len(into)); m.left < 0 {
		return 0, errTooManyZipped
	}
	return m.ReaderAt.ReadAt(into, offset)
}

// world returns the content of the zip's world, if it has just one. People zip a world's folder as often as its content.
func (z zipped) world() zipped {
	var worlds []string
	for name := range z {
		if folder, file := path.Split(name); file == LevelFile {
			worlds = append(worlds, folder)
		}
	}
	slices.Sort(worlds)
	if worlds == nil || !strings.HasPrefix(worlds[len(worlds)-1], worlds[0]) {
		return z
	}
	within := zipped{}
	for name, file := range z {
		if name, inside := strings.CutPrefix(name, worlds[0]); inside {
			within[name] = file
		}
	}
	return within
}

func (z zipped) manifest() (files Manifest) {
	for name, file := range z {
		files = append(files, Entry{Path: name, Size: int64(file.UncompressedSize64)})
	}
	slices.SortFunc(files, byPath)
	return files
}

func (z zipped) read(file Entry, use func(io.Reader) error) error {
	content, err := z[file.Path].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return use(content)
}

func (z zipped) addTo(ctx context.Context, library *Library, files Manifest) error {
	for small := range files.batches() {
		batch := Batch{}
		for _, file := range small {
			if err := z.read(file, func(content io.Reader) (err error) {
				batch[file.Hash], err = io.ReadAll(content)
				return err
			}); err != nil {
				return err
			}
		}
		if err := library.AddBatch(ctx, batch); err != nil {
			return err
		}
	}
	for _, file := range files {
		if file.Size <= SmallLimit {
			continue
		}
		if err := z.read(file, func(content io.Reader) error { return library.Receive(ctx, file.Hash, content, file.Size) }); err != nil {
			return err
		}
	}
	return nil
}
