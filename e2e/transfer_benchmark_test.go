package e2e

import (
	"crypto/rand"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// BenchmarkLayerTransfer times new files from `apply` to a server that runs on them, on a host that has none of them.
func BenchmarkLayerTransfer(b *testing.B) {
	for _, size := range []struct{ files, kilobytes int }{{20, 100}, {2000, 100}, {20_000, 1}, {2, 100_000}} {
		b.Run(fmt.Sprintf("%dx%dKB", size.files, size.kilobytes), func(b *testing.B) {
			s := newSite(b, files{})
			s.write(minigame("none", 0, 1, 2, 1))
			s.controller()
			invitation, err := s.operator().AddHost(b.Context(), "far")
			require.NoError(b, err)
			joining := []string{"agent", "--join", invitation.Token, "--data-dir", newDataDir(b)}
			start(b, append(joining, agentFlags(s.ports)...)...).await(b, "takes orders")

			var upload, download timings
			for round := 0; b.Loop(); round++ {
				content := make([]byte, size.kilobytes*1000)
				for n := range size.files {
					rand.Read(content)
					s.write(files{fmt.Sprintf("templates/mute/%d/%d", n/100, n): string(content)})
				}
				group := domain.GroupID(fmt.Sprint("round-", round))
				s.write(minigame(group, 1, 1, 2, 1))
				began := time.Now()
				s.run("apply", s.dir)
				upload.since(began)
				began = time.Now()
				s.servers(group, 1)
				download.since(began)
				require.NoError(b, os.Remove(filepath.Join(s.dir, "groups", string(group)+".yml")))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(upload.percentile(50), "apply-ms")
			b.ReportMetric(download.percentile(50), "start-ms")
		})
	}
}

// BenchmarkLogFollowing times a server's answer from its console to a follower of its log, and a burst of output.
func BenchmarkLogFollowing(b *testing.B) {
	s := newSite(b, hub("lobby"))
	s.write(files{"templates/mute/run.sh": `env > "$ANNOUNCE/$SPAWNER_INSTANCE_ID"
while read -r count && [ "$count" != stop ]; do
  seq -f '[12:00:00 INFO]: A line of the length that a plugin often writes, which is number %g' "$count"
done`})
	s.up()
	lobby, operator := string(s.readyServers("lobby", 1)[0].id), s.operator()
	next, stop := iter.Pull2(operator.Logs(b.Context(), lobby, 0, true))
	defer stop()
	for _, lines := range []int{1, 1000, 10_000} {
		b.Run(fmt.Sprint("lines=", lines), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, operator.Console(b.Context(), lobby, strconv.Itoa(lines)))
				for range lines {
					_, err, open := next()
					require.NoError(b, err)
					require.True(b, open)
				}
			}
		})
	}
}
