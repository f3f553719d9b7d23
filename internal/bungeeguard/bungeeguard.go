// Package bungeeguard recognises the plugin that gives BungeeCord's forwarding a secret, in a template and in a server's directory alike.
package bungeeguard

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"spawner/domain"
)

// minestomGuard is the part of Spawner's library for Minestom that checks the token.
const minestomGuard = "spawner/bridge/minestom/Entrance$BungeeGuard.class"

// ErrMissing completes a sentence about a server.
var ErrMissing = errors.New("would let whoever reaches its port join as any player, since it has no BungeeGuard: " +
	"put BungeeGuard's jar in its plugins/, or accept that with `configurator: " + string(domain.UnguardedSpigot) + "`")

var guardDescriptor = regexp.MustCompile(`(?m)^name\s*:\s*["']?BungeeGuard["']?\s*$`)

// IsAmong reports whether one of a server's files deals with BungeeGuard's token. It goes by content, since a file that
// only has the name would leave the server open.
func IsAmong(files fs.FS, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ".jar" && isGuard(files, name) })
}

func isGuard(files fs.FS, name string) bool {
	file, err := files.Open(name)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	content, seeks := file.(io.ReaderAt)
	if err != nil || !seeks {
		return false
	}
	jar, err := zip.NewReader(content, info.Size())
	if err != nil {
		return false
	}
	const descriptorLimit = 1 << 16
	return slices.ContainsFunc(jar.File, func(entry *zip.File) bool {
		if path.Dir(name) != "plugins" {
			return path.Dir(name) == "." && entry.Name == minestomGuard
		}
		if entry.Name != "plugin.yml" && entry.Name != "bungee.yml" || entry.UncompressedSize64 > descriptorLimit {
			return false
		}
		descriptor, _ := fs.ReadFile(jar, entry.Name) // a damaged one names nothing
		return guardDescriptor.Match(descriptor)
	})
}
