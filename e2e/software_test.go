package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/docker/docker/api/types/image"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/agent/mcping"
	"spawner/api/client"
	"spawner/domain"
	"spawner/internal/testkit"
	"spawner/internal/testkit/dockertest"
	"spawner/internal/testkit/downloadtest"
)

func outputOf(t testing.TB, program string, arguments ...string) []byte {
	t.Helper()
	var complaints bytes.Buffer
	command := exec.Command(testkit.RequireProgram(t, program), arguments...)
	command.Stderr = &complaints
	output, err := command.Output()
	require.NoError(t, err, "%s: %s", program, &complaints)
	return output
}

func serverJar(t *testing.T) []byte {
	classes, jar := t.TempDir(), filepath.Join(t.TempDir(), "server.jar")
	outputOf(t, "javac", "-d", classes, "testdata/software/Server.java")
	outputOf(t, "jar", "--create", "--file", jar, "--main-class", "Server", "-C", classes, ".")
	content, err := os.ReadFile(jar)
	require.NoError(t, err)
	return content
}

// javaLobby has a plugin from Modrinth, one that a template overrides, and an optional one that does not exist.
func javaLobby(site *downloadtest.Site, jarURL string) files {
	site.Publish("chat", downloadtest.Version{Number: "1.0", Jar: downloadtest.Jar("chat-1")})
	return files{
		"groups/lobby.yml": `id: lobby
type: hub
variants: [{id: lobby}]
capacity: {minimum_instances: 1, maximum_instances: 2, minimum_warm_instances: 1, maximum_warm_instances: 1}
routing: {target_players_per_instance: 5, maximum_players_per_instance: 9}
timeouts: {startup: 30m, health: 30m}
rollout: {soak: 1ms}
`,
		"templates/lobby/plugins/perms.jar": string(downloadtest.Jar("own-perms")),
		"templates/lobby/variant.yml": fmt.Sprintf(`id: lobby
revision: 1
docker: {memory: 256M, cpu: 1}
ready: ping
environment: {EULA: true}
software: {name: paper, minecraft: 1.21.4, url: %q, options: ['-XX:TieredStopAtLevel=1']}
plugins:
  chat: {modrinth: chat}
  perms: {url: %q}
  map: {modrinth: absent, optional: true}
`, jarURL, site.Serve("/perms.jar", downloadtest.Jar("perms"))),
	}
}

func downloadFlags(site *downloadtest.Site) []string {
	return []string{"--allow-downloads-from", "127.0.0.1", "--modrinth-url", site.ModrinthURL()}
}

// awaitPlugins waits until the only server is another than the one before, and says that it has these.
func (s *site) awaitPlugins(plugins string, before domain.InstanceID) (id domain.InstanceID) {
	s.t.Helper()
	operator := s.operator()
	eventually(s.t, func(c *assert.CollectT) {
		registry, err := operator.Registry(s.t.Context())
		require.NoError(c, err)
		require.Len(c, registry.Servers, 1)
		id = registry.Servers[0].Instance
		require.NotEqual(c, before, id)
		status, err := mcping.Ping(s.t.Context(), registry.Servers[0].Endpoint)
		require.NoError(c, err)
		assert.Equal(c, plugins, status.Version.Name)
	})
	return id
}

func TestADownloadedServerRunsIsUpdatedAndStartsAgainWithoutItsSite(t *testing.T) {
	t.Parallel()
	site := downloadtest.NewSite(t)
	s := newSite(t, javaLobby(site, site.Serve("/paper.jar", serverJar(t))))
	up := s.up(downloadFlags(site)...)
	first := s.awaitPlugins("chat-1 own-perms", "")
	assert.Regexp(t, `plugins/chat.jar +PINNED +1.0 `, s.run("downloads"))
	assert.Contains(t, s.run("why", "lobby"), `Modrinth has no project "absent"`)
	assert.Contains(t, s.refused("downloads", "retry", "map"), "was given up")

	site.Publish("chat", downloadtest.Version{Number: "2.0", Jar: downloadtest.Jar("chat-2")})
	assert.Regexp(t, `PINNED +2.0 `, s.run("downloads", "update", "chat"))
	second := s.awaitPlugins("chat-2 own-perms", first)

	// A new installation has only the backup, and its host only the controller.
	site.Close()
	backup := filepath.Join(t.TempDir(), "backup.zip")
	s.run("down")
	require.NoError(t, up.exit(t))
	s.controller()
	s.run("backup", backup)
	elsewhere := newSite(t, nil)
	elsewhere.dir = s.dir
	elsewhere.run("restore", backup)
	elsewhere.controller()
	token := strings.Fields(elsewhere.run("host", "add"))[3]
	start(t, append([]string{"agent", "--join", token, "--id", "remote", "--data-dir", newDataDir(t)}, agentFlags(elsewhere.ports)...)...)
	hosts, err := elsewhere.operator().Hosts(t.Context())
	require.NoError(t, err)
	for _, host := range hosts {
		if host.ID != "remote" {
			elsewhere.run("host", "drain", string(host.ID))
		}
	}
	elsewhere.awaitPlugins("chat-2 own-perms", second)
}

