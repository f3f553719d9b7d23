package layers

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// zipOfEmpty has the given headers, whatever sizes they claim, and no content.
func zipOfEmpty(t *testing.T, headers ...zip.FileHeader) (zipped, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, header := range headers {
		_, err := archive.CreateRaw(&header)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return readZip(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
}

func named(names ...string) (headers []zip.FileHeader) {
	for _, name := range names {
		headers = append(headers, zip.FileHeader{Name: name})
	}
	return headers
}

func numbered(count int) (headers []zip.FileHeader) {
	for n := range count {
		headers = append(headers, zip.FileHeader{Name: fmt.Sprint(n)})
	}
	return headers
}

func TestAZipUnpacksToItsWorld(t *testing.T) {
	for name, c := range map[string]struct{ zipped, want []string }{
		"the content":  {[]string{"./", "./level.dat", "region/", "region/r.mca"}, []string{"level.dat", "region/r.mca"}},
		"the folder":   {[]string{"My Map/level.dat", "My Map/region/r.mca", "readme.txt"}, []string{"level.dat", "region/r.mca"}},
		"from Windows": {[]string{`map\`, `map\level.dat`, `map\region\r.mca`, `map\Thumbs.db`}, []string{"level.dat", "region/r.mca"}},
		"from a Mac":   {[]string{"map/level.dat", "__MACOSX/map/level.dat", "map/.DS_Store"}, []string{"level.dat"}},
		"a nested one": {[]string{"map/level.dat", "map/old/level.dat"}, []string{"level.dat", "old/level.dat"}},
		"two worlds":   {[]string{"a/level.dat", "b/level.dat"}, []string{"a/level.dat", "b/level.dat"}},
		"no world":     {[]string{"region/r.mca"}, []string{"region/r.mca"}},
	} {
		files, err := zipOfEmpty(t, named(c.zipped...)...)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, slices.Sorted(maps.Keys(files)), name)
	}
}

func TestAZipThatLeadsOutsideOrIsTooLargeIsRefused(t *testing.T) {
	for _, name := range []string{"../x", "a/../../x", `..\x`, "/x", `C:\x`, "a//b", "../", "a\x00b", "\xff"} {
		_, err := zipOfEmpty(t, named("level.dat", name)...)
		assert.ErrorContains(t, err, "leads outside its folder", name)
	}
	link := zip.FileHeader{Name: "region"}
	link.SetMode(fs.ModeSymlink)
	half := uint64(unzippedLimit / 2)
	for want, headers := range map[string][]zip.FileHeader{
		"is a link":             {link},
		`has "a" twice`:         named("a", "a"),
		"has no files":          named("empty/"),
		"unpacks to more than":  {{Name: "a", UncompressedSize64: half}, {Name: "b", UncompressedSize64: half + 1}},
		"which is the limit":    {{Name: "a", UncompressedSize64: 1}, {Name: "b", UncompressedSize64: 1<<64 - 1}},
		"more than 10000 files": numbered(zipFilesLimit + 1),
		"10000 files, which is": slices.Repeat(named("folder/"), zipIndexLimit/50),
	} {
		_, err := zipOfEmpty(t, headers...)
		assert.ErrorContains(t, err, want)
	}
	_, err := zipOfEmpty(t, numbered(zipFilesLimit)...)
	assert.NoError(t, err)
}

func TestAZippedFileYieldsNoMoreThanItClaims(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	content, err := archive.CreateRaw(&zip.FileHeader{Name: "a", CompressedSize64: 1 << 20, UncompressedSize64: 1})
	require.NoError(t, err)
	_, err = content.Write(make([]byte, 1<<20))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	files, err := readZip(bytes.NewReader(packed.Bytes()), int64(packed.Len()))
	require.NoError(t, err)
	assert.ErrorIs(t, files.read(Entry{Path: "a"}, func(content io.Reader) error {
		read, err := io.Copy(io.Discard, content)
		assert.LessOrEqual(t, read, int64(1))
		return err
	}), zip.ErrFormat)
}
