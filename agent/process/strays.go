//go:build unix

package process

import (
	"context"
	"slices"
	"strings"
	"syscall"
	"time"

	system "github.com/shirou/gopsutil/v4/process"

	"spawner/agent"
	"spawner/domain"
)

// endRemaining ends the processes that outlive the leader. One that may be saving is asked first, and has its grace:
// a start script dies of SIGTERM at once, while the JVM behind it still writes its world.
func (s *server) endRemaining(ctx context.Context) error {
	var asked []int
	deadline, calm := time.Now().Add(s.Linger), false
	return poll(ctx, func() bool {
		remaining := s.remaining()
		for _, pid := range remaining {
			switch {
			case s.overdue.Load() || !s.inGrace.Load() && !time.Now().Before(deadline):
				if s.lingers.Load() {
					s.code = agent.KilledCode
				}
				_ = syscall.Kill(pid, syscall.SIGKILL)
			case !s.hadTerm(pid) && !slices.Contains(asked, pid):
				s.lingers.Store(true)
				asked = append(asked, pid)
				_ = syscall.Kill(pid, syscall.SIGTERM)
			}
		}
		// One search can miss a process that is being started, so two in a row must find none.
		wasCalm := calm
		calm = len(remaining) == 0
		return calm && wasCalm
	})
}

func (s *server) hadTerm(pid int) bool {
	group, _ := syscall.Getpgid(pid)
	return group == s.leader.PID && s.terminated.Load()
}

// remaining finds the server's session, and what has left that, as a restart script does under screen.
// Such a process may hold none of our descriptors, but it keeps the environment and the directory.
func (s *server) remaining() []int {
	held, _ := locked(s.dir)
	return processesWhere(func(pid int) bool {
		session := sessionOf(pid)
		if session == 0 || session == s.leader.PID {
			return session != 0
		}
		_, anotherServers := s.sessions.Load(session)
		return !anotherServers && belongsTo(pid, s.id) && (held || worksIn(pid, s.WorkDir))
	})
}

func worksIn(pid int, dir string) bool {
	current, _ := (&system.Process{Pid: int32(pid)}).Cwd()
	return dir != "" && strings.HasPrefix(current+"/", dir+"/")
}

// Children implements [agent.Runtime].
func (r *Runtime) Children(_ context.Context, id domain.InstanceID) []agent.Child {
	if s := r.find(id); s != nil && s.leader.PID != 0 {
		return s.describe(machineSessions.membersOf(s.leader.PID))
	}
	return nil
}

// children does not wait for a shared listing, since it is for a server that is being stopped.
func (s *server) children() []agent.Child {
	return s.describe(processesWhere(func(pid int) bool { return s.leader.PID != 0 && sessionOf(pid) == s.leader.PID }))
}

// describe leaves out the processes that have ended.
func (s *server) describe(pids []int) (children []agent.Child) {
	for _, pid := range pids {
		process := system.Process{Pid: int32(pid)}
		command, _ := process.Cmdline()
		if memory, err := process.MemoryInfo(); err == nil && (identity{PID: pid}).alive() {
			children = append(children, agent.Child{PID: pid, Command: command, Memory: memory.RSS, Leader: pid == s.leader.PID})
		}
	}
	return children
}
