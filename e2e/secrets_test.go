package e2e

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// setSecret pipes the value in, as echo would.
func (s *site) setSecret(name, value string) (string, error) {
	c := command(within(s.t, patience), "secret", "set", name, "--data-dir", s.data)
	c.Stdin = strings.NewReader(value + "\n")
	output, err := c.CombinedOutput()
	return string(output), err
}

// filesHolding lists the files below a directory that hold the text, plainly or in hex.
func filesHolding(t *testing.T, dir, text string) (names []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(filepath.Join(dir, name)) // a server may be on its way out
			if bytes.Contains(content, []byte(text)) || bytes.Contains(content, []byte(hex.EncodeToString([]byte(text)))) {
				names = append(names, name)
			}
		}
		return nil
	}))
	return names
}

func TestASecretReachesOnlyTheServersThatNameItAndIsFoundNowhereElse(t *testing.T) {
	t.Parallel()
	const password, unused = `pass ${SPAWNER_PORT} wörd-8f3a61`, "a-secret-that-no-variant-names"
	s, ctx := newSite(t, hub("plain")), t.Context()
	s.write(files{
		"groups/lobby.yml": strings.Replace(hub("lobby")["groups/lobby.yml"], mute, "leaky", 1),
		"templates/leaky/variant.yml": `id: leaky
revision: 1
parents: [mute]
configurator: paper_velocity
command: [sh, -c, 'echo "using $DSN"; cat config/paper-global.yml; . ./run.sh; echo "last words: $DSN"']
environment: {DSN: "db://${secret.DB}@host", MEMORY: 16M}
`,
		"key": strings.Repeat("k", 32),
	})
	keyFlags := []string{"--secrets-key-file", filepath.Join(s.dir, "key"), "--log-level", "debug"}
	role := append([]string{"INSTANCE_START_RETRY_LIMIT=0", "up"}, s.controllerFlags()...)
	up := s.startRole(append(append(role, agentFlags(s.ports)...), keyFlags...))
	operator := s.operator()

	eventually(t, func(c *assert.CollectT) {
		assert.Regexp(c, "BLOCKED.*refers to a secret that is not set: run `spawner secret set DB`", s.status())
	})
	assert.Empty(t, s.serversSoFar("lobby"))
	assert.True(t, client.HasCode(operator.SetSecret(ctx, domain.ForwardingSecret, ""), wire.CodeValidation))
	assert.True(t, client.HasCode(operator.DeleteSecret(ctx, domain.ForwardingSecret, false), wire.CodeConflict))
	assert.True(t, client.HasCode(operator.DeleteSecret(ctx, "DB", false), wire.CodeNotFound))
	require.NoError(t, operator.SetSecret(ctx, "UNUSED", unused))
	output, err := s.setSecret("DB", password)
	require.NoError(t, err, output)

	lobby, plain := s.readyServers("lobby", 1)[0], s.servers("plain", 1)[0]
	assert.Equal(t, "db://"+password+"@host", lobby.environment["DSN"])
	assert.Equal(t, "8M", lobby.environment["MEMORY"], "the heap was as large as the limit")
	assert.Equal(t, []string{string(lobby.id)}, filesHolding(t, s.announced, password), "%s has no part in it", plain.id)
	paper, _ := filepath.Glob(filepath.Join(s.data, "*/instances", string(lobby.id), "data/config/paper-global.yml"))
	require.Len(t, paper, 1)
	written, err := os.ReadFile(paper[0])
	require.NoError(t, err)
	forwarding := strings.Split(string(written), "'")[1]
	require.Len(t, forwarding, 48)

	// An agent that never knew the values still masks them, also in a failed server's last output.
	up.stop(t)
	again := s.up(keyFlags...)
	_, err = tryRun("secret", "delete", "DB", "--data-dir", s.data)
	require.ErrorContains(t, err, "without secret DB, no server could start in lobby; add --yes")
	s.run("secret", "delete", "DB", "--yes")
	require.NoError(t, operator.Console(ctx, string(lobby.id), "stop"))
	eventually(t, func(c *assert.CollectT) {
		instance, err := operator.Instance(ctx, string(lobby.id))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, instance.State)
	})
	assert.Contains(t, s.run("crashes", "show", string(lobby.id)), "last words: db://[redacted]@host")
	logs := s.run("logs", string(lobby.id))
	assert.Contains(t, logs, "secret: '[redacted]'")
	assert.Regexp(t, `(?s)UNUSED.*VELOCITY_SECRET`, s.run("secret", "list"))

	shown, config := up.output.String()+again.output.String()+logs, s.config()
	for _, path := range []string{"secrets", "groups", "instances?ended=true", "incidents", "proxy/servers"} {
		status, body := call(t, "GET", config.URL+wire.Prefix+"/"+path, "", wire.HeaderNetwork, "default", wire.HeaderSecret, config.Secret)
		require.Equal(t, http.StatusOK, status, path)
		shown += body
	}
	again.stop(t)
	// The data directory holds all of PostgreSQL and JetStream, where the same search does find what is not secret.
	for store, text := range map[string]string{"postgres": "secret.changed", "nats": "using db://[redacted]@host"} {
		assert.NotEmpty(t, filesHolding(t, filepath.Join(s.data, store), text), store)
	}
	for _, value := range []string{"rd-8f3a61", unused, forwarding} {
		assert.NotContains(t, shown, value)
		assert.Empty(t, filesHolding(t, s.data, value))
	}

	_, err = tryRun(append([]string{"controller"}, s.controllerFlags()...)...)
	assert.ErrorContains(t, err, "is sealed with a key that this controller lacks")
}

func TestReferencesAreFilledInInTheCommandAndAtEachStartInTheListedFiles(t *testing.T) {
	t.Parallel()
	const blank = "password: '${secret.DB}'\nurl: db://${secret.DB}/${SPAWNER_GROUP}\nother: ${HOME}\n"
	s := newSite(t, files{
		"groups/survival.yml": "id: survival\ntype: persistent\nvariants: [{id: shop}]\n",
		"templates/shop/variant.yml": "id: shop\nparents: [mute]\nfill_in: [./plugins/Shop/config.yml]\n" +
			`command: [sh, -c, 'export ARGUMENT=$0; . ./run.sh', '--port=${SPAWNER_PORT}']`,
		"templates/shop/plugins/Shop/config.yml": blank,
		"templates/shop/plugins/Shop/other.yml":  blank,
	})
	s.up()
	assertFilledWith := func(password string, starts int) {
		require.NoError(t, s.operator().SetSecret(t.Context(), "DB", password))
		if starts > 1 {
			s.run("servers", "stop", string(s.readyServers("survival", 1)[0].id))
		}
		server := s.servers("survival", starts)[0]
		assert.Equal(t, "--port="+server.environment[domain.EnvPort], server.environment["ARGUMENT"])
		written, err := os.ReadFile(filepath.Join(worldIn(s.data), "plugins/Shop/config.yml"))
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprintf("password: %q\nurl: db://%s/survival\nother: ${HOME}\n", password, password), string(written))
	}
	assertFilledWith(`it's-"quoted"`, 1)
	assertFilledWith("changed", 2)

	validating := start(t, "validate", s.dir)
	require.NoError(t, validating.exit(t))
	assert.Contains(t, validating.output.String(), "plugins/Shop/other.yml of variant shop refers to a secret, and stays as it is")
	assert.NotContains(t, validating.output.String(), "config.yml of variant")
}
