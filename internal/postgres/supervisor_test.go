package postgres

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

const (
	ownerVariable = "POSTGRES_TEST_OWNER_OF"
	patience      = time.Minute
)

// TestMain doubles as a process that owns a server, for tests to kill.
func TestMain(m *testing.M) {
	dir := os.Getenv(ownerVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	server, err := start(context.Background(), Config{Dir: dir, Logger: slog.New(slog.DiscardHandler)}, offlineSources())
	if err == nil {
		fmt.Println(server.URL())
		_, _ = io.Copy(io.Discard, os.Stdin)
		err = server.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func offlineSources() sources { return sources{places: systemSources().places} }

// newDir returns a place for a server inside a home that only its owner may enter.
func newDir(t *testing.T, below ...string) string {
	t.Parallel()
	if !Installed(t.Context()) {
		testkit.Missing(t, "PostgreSQL 15 or newer")
	}
	home := t.TempDir()
	require.NoError(t, os.Chmod(home, 0o700))
	dir := filepath.Join(home, filepath.Join(below...), "db")
	t.Cleanup(func() { assert.NoError(t, Stop(context.Background(), dir)) })
	return dir
}

func tryStart(t *testing.T, dir string) (*Supervisor, error) {
	return start(t.Context(), Config{Dir: dir, Logger: testkit.Logger(t)}, offlineSources())
}

func mustStart(t *testing.T, dir string) *Supervisor {
	t.Helper()
	server, err := tryStart(t, dir)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server
}

// ask runs statements and returns the last one's single value.
func ask(ctx context.Context, url string, statements ...string) (answer string, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, strings.Join(statements, ";")).ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func requireAnswer(t *testing.T, expected, url string, statements ...string) {
	t.Helper()
	answer, err := ask(t.Context(), url, statements...)
	require.NoError(t, err)
	require.Equal(t, expected, answer)
}

const recall = "SELECT word FROM kept"

func remember(t *testing.T, url string) {
	t.Helper()
	requireAnswer(t, "été", url, "CREATE TABLE kept AS SELECT 'été' AS word", recall)
}

// ownerProcess prepares another process to start a server, in a process group of its own.
func ownerProcess(t *testing.T, dir string) *exec.Cmd {
	owner := exec.Command(os.Args[0])
	owner.Env = append(os.Environ(), ownerVariable+"="+dir)
	owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	owner.Stderr = os.Stderr
	stdin, err := owner.StdinPipe()
	require.NoError(t, err)
	t.Cleanup(func() {
		stdin.Close()
		_ = owner.Wait()
	})
	return owner
}

func awaitURL(t *testing.T, owner *exec.Cmd) string {
	output, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	lines := bufio.NewScanner(output)
	require.True(t, lines.Scan(), "the owner printed no URL")
	return lines.Text()
}

func postmasterPID(t *testing.T, dir string) int {
	pid := (&directory{path: dir}).readPIDFile().pid
	require.Positive(t, pid)
	return int(pid)
}

func TestTheServerIsDurablePrivateAndKeepsItsDataUnderAnAwkwardPath(t *testing.T) {
	dir := newDir(t, `Zoë's "réseau", $1`, strings.Repeat("long ", 30))
	server := mustStart(t, dir)
	remember(t, server.URL())
	for setting, value := range map[string]string{
		"fsync": "on", "synchronous_commit": "on", "listen_addresses": "", "server_encoding": "UTF8", "jit": "off",
	} {
		requireAnswer(t, value, server.URL(), "SHOW "+setting)
	}
	for _, path := range []string{".", "../../..", "data", "data/" + socketName} {
		info, err := os.Stat(filepath.Join(dir, path))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o700), info.Mode().Perm(), path)
	}

	link, err := aliasByLink(filepath.Join(dir, "data"), shortTempDir(t))
	require.NoError(t, err)
	requireAnswer(t, "été", (&Supervisor{socket: link}).URL(), recall)
	require.NoError(t, server.Stop())

	moved := filepath.Join(shortTempDir(t), "a b+é")
	require.NoError(t, os.Rename(dir, moved))
	requireAnswer(t, "été", mustStart(t, moved).URL(), recall)
}

// shortTempDir is also one whose parents any user may enter.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/tmp", "pg")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func TestANewServerWritesIntoItsSpareWAL(t *testing.T) {
	dir := newDir(t)
	server := mustStart(t, dir)
	spare := filepath.Join(dir, "data", "pg_wal", "000000010000000000000005")
	before, err := os.Stat(spare)
	require.NoError(t, err)
	for range spareSegments {
		requireAnswer(t, "true", server.URL(), "SELECT (pg_logical_emit_message(true, 'a', 'b') < pg_switch_wal())::text")
	}
	remember(t, server.URL())
	require.NoError(t, server.Stop())
	after, err := os.Stat(spare)
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after))
	assert.True(t, after.ModTime().After(before.ModTime()))
	requireAnswer(t, "été", mustStart(t, dir).URL(), recall)
}

func TestALivingOwnersServerIsLeftAlone(t *testing.T) {
	dir := newDir(t)
	server := mustStart(t, dir)
	pid := postmasterPID(t, dir)
	_, err := tryStart(t, dir)
	require.ErrorIs(t, err, ErrInUse)
	require.ErrorIs(t, Stop(t.Context(), dir), ErrInUse)
	requireAnswer(t, "1", server.URL(), "SELECT 1")
	assert.Equal(t, pid, postmasterPID(t, dir))
}

