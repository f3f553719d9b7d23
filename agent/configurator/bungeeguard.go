package configurator

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"gopkg.in/yaml.v3"

	"spawner/domain"
)

// BungeeCord's forwarding has no secret of its own. BungeeGuard adds one: a proxy sends a token, and a server checks it.
const (
	tokenFile         = "plugins/BungeeGuard/token.yml"
	allowedTokensFile = "plugins/BungeeGuard/config.yml"

	// minestomGuard is the part of Spawner's library for Minestom that checks the token.
	minestomGuard = "spawner/bridge/minestom/Entrance$BungeeGuard.class"
)

// ErrUnguarded completes a sentence about a server.
var ErrUnguarded = errors.New("would let whoever reaches its port join as any player, since it has no BungeeGuard: " +
	"put BungeeGuard's jar in its plugins/, or accept that with `configurator: " + string(domain.UnguardedSpigot) + "`")

var guardDescriptor = regexp.MustCompile(`(?m)^name\s*:\s*["']?BungeeGuard["']?\s*$`)

// HasGuard reports whether one of a server's files deals with BungeeGuard's token. It goes by content, since a file that
// only has the name would leave the server open.
func HasGuard(files fs.FS, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return path.Ext(name) == ".jar" && isGuard(files, name) })
}

func jarsIn(files fs.FS) []string {
	servers, _ := fs.Glob(files, "*.jar") // the patterns are sound
	plugins, _ := fs.Glob(files, "plugins/*.jar")
	return append(plugins, servers...)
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

func (s Settings) token(content []byte) ([]byte, error) {
	return editYAML(content, func(document section) { document.set("token", yamlString(s.ForwardingSecret)) })
}

// allowedTokens drops any other token, or one that was replaced would go on opening a persistent server.
func (s Settings) allowedTokens(content []byte) ([]byte, error) {
	const key = "allowed-tokens"
	return editYAML(content, func(document section) {
		if old := document.own(key); old == nil || len(old.Content) != 1 || old.Content[0].Value != s.ForwardingSecret {
			document.set(key, yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{new(yamlString(s.ForwardingSecret))}})
		}
	})
}
