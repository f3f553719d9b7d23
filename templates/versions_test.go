package templates_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
	"spawner/internal/testkit/downloadtest"
)

// running has the variant say what it runs, over a parent that names no image.
func running(text string) files {
	return files{"base/variant.yml": sized, "final/variant.yml": arena + text}
}

func TestSoftwareComesFromItsMakerWithTheJavaThatItNeeds(t *testing.T) {
	for software, want := range map[string]struct {
		source string
		java   int
	}{
		`{name: Paper, minecraft: "26.3"}`:                  {"PaperMC's paper 26.3", 25},
		"{name: paper, minecraft: 26.10, build: 7}":         {"PaperMC's paper 26.10 build 7", 25},
		"{name: paper, minecraft: 1.21.11}":                 {"PaperMC's paper 1.21.11", 21},
		"{name: paper, minecraft: 1.21.11, java: 25}":       {"PaperMC's paper 1.21.11", 25},
		"{name: paper, minecraft: 1.20}":                    {"PaperMC's paper 1.20", 17},
		"{name: paper, minecraft: 1.17.1}":                  {"PaperMC's paper 1.17.1", 17},
		"{name: paper, minecraft: 1.8.8}":                   {"PaperMC's paper 1.8.8", 8},
		"{name: purpur, minecraft: 26.1.2}":                 {"PurpurMC's purpur 26.1.2", 25},
		"{name: velocity}":                                  {"PaperMC's velocity", 25},
		"{name: velocity, java: 21}":                        {"PaperMC's velocity", 21},
		"{name: velocity, version: 3.5.1, minecraft: 26.2}": {"PaperMC's velocity 3.5.1", 21},
	} {
		variant := mustResolve(t, running("ready: ping\nsoftware: "+software))
		assert.Equal(t, fmt.Sprintf("eclipse-temurin:%d-jre", want.java), variant.Image, software)
		assert.Equal(t, want.java, variant.Java, software)
		if assert.Len(t, variant.Downloads, 1, software) {
			assert.Equal(t, want.source, variant.Downloads[0].Source.String())
			assert.Equal(t, want.java, variant.Downloads[0].Source.Java, software)
		}
	}
}

func TestALayersOwnJarIsNotDownloadedAndGetsANewerJavaOnlyIfItMust(t *testing.T) {
	for version, java := range map[string]string{"1.16.5": "21", "1.21.4": "21", "24w14a": "21", "26.3": "25"} {
		network := running("ready: ping\nsoftware: {name: paper, minecraft: " + version + "}")
		network["base/server.jar"] = "jar"
		variant := mustResolve(t, network)
		assert.Equal(t, "eclipse-temurin:"+java+"-jre", variant.Image)
		assert.Empty(t, variant.Downloads)
		assert.Zero(t, variant.Java)
	}
}

func TestABuildAndItsHashAreInheritedOnlyWithTheirVersion(t *testing.T) {
	for software, fixed := range map[string]bool{
		"{java: 25}": true, "{minecraft: 26.2}": true, "{minecraft: 26.3}": false, "{name: purpur}": false,
	} {
		network := running("software: " + software)
		network["base/variant.yml"] += "software: {name: paper, minecraft: 26.2, build: 9, sha256: " + someHash + "}"
		source := mustResolve(t, network).Downloads[0].Source
		assert.Equal(t, []bool{fixed, fixed}, []bool{source.Build == 9, source.SHA256 != ""}, software)
	}
}

