// Package configurator fits a server's own settings to its place in the network:
// its address, its limits, its heap, and the secret that it shares with proxies.
package configurator

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"spawner/domain"
	"spawner/internal/bungeeguard"
)

// Settings are what a server's files must say.
type Settings struct {
	// Bind is where the server listens, as it sees the machine.
	Bind netip.AddrPort
	// MaximumPlayers is zero to leave the files' own limit.
	MaximumPlayers   int
	ForwardingSecret string
	ProxyMode        domain.ProxyMode
	// Pinged says that the server is ready only once it answers pings.
	Pinged bool
	// EULA says that the operator has accepted Minecraft's EULA; see [AcceptsEULA].
	EULA bool
	// ReserveRCON returns the port for a server's RCON, which is the wanted one if that is free. It is nil for a server with a
	// network of its own.
	ReserveRCON func(wanted uint16) (uint16, error)

	// guarded has Velocity send BungeeGuard's token.
	guarded bool
}

const (
	propertiesFile = "server.properties"
	secretFile     = "forwarding.secret"
	paperFile      = "config/paper-global.yml"
	spigotFile     = "spigot.yml"
	velocityFile   = "velocity.toml"
	bungeeCordFile = "config.yml"

	usualRCONPort = 25575
)

// edit rewrites a file. An absent file is passed in as nil, and returning nil leaves it absent.
type edit struct {
	file   string
	change func(content []byte) ([]byte, error)
}

