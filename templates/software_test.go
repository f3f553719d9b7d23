package templates_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

const (
	sized = "id: base\ndocker: {memory: 2G, cpu: 1}\n"
	paper = sized + "ready: ping\nsoftware: {name: paper, minecraft: 1.20, url: 'https://example.com/paper.jar'}\n"
)

var someHash = strings.Repeat("ab", 32)

func TestSoftwareAndPluginsMergeAcrossLayers(t *testing.T) {
	variant := mustResolve(t, files{
		"base/variant.yml": sized + `ready: ping
software: {name: Paper, minecraft: 1.20, url: 'https://example.com/old.jar', sha256: ` + someHash + `, java: 17, options: [-Da, -Db]}
plugins:
  LuckPerms: {modrinth: luckperms}
  chat: {modrinth: chat, version: 1.0, optional: true}`,
		"final/variant.yml": arena + `
software: {url: 'https://example.com/new.jar', options: [-Dc]}
plugins:
  chat: {url: 'https://example.com/chat.jar', sha256: ` + strings.ToUpper(someHash) + `}
  map: {modrinth: squaremap, version: 1.10, optional: true}`,
	})
	assert.Equal(t, "eclipse-temurin:17-jre", variant.Image)
	assert.Equal(t, []string{"java", "-Dc", "-jar", "server.jar", "nogui"}, variant.Command)
	assert.Equal(t, domain.PaperBehindVelocity, variant.Configurator)
	assert.Equal(t, []domain.Download{
		{Path: "server.jar", Source: domain.Source{Site: domain.SiteURL, Location: "https://example.com/new.jar"}},
		{Path: "plugins/LuckPerms.jar", Source: domain.Source{
			Site: domain.SiteModrinth, Location: "luckperms", Software: "paper", GameVersion: "1.20",
		}},
		{Path: "plugins/chat.jar", Source: domain.Source{
			Site: domain.SiteURL, Location: "https://example.com/chat.jar", SHA256: domain.Checksum(someHash),
		}},
		{Path: "plugins/map.jar", Optional: true, Source: domain.Source{
			Site: domain.SiteModrinth, Location: "squaremap", Version: "1.10", Software: "paper", GameVersion: "1.20",
		}},
	}, variant.Downloads)
}

func TestAVariantsOwnImageJarAndConfiguratorStand(t *testing.T) {
	variant := mustResolve(t, files{
		"base/server.jar":   "jar",
		"final/variant.yml": arena + "configurator: none\nsoftware: {name: paper, arguments: []}",
	})
	assert.Equal(t, "paper:1", variant.Image)
	assert.Equal(t, []string{"java", "-jar", "server.jar"}, variant.Command)
	assert.Empty(t, variant.Configurator)
	assert.Empty(t, variant.Downloads)
}

func TestSoftwareGetsTheConfiguratorThatIsSafeForIt(t *testing.T) {
	for software, want := range map[string]domain.Configurator{
		"{name: purpur}": domain.PaperBehindVelocity, "{minecraft: 1.18.2}": domain.StandaloneServer, "{name: spigot}": domain.StandaloneServer,
		"{name: velocity}": domain.VelocityProxy, "{name: BungeeCord}": domain.BungeeCordProxy, "{name: waterfall}": domain.BungeeCordProxy,
	} {
		variant := mustResolve(t, files{"base/variant.yml": paper, "final/variant.yml": arena + "software: " + software})
		assert.Equal(t, want, variant.Configurator, software)
	}
}

func TestPluginsSuitTheTypeAndVersionOfAnImage(t *testing.T) {
	for version, want := range map[string]string{"1.21.4": "1.21.4", "LATEST": ""} {
		variant := mustResolve(t, environment("{TYPE: PAPER, VERSION: "+version+"}\nplugins: {chat: {modrinth: chat}}"))
		assert.Empty(t, variant.Command)
		assert.Equal(t, domain.Source{Site: domain.SiteModrinth, Location: "chat", Software: "paper", GameVersion: want},
			variant.Downloads[0].Source)
	}
}

func TestEachMistakeInSoftwareOrPluginsIsOneProblemWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"software:\n  url: ftp://example.com/a.jar": `:5: software.url is wrong: "ftp://example.com/a.jar" ` +
			`is not an http or https URL`,
		"software:\n  url: https://me:pw@example.com/a": ":5: software.url is wrong: a download's URL is recorded in the log",
		"software:\n  java: 1.8":                        ":5: software.java must be a whole number",
		"software:\n  options: -Xss1M":                  ":5: software.options must be a list",
		"software:\n  options: ['']":                    ":5: software.options[0] cannot be empty",
		"software:\n  sha256: " + someHash:              ":5: software.sha256 needs the url or the build beside it",
		"software: {name: spigot}\nconfigurator: paper_velocity": `:1: id "arena" is unsafe, since a server of TYPE "spigot" ` +
			`would let anybody in`,
		"command: [run]":    `:4: command cannot go with the software of variant "arena"`,
		"plugins: [chat]":   `:4: plugins must be made of "key: value" lines`,
		"plugins:\n  chat:": ":5: plugins.chat needs either modrinth or url",
		"plugins:\n  chat: {modrinth: ab, url: 'http://a/b'}": ":5: plugins.chat needs either modrinth or url",
		"plugins:\n  chat: {modrint: chat}":                   `:5: plugins.chat.modrint is an unknown key; did you mean "modrinth"?`,
		"plugins:\n  chat: {modrinth: a/b}":                   `:5: plugins.chat.modrinth is wrong: "a/b" is not the slug or ID`,
		"plugins:\n  chat: {url: 'http://a/b', version: 1}":   ":5: plugins.chat.version goes with modrinth",
		"plugins:\n  chat: {url: 'http://a/b', sha256: abc}":  `:5: plugins.chat.sha256 is wrong: "abc" is not a SHA-256`,
		"plugins:\n  ../up: {modrinth: chat}":                 `:5: plugins.../up is wrong: "../up" is not a plugin's name`,
		"plugins: {chat: {modrinth: ab}, Chat: {modrinth: chat}}": `:1: id "arena" cannot be used, since ` +
			`it downloads two files to plugins/chat.jar`,
	} {
		_, err := resolve(t, files{"base/variant.yml": paper, "final/variant.yml": arena + text})
		if assert.ErrorContains(t, err, "templates/final/variant.yml"+want, text) {
			assert.NotContains(t, err.Error(), "\n", text)
		}
	}
}

func TestSoftwareNeedsAJarAndModrinthNeedsItsName(t *testing.T) {
	_, err := resolve(t, final(arena+"software: {java: 21}\nplugins:\n  chat: {modrinth: chat}"))
	assert.EqualError(t, err,
		`templates/final/variant.yml:1: id "arena" has no server to run: `+
			`set software.name to one of folia, paper, purpur, velocity, or set software.url, or put server.jar into one of its layers
templates/final/variant.yml:6: plugins.chat needs software.name in variant "arena", to choose among Modrinth's builds`)
}
