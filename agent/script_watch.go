package agent

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	system "github.com/shirou/gopsutil/v4/process"

	"spawner/agent/mcping"
	"spawner/domain"
	"spawner/internal/layers"
)

const (
	// A script's processes are listed less and less often while nothing changes, and not at all while its server runs.
	scriptIntervalLimit, servingInterval = 5 * time.Second, time.Second
	// provenAfter is how long a program that answers no ping must run to pass for the server.
	provenAfter = time.Minute
	runsLimit   = 8
)

// scriptWatch notices a server that ends under a start script which then starts it again. It is part of the instance's record.
type scriptWatch struct {
	// On is false if the command is no script, or has made itself the server.
	On bool `json:"on,omitempty"`
	// Runs are the programs that have been the script's largest, the latest last.
	Runs []scriptRun `json:"runs,omitempty"`
}

type scriptRun struct {
	PID int `json:"pid"`
	// Command is only a checksum, since a script may put secrets there.
	Command domain.Checksum `json:"command"`
	Since   time.Time       `json:"since"`
	// Served tells the server from an installer or a check, which a script may well repeat.
	Served bool `json:"served,omitempty"`
}

func commandSum(command string) domain.Checksum {
	return layers.ChecksumOf([]byte(strings.Join(strings.Fields(command), " ")))
}

func (c Child) program() string {
	program, _, _ := strings.Cut(c.Command, " ")
	return path.Base(program)
}

// mayBeScript includes any shell, one that is still on its way through "#!/usr/bin/env", and a command that cannot be read.
func (c Child) mayBeScript() bool {
	return c.Command == "" || c.program() == "env" || c.program() == "busybox" || strings.HasSuffix(c.program(), "sh")
}

func (r scriptRun) isLike(child Child) bool { return commandSum(child.Command) == r.Command }
func (r scriptRun) is(child Child) bool     { return child.PID == r.PID && r.isLike(child) }

// runsHere spares the runtime a listing, unless its processes are those of a virtual machine.
func (r scriptRun) runsHere() bool {
	command, err := (&system.Process{Pid: int32(r.PID)}).Cmdline()
	return err == nil && commandSum(command) == r.Command
}

// watchScript takes one look, and returns the pause before the next.
func (in *instance) watchScript(pause time.Duration) time.Duration {
	w := &in.record.Script
	if n := len(w.Runs); n > 0 && w.Runs[n-1].Served && w.Runs[n-1].runsHere() {
		return servingInterval
	}
	ctx, cancel := context.WithTimeout(in.wanted, checkTimeout)
	defer cancel()
	children := in.agent.runtime.Children(ctx, in.id)
	for _, run := range w.Runs {
		relaunched := !slices.ContainsFunc(children, run.is) && slices.ContainsFunc(children, func(child Child) bool {
			return run.isLike(child) && !child.Leader
		})
		if relaunched && (run.Served || len(in.readReports()) > 0) {
			in.endScript(ctx)
			return servingInterval
		}
	}
	answers := func() bool {
		_, err := mcping.PingWith(ctx, in.record.endpoint(), in.record.ProxyHeader)
		return err == nil
	}
	if !w.note(children, answers) {
		return min(pause+relaunchInterval, scriptIntervalLimit)
	}
	if err := in.agent.dir.saveRecord(in.id, in.record); err != nil {
		in.log.Warn("cannot save which process is the server", "error", err)
	}
	return relaunchInterval
}

// note takes the largest process for the server, and reports whether that is news.
func (w *scriptWatch) note(children []Child, answers func() bool) (changed bool) {
	becameJava := func(child Child) bool { return child.Leader && child.program() == "java" }
	noScriptLeft := len(w.Runs) == 0 && len(children) == 1 && children[0].Leader && !children[0].mayBeScript()
	if slices.ContainsFunc(children, becameJava) || noScriptLeft || len(children) > 0 && largest(children).Leader && answers() {
		*w = scriptWatch{}
		return true
	}
	children = slices.DeleteFunc(slices.Clone(children), func(child Child) bool {
		return child.Leader || child.Command == "" || child.program() == "sleep"
	})
	if len(children) == 0 {
		return false
	}
	server := largest(children)
	if n := len(w.Runs); n == 0 || !w.Runs[n-1].is(server) {
		// One that is still there beside a larger one is not the server.
		w.Runs = slices.DeleteFunc(w.Runs, func(run scriptRun) bool { return run.isLike(server) || slices.ContainsFunc(children, run.is) })
		latest := scriptRun{PID: server.PID, Command: commandSum(server.Command), Since: time.Now()}
		w.Runs = append(w.Runs[max(0, len(w.Runs)+1-runsLimit):], latest)
		changed = true
	}
	if run := &w.Runs[len(w.Runs)-1]; !run.Served && (time.Since(run.Since) > provenAfter || answers()) {
		run.Served, changed = true, true
	}
	return changed
}

// endScript stops the script and the server that it has just started, and judges the one that ended. The script kept its exit status.
func (in *instance) endScript(ctx context.Context) {
	runtime := in.agent.runtime
	status := Status{Phase: Exited, Ending: "ended, and its start script started it again", Code: 1, Output: runtime.LastOutput(ctx, in.id)}
	if (stopping.Match(status.Output) || in.record.Game.Stage == domain.GameStageEnded) && len(in.readReports()) == 0 {
		status.Code, status.Clean = 0, true
	}
	grace := Grace{Line: in.record.stopLine()}
	if in.record.Persistent {
		grace.Total = in.record.grace(0)
	}
	if _, err := runtime.Stop(in.wanted, in.id, grace); err != nil {
		in.log.Debug("cannot stop a start script", "error", err)
		return
	}
	in.noteEnd(status)
}
