package disk

import (
	"path/filepath"
	"strings"
)

// Same says that two paths are known to lie on one file system.
func Same(a, b string) bool { return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b)) }
