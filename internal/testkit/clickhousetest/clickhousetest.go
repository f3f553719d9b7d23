// Package clickhousetest runs a real ClickHouse on loopback for one test.
package clickhousetest

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

// Password is that of the user "default".
const Password = "the-password-of-clickhouse"

const configuration = `<yandex>
<logger><level>error</level><console>1</console></logger>
<listen_host>%s</listen_host><http_port>%s</http_port><path>%s/</path>
<mark_cache_size>10000000</mark_cache_size><users_config>config.xml</users_config>
<profiles><default>
 <background_pool_size>2</background_pool_size><background_schedule_pool_size>2</background_schedule_pool_size>
</default></profiles>
<quotas><default/></quotas>
<users><default>
 <password>%s</password><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
</default></users>
</yandex>`

// Daemon keeps its data and its address from one start to the next.
type Daemon struct {
	// URL holds the credentials.
	URL string

	t            testing.TB
	program, dir string
	running      *exec.Cmd
}

// New does not start the server.
func New(t testing.TB, address string) *Daemon {
	t.Helper()
	s := &Daemon{
		URL: "http://default:" + Password + "@" + address, t: t,
		program: testkit.RequireProgram(t, "clickhouse-server"), dir: t.TempDir(),
	}
	host, port, _ := net.SplitHostPort(address)
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "config.xml"), fmt.Appendf(nil, configuration, host, port, s.dir, Password), 0o600))
	t.Cleanup(s.Kill)
	return s
}

// Start returns once the server answers.
func (s *Daemon) Start() {
	s.t.Helper()
	command := exec.Command(s.program, "--config-file="+filepath.Join(s.dir, "config.xml"))
	command.Dir, command.Stderr = s.dir, s.t.Output()
	command.Env = append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0") // or later versions fork
	require.NoError(s.t, command.Start())
	s.running = command
	require.EventuallyWithT(s.t, func(c *assert.CollectT) { s.Query(c, "SELECT 1") }, time.Minute, 50*time.Millisecond)
}

// Kill is kill -9.
func (s *Daemon) Kill() {
	if s.running != nil {
		_, _ = s.running.Process.Kill(), s.running.Wait()
		s.running = nil
	}
}

// Query returns the answer without its last line feed.
func (s *Daemon) Query(t require.TestingT, sql string) string {
	response, err := http.Post(s.URL, "text/plain", strings.NewReader(sql))
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, string(answer))
	return strings.TrimSpace(string(answer))
}
