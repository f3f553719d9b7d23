package layers

import (
	"fmt"
	"io/fs"

	"spawner/domain"
)

// The limits of one layer.
const (
	FileSizeLimit  = 16 * domain.GiB
	layerSizeLimit = 64 * domain.GiB
	entryLimit     = 250_000
	pathsLimit     = 40 * domain.MiB
	// ManifestLimit holds the encoding of any layer within the other limits.
	ManifestLimit = 64 << 20
)

var errTooManyEntries = fmt.Errorf("a layer can hold at most %d files and directories", entryLimit)

// excesses has an error for each limit that the layer passes.
func (m Manifest) excesses() []error {
	if len(m) > entryLimit {
		return []error{errTooManyEntries}
	}
	var refusals []error
	var size, paths domain.Bytes
	for _, entry := range m {
		paths += domain.Bytes(len(entry.Path))
		if entry.Size >= 0 && domain.Bytes(entry.Size) <= FileSizeLimit {
			size += domain.Bytes(entry.Size)
		} else {
			tooLarge := fmt.Errorf("has %d bytes, and a layer's file can have at most %s", entry.Size, FileSizeLimit)
			refusals = append(refusals, &fs.PathError{Op: "scan", Path: entry.Path, Err: tooLarge})
		}
	}
	if size > layerSizeLimit {
		refusals = append(refusals, fmt.Errorf("the layer has %d bytes, and the limit is %s", size, layerSizeLimit))
	}
	if paths > pathsLimit {
		refusals = append(refusals, fmt.Errorf("the layer's paths have %d bytes in all, and the limit is %s", paths, pathsLimit))
	}
	return refusals
}
