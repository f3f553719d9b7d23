package controller

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// stalled is an owner that commits only when the test says so, with one server on one host.
type stalled struct {
	*Owner
	t         *testing.T
	keepAlive domain.KeepAlive
	server    domain.InstanceID
}

func (r *rig) addStalledOwner() stalled {
	p, stop := r.addOwner()
	require.NoError(r.t, stop())
	owner, err := takeOver(r.t.Context(), p.Gateway, p.config)
	require.NoError(r.t, err)
	s := stalled{Owner: owner, t: r.t, keepAlive: domain.KeepAlive{
		Report: domain.Report{Host: "host"},
		Offer:  domain.HostOffer{GameAddress: "127.0.0.1", Allocatable: domain.Resources{CPU: 1000, Memory: domain.GiB}, Ports: 1},
	}}
	require.NoError(r.t, offer(s, s.keepAlive))
	for i := range owner.decider.Instances() {
		s.server = i.ID
	}
	s.keepAlive.Runtimes = []domain.InstanceReport{{Instance: s.server, State: domain.RuntimeRunning, Endpoint: "127.0.0.1:25565"}}
	require.NoError(r.t, offer(s, s.keepAlive))
	require.NoError(r.t, offer(s, domain.ServerReady{Instance: s.server}))
	s.catchUp()
	return s
}

// offer returns without waiting for a commit.
func offer[R any](s stalled, command domain.Command[R]) error {
	_, _, err := submit(s.Owner, operator, command, atOnce)
	return err
}

func (s stalled) catchUp() {
	next, _ := s.takeBatch()
	require.NoError(s.t, s.commit(next))
}

func TestAFullInboxTurnsAwayPlayersFirstAndStillHearsServersAndHosts(t *testing.T) {
	r := newRig(t)
	s := r.addStalledOwner()
	for range roomForNewPlay {
		require.NoError(t, offer(s, newParty()))
	}
	turnedAway := newParty()
	require.ErrorIs(t, offer(s, turnedAway), ErrBusy)

	for range roomForRequests - roomForNewPlay {
		require.NoError(t, offer(s, domain.ServerReady{Instance: s.server}))
	}
	require.ErrorIs(t, offer(s, domain.ServerReady{Instance: s.server}), ErrBusy)

	tps := domain.TPS{OneMinute: 19}
	require.NoError(t, offer(s, domain.Heartbeat{Instance: s.server, TPS: &tps}))
	assert.Equal(t, tps, tell(s.Owner, domain.Operator, domain.ReadVitals{Instance: s.server}).TPS)
	require.NoError(t, offer(s, s.keepAlive))
	assert.Equal(t, roomForRequests, s.filling.commands, "what was refused, or only observed, takes no room")
	hosts{s.Owner}.Report(domain.Report{Host: "host", Runtimes: []domain.InstanceReport{{Instance: s.server, State: domain.RuntimeExited}}})

	s.catchUp()
	state := r.replay()
	assert.Equal(t, domain.ServerExited, state.Instance(s.server).Failure.Reason)
	assert.Nil(t, state.TicketOf(turnedAway.Players[0]))
	assert.NoError(t, offer(s, turnedAway))
}

func TestAFullDiskRefusesAllNewPlayAndNothingElse(t *testing.T) {
	require.ErrorIs(t, admit(domain.Enqueue{}, 0, true), ErrDiskFull)
	require.ErrorIs(t, admit(domain.StartPrivateMatch{}, 0, true), ErrDiskFull)
	require.NoError(t, admit(domain.StartPrivateMatch{}, 0, false))
	require.NoError(t, admit(domain.GameFinished{}, 0, true))

	// These end something, report, or are an operator's orders.
	goOn := strings.Fields(`Leave Disconnect AbandonTransfer LeaveParty KickFromParty ReportConnection ProxyRoster ProxyHeartbeat
		ServerReady Heartbeat Acknowledge SendToHub ReportJoin ReportQuit ReportHang PlayerEliminated OfferPort ReadVitals
		GameStarting GameStarted GameFinished GameCancelled SendPlayer NoteStaffAct SetMaintenance SetExemption SetListing
		Configure ApplyFiles RetryStartup NoteSecret StopInstance CancelSession UseConsole VoidResults
		DrainHost ActivateHost RemoveHost SweepHost ConfigureHost UpdateHost PauseRollout ResumeRollout UndoRollout CancelRollout
		Define DeleteGroup DeleteBlueprint DeletePlugin StartInstance ClearStarts AdjustInstance ForgetInstance
		StopMembers RestartGroup CollectVariants NoteWorld StartJob CancelJob DrainHostAndWorlds
		PinDownload FailDownload RetryDownload UpdateDownload`)
	for _, r := range receivers {
		name := r.command.Name()
		assert.NotEqual(t, slices.Contains(goOn, name), startsPlay(reflect.Zero(r.command).Interface()),
			"list %s either in startsPlay, or here if a full disk must let it through", name)
	}
}

func TestAnIdleNetworkAppendsNothing(t *testing.T) {
	r := newRig(t)
	s := r.addStalledOwner()
	before, now := r.head(), domain.TimeOf(time.Now())
	for range time.Hour / reconcileInterval {
		now = now.Add(domain.Duration(reconcileInterval))
		s.keepAlive.Stamp.Sequence++
		observe(s, now, s.keepAlive)
		observe(s, now, domain.Heartbeat{Instance: s.server})
		observe(s, now, domain.Reconcile{})
		observe(s, now, domain.Tick{})
	}
	s.confirm()
	s.catchUp()
	assert.Equal(t, before, r.head())
}

func observe[R any](s stalled, now domain.Time, command domain.Command[R]) {
	_, effects, err := domain.Decide(s.decider, now, ownRequest, command)
	require.NoError(s.t, err)
	s.record(effects, atOnce)
}

func TestTransfersDoNotWaitForTheConnectionsThatReadersHold(t *testing.T) {
	r := newRig(t)
	p, _ := r.addOwner()
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, r.head().Position, p.follower.Position()) })
	for range r.pool.Config().MaxConns {
		conn, err := r.pool.Acquire(t.Context())
		require.NoError(t, err)
		defer conn.Release()
	}
	// The follower compares with the log's head each second, so it tries during these.
	for ends := time.Now().Add(3 * time.Second); time.Now().Before(ends); time.Sleep(100 * time.Millisecond) {
		p.enqueue(newParty())
		written := p.direction.Load().local.position()
		eventually(t, func(c *assert.CollectT) { assert.GreaterOrEqual(c, p.follower.Position(), written) })
	}
}
