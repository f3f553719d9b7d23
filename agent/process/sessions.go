//go:build unix

package process

import (
	"sync"
	"time"

	system "github.com/shirou/gopsutil/v4/process"
)

// listingPause is the least time between two listings of the machine's processes.
const listingPause = 100 * time.Millisecond

// machineSessions serves all servers. If each listed the machine for itself, the work would grow with their number squared.
var machineSessions sessionListing

// sessionListing sorts the machine's processes by session.
type sessionListing struct {
	mu      sync.Mutex
	began   time.Time
	members map[int][]int
}

// membersOf answers from a listing that began after the call. Those who wait for one share it.
func (l *sessionListing) membersOf(session int) []int {
	asked := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.began.After(asked) {
		time.Sleep(time.Until(l.began.Add(listingPause)))
		l.began, l.members = time.Now(), map[int][]int{}
		all, _ := system.Pids()
		for _, pid := range all {
			of := sessionOf(int(pid))
			l.members[of] = append(l.members[of], int(pid))
		}
	}
	return l.members[session]
}
