package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/domain"
	"spawner/internal/restic"
	"spawner/internal/testkit/backuptest"
)

var backupSize = flag.Int("backup-mb", 500, "the size of BenchmarkSecondBackup's world, in MB")

// BenchmarkSecondBackup rewrites every byte of 1% of a world's region files, and backs it up with Spawner and with restic.
// Spawner's time is that of the whole command, through an agent and a controller; restic writes straight to a directory.
func BenchmarkSecondBackup(b *testing.B) {
	s := newSite(b, survival("home", 0, ""))
	s.controller()
	home, operator := s.joinMachine("home"), s.operator()
	eventually(b, func(c *assert.CollectT) {
		running, _ := operator.Instances(b.Context(), client.Filter{State: string(domain.InstanceStateRunning)})
		assert.Len(c, running, 1)
	})
	regions := max(*backupSize/5, 100)
	content, noise, dir := make([]byte, *backupSize*1e6/regions), rand.NewChaCha8([32]byte{}), worldIn(home.data)
	writeRegions := func(step int) {
		for n := 0; n < regions; n += step {
			_, _ = noise.Read(content) // Chunks are compressed already.
			backuptest.Write(b, dir, fmt.Sprintf("world/region/r.%d.%d.mca", n/32, n%32), content)
		}
	}
	repository := b.TempDir()
	backuptest.Restic(b, repository, "password", "init")
	backUp := func() (ours, theirs time.Duration, stored domain.Bytes) {
		syscall.Sync()
		began := time.Now()
		backuptest.Restic(b, repository, "password", "backup", dir)
		theirs, began = time.Since(began), time.Now()
		output, err := command(b.Context(), "world", "backup", "survival", "--data-dir", s.data).CombinedOutput()
		require.NoError(b, err, string(output))
		return time.Since(began), theirs, s.lastVerified().Stored
	}
	writeRegions(1)
	time.Sleep(restic.WriteStall) // Most of a real world is older than that.
	first, theirFirst, _ := backUp()

	var ours, theirs time.Duration
	var stored domain.Bytes
	for b.Loop() {
		writeRegions(100)
		o, t, s := backUp()
		ours, theirs, stored = ours+o, theirs+t, stored+s
	}
	rounds := float64(b.N)
	for unit, value := range map[string]float64{
		"ns/op": 0, "first-s": first.Seconds(), "restic-first-s": theirFirst.Seconds(),
		"second-s": ours.Seconds() / rounds, "restic-second-s": theirs.Seconds() / rounds, "times-restic": float64(ours) / float64(theirs),
		"stored-%": 100 * float64(stored) / rounds / float64(regions*len(content)), "agent-peak-MB": peakMegabytes(b, home.process),
	} {
		b.ReportMetric(value, unit)
	}
}
