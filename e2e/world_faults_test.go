package e2e

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
	"spawner/internal/testkit/dockertest"
)

var (
	worldRounds = flag.Int("world-rounds", 6, "how many jobs on a world the fault test strikes")
	worldSeed   = flag.Uint64("world-seed", 1, "the seed of those jobs and their faults")
)

// roundsPerSite spreads many rounds over installations that run side by side, since a round is mostly waiting.
const roundsPerSite = 50

func TestWorldsOutlastFaultsAtAnyPointOfTheirJobs(t *testing.T) {
	t.Parallel()
	flags := []string{"-world-rounds=" + strconv.Itoa(*worldRounds), fmt.Sprint("-world-seed=", *worldSeed)}
	dockertest.Isolate(t, flags, func(t *testing.T) {
		var sites sync.WaitGroup
		for first := 0; first < *worldRounds; first += roundsPerSite {
			sites.Go(func() {
				t.Run(fmt.Sprint("from round ", first), func(t *testing.T) {
					o := newOrdeal(t, rand.NewPCG(*worldSeed, uint64(first)))
					for round := first; round < min(first+roundsPerSite, *worldRounds); round++ {
						o.round(round)
					}
					o.restoreEveryBackup()
				})
			})
		}
		sites.Wait()
	})
}

// ordeal is a controller and two hosts, each with a small disk of its own, and a world that goes between them.
type ordeal struct {
	*site
	settler
	t      *testing.T
	random *rand.Rand
	ledger ledger

	control     *process
	backupsDisk string
	hosts       map[domain.HostID]*machine
	home        domain.HostID

	// takes is how long each kind of job took without a fault.
	takes map[domain.JobKind]time.Duration
	// backups gives the saves of which each successful backup must hold one.
	backups  map[domain.BackupID]saves
	judged   int // entries of the ledger
	last     int // the last acknowledged save
	outcomes map[string]int
}

type saves struct{ least, most int }

func (s saves) has(number int) bool { return s.least <= number && number <= s.most }

func smallDisk(t *testing.T, dir, size string) {
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).Run())
}

func worldsDisk(m *machine) string { return filepath.Join(datadir.Dir(m.data).Agent(), "worlds") }

func newOrdeal(t *testing.T, source rand.Source) *ordeal {
	network, ledger := numberedWorld(t)
	o := &ordeal{
		t: t, random: rand.New(source), ledger: ledger, home: "home", backupsDisk: t.TempDir(), hosts: map[domain.HostID]*machine{},
		takes: map[domain.JobKind]time.Duration{}, backups: map[domain.BackupID]saves{}, outcomes: map[string]int{},
	}
	disks := []string{o.backupsDisk}
	t.Cleanup(func() { // once all that uses them has ended, and before their directories are removed
		for _, dir := range disks {
			assert.NoError(t, exec.Command("umount", "--lazy", dir).Run())
		}
	})
	smallDisk(t, o.backupsDisk, "128m")
	o.site = newSite(t, network)
	o.startController()
	o.settler = settler{o.operator(), t}
	for _, id := range []domain.HostID{"spare", "home"} {
		m := o.newMachine(id, "--disk-headroom", "1M")
		smallDisk(t, worldsDisk(m), "32m")
		disks, o.hosts[id] = append(disks, worldsDisk(m)), m
		m.start(t)
	}
	o.awaitSaves()
	for _, kind := range []domain.JobKind{domain.BackupJob, domain.MoveJob, domain.RestoreJob} {
		job := o.carryOut(o.request(kind), func(wire.Job) {})
		require.Equal(t, domain.JobStateDone, job.State, job.Problem)
		o.takes[kind] = job.EndedAt.UTC().Sub(job.StartedAt.UTC())
	}
	return o
}

func (o *ordeal) startController() {
	o.control = o.controller("--backup-to", o.backupsDisk, "--disk-headroom", "1M")
}

func (o *ordeal) request(kind domain.JobKind) wire.JobRequest {
	asked := wire.JobRequest{Kind: kind, Stop: true, Replace: true}
	other := map[domain.HostID]domain.HostID{"home": "spare", "spare": "home"}[o.home]
	if kind == domain.MoveJob || kind == domain.RestoreJob && o.random.IntN(2) == 0 {
		asked.Host = other
	}
	if ids := slices.Collect(maps.Keys(o.backups)); kind == domain.RestoreJob {
		slices.SortFunc(ids, func(a, b domain.BackupID) int { return o.backups[a].least - o.backups[b].least })
		// One draw, however many backups the faults have let succeed, so that the seed alone decides the later rounds.
		asked.Backup = ids[int(o.random.Float64()*float64(len(ids)))]
	}
	return asked
}

var worldFaults = map[string]func(*ordeal, wire.Job){
	"kill the old host's agent": func(o *ordeal, job wire.Job) { o.killAgent(job.From) },
	"kill the new host's agent": func(o *ordeal, job wire.Job) { o.killAgent(job.To) },
	"kill the controller":       func(o *ordeal, _ wire.Job) { o.control.kill(); o.startController() },
	"kill the server":           func(o *ordeal, _ wire.Job) { o.killServer() },
	"fill the old host's disk":  func(o *ordeal, job wire.Job) { o.fill(worldsDisk(o.hosts[job.From]), job) },
	"fill the new host's disk":  func(o *ordeal, job wire.Job) { o.fill(worldsDisk(o.hosts[job.To]), job) },
	"fill the backups' disk":    func(o *ordeal, job wire.Job) { o.fill(o.backupsDisk, job) },
	"call it off":               func(o *ordeal, job wire.Job) { _ = o.CancelJob(o.t.Context(), job.Group, job.ID) }, // It may be too late.
}

