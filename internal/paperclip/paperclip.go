// Package paperclip reads the launcher in which Paper and its forks are published. Such a jar holds only
// patches, which it applies to Mojang's server when it runs.
package paperclip

import (
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"spawner/domain"
)

// CacheDir is where a launcher looks for Mojang's server before it downloads that.
const CacheDir = "cache"

var (
	mainClass = regexp.MustCompile(`(?m)^Main-Class: (io\.papermc|com\.destroystokyo)\.paperclip\.`)
	// downloadContext is a hash, a URL and a file's name.
	downloadContext = regexp.MustCompile(`^([0-9a-fA-F]{64})\t(\S+)\t(\w[\w.-]{0,99}\.jar)\s*$`)
)

// IsLauncher reports whether a jar is one.
func IsLauncher(jar fs.FS) bool { return mainClass.Match(headOf(jar, "META-INF/MANIFEST.MF")) }

// Original is the server that a launcher patches.
type Original struct {
	URL    string
	SHA256 domain.Checksum
	// Path is where the launcher wants it, in the server's directory.
	Path string
}

// OriginalOf finds none in any other jar, nor in a launcher from before Minecraft 1.18.
func OriginalOf(jar fs.FS) (_ Original, found bool) {
	match := downloadContext.FindStringSubmatch(string(headOf(jar, "META-INF/download-context")))
	if match == nil {
		return Original{}, false
	}
	return Original{URL: match[2], SHA256: domain.Checksum(strings.ToLower(match[1])), Path: path.Join(CacheDir, match[3])}, true
}

func headOf(jar fs.FS, name string) []byte {
	file, err := jar.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 64<<10)) // What is cut short does not match.
	return head
}
