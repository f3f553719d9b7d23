package layers

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// litterNames are what version control, file managers and editors leave in any directory.
	litterNames = map[string]bool{
		".git": true, ".hg": true, ".svn": true, ".idea": true, ".vscode": true,
		".ds_store": true, "__macosx": true, "thumbs.db": true, "desktop.ini": true,
	}
	// An editor's lock or swap file, or the attributes that macOS keeps beside a file.
	hiddenLitter = regexp.MustCompile(`^(\.[_#].*|\..+\.sw[m-p]|#.+#)$`)
	// A plugin may well read some other file that ends in .bak.
	descriptorLitter = regexp.MustCompile(`(?i)^(\.variant\.ya?ml[^/]*|variant\.ya?ml\.(bak|orig|save))$`)
)

// isLitter reports whether a path within a layer is, or lies in, something that no server wants.
func isLitter(path string) bool {
	for name := range strings.SplitSeq(strings.ToLower(path), "/") {
		if litterNames[name] || strings.HasSuffix(name, "~") || strings.HasSuffix(name, ":zone.identifier") ||
			strings.IndexAny(name, ".#") == 0 && hiddenLitter.MatchString(name) {
			return true
		}
	}
	return !strings.Contains(path, "/") && descriptorLitter.MatchString(path)
}

// WithoutLitter is for a layer that was stored with its litter. [Scan] leaves that out.
func (m Manifest) WithoutLitter() Manifest {
	return slices.DeleteFunc(slices.Clone(m), func(entry Entry) bool { return isLitter(entry.Path) })
}
