package docker

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"

	"spawner/agent"
	"spawner/domain"
)

// supervisor is the first process of a container whose command is a shell script. The engine signals only that
// process, and kills all others when it exits. So this one passes the signal on to all, and waits
// for them for as many seconds as its first argument says. Docker's own init waits only for the script.
const supervisor = `spawner_left=$1 spawner_asked=; shift
ask() { [ "$spawner_asked" ] || kill -TERM -1 2>/dev/null; spawner_asked=yes; }
trap ask TERM
exec 3<&0
"$@" <&3 3<&- &
until wait $! 2>/dev/null; spawner_code=$?; ! kill -0 $! 2>/dev/null; do :; done
ask
while kill -0 -1 2>/dev/null; do
	[ $((spawner_left -= 1)) -ge 0 ] || exit 137
	sleep 1
done
exit $spawner_code`

// entrypointOf supervises only a shell's scripts, since any other image may have no shell.
func entrypointOf(launch agent.Launch) []string {
	command, shell := launch.Variant.Command, launch.Shell()
	if shell == "" {
		return command
	}
	return append([]string{shell, "-c", supervisor, "spawner", strconv.Itoa(graceSeconds(launch))}, command...)
}

func graceSeconds(launch agent.Launch) int { return int(math.Ceil(launch.Grace.Seconds())) }

// Children implements [agent.Runtime].
func (r *Runtime) Children(ctx context.Context, id domain.InstanceID) []agent.Child {
	if found, _ := r.inspect(ctx, id); found != nil {
		return r.children(ctx, found)
	}
	return nil
}

// children lists the processes under a supervisor, and none if the engine does not say.
func (r *Runtime) children(ctx context.Context, found *container.InspectResponse) (children []agent.Child) {
	if !slices.Contains(found.Args, supervisor) {
		return nil
	}
	top, _ := r.engine.ContainerTop(ctx, found.ID, []string{"-eo", "pid,ppid,rss,args"})
	for _, row := range top.Processes {
		if len(row) < 4 {
			continue
		}
		pid, _ := strconv.Atoi(row[0])
		parent, _ := strconv.Atoi(row[1])
		memory, _ := strconv.ParseUint(row[2], 10, 64)
		if pid != found.State.Pid { // which is the supervisor
			children = append(children, agent.Child{PID: pid, Command: row[3], Memory: memory, Leader: parent == found.State.Pid})
		}
	}
	return children
}
