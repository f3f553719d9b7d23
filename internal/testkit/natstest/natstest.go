// Package natstest runs a NATS cluster as separate processes, from the configuration
// that `spawner nats-config` prints. Each is the test's own binary, run again.
package natstest

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
	"spawner/internal/testkit"
)

const (
	configVariable = "NATSTEST_CONFIG"
	// patience covers several elections on a loaded machine.
	patience = 90 * time.Second
)

func init() {
	if file := os.Getenv(configVariable); file != "" {
		if err := serve(file); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// serve runs until its input closes, so that no server outlives a test that crashed.
func serve(file string) error {
	options, err := server.ProcessConfigFile(file)
	if err != nil {
		return err
	}
	running, err := server.NewServer(options)
	if err != nil {
		return err
	}
	running.ConfigureLogger()
	running.Start()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

// Options describes a cluster. The zero value is three members without TLS.
type Options struct {
	// Lone asks for one server that is no member of a cluster.
	Lone bool
	TLS  bool
}

// Cluster runs until its test ends.
type Cluster struct {
	Members []*Member
	// Secret is for --nats-secret.
	Secret string
	// CAFile is for --nats-ca, and TLS trusts it. Without TLS both are zero.
	CAFile string
	TLS    *tls.Config
}

// Member is one member. Its methods are for one goroutine at a time.
type Member struct {
	natsconf.Config

	t       testing.TB
	dir     string
	trust   *tls.Config
	process *exec.Cmd // nil while it is down
}

// Start returns once JetStream is ready on every member.
func Start(t testing.TB, options Options) *Cluster {
	t.Helper()
	c := &Cluster{Secret: auth.NewSecret()}
	key, err := auth.KeyFromSecret(c.Secret)
	require.NoError(t, err)
	shared, size := natsconf.Config{Key: key}, 1
	if options.TLS {
		c.TLS = certify(t, &shared)
		c.CAFile = shared.CAFile
	}
	addresses := freeAddresses(t, 2*natsconf.Replicas)
	if !options.Lone {
		size, shared.Members = natsconf.Replicas, addresses[natsconf.Replicas:]
	}
	for n := range size {
		s := &Member{Config: shared, t: t, dir: t.TempDir(), trust: c.TLS}
		s.Name, s.StoreDir = fmt.Sprint("nats-", n+1), filepath.Join(s.dir, "store")
		s.Listen, s.ClusterListen = addresses[n], addresses[natsconf.Replicas+n]
		t.Cleanup(s.end)
		s.Start()
		c.Members = append(c.Members, s)
	}
	c.AwaitHealthy()
	return c
}

func freeAddresses(t testing.TB, count int) (addresses []string) {
	for taken := map[string]bool{}; len(addresses) < count; {
		if address := testkit.FreeAddress(t); !taken[address] {
			taken[address], addresses = true, append(addresses, address)
		}
	}
	return addresses
}

// URL is for --nats-url.
func (c *Cluster) URL() string {
	var urls []string
	for _, s := range c.Members {
		urls = append(urls, s.URL())
	}
	return strings.Join(urls, ",")
}

// AwaitHealthy returns once each member that runs has a leader and has caught up. None may be frozen.
func (c *Cluster) AwaitHealthy() {
	for _, s := range c.Members {
		if s.process != nil {
			require.EventuallyWithT(s.t, func(t *assert.CollectT) { assert.NoError(t, s.health()) }, patience, 100*time.Millisecond, s.Name)
		}
	}
}

// URL leads to this member alone.
func (s *Member) URL() string { return "nats://" + s.Listen }

// Start runs a server that is down, on its old addresses, and does not wait for it.
func (s *Member) Start() {
	s.t.Helper()
	require.Nil(s.t, s.process, "%s is running", s.Name)
	text, err := s.Render()
	require.NoError(s.t, err)
	file := filepath.Join(s.dir, "nats.conf")
	require.NoError(s.t, os.WriteFile(file, []byte(text), 0o600))
	log, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	require.NoError(s.t, err)
	defer log.Close()
	self, err := os.Executable()
	require.NoError(s.t, err)

	process := exec.Command(self)
	process.Env, process.Stderr = append(os.Environ(), configVariable+"="+file), log
	_, err = process.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, process.Start())
	s.process = process
}

// Kill is kill -9, and returns once the process is gone. A server that is down stays so.
func (s *Member) Kill() {
	if s.process != nil {
		s.signal(syscall.SIGKILL)
		_ = s.process.Wait() // it tells only of the signal
		s.process = nil
	}
}

// Wipe kills the server and deletes its store.
func (s *Member) Wipe() {
	s.Kill()
	require.NoError(s.t, os.RemoveAll(s.StoreDir))
}

// Restart kills the server and starts it again.
func (s *Member) Restart() {
	s.Kill()
	s.Start()
}

// Freeze stops the process for good, and leaves its connections open.
func (s *Member) Freeze() { s.signal(syscall.SIGSTOP) }

func (s *Member) signal(signal syscall.Signal) { assert.NoError(s.t, s.process.Process.Signal(signal)) }

// Log is all that the server has written, in all its runs.
func (s *Member) Log() string {
	text, err := os.ReadFile(s.logFile())
	assert.NoError(s.t, err)
	return string(text)
}

func (s *Member) logFile() string { return filepath.Join(s.dir, "log") }

func (s *Member) end() {
	s.Kill()
	if s.t.Failed() {
		log := s.Log()
		s.t.Logf("the log of %s ends:\n%s", s.Name, log[max(0, len(log)-4096):])
	}
}

func (s *Member) health() error {
	options := []nats.Option{nats.UserInfo(natsconf.SystemUser, s.Key.SystemPassword())}
	if s.trust != nil {
		options = append(options, nats.Secure(s.trust))
	}
	conn, err := nats.Connect(s.URL(), options...)
	if err != nil {
		return err
	}
	defer conn.Close()
	message, err := conn.Request("$SYS.REQ.SERVER."+conn.ConnectedServerId()+".HEALTHZ", nil, 5*time.Second)
	if err != nil {
		return err
	}
	var answer server.ServerAPIHealthzResponse
	if json.Unmarshal(message.Data, &answer) != nil || answer.Data == nil || answer.Data.Status != "ok" {
		return errors.New(string(message.Data))
	}
	return nil
}
