package e2e

import (
	"bytes"
	"encoding/hex"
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
		assert.Regexp(c, "BLOCKED.*refers to a secret that is not set: run `spawner secret set DB`", s.run("status"))
	})
	assert.Empty(t, s.serversSoFar("lobby"))
	assert.True(t, client.HasCode(operator.SetSecret(ctx, domain.ForwardingSecret, ""), wire.CodeValidation))
	assert.True(t, client.HasCode(operator.DeleteSecret(ctx, domain.ForwardingSecret), wire.CodeConflict))
	assert.True(t, client.HasCode(operator.DeleteSecret(ctx, "DB"), wire.CodeNotFound))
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

	// An agent that never knew the values still masks them, also in the reason for a failure.
	up.stop(t)
	again := s.up(keyFlags...)
	require.NoError(t, operator.DeleteSecret(ctx, "DB"))
	require.NoError(t, operator.Console(ctx, string(lobby.id), "stop"))
	eventually(t, func(c *assert.CollectT) {
		instance, err := operator.Instance(ctx, string(lobby.id))
		require.NoError(c, err)
		assert.Equal(c, domain.InstanceStateStopped, instance.State)
		assert.Contains(c, instance.Failure.Detail, "last words: db://[redacted]@host")
	})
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
