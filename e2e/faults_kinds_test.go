package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/backoff"
)

// A fault strikes, and returns what mends it. Writes must go on in between, unless it stops them.
type fault struct {
	strike      func(n *badNight, owner *replica) (mend func())
	stopsWrites bool
	// alarm must be raised in between, if it is set.
	alarm alarm
}

const databaseDiskSize = "1G"

func freeze(r *replica) func() {
	r.signal(syscall.SIGSTOP)
	return func() { r.signal(syscall.SIGCONT) }
}

func needsNoMend() {}

var faults = map[string]fault{
	"kill -9 of the owner": {strike: func(n *badNight, owner *replica) func() {
		owner.kill()
		return func() { n.restart(owner) }
	}},
	"a graceful stop of the owner": {strike: func(n *badNight, owner *replica) func() {
		owner.stop(n.t)
		return func() { n.restart(owner) }
	}},
	"SIGSTOP of the owner":   {strike: func(_ *badNight, owner *replica) func() { return freeze(owner) }},
	"SIGSTOP of one replica": {strike: func(n *badNight, owner *replica) func() { return freeze(n.other(owner)) }},
	"the owner is cut off from the database and its peers": {strike: func(_ *badNight, owner *replica) func() {
		owner.toDatabase.Partition()
		owner.toPeer.Partition()
		return func() { owner.toDatabase.Heal(); owner.toPeer.Heal() } // what was held arrives late
	}},
	"the owner's commits go unconfirmed": {strike: func(_ *badNight, owner *replica) func() {
		owner.toDatabase.HoldReplies()
		return owner.toDatabase.Break
	}},
	"the owner's answers to its peers are lost": {strike: func(_ *badNight, owner *replica) func() {
		owner.toPeer.HoldReplies()
		return owner.toPeer.Break
	}},
	"PostgreSQL crashes and restarts": {stopsWrites: true, strike: func(n *badNight, _ *replica) func() {
		n.database.crash()
		return needsNoMend
	}},
	"a NATS node is lost with its store": {strike: func(n *badNight, _ *replica) func() {
		node := n.nats.Members[n.random.IntN(len(n.nats.Members))]
		node.Wipe()
		return func() { node.Start(); n.nats.AwaitHealthy() }
	}},
	"PostgreSQL's disk is full": {
		strike: (*badNight).fillDatabaseDisk, stopsWrites: true, alarm: alarm{string(domain.WritesFailing), "can store nothing"},
	},
	"a host is cloned":              {strike: (*badNight).cloneHost, alarm: alarm{"SECOND_AGENT", "A second agent"}},
	"an older database is put back": {strike: (*badNight).restoreDatabase, alarm: alarm{"UNKNOWN_LOG_MARK", "restored"}},
	"a clock was a day ahead":       {strike: (*badNight).logTomorrow},
	"a group cannot get its minimum": {
		strike: (*badNight).wantTooMuch, alarm: alarm{string(domain.InsufficientMemory), "wanting lacks a server"},
	},
}

func (n *badNight) fillDatabaseDisk(*replica) (mend func()) {
	resize := func(size string) { outputOf(n.t, "mount", "-o", "remount,size="+size, n.database.dir) }
	var usage syscall.Statfs_t
	require.NoError(n.t, syscall.Statfs(n.database.dir, &usage))
	resize(fmt.Sprint((usage.Blocks-usage.Bfree)*uint64(usage.Bsize) + 32<<20)) // so that there is little to fill
	filler := filepath.Join(n.database.dir, "filler")
	full, free := context.WithCancel(n.t.Context())
	var filling sync.WaitGroup
	filling.Go(func() {
		for fillDisk(n.t, filler); backoff.Sleep(full, 100*time.Millisecond); { // PostgreSQL gives room back when it restarts
			fillDisk(n.t, filler)
		}
	})
	return func() {
		free()
		filling.Wait()
		require.NoError(n.t, os.Remove(filler))
		resize(databaseDiskSize)
	}
}

func (n *badNight) cloneHost(*replica) (mend func()) {
	_, err := tryRun(cloneOf(n.t, n.hostDirs["one"])...)
	assert.ErrorContains(n.t, err, "another agent is this host already")
	return needsNoMend
}

// restoreDatabase goes back to a copy of PostgreSQL's files, which lacks a match that the hosts have served.
func (n *badNight) restoreDatabase(*replica) (mend func()) {
	n.load.pause.Lock()
	defer n.load.pause.Unlock()
	n.leave()
	files, kept := filepath.Join(n.database.dir, "data"), filepath.Join(n.database.dir, "copy")
	copied := domain.TimeOf(time.Now())
	n.whileDatabaseStands(func() { outputOf(n.t, "cp", "-a", files, kept) })
	n.play()
	n.leave()
	n.whileDatabaseStands(func() {
		require.NoError(n.t, os.RemoveAll(files))
		require.NoError(n.t, os.Rename(kept, files))
	})
	n.forgotten = append(n.forgotten, copied)
	return func() {
		for id := range n.hostDirs {
			if _, err := tryRun(append([]string{"host", "sweep", string(id)}, n.clientFlags()...)...); err != nil {
				require.ErrorContains(n.t, err, "has reported no server that this log does not know")
			}
		}
		n.awaitNotice(wire.IncidentResolved, "UNKNOWN_LOG_MARK")
		n.play()
	}
}

func (n *badNight) whileDatabaseStands(do func()) {
	require.NoError(n.t, n.database.Stop())
	do()
	n.database.start()
}

func (n *badNight) logTomorrow(*replica) (mend func()) {
	pool, err := pgxpool.New(n.t.Context(), n.database.URL())
	require.NoError(n.t, err)
	defer pool.Close()
	eventually(n.t, func(c *assert.CollectT) { // the true owner may take its log back first
		_, err := appendADayAhead(n.t, pool)
		assert.NoError(c, err)
	})
	n.awaitNotice(wire.IncidentActivated, string(domain.ClockJumped))
	return needsNoMend
}

func (n *badNight) wantTooMuch(*replica) (mend func()) {
	want := func(servers int) {
		room := waitingRoom("wanting")
		const file = "groups/wanting.yml"
		room[file] = strings.Replace(room[file], "minimum_instances: 0", fmt.Sprint("minimum_instances: ", servers), 1)
		n.write(room)
		n.run(append([]string{"apply", n.dir, "--yes"}, n.clientFlags()...)...)
	}
	want(1)
	return func() { want(0) }
}