func TestVersionsThatCannotWorkAreRefusedWithTheRemedy(t *testing.T) {
	const (
		itzg   = "docker: {image: 'itzg/minecraft-server:2026.7.0-java21'}\nenvironment: "
		proxy  = "docker: {image: 'itzg/mc-proxy:java21'}\nenvironment: "
		paper  = "software: {name: paper, minecraft: 26.3"
		tooOld = "26.3 needs Java 25 or later, not 21: "
	)
	for text, want := range map[string]string{
		itzg + "{TYPE: PAPER, VERSION: 26.3}":                  "PAPER " + tooOld + "take a tag of docker.image that has it",
		itzg + "{TYPE: FOLIA, VERSION: 1.21.4}":                "the bridge does not load on FOLIA: set ready: ping, or use paper",
		itzg + "{TYPE: PAPER, VERSION: 1.20.4}":                "on PAPER 1.20.4: set ready: ping, or use Minecraft 1.21 or later",
		paper + ", java: 21}":                                  tooOld + "leave out software.java",
		paper + "}\ndocker: {image: 'eclipse-temurin:21-jre'}": tooOld + "leave out docker.image",
		paper + ", version: 3}":                                "software.version is for a proxy",
		"software: {name: folia, minecraft: 26.3}":             "the bridge does not load on folia",
		"software: {name: purpur, minecraft: 1.20.4}":          "the bridge does not load on purpur 1.20.4",
		"software: {name: paper}":                              "it needs software.minecraft",
		"software: {name: paper, minecraft: latest}":           `"latest" is not a version`,
		"software: {name: velocity, build: 30}":                "needs software.version",
		"software: {name: velocity, version: 4.2.0, java: 21}": "velocity 4.2.0 needs Java 25",
		proxy + "{TYPE: VELOCITY, VELOCITY_VERSION: 4.2.0}":    "VELOCITY 4.2.0 needs Java 25",
	} {
		_, err := resolve(t, running(text))
		if assert.ErrorContains(t, err, want, text) {
			assert.True(t, strings.HasPrefix(err.Error(), `templates/final/variant.yml:1: id "arena" cannot work, since `), err)
			assert.NotContains(t, err.Error(), "\n")
		}
	}
	for _, text := range []string{
		itzg + "{TYPE: FOLIA, VERSION: 1.20.4}\nready: ping",
		itzg + "{TYPE: FOLIA, VERSION: 26.3}\ncommand: [./run]",
		"docker: {image: 'mine:java21'}\nenvironment: {TYPE: PAPER, VERSION: 26.3}",
	} {
		mustResolve(t, running(text))
	}
}

func TestTheBridgeIsFoundByItsNameOrItsContent(t *testing.T) {
	const proxy = "software: {name: velocity}\n"
	renamed := string(downloadtest.Zip("spawner/bridge/velocity/SpawnerPlugin.class", ""))
	present, missing := domain.Bridge{Platform: domain.VelocityBridge}, domain.Bridge{Platform: domain.VelocityBridge, Missing: true}
	for _, c := range []struct {
		variant, file, content string
		want                   domain.Bridge
	}{
		{proxy, "base/plugins/spawner-velocity-1.2.jar", "", present},
		{proxy, "final/plugins/a.jar", renamed, present},
		{proxy + "plugins: {Spawner: {url: 'https://example.com/a.jar'}}", "final/a", "", present},
		{proxy, "final/plugins/spawner-paper.jar", "", missing},
		{proxy, "final/plugins/spawner-velocity.jar.off", renamed, missing},
		{proxy, "final/spawner-velocity.jar", renamed, missing},
		{"docker: {image: 'a:1'}\ncommand: [run]\nconfigurator: velocity", "final/a", "", missing},
		{"software: {name: paper, minecraft: 26.3}", "final/a", "", domain.Bridge{Platform: domain.PaperBridge, Missing: true}},
		{proxy + "ready: ping", "final/a", "", domain.Bridge{}},
		{"software: {java: 25}\nconfigurator: paper_velocity", "final/server.jar", "", domain.Bridge{}},
	} {
		network := running(c.variant)
		network[c.file] = c.content
		assert.Equal(t, c.want, mustResolve(t, network).Bridge, "%s with %s", c.variant, c.file)
	}
}

func TestANameWithoutAMakerIsQuoted(t *testing.T) {
	_, err := resolve(t, running("software: {name: papr, minecraft: 26.3}"))
	assert.ErrorContains(t, err, `software.name is "papr", and only folia, paper, purpur, velocity are downloaded by name`)
}
