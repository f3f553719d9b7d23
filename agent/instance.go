package agent

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"strconv"
	"time"

	"spawner/agent/mcping"
	"spawner/domain"
)

const (
	// lookTimeout is how long a runtime may stay silent before it counts as unreachable.
	lookTimeout = 10 * time.Second
	// defaultGrace is for servers whose orders named none.
	defaultGrace = 30 * domain.Second

	bootingPingInterval = time.Second
	readyPingInterval   = 3 * time.Second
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
	// killed says that a stop had to kill the server.
	killed bool
	// output is nil if there is none, or no record of the token to mask in it.
	output *shipper
	// world is nil unless the instance has its turn at one.
	world *keptWorld

	// kept ends with the agent or a stop, and wanted with a halt too; see [endOrder].
	kept, wanted           context.Context
	unkeep, unwant         context.CancelCauseFunc
	lookWanted, pingWanted signal
}

// newInstance needs a.mu.
func (a *Agent) newInstance(ctx context.Context, id domain.InstanceID, saved record) *instance {
	in := &instance{
		agent: a, id: id, log: a.log.With("instance", id), record: saved,
		lookWanted: newSignal(), pingWanted: newSignal(),
	}
	in.kept, in.unkeep = context.WithCancelCause(ctx)
	in.wanted, in.unwant = context.WithCancelCause(in.kept)
	a.instances[id] = in
	return in
}

// live is the instance's goroutine; begin launches or adopts the server.
func (in *instance) live(ctx context.Context, begin func()) {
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
	in.agent.ledger.note(in.account())
}

func (in *instance) account() domain.InstanceReport {
	account := domain.InstanceReport{Instance: in.id, State: in.state, Group: in.record.Group, Mark: in.record.Mark}
	if in.state == domain.RuntimeRunning && in.record.Port != 0 {
		account.Endpoint = net.JoinHostPort(in.record.Address, strconv.Itoa(int(in.record.Port)))
	}
	if in.state == domain.RuntimeExited {
		account.Failure = in.record.Failure
	}
	return account
}

// supervise watches the server for as long as it is wanted.
func (in *instance) supervise() {
	var pingDue <-chan time.Time
	pingInterval := bootingPingInterval
	for in.wanted.Err() == nil {
		if pingDue == nil && in.record.Ready == domain.ReadyByPing && in.state == domain.RuntimeRunning {
			pingDue = time.After(pingInterval)
		}
		select {
		case <-in.wanted.Done():
		case <-in.lookWanted:
			in.look()
		case <-in.pingWanted:
			in.ping()
		case <-pingDue:
			pingDue = nil
			if in.ping() {
				pingInterval = readyPingInterval
			}
		}
	}
}

// look asks the runtime about the server. A failure to look changes nothing; the
// next survey asks for another look.
func (in *instance) look() {
	if in.state == domain.RuntimeExited {
		return
	}
	ctx, cancel := context.WithTimeout(in.wanted, lookTimeout)
	defer cancel()
	status, err := in.agent.runtime.Inspect(ctx, in.id)
	switch {
	case err != nil:
		in.log.Debug("cannot look at the server", "error", err)
	case status.Phase != Running:
		in.fail(endFailure(status, in.record.mask(), in.agent.diskFull()))
	case in.state != domain.RuntimeRunning:
		in.enter(domain.RuntimeRunning)
	}
}

// fail is final, and leaves the files for whoever wants to know why.
func (in *instance) fail(failure domain.Failure) {
	in.log.Info("server ended", "reason", failure.Reason)
	in.record.Failure = failure
	if err := in.agent.dir.saveRecord(in.id, in.record); err != nil {
		in.log.Warn("cannot save why the server ended", "error", err)
	}
	in.leaveWorld()
	in.enter(domain.RuntimeExited)
}

func (in *instance) ping() (answered bool) {
	if in.state == "" {
		return false
	}
	account := in.account()
	account.Ping = &domain.PingResult{}
	if account.Endpoint != "" {
		if status, err := mcping.Ping(in.wanted, account.Endpoint); err == nil {
			account.Ping = &domain.PingResult{Answered: true, Players: status.Players.Online}
		}
	}
	// A ping that was cut short says nothing about the server.
	if in.wanted.Err() == nil {
		in.agent.ledger.note(account)
	}
	return account.Ping.Answered
}

func (r record) grace(ordered domain.Duration) time.Duration {
	return time.Duration(cmp.Or(ordered, r.Grace, defaultGrace))
}
