package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain/signs"
)

// boughtScene has one booting server of a game for two to four, which has no bridge.
func boughtScene(t *testing.T, shown signs.Game) (*scene, *Instance) {
	n := emptyScene(t)
	n.addHost("host-a", 10)
	n.specs = []GroupSpec{minigameOf("bedwars", Capacity{0, 5, 1, 2}, teamsOf(4, 1, 2))}
	c := configuration(n.specs...)
	c.Variants[0].Ready, c.Variants[0].Game = ReadyByPing, shown
	do(n, c)
	return n, n.launch(n.named("bedwars-1"))
}

var showsPlaying = signs.Game{Started: signs.Sign{MOTD: "Playing"}}

func (n *scene) show(i *Instance, stage GameStage) {
	runtime := n.runtimes[i.ID]
	runtime.Game = stage
	n.runtimes[i.ID] = runtime
	runtime.Ping = &PingResult{true, len(n.rosters[i.ID])}
	do(n, n.look(i.Host, runtime))
}

// showFor keeps the server and its players in sight, as its agent and the proxies do.
func (n *scene) showFor(span Duration, i *Instance, stage GameStage) {
	n.mute[i.ID] = true
	for range span / Second {
		n.pass(Second)
		for _, player := range n.rosters[i.ID] {
			do(n, ReportConnection{Player: player, Instance: i.ID})
		}
		n.show(i, stage)
	}
}

func (n *scene) gather(i *Instance, players ...int) *Session {
	n.show(i, GameStageWaiting)
	session := n.match(players...)
	for _, player := range playerIDs(players...) {
		n.rosters[i.ID] = append(n.rosters[i.ID], player)
		do(n, ReportConnection{Player: player, Instance: i.ID})
	}
	return session
}

func TestABoughtGameIsReadyOnlyWithAnOpenLobby(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	n.show(i, "")
	assert.Equal(t, InstanceStateStarting, i.State)
	n.showFor(n.timeouts(i).Startup, i, "")
	assert.Contains(t, i.Failure.Detail, "always with a sign that its game has started or ended")
}

func TestABoughtGameIsFilledUntilItShowsItsStart(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	session := n.gather(i, 1, 2)
	assert.Equal(t, `the game on bedwars-1 has yet to start: Spawner waits until its MOTD shows "Playing"`,
		n.SessionBlocker(session, n.now).Message)

	n.pass(3 * Second)
	late := n.enqueue(3)
	assert.Empty(t, late.Session, "nobody has seen the lobby open lately")
	n.show(i, GameStageWaiting)
	assert.Equal(t, session.ID, late.Session)

	n.show(i, GameStageStarted)
	assert.Equal(t, SessionStateRunning, session.State)
	assert.Empty(t, n.headedFor(3), "the move into a game that has begun is called off")
	assert.Empty(t, n.enqueue(4).Session)
}

func TestTheLastToArriveIsNotLeftBehindByTheStartThatTheyCaused(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	session := n.gather(i, 1, 2)
	n.enqueue(3)
	n.rosters[i.ID] = playerIDs(1, 2, 3)
	n.show(i, GameStageStarted)
	assert.Empty(t, n.enqueue(4).Session)

	n.showFor(Second, i, GameStageStarted)
	assert.Equal(t, SessionStateRunning, session.State)
	assert.Equal(t, MemberConnected, memberOf(session, 3).State)
}

func TestHowABoughtGameEnds(t *testing.T) {
	exit := func(clean bool) func(*scene, *Instance) {
		return func(n *scene, i *Instance) {
			n.report(i, InstanceReport{State: RuntimeExited, Clean: clean, Game: GameStageStarted, Failure: Failure{Reason: ServerExited}})
		}
	}
	for name, c := range map[string]struct {
		end  func(*scene, *Instance)
		want SessionState
	}{
		"it shows its end": {func(n *scene, i *Instance) { n.show(i, GameStageEnded) }, SessionStateFinished},
		"it exits with 0":  {exit(true), SessionStateFinished},
		"it crashes":       {exit(false), SessionStateFailed},
		"it resets in place": {func(n *scene, i *Instance) {
			n.vanish(i, 1, 2)
			n.showFor(3*n.timeouts(i).PlayerStale, i, GameStageStarted)
		}, SessionStateFinished},
	} {
		t.Run(name, func(t *testing.T) {
			n, i := boughtScene(t, showsPlaying)
			session := n.gather(i, 1, 2)
			n.showFor(2*n.timeouts(i).LobbyStale, i, GameStageStarted)
			require.Equal(t, SessionStateRunning, session.State, "it is not cancelled for never calling")
			c.end(n, i)
			assert.Equal(t, c.want, session.State)
			assert.Equal(t, c.want == SessionStateFailed, i.Failure.Reason != "")
			assert.NotEqual(t, InstanceStateRunning, i.State)
		})
	}
}

func TestAnExitBeforeTheGameIsNoEndOfIt(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	session := n.gather(i, 1, 2)
	n.report(i, InstanceReport{State: RuntimeExited, Clean: true, Game: GameStageWaiting, Failure: Failure{Reason: ServerExited}})
	assert.Equal(t, SessionStateFailed, session.State)
}

func TestAGameThatNeverShowsItsStartIsTakenAsStarted(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	session := n.gather(i, 1, 2)
	n.showFor(n.timeouts(i).LobbyStale+Second, i, GameStageWaiting)
	assert.Equal(t, SessionStateRunning, session.State)

	n, i = boughtScene(t, signs.Game{})
	assert.Equal(t, SessionStateRunning, n.gather(i, 1, 2).State, "with no sign to wait for, as soon as its players are there")
}

func TestAServerWhoseGameBeganWithoutAMatchGetsNone(t *testing.T) {
	n, i := boughtScene(t, showsPlaying)
	n.show(i, GameStageWaiting)
	n.show(i, GameStageStarted)
	assert.NotEqual(t, i.ID, n.match(1, 2).Instance)
}