// Apply edits the files in a server's directory, and keeps all that it need not set.
func Apply(configurator domain.Configurator, dir string, settings Settings) error {
	if configurator.Forwards() && strings.TrimSpace(settings.ForwardingSecret) == "" {
		// Paper would turn forwarding off, and let anybody in under any name.
		return fmt.Errorf("the forwarding secret %s is empty", domain.ForwardingSecret)
	}
	edits, err := settings.editsOf(configurator)
	if settings.EULA {
		edits = append(edits, edit{file: "eula.txt", change: acceptEULA})
	}
	if err != nil || len(edits) == 0 {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if configurator.NeedsGuard() && !bungeeguard.IsAmong(root.FS(), jarsIn(root.FS())) {
		return fmt.Errorf("the server %w", bungeeguard.ErrMissing)
	}
	for _, e := range edits {
		if err := e.apply(root); err != nil {
			return fmt.Errorf("configure %s: %w", e.file, err)
		}
	}
	return nil
}

// AcceptsEULA reports whether a variant with its own command sets EULA, the variable that the itzg image reads by itself.
func AcceptsEULA(variant domain.Variant) bool {
	return variant.Command != nil && slices.Contains([]string{"true", "yes"}, strings.ToLower(variant.Environment["EULA"]))
}

func (s Settings) editsOf(configurator domain.Configurator) ([]edit, error) {
	switch configurator {
	case "":
		return nil, nil
	case domain.StandaloneServer:
		return []edit{s.serverProperties(standalone)}, nil
	case domain.PaperBehindVelocity:
		return []edit{
			s.serverProperties(behindProxy),
			{file: paperFile, change: s.paperGlobal},
			{file: spigotFile, change: withoutBungeeCord},
		}, nil
	case domain.SpigotBehindBungeeCord, domain.PaperBehindBungeeCord:
		unguarded, err := s.editsOf(domain.UnguardedSpigot)
		return append(unguarded, edit{file: allowedTokensFile, change: s.allowedTokens}), err
	case domain.UnguardedSpigot:
		return []edit{
			s.serverProperties(behindProxy),
			{file: spigotFile, change: withBungeeCord},
			{file: paperFile, change: withoutVelocity},
		}, nil
	case domain.BungeeCordProxy:
		return []edit{{file: bungeeCordFile, change: s.bungeeCord}, {file: tokenFile, change: s.token}}, nil
	case domain.VelocityProxy, domain.GuardedVelocityProxy:
		s.guarded = configurator == domain.GuardedVelocityProxy
		secret := func([]byte) ([]byte, error) { return []byte(s.ForwardingSecret), nil }
		return []edit{{file: velocityFile, change: s.velocity}, {file: secretFile, change: secret}}, nil
	}
	return nil, fmt.Errorf("this agent does not know the configurator %.80q; upgrade it", configurator)
}

func (e edit) apply(root *os.Root) error {
	content, err := root.ReadFile(e.file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if content, err = e.change(content); err != nil || content == nil {
		return err
	}
	if err := root.MkdirAll(path.Dir(e.file), 0o755); err != nil {
		return err
	}
	// A new file, so that the old one's mode does not expose a secret.
	draft := e.file + ".new"
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	// Unsynced, a power cut could leave a persistent world's only copy empty.
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Rename(draft, e.file)
}

// place says who authenticates a server's players.
type place bool

const (
	standalone  place = false
	behindProxy place = true
)

func (s Settings) serverProperties(where place) edit {
	values := map[string]string{
		"server-ip":   s.Bind.Addr().String(),
		"server-port": strconv.Itoa(int(s.Bind.Port())),
		"online-mode": strconv.FormatBool(where == standalone),
	}
	if s.MaximumPlayers > 0 {
		values["max-players"] = strconv.Itoa(s.MaximumPlayers)
	}
	return edit{file: propertiesFile, change: func(content []byte) ([]byte, error) {
		if ignoresPings(content) && (s.Pinged || where == behindProxy) { // a proxy pings to tell a kick from a stop
			values[statusProperty] = "true"
		}
		if propertyIsOn(content, "enable-query") { // over UDP, so the number is free
			values["query.port"] = values["server-port"]
		}
		if propertyIsOn(content, "enable-rcon") && s.ReserveRCON != nil {
			written, _ := property(content, "rcon.port")
			wanted, _ := strconv.ParseUint(written, 10, 16)
			port, err := s.ReserveRCON(uint16(cmp.Or(wanted, usualRCONPort)))
			if err != nil {
				return nil, err
			}
			values["rcon.port"] = strconv.Itoa(int(port))
		}
		if _, set := property(content, "white-list"); where == behindProxy && !set { // from 26.3 it is on, with nobody on the list
			content = setProperties(content, map[string]string{"white-list": "false"})
		}
		return setProperties(content, values), nil
	}}
}

func acceptEULA(content []byte) ([]byte, error) {
	return setProperties(content, map[string]string{"eula": "true"}), nil
}

func (s Settings) paperGlobal(content []byte) ([]byte, error) {
	return editYAML(content, func(document section) {
		velocity := document.section("proxies").section("velocity")
		velocity.set("enabled", yamlBool(true))
		if s.ProxyMode != "" || !velocity.has("online-mode") {
			velocity.set("online-mode", yamlBool(s.ProxyMode != domain.ProxyOffline))
		}
		velocity.set("secret", yamlString(s.ForwardingSecret))
	})
}

// withoutBungeeCord turns off the older forwarding, which would refuse Velocity's logins.
func withoutBungeeCord(content []byte) ([]byte, error) {
	if content == nil {
		return nil, nil
	}
	return editYAML(content, func(document section) { document.section("settings").set("bungeecord", yamlBool(false)) })
}

func withBungeeCord(content []byte) ([]byte, error) {
	return editYAML(content, func(document section) { document.section("settings").set("bungeecord", yamlBool(true)) })
}

// withoutVelocity turns off the newer forwarding, which would refuse BungeeCord's logins.
func withoutVelocity(content []byte) ([]byte, error) {
	if content == nil {
		return nil, nil
	}
	return editYAML(content, func(document section) {
		document.section("proxies").section("velocity").set("enabled", yamlBool(false))
	})
}

func (s Settings) bungeeCord(content []byte) ([]byte, error) {
	return editYAML(content, func(document section) {
		document.set("ip_forward", yamlBool(true))
		if document.isOn("reject_transfers") { // which is how an old proxy hands its players over
			document.set("reject_transfers", yamlBool(false))
		}
		listener := document.firstOf("listeners")
		declarePriorities(document, listener)
		listener.set("host", yamlString(s.Bind.String()))
		listener.set("query_port", yamlInt(int(s.Bind.Port())))
		if s.MaximumPlayers > 0 {
			listener.set("max_players", yamlInt(s.MaximumPlayers))
		}
	})
}

// declarePriorities lets the list name Spawner's groups, since BungeeCord refuses to start with a name that it does not know.
// The bridge removes a server that has this address.
func declarePriorities(document, listener section) {
	names := []*yaml.Node{{Value: "lobby"}} // which BungeeCord assumes, at the address of what is usually the proxy itself
	if listed := listener.find("priorities"); listed != nil && len(listed.Content) > 0 {
		names = listed.Content
	}
	for _, name := range names {
		if servers := document.section("servers"); !servers.has(resolved(name).Value) {
			servers.section(resolved(name).Value).set("address", yamlString("127.0.0.1:0"))
		}
	}
}

func (s Settings) velocity(content []byte) ([]byte, error) {
	document, err := parseTOML(content)
	if err != nil {
		return nil, err
	}
	// Velocity would migrate an older file, or one with no version, and turn transfers off in doing so.
	if version, _ := strconv.ParseFloat(fmt.Sprint(document.values["config-version"]), 64); version < 2.7 {
		document.set("config-version", `"2.7"`)
	}
	if !document.has("announce-forge") { // in its absence the ping announces a Forge server
		document.set("announce-forge", "false")
	}
	document.set("bind", strconv.Quote(s.Bind.String()))
	if s.MaximumPlayers > 0 {
		document.set("show-max-players", strconv.Itoa(s.MaximumPlayers))
	}
	mode := `"modern"`
	if s.guarded {
		mode = `"bungeeguard"`
	}
	document.set("player-info-forwarding-mode", mode)
	document.set("forwarding-secret-file", strconv.Quote(secretFile))
	if document.table("query")["enabled"] == true {
		document.setEntry("query", "port", strconv.Itoa(int(s.Bind.Port())))
	}
	document.ensureTable("advanced")
	document.setEntry("advanced", "accepts-transfers", "true") // which is how an old proxy hands its players over
	// In their absence Velocity assumes example servers, and then refuses to start without them.
	document.ensureTable("servers")
	document.ensureEntry("servers", "try", "[]")
	listNamedServers(document)
	document.ensureTable("forced-hosts")
	return document.text()
}
