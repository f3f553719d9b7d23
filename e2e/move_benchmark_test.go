package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/domain"
	"spawner/internal/restic"
)

var worldMegabytes = flag.Int("world-mb", 400, "the size of the world that BenchmarkMove moves")

// BenchmarkMove compares how long a move keeps a server down with two full copies of its world: the first move's own, from
// one host to the other, and cp's on one disk. One region file in a hundred changes as the server stops.
func BenchmarkMove(b *testing.B) {
	network, _ := numberedWorld(b)
	s, ctx := newSite(b, network), b.Context()
	s.controller()
	operator := s.operator()
	hosts := map[domain.HostID]*machine{"home": s.joinMachine("home"), "spare": s.joinMachine("spare")}
	s.run("world", "move", "survival", "home") // which waits for its server
	world := worldIn(hosts["home"].data)
	require.NoError(b, os.MkdirAll(filepath.Join(world, bulkDir), 0o755))
	for n := range *worldMegabytes / 4 {
		require.NoError(b, os.WriteFile(filepath.Join(world, bulkDir, fmt.Sprintf("r.%d.0.mca", n)), bulkRegion(), 0o644))
	}

	require.NoError(b, exec.Command("sync").Run())
	copied, began := filepath.Join(b.TempDir(), "copy"), time.Now()
	require.NoError(b, exec.Command("cp", "-r", "--reflink=never", filepath.Join(world, bulkDir), copied).Run())
	require.NoError(b, exec.Command("sync", "--file-system", copied).Run())
	localCopy := time.Since(began)
	require.NoError(b, os.RemoveAll(copied))
	time.Sleep(restic.WriteStall) // Most of a real world is older than that.

	var down, fullCopy time.Duration
	for from, to := domain.HostID("home"), domain.HostID("spare"); b.Loop(); from, to = to, from {
		running := func() domain.InstanceID {
			servers, err := operator.Instances(ctx, client.Filter{Group: "survival", State: string(domain.InstanceStateRunning)})
			require.NoError(b, err)
			require.Len(b, servers, 1)
			return servers[0].ID
		}
		old, asked := running(), time.Now()
		output, err := command(ctx, "world", "move", "survival", string(to), "--data-dir", s.data).CombinedOutput()
		require.NoError(b, err, "%s", output)
		stopped, err := operator.Instance(ctx, string(old))
		require.NoError(b, err)
		started, err := operator.Instance(ctx, string(running()))
		require.NoError(b, err)
		fullCopy = cmp.Or(fullCopy, stopped.StoppedAt.UTC().Sub(asked))
		down += started.StartedAt.UTC().Sub(stopped.StoppedAt.UTC())
	}
	down /= time.Duration(b.N)
	b.ReportMetric(down.Seconds(), "down-s")
	b.ReportMetric(fullCopy.Seconds(), "full-copy-s")
	b.ReportMetric(down.Seconds()/fullCopy.Seconds(), "down/full-copy")
	b.ReportMetric(localCopy.Seconds(), "cp-s")
	b.ReportMetric(max(peakMegabytes(b, hosts["home"].process), peakMegabytes(b, hosts["spare"].process)), "agent-peak-MB")
}

func peakMegabytes(b *testing.B, p *process) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
	require.NoError(b, err)
	kibibytes, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
	require.NoError(b, err)
	return kibibytes * 1024 / 1e6
}
