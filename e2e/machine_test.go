package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit/dockertest"
)

func TestServersGoOnWhenUpIsRestartedWithAnotherListenAddress(t *testing.T) {
	t.Parallel()
	for runtime, bind := range map[string]string{"docker": "0.0.0.0", "process": "127.0.0.1"} {
		t.Run(runtime, func(t *testing.T) {
			dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
				engine.ImportImage(t, standInImage, binary())
				shell(t, "ip address add 10.9.0.1/32 dev lo")
				network := standInNetwork(bind, time.Second)
				network["groups/lobby.yml"] = strings.Replace(network["groups/lobby.yml"], "health: 4s", "health: 30m", 1)
				s := newSite(t, network)
				up := s.up("--runtime", runtime)
				awaitRunning(t, s, "lobby")
				assert.NotContains(t, up.output.String(), "remedy=")
				first, err := s.operator().Instance(t.Context(), "lobby-1")
				require.NoError(t, err)

				for _, host := range []string{"0.0.0.0", "10.9.0.1"} {
					up.stop(t)
					restarted := domain.TimeOf(time.Now())
					up = s.up("--runtime", runtime, "--listen", strings.Replace(s.listen, "127.0.0.1", host, 1))
					operator := s.operator()
					eventually(t, func(c *assert.CollectT) {
						lobby, err := operator.Instance(t.Context(), string(first.ID))
						require.NoError(c, err)
						assert.Equal(c, domain.InstanceStateRunning, lobby.State, lobby.Failure)
						assert.Greater(c, lobby.Vitals.HeardAt, restarted, host)
					})
				}
			})
		})
	}
}

func TestTheWrongUserOrAStoppedDockerIsNamedAndBreaksNothing(t *testing.T) {
	t.Parallel()
	dockertest.Run(t, func(t *testing.T, engine *dockertest.Engine) {
		const user = 65534
		engine.ImportImage(t, standInImage, binary())
		s := newSite(t, standInNetwork("0.0.0.0", time.Second))
		s.data = "/run/home/data"
		require.NoError(t, os.Chmod(filepath.Dir(s.dir), 0o755))
		shell(t, "install -d -o nobody /run/home")
		asUser := func(args ...string) *exec.Cmd {
			c := command(t.Context(), args...)
			c.Dir, c.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
			return c
		}
		refusal := func(c *exec.Cmd) string {
			output, err := c.CombinedOutput()
			require.Error(t, err, "%s", output)
			return string(output)
		}
		upArgs := append([]string{"up", "--ports", s.ports, "--disk-headroom", "1M"}, s.controllerFlags()...)
		down := []string{"down", "--data-dir", s.data}

		assert.Regexp(t, "^spawner: this user may not use Docker .* sudo usermod -aG docker", refusal(asUser(upArgs...)))
		require.NoError(t, os.Chown(dockertest.Socket, user, user))
		up := supervise(t, asUser(upArgs...))
		up.await(t, "Spawner is up")
		awaitRunning(t, s, "lobby")
		assert.NotContains(t, up.output.String(), "remedy=")

		require.NoError(t, os.Rename(dockertest.Socket, "/run/away.sock"))
		assert.Contains(t, refusal(asUser(down...)), "nothing was stopped, since the servers cannot be: no Docker engine answers")
		require.NoError(t, os.Rename("/run/away.sock", dockertest.Socket))
		s.run("status")

		up.stop(t)
		for _, args := range [][]string{upArgs, down} {
			assert.Contains(t, refusal(command(t.Context(), args...)), "belongs to user nobody, not root")
		}
		shell(t, `test -z "$(find /run/home -user root)"`)

		// An earlier release let root in.
		require.NoError(t, os.Chown(filepath.Join(s.data, "host.json"), 0, 0))
		_, mend, found := strings.Cut(refusal(asUser(upArgs...)), "to mend it: sudo ")
		require.True(t, found)
		shell(t, mend)
		require.NoError(t, asUser(down...).Run())
		assertEngineIsEmpty(t, engine, 1)
	})
}
