package configurator

import (
	"io/fs"
	"net/netip"

	"spawner/domain"
)

// Unreadable returns, by name, the files on which a configurator would fail.
func Unreadable(configurator domain.Configurator, files fs.FS) map[string]error {
	edits, _ := Settings{Bind: netip.AddrPortFrom(netip.IPv4Unspecified(), domain.MinecraftPort)}.editsOf(configurator)
	failures := map[string]error{}
	for _, e := range edits {
		if content, err := fs.ReadFile(files, e.file); err == nil {
			if _, err := e.change(content); err != nil {
				failures[e.file] = err
			}
		}
	}
	return failures
}

// SilencedBy returns the file that keeps a server from answering pings, if no configurator mends that.
func SilencedBy(configurator domain.Configurator, files fs.FS) (file string) {
	if content, _ := fs.ReadFile(files, propertiesFile); configurator == "" && ignoresPings(content) { // an absent file turns nothing off
		return propertiesFile
	}
	return ""
}

// ExpectsProxyHeader reports whether a server's settings make it refuse a connection that lacks the PROXY protocol's header.
func ExpectsProxyHeader(configurator domain.Configurator, files fs.FS) bool {
	read := func(name string) []byte {
		content, _ := fs.ReadFile(files, name) // an absent file turns nothing on
		return content
	}
	switch configurator {
	case "":
		return false
	case domain.VelocityProxy, domain.GuardedVelocityProxy:
		document, err := parseTOML(read(velocityFile))
		return err == nil && document.table("advanced")["haproxy-protocol"] == true
	case domain.BungeeCordProxy:
		_, document, err := parseYAML(read(bungeeCordFile))
		return err == nil && document.firstOf("listeners").isOn("proxy_protocol")
	default:
		_, document, err := parseYAML(read(paperFile))
		return err == nil && document.section("proxies").isOn("proxy-protocol")
	}
}