func (o *ordeal) round(number int) {
	kind := []domain.JobKind{domain.MoveJob, domain.BackupJob, domain.MoveJob, domain.RestoreJob}[number%4]
	names := slices.Sorted(maps.Keys(worldFaults))
	fault, point := names[o.random.IntN(len(names))], o.random.Float64()
	began := time.Now()
	var struck domain.Time
	job := o.carryOut(o.request(kind), func(job wire.Job) {
		o.t.Logf("round %d: %s, at %.0f%% of %s", number, fault, 100*point, job.Title())
		time.Sleep(time.Until(job.StartedAt.UTC().Add(time.Duration(point * float64(o.takes[kind])))))
		struck = domain.TimeOf(time.Now())
		worldFaults[fault](o, job)
	})
	o.t.Logf("  %s after %s: %s", job.State, time.Since(began).Round(time.Millisecond), job.Problem)
	o.outcomes[fmt.Sprint(job.Kind, " ", job.State)]++
	if job.EndedAt < struck { // The fault then met the server's start. Later ones are aimed within the quicker job.
		o.outcomes["struck after its end"]++
		o.takes[kind] = job.EndedAt.UTC().Sub(job.StartedAt.UTC())
	}
}

func (o *ordeal) killAgent(host domain.HostID) {
	o.hosts[host].kill()
	o.hosts[host].start(o.t)
}

// killServer spares a process that has only inherited the ID of a server which has ended.
func (o *ordeal) killServer() {
	for _, e := range slices.Backward(o.ledger.read(o.t)) {
		if e.what != entryPID {
			continue
		}
		dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", e.number))
		if dir == worldIn(o.hosts["home"].data) || dir == worldIn(o.hosts["spare"].data) {
			_ = syscall.Kill(e.number, syscall.SIGKILL) // It may just have ended.
		}
		return
	}
}

// fill leaves no byte free until the job ends, or for a second.
func (o *ordeal) fill(disk string, job wire.Job) {
	ballast, err := os.Create(filepath.Join(disk, ".ballast"))
	require.NoError(o.t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	require.ErrorIs(o.t, err, syscall.ENOSPC)
	_, _ = o.AwaitJob(within(o.t, time.Second), job, func(wire.Job) {})
	require.NoError(o.t, errors.Join(ballast.Close(), os.Remove(ballast.Name())))
}

// carryOut runs a job to its end, waits for the server to save again, and judges all that has happened.
func (o *ordeal) carryOut(asked wire.JobRequest, strike func(wire.Job)) (job wire.Job) {
	ctx, before, from := within(o.t, patience), o.last, o.judged
	eventually(o.t, func(c *assert.CollectT) { // A host takes no server for a while after a start on a full disk.
		var err error
		job, err = o.StartJob(ctx, "survival", asked)
		require.NoError(c, err)
	})
	strike(job)
	job, err := o.AwaitJob(ctx, job, func(wire.Job) {})
	require.NoError(o.t, err, "the job stands at %+v", job)
	if job.State == domain.JobStateDone {
		o.home = job.To
	}
	entries := o.awaitSaves()[from:]

	// Only a restore that is done may take the world back, and it must.
	wanted, restores := o.backups[asked.Backup], job.Kind == domain.RestoreJob && job.State == domain.JobStateDone
	restored := false
	for _, e := range entries {
		require.NotContains(o.t, []string{entryTorn, entryTwice}, e.what, "%+v, in %+v", e, job)
		switch goesOn := e.number == o.last || e.number == o.last+1; { // A kill may come between a save and its entry.
		case e.what == entrySaved:
			o.last = e.number
		case e.what != entryStarted:
		case restores && wanted.has(e.number) && (goesOn || !restored):
			restored, o.last = true, e.number
		default:
			require.True(o.t, goesOn, "a server started from save %d after save %d, in %+v", e.number, o.last, job)
			o.last = e.number
		}
	}
	o.judged += len(entries)
	require.Equal(o.t, restores, restored, "no server started from one of the saves %v, in %+v", wanted, job)
	if job.State == domain.JobStateDone && job.Kind != domain.RestoreJob {
		o.backups[job.Backup] = saves{before, o.last}
	}
	return job
}

// awaitSaves returns the ledger once the world's one server runs on its host, and saves.
func (o *ordeal) awaitSaves() (entries []entry) {
	var seen int
	eventually(o.t, func(c *assert.CollectT) {
		servers, err := o.Instances(o.t.Context(), client.Filter{Group: "survival"})
		require.NoError(c, err)
		require.Len(c, servers, 1)
		require.Equal(c, domain.InstanceStateRunning, servers[0].State)
		require.Equal(c, o.home, servers[0].Host)
		if entries = o.ledger.read(c); seen == 0 {
			seen = len(entries)
		}
		require.Greater(c, len(entries), seen)
		require.Equal(c, entrySaved, entries[len(entries)-1].what)
	})
	return entries
}

func (o *ordeal) restoreEveryBackup() {
	for backup := range o.backups {
		job := o.carryOut(wire.JobRequest{Kind: domain.RestoreJob, Backup: backup, Stop: true}, func(wire.Job) {})
		require.Equal(o.t, domain.JobStateDone, job.State, job.Problem)
	}
	o.t.Logf("%v; all %d backups restore", o.outcomes, len(o.backups))
	o.run("audit", "verify")
}
