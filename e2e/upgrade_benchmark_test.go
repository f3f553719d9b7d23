package e2e

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/api/wire"
)

var (
	upgradeFrom   = flag.String("upgrade-from", "", "the commit or tag of the release that BenchmarkUpgrade starts from")
	upgradeEvents = flag.Int("upgrade-events", longLogEvents, "how many events that release writes first")
)

// writeReleasedLog has a release fill a data directory, with the code of its own [BenchmarkLongLog], and run on it.
func writeReleasedLog(b *testing.B, data string) {
	source, archive := b.TempDir(), filepath.Join(b.TempDir(), "source.tar")
	do := func(dir, program string, args ...string) {
		c := exec.CommandContext(b.Context(), program, args...)
		c.Dir, c.Env = dir, append(os.Environ(), binaryVariable+"=")
		output, err := c.CombinedOutput()
		require.NoError(b, err, "%s", output)
	}
	do("..", "git", "archive", "--output", archive, *upgradeFrom)
	do(source, "tar", "-xf", archive)
	path := filepath.Join(source, "e2e", "long_log_benchmark_test.go")
	code, err := os.ReadFile(path)
	require.NoError(b, err)
	code = regexp.MustCompile(`(longLogEvents\s+= )[\d_]+`).ReplaceAll(code, []byte("${1}"+strconv.Itoa(*upgradeEvents)))
	if imported := `"spawner/migrations"`; !strings.Contains(string(code), imported) { // the first release forgot its schema here
		code = []byte(strings.NewReplacer("import (", "import (\n"+imported,
			"s := stage.New(", "require.NoError(b, migrations.Apply(b.Context(), pool))\ns := stage.New(").Replace(string(code)))
	}
	require.NoError(b, os.WriteFile(path, code, 0o600))
	do(source, "go", "test", "./e2e", "-run", "^$", "-bench", "LongLog/start", "-benchtime", "1x", "-timeout", "1h", "-long-log", data)
}

// BenchmarkUpgrade measures the first start of this build on an installation of an earlier release, until it is ready:
//
//	go test ./e2e -run '^$' -bench Upgrade -benchtime 1x -timeout 1h -upgrade-from 7ccd9d6
func BenchmarkUpgrade(b *testing.B) {
	if *upgradeFrom == "" {
		b.Skip("it needs -upgrade-from RELEASE, 4 GB of temporary files, and some minutes")
	}
	for b.Loop() {
		b.StopTimer()
		s := &site{t: b, data: newDataDir(b), listen: newAddress(), nats: newAddress()}
		writeReleasedLog(b, s.data)
		b.StartTimer()
		controller := s.controller("--host-offline-timeout", "24h")
		b.StopTimer()
		report, err := s.operator().Verify(b.Context(), wire.Verification{}, func(wire.Progress) {})
		require.NoError(b, err)
		require.Empty(b, report.Faults)
		require.GreaterOrEqual(b, report.Events, int64(*upgradeEvents))
		b.ReportMetric(float64(report.Snapshots), "snapshots")
		controller.stop(b)
		b.StartTimer()
	}
}
