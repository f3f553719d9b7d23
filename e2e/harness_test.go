// Package e2e tests the spawner binary from outside, as real processes on a real PostgreSQL.
package e2e

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is generous, since tests share a small machine. A passing test waits for none of it.
const patience = time.Minute

// command leaves out the settings of whoever runs the tests. Arguments of the
// form NAME=value that come first are environment variables, as in a shell.
func command(ctx context.Context, args ...string) *exec.Cmd {
	environment := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "SPAWNER_") || strings.HasPrefix(variable, "AGENT_ID=")
	})
	// No test may reach a real download site, so each is an address that a controller refuses to dial.
	for _, site := range []string{"MODRINTH", "PAPERMC", "PURPUR"} {
		environment = append(environment, "SPAWNER_"+site+"_URL=http://127.0.0.2")
	}
	for strings.Contains(args[0], "=") {
		environment, args = append(environment, args[0]), args[1:]
	}
	c := exec.CommandContext(ctx, binary(), args...)
	c.Env, c.WaitDelay = environment, time.Second
	return c
}

// run runs a command to its end, and returns its standard output.
func run(t testing.TB, args ...string) string {
	t.Helper()
	output, err := tryRun(args...)
	require.NoError(t, err, "spawner %s", args)
	return output
}

// tryRun puts the standard error in its error.
func tryRun(args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	output, err := command(ctx, args...).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	return string(output), err
}

// process is a command that runs in the background, at most until its test ends.
type process struct {
	*exec.Cmd
	output transcript
	ended  chan struct{}
	err    error // read only after ended
}

func start(t testing.TB, args ...string) *process {
	t.Helper()
	return supervise(t, command(context.Background(), args...))
}

// supervise is [start] for any program.
func supervise(t testing.TB, c *exec.Cmd) *process {
	t.Helper()
	p := &process{Cmd: c, ended: make(chan struct{})}
	p.Stdout, p.Stderr = &p.output, &p.output
	require.NoError(t, p.Start())
	go func() {
		p.err = p.Wait()
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.signal(syscall.SIGCONT)
		p.signal(syscall.SIGTERM)
		select {
		case <-p.ended:
		case <-time.After(patience):
			t.Errorf("%s ignored SIGTERM", c)
			p.kill()
		}
		if output := p.output.String(); t.Failed() {
			t.Logf("%s (%v):\n%s", c, p.ProcessState, output[max(0, len(output)-20_000):])
		}
	})
	return p
}

func (p *process) signal(signal os.Signal) { _ = p.Process.Signal(signal) } // it may have ended

// kill is kill -9.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.ended
}

// stop asks for an orderly end, and requires one.
func (p *process) stop(t testing.TB) {
	t.Helper()
	p.signal(syscall.SIGTERM)
	require.NoError(t, p.exit(t))
}

// exit waits for the process to end.
func (p *process) exit(t testing.TB) error {
	t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		require.FailNow(t, "the process did not end")
	}
	return p.err
}

// await waits until the process has printed the text.
func (p *process) await(t testing.TB, text string) {
	t.Helper()
	for deadline := time.After(patience); !strings.Contains(p.output.String(), text); {
		select {
		case <-p.ended:
			require.Contains(t, p.output.String(), text, "the process ended: %v", p.err)
		case <-deadline:
			require.FailNow(t, "the process did not print "+text)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// transcript is a process's output so far.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// eventually repeats its assertions until they all hold.
func eventually(t testing.TB, holds func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, holds, patience, 25*time.Millisecond)
}

// within bounds a wait that has no limit of its own.
func within(t testing.TB, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}