func TestADownloadedServerRunsInAContainer(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		importJava(t, engine, "eclipse-temurin:21-jre", "jlink", "java.base")
		site := downloadtest.NewSite(t)
		s := newSite(t, javaLobby(site, site.Serve("/paper.jar", serverJar(t))))
		s.up(append(downloadFlags(site), "--runtime", "docker")...)
		id := s.awaitPlugins("chat-1 own-perms", "")
		assert.Contains(t, containersOf(t, engine), id)
	})
}

// importJava makes an image of this machine's Java, cut down to some modules, and the libraries that it links to.
func importJava(t *testing.T, engine *dockertest.Engine, name, jlink, modules string) {
	root := t.TempDir()
	home := filepath.Join(root, "jre")
	outputOf(t, jlink, "--add-modules", modules, "--output", home)
	arguments := []string{"--create", "--dereference", "--directory", root, "jre", "--directory", "/"}
	linked := outputOf(t, "ldd",
		filepath.Join(home, "bin/java"), filepath.Join(home, "lib/server/libjvm.so"), filepath.Join(home, "lib/libzip.so"))
	listed := map[string]bool{}
	for _, match := range regexp.MustCompile(`\s/((?:usr/)?lib\S+) \(`).FindAllStringSubmatch(string(linked), -1) {
		if !listed[match[1]] {
			listed[match[1]], arguments = true, append(arguments, match[1])
		}
	}
	source := image.ImportSource{Source: bytes.NewReader(outputOf(t, "tar", arguments...)), SourceName: "-"}
	progress, err := engine.Client.ImageImport(t.Context(), source, name, image.ImportOptions{Changes: []string{"ENV PATH=/jre/bin"}})
	require.NoError(t, err)
	defer progress.Close()
	_, err = io.Copy(io.Discard, progress)
	require.NoError(t, err)
}

func TestABadDownloadShowsItsCauseAndItsGroupCanBeRemoved(t *testing.T) {
	t.Parallel()
	site := downloadtest.NewSite(t)
	site.HandleFunc("GET /broken.jar", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	s := newSite(t, javaLobby(site, site.URL+"/broken.jar"))
	awaitStatus := func(text string) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) {
			assert.Contains(c, s.status(), text)
		})
	}

	closed := s.up("--modrinth-url", site.ModrinthURL())
	awaitStatus("DOWNLOAD_FAILED")
	assert.Contains(t, s.run("why", "lobby"), "127.0.0.1 is not a public address")
	assert.Zero(t, site.Requests.Load())
	closed.stop(t)

	s.up(downloadFlags(site)...)
	assert.Contains(t, s.refused("downloads", "retry", "lobby"), "of 10: "+strings.TrimPrefix(site.URL, "http://")+" answers 502 Bad Gateway")
	awaitStatus("answers 502")

	require.NoError(t, os.Remove(filepath.Join(s.dir, "groups/lobby.yml")))
	s.run("apply", s.dir, "--yes")
	operator := s.operator()
	assert.JSONEq(t, "[]", s.run("downloads", "--json"))
	instances, err := operator.Instances(t.Context(), client.Filter{Ended: true})
	require.NoError(t, err)
	assert.Empty(t, instances, "no server ever took a port or memory")
	eventually(t, func(c *assert.CollectT) {
		incidents, err := operator.Incidents(t.Context(), client.Filter{})
		require.NoError(c, err)
		assert.Empty(c, incidents)
	})
}

func TestWaitingForARolloutEndsWhenItsDownloadIsGivenUp(t *testing.T) {
	t.Parallel()
	site := downloadtest.NewSite(t)
	network := javaLobby(site, site.Serve("/paper.jar", serverJar(t)))
	s := newSite(t, network)
	s.up(downloadFlags(site)...)
	s.awaitPlugins("chat-1 own-perms", "")

	next := strings.NewReplacer("revision: 1", "revision: 2", ", optional: true", "").Replace(network["templates/lobby/variant.yml"])
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "templates/lobby/variant.yml"), []byte(next), 0o644))
	s.run("apply", s.dir)
	assert.Contains(t, s.refused("rollout", "status", "--wait"), "revision 2 of variant lobby lacks a download that was given up")
}
