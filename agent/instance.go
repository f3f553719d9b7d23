package agent

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"strconv"
	"time"

	"spawner/agent/mcping"
	"spawner/agent/world"
	"spawner/domain"
)

const (
	// checkTimeout is how long a runtime may stay silent before it counts as unreachable.
	checkTimeout = 10 * time.Second
	// defaultGrace is for servers whose orders named none.
	defaultGrace = 30 * domain.Second

	bootingPingInterval = time.Second
	readyPingInterval   = 3 * time.Second
	remainsInterval     = 30 * time.Second
	levelInterval       = 10 * time.Second
)

// instance is one server's life on this host. Other goroutines touch only its
// signals and orderEnd.
type instance struct {
	agent *Agent
	id    domain.InstanceID
	log   *slog.Logger

	record record
	// state is empty until an adopted server has been seen.
	state domain.RuntimeState
	// cutoff is set if a stop had to kill the server, or found that its world may be unsaved.
	cutoff domain.Cutoff
	// output is nil if there is none, or no record of the token to mask in it.
	output *shipper
	// world is set while the instance holds a persistent world's lock.
	world *hostedWorld
	// seeded is set between the seeding of that world and the launch.
	seeded    *world.Seeded
	gameWatch gameWatch
	// onEnd tells whatever prepared this start that the server has ended.
	onEnd func()
	// ended says that a stop has only files left to remove, and handedIn that the controller has the server's remains.
	ended, handedIn bool

	// kept is cancelled when the agent ends or a stop is ordered, and wanted also by a halt; see [endOrder].
	kept, wanted            context.Context
	unkeep, unwant          context.CancelCauseFunc
	checkWanted, pingWanted signal
	typing                  typing
}

// newInstance registers an instance. The caller holds a.mu.
func (a *Agent) newInstance(ctx context.Context, id domain.InstanceID, saved record) *instance {
	in := &instance{
		agent: a, id: id, log: a.log.With("instance", id), record: saved,
		checkWanted: newSignal(), pingWanted: newSignal(), typing: newTyping(), onEnd: func() {},
	}
	in.kept, in.unkeep = context.WithCancelCause(ctx)
	in.wanted, in.unwant = context.WithCancelCause(in.kept)
	a.instances[id] = in
	return in
}

// run is the instance's goroutine; begin launches or adopts the server.
func (in *instance) run(ctx context.Context, begin func()) {
	begin()
	if in.record.Token.Length > 0 {
		in.output = in.shipOutput(ctx)
	}
	in.supervise()
	in.halt()
	<-in.kept.Done()
	in.remove(ctx)
}

// workOn names the controller's command in all that is logged from now on.
func (in *instance) workOn(command domain.CommandID) {
	in.log = in.agent.log.With("instance", in.id, "command", command)
}

// enter changes the state and has it reported.
func (in *instance) enter(state domain.RuntimeState) {
	in.state = state
	in.agent.reporter.note(in.report())
}

func (in *instance) report() domain.InstanceReport {
	account := domain.InstanceReport{Instance: in.id, State: in.state, Group: in.record.Group, Mark: in.record.Mark}
	account.Game, account.Path, account.Ended = in.record.Game.Stage, in.serverDir(), in.ended
	account.Resources = in.record.Resources
	if in.state == domain.RuntimeRunning && in.record.Port != 0 {
		account.Endpoint = in.record.endpoint()
		account.Left = in.record.Left
	}
	if in.state == domain.RuntimeExited {
		account.Failure, account.Clean, account.Orderly = in.record.Failure, in.record.Clean, in.record.Orderly
	}
	return account
}

// supervise watches the server for as long as it is wanted.
func (in *instance) supervise() {
	in.watchGame()
	sightings := in.gameWatch.sightings
	var pingDue, remainsDue, levelDue, scriptDue <-chan time.Time
	pingInterval, scriptInterval := bootingPingInterval, relaunchInterval
	for in.wanted.Err() == nil {
		if pingDue == nil && in.record.Ready == domain.ReadyByPing && in.state == domain.RuntimeRunning {
			pingDue = time.After(pingInterval)
		}
		if remainsDue == nil && in.state == domain.RuntimeExited && in.handInRemains(in.wanted, in.record.Failure) {
			remainsDue = time.After(remainsInterval)
		}
		if levelDue == nil && in.world != nil {
			levelDue = time.After(levelInterval)
		}
		if scriptDue == nil && in.record.Script.On && in.state == domain.RuntimeRunning {
			scriptDue = time.After(scriptInterval)
		}
		select {
		case <-in.wanted.Done():
		case <-scriptDue:
			if scriptDue = nil; in.state == domain.RuntimeRunning {
				scriptInterval = in.watchScript(scriptInterval)
			}
		case <-remainsDue:
			remainsDue = nil
		case <-levelDue:
			levelDue = nil
			in.noteLevel()
		case <-in.checkWanted:
			in.check()
		case <-in.pingWanted:
			in.ping()
		case order := <-in.typing.orders:
			in.typeOnce(order)
		case <-pingDue:
			pingDue = nil
			if result := in.ping(); result.Answered {
				pingInterval = in.record.Game.pingInterval(result.Players)
			}
		case seen, more := <-sightings:
			if !more {
				sightings = nil
			}
			in.readSighting(seen)
		}
	}
}

// check asks the runtime about the server. If that fails nothing changes, and the next survey asks for another check.
func (in *instance) check() {
	if in.state == domain.RuntimeExited {
		return
	}
	ctx, cancel := context.WithTimeout(in.wanted, checkTimeout)
	defer cancel()
	status, err := in.agent.runtime.Inspect(ctx, in.id)
	switch {
	case err != nil:
		in.log.Debug("cannot look at the server", "error", err)
	case status.Phase != Running:
		in.noteEnd(status)
	case in.state != domain.RuntimeRunning:
		in.enter(domain.RuntimeRunning)
	}
}

// noteEnd is for a server that ended by itself.
func (in *instance) noteEnd(status Status) {
	ctx, cancel := context.WithTimeout(in.wanted, checkTimeout)
	defer cancel()
	in.readLastSightings(ctx)
	in.judgeExit(status)
	in.record.Ended, in.record.Cutoff = true, status.cutoff(false)
	in.fail(endFailure(status, in.record.mask(), in.agent.diskFull()))
}

// fail is final, and leaves the files for whoever wants to know why.
func (in *instance) fail(failure domain.Failure) {
	in.log.Info("server ended", "reason", failure.Reason)
	in.onEnd()
	in.record.Failure = failure
	if err := in.agent.dir.saveRecord(in.id, in.record); err != nil {
		in.log.Warn("cannot save why the server ended", "error", err)
	}
	in.leaveWorld()
	in.enter(domain.RuntimeExited)
}

func (in *instance) ping() (result domain.PingResult) {
	if in.state == "" {
		return result
	}
	if endpoint := in.report().Endpoint; endpoint != "" {
		if status, err := mcping.PingWith(in.wanted, endpoint, in.record.ProxyHeader); err == nil {
			result = domain.PingResult{Answered: true, Players: status.Players.Online}
			in.readMOTD(string(status.MOTD))
		}
	}
	// A ping that was cut short says nothing about the server.
	if in.wanted.Err() == nil {
		account := in.report()
		account.Ping = &result
		in.agent.reporter.note(account)
	}
	return result
}

func (r record) endpoint() string { return net.JoinHostPort(r.Address, strconv.Itoa(int(r.Port))) }

func (r record) grace(ordered domain.Duration) time.Duration {
	return time.Duration(cmp.Or(ordered, r.Grace, defaultGrace))
}