func TestAKilledServerComesBackAtTheSameURL(t *testing.T) {
	dir := newDir(t)
	server := mustStart(t, dir)
	remember(t, server.URL())
	killed := postmasterPID(t, dir)
	require.NoError(t, syscall.Kill(killed, syscall.SIGKILL))
	require.Eventually(t, func() bool {
		word, _ := ask(t.Context(), server.URL(), recall)
		return word == "été" && postmasterPID(t, dir) != killed
	}, patience, 10*time.Millisecond)
}

func TestTheServerOfAKilledOwnerIsReplacedOrStopped(t *testing.T) {
	dir := newDir(t)
	abandon := func(signal syscall.Signal) {
		owner := ownerProcess(t, dir)
		awaitURL(t, owner)
		// To the whole group, as a terminal sends Ctrl-C.
		require.NoError(t, syscall.Kill(-owner.Process.Pid, signal))
		require.Error(t, owner.Wait())
	}
	socket, err := aliasByLink(filepath.Join(dir, "data"), shortTempDir(t))
	require.NoError(t, err)
	url := (&Supervisor{socket: socket}).URL()

	abandon(syscall.SIGTERM)
	remember(t, url)
	leftover := postmasterPID(t, dir)

	abandon(syscall.SIGKILL)
	assert.NotEqual(t, leftover, postmasterPID(t, dir))
	requireAnswer(t, "été", url, recall)

	require.NoError(t, Stop(t.Context(), dir))
	_, err = ask(t.Context(), url, recall)
	require.Error(t, err)
}

func TestAReusedProcessIDNeitherBlocksAStartNorGetsSignalled(t *testing.T) {
	dir := newDir(t)
	neighbourDir := filepath.Join(t.TempDir(), "db")
	neighbour := mustStart(t, neighbourDir)
	reused := postmasterPID(t, neighbourDir)

	owner := ownerProcess(t, dir)
	remember(t, awaitURL(t, owner))
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	require.NoError(t, syscall.Kill(postmasterPID(t, dir), syscall.SIGKILL))
	for _, name := range []string{"postmaster.pid", socketName + ".lock"} {
		path := filepath.Join(dir, "data", name)
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		lines := strings.Split(string(text), "\n")
		lines[0], lines[2] = strconv.Itoa(reused), strconv.FormatInt(time.Now().Add(-time.Hour).Unix(), 10)
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	}

	requireAnswer(t, "été", mustStart(t, dir).URL(), recall)
	requireAnswer(t, "1", neighbour.URL(), "SELECT 1")
	assert.Equal(t, reused, postmasterPID(t, neighbourDir))
}

func TestAnInterruptedFirstStartLeavesNothingHalfMade(t *testing.T) {
	dir := newDir(t)
	underWay := func() bool {
		_, err := os.Stat(filepath.Join(dir, "data.new", "PG_VERSION"))
		return err == nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		assert.Eventually(t, underWay, patience, time.Millisecond)
		cancel()
	}()
	_, err := start(ctx, Config{Dir: dir, Logger: testkit.Logger(t)}, offlineSources())
	require.ErrorIs(t, err, context.Canceled)
	assert.NoDirExists(t, filepath.Join(dir, "data"))
	assert.NoDirExists(t, filepath.Join(dir, "data.new"))

	owner := ownerProcess(t, dir)
	require.NoError(t, owner.Start())
	require.Eventually(t, underWay, patience, time.Millisecond)
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	assert.NoDirExists(t, filepath.Join(dir, "data"))

	remember(t, mustStart(t, dir).URL())
}

func TestDataThatCannotBeOpenedIsExplainedAndKept(t *testing.T) {
	dir := newDir(t)
	require.NoError(t, mustStart(t, dir).Stop())
	for _, test := range []struct{ file, content, cause string }{
		{"postgresql.conf", "work_mem = lots\n", `invalid value for parameter "work_mem"`},
		{"PG_VERSION", "99\n", "written by PostgreSQL 99"},
		{"PG_VERSION", "14\n", "needs 15 or newer"},
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "data", test.file), []byte(test.content), 0o600))
		_, err := tryStart(t, dir)
		require.ErrorContains(t, err, test.cause)
		assert.FileExists(t, filepath.Join(dir, "data", "global", "pg_control"))
	}
}

func TestDataPassesBetweenAnOrdinaryUserAndRoot(t *testing.T) {
	if os.Geteuid() != 0 || runtime.GOOS != "linux" {
		t.Skip("only root on Linux can be two users")
	}
	newDir(t)
	ordinary, err := accountFor("")
	require.NoError(t, err)
	home := shortTempDir(t)
	require.NoError(t, ordinary.takeOwnership(home))
	dir := filepath.Join(home, strings.Repeat("long ", 30))
	t.Cleanup(func() { assert.NoError(t, Stop(context.Background(), dir)) })

	owner := ownerProcess(t, dir)
	owner.Path, owner.Dir = "/proc/self/exe", "/"
	owner.SysProcAttr.Credential = ordinary.credential
	awaitURL(t, owner)
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())

	server := mustStart(t, dir)
	remember(t, server.URL())
	require.NoError(t, server.Stop())

	restored := filepath.Join(home, "restored")
	require.NoError(t, exec.Command("cp", "-R", dir, restored).Run())
	requireAnswer(t, "été", mustStart(t, restored).URL(), recall)
}
