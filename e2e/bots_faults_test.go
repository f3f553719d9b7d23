package e2e

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

var (
	botCount   = flag.Int("bots", 6, "how many bots play through the faults")
	botMatches = flag.Int("bot-matches", 5, "how many matches they finish, at least")
)

func TestBotsPlayOnThroughFaults(t *testing.T) {
	t.Parallel()
	playEvening(t)
}

// playEvening returns when all its bots are back in a hub, and none is queued.
func playEvening(t testing.TB, more ...files) *evening {
	const usual = "startup: 30m"
	arenas := min(*botCount/3, 4)
	e := &evening{minecraft: newMinecraft(t, append(more, lobbies(2, 2**botCount, usual), duels("duel", 1, arenas, usual))...)}
	e.running("lobby", 2)
	for n := range *botCount {
		e.guests = append(e.guests, &guest{bot: e.join(fmt.Sprint("bot", n+1))})
	}

	faults := []func() bool{e.killHub, e.killGame, e.killController, e.freezeHub}
	for n, strike := range faults {
		e.playUntilFinished(max(e.finished()+1, *botMatches*(n+1)/(len(faults)+1)))
		e.playUntil("a fault finds its victim", strike)
	}
	e.playUntilFinished(max(e.finished()+1, *botMatches))

	// Whoever has not been told that the wait is over must really be waiting.
	e.closing = true
	var waiting []*guest
	e.playUntil("all who can play have played", func() bool {
		waiting = slices.DeleteFunc(slices.Clone(e.guests), func(g *guest) bool { return !g.waiting })
		return len(waiting) == 0 || len(waiting) == 1 && e.queued(waiting[0])
	})
	e.holds(*botCount, e.running("lobby", 2, e.lostHubs...)...)
	for _, g := range e.guests {
		e.play(g)
	}
	t.Logf("%d bots finished %d matches. The slowest answer to /play took %s, and the longest silence of a wait %s",
		*botCount, e.finished(), e.slowestAnswer.Round(time.Millisecond), e.longestSilence.Round(time.Millisecond))
	for _, g := range waiting {
		g.asks("/leave", "You have left")
	}
	return e
}

// evening is bots who play one duel after another, and go only by what they are told.
type evening struct {
	*minecraft
	guests   []*guest
	lostHubs []wire.Instance
	closing  bool

	slowestAnswer, longestSilence time.Duration
}

type guest struct {
	*bot
	// waiting lasts from /play until the bot is told that its match or its wait is over.
	waiting bool
	restsTo time.Time
	last    botEvent
}

var (
	// A move to a hub may leave the ticket in its queue, and then a second /play does no harm.
	waitIsOver = regexp.MustCompile(`moved to a hub|queue again|was cancelled|have left|no longer in|already have a match|` + unavailable)
	waitGoesOn = regexp.MustCompile(`in the queue|Match found`)
	mustLose   = regexp.MustCompile(`Fight! You are in team 2`)
)

func (e *evening) playUntil(goal string, reached func() bool) {
	e.t.Helper()
	deadline := time.Now().Add(javaPatience)
	for turn := 0; ; turn++ {
		for _, g := range e.guests {
			e.play(g)
		}
		if turn%5 == 0 && reached() {
			return
		}
		require.True(e.t, time.Now().Before(deadline), "waiting until %s", goal)
		time.Sleep(50 * time.Millisecond)
	}
}

func (e *evening) play(g *guest) {
	for len(g.events) > 0 {
		event := <-g.events
		require.False(e.t, event.ends(), "%s was %s: %s", g.name, event.Kind, event.Text)
		if g.last.Kind == botSaid && g.last.Text != "/forfeit" {
			e.slowestAnswer = max(e.slowestAnswer, event.At-g.last.At)
		}
		if g.waiting && event.Kind != botSaid {
			e.longestSilence = max(e.longestSilence, event.At-g.last.At)
		}
		g.last = event
		switch {
		case mustLose.MatchString(event.Text):
			g.say("/forfeit")
		case waitIsOver.MatchString(event.Text):
			g.waiting, g.restsTo = false, time.Now().Add(time.Second)
		case waitGoesOn.MatchString(event.Text):
			g.waiting = true
		}
	}
	if !g.waiting && !e.closing && time.Now().After(g.restsTo) {
		g.waiting = true
		g.say("/play duel")
	}
}

func (e *evening) playUntilFinished(matches int) {
	e.t.Helper()
	for before := e.finished(); before < matches; before = e.finished() {
		e.playUntil("another match is finished", func() bool { return e.finished() > before })
	}
}

func (e *evening) sessions(state domain.SessionState) []wire.Session {
	sessions, err := e.operator.Sessions(e.t.Context(), client.Filter{State: string(state)})
	require.NoError(e.t, err)
	return sessions
}

func (e *evening) finished() int { return len(e.sessions(domain.SessionStateFinished)) }

func (e *evening) queued(g *guest) bool {
	ticket, err := e.operator.TicketOf(e.t.Context(), g.id())
	return err == nil && ticket.State == domain.TicketStateQueued
}

func (e *evening) killHub() bool   { return e.loseHub(syscall.SIGKILL) }
func (e *evening) freezeHub() bool { return e.loseHub(syscall.SIGSTOP) }

// loseHub strikes a hub that has players, once there is another.
func (e *evening) loseHub(signal syscall.Signal) bool {
	hubs := e.ready(e.t, "lobby", e.lostHubs)
	victim := slices.IndexFunc(hubs, func(hub wire.Instance) bool { return hub.PlayerCount > 0 })
	if len(hubs) < 2 || victim < 0 {
		return false
	}
	e.lostHubs = append(e.lostHubs, hubs[victim])
	e.strike(hubs[victim], signal)
	return true
}

// killGame strikes a server on which both players have arrived.
func (e *evening) killGame() bool {
	for _, session := range e.sessions(domain.SessionStateWaiting) {
		arena, err := e.operator.Instance(e.t.Context(), string(session.Instance))
		if assert.NoError(e.t, err) && arena.PlayerCount == 2 {
			e.strike(arena, syscall.SIGKILL)
			return true
		}
	}
	return false
}

func (e *evening) strike(server wire.Instance, signal syscall.Signal) {
	e.t.Logf("%s: %s, with %d players, is %s", time.Now().Format(time.TimeOnly), server.Name, server.PlayerCount, signal)
	e.signal(server, signal)
}

// killController keeps it away for longer than a command waits for it.
func (e *evening) killController() bool {
	e.t.Logf("%s: the controller is killed", time.Now().Format(time.TimeOnly))
	e.spawner.kill()
	back := time.Now().Add(3 * time.Second)
	e.playUntil("the controller is due", func() bool { return time.Now().After(back) })
	e.spawner = e.up()
	return true
}
