package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/controller/freetext"
	"spawner/domain"
	"spawner/projections/stage"
)

func (r rig) why(subject string) wire.Explanation {
	r.t.Helper()
	explanation, err := r.history().Why(r.t.Context(), subject, 30)
	require.NoError(r.t, err)
	return explanation
}

// told lists a history's sentences, with the IDs and names given in pairs replaced.
func told(explanation wire.Explanation, replacements ...string) (lines []string) {
	replacer := strings.NewReplacer(replacements...)
	for _, episode := range explanation.History {
		lines = append(lines, replacer.Replace(episode.Text))
		for _, cause := range episode.Causes {
			lines = append(lines, "← "+replacer.Replace(cause.Text))
		}
	}
	return lines
}

func TestAPlayerWhoseServerCrashedIsToldTheWholeChain(t *testing.T) {
	r := newRig(t)
	player, rival, hub := stage.Player(1), stage.Player(2), r.Named("lobby-1").ID
	r.Join(hub, player)
	r.Crash(hub, "")
	r.Obey()
	ticket, rivals := r.Enqueue("duel", player), r.Enqueue("duel", rival)
	match := r.Session(ticket.Session)
	stage.Do(r.Stage, domain.Operator, domain.Disconnect{Player: rival})
	r.Crash(match.Instance, "java.lang.NullPointerException")

	explanation := r.why(strings.ToUpper(strings.ReplaceAll(player.String(), "-", "")))
	assert.Equal(t, []string{
		"The player joined lobby-1.",
		"Server lobby-1 (HUB) went down: the server exited with status 1.",
		"The player queued for duel with ticket T.",
		"Match M was formed in duel, for the player and 1 other.",
		"← Player RIVAL queued for duel with ticket U.",
		"Server duel-1 (GAME) was reserved for the match.",
		"The match called its players, and had 2m to start.",
		"The player and 1 other were sent to duel-1.",
		"The move of the player to duel-1 was called off.",
		"← Server duel-1 (GAME) went down: the server exited with status 1.",
		"The match failed, because its server was lost.",
		"The ticket went back to its old place in the queue, which used up one of its retries.",
	}, told(explanation, string(hub), "HUB", string(ticket.ID), "T", string(rivals.ID), "U",
		string(match.ID), "M", rival.String(), "RIVAL", string(match.Instance), "GAME"))
	assert.Contains(t, explanation.Now[0], "is number 1 of 1 in the queue for duel")
	require.Len(t, explanation.Obstacles, 1)
	assert.Equal(t, r.TicketStatus(ticket, r.Now).WaitingFor, explanation.Obstacles[0].Blocker)
	assert.Equal(t, "needs 1 more player", explanation.Obstacles[0].Message)
}

func TestAPlayerWhoVanishedIsToldWhyTheTicketClosed(t *testing.T) {
	r := newRig(t)
	duel := stage.Duel("duel", 1)
	duel.Timeouts.PlayerStale, duel.Timeouts.Health = 30*domain.Second, domain.Hour
	r.Configure(duel)
	player, hub := stage.Player(1), r.Named("lobby-1").ID
	r.Join(hub, player)
	ticket := r.Enqueue("duel", player)
	stage.Do(r.Stage, domain.InstanceActor(hub), domain.ReportQuit{Instance: hub, Player: player})
	assert.Contains(t, r.why(player.String()).Now[1], "the ticket closes unless a server or a proxy lists them")

	r.Wait(duel.Timeouts.PlayerStale)

	assert.Subset(t, told(r.why(player.String())), []string{
		"The player was on no server's roster, so the ticket could stay open only while a proxy listed them.",
		"The ticket for duel was closed unplayed: a player had been on no server or proxy for too long.",
	})
	assert.Equal(t, domain.ClosedAbsent, ticket.CloseReason)
}

func TestAServerThatHangsSaysSo(t *testing.T) {
	r := newRig(t)
	hub := r.Named("lobby-1").ID
	stage.Do(r.Stage, domain.InstanceActor(hub), domain.ReportHang{Instance: hub})

	assert.Contains(t, told(r.why(string(hub))), "The game thread of server lobby-1 hung, so it got no more players.")
}

func TestAPlayerWhoseServerHungIsToldSo(t *testing.T) {
	r := newRig(t)
	duel := stage.Duel("duel", 1)
	duel.Timeouts.PlayerStale, duel.Timeouts.Health = 30*domain.Second, 30*domain.Second
	r.Configure(duel)
	arena := r.Begin("duel", stage.Player(1), stage.Player(2)).Instance
	stage.Do(r.Stage, domain.InstanceActor(arena), domain.ReportHang{Instance: arena})
	r.Wait(2 * domain.Minute)
	r.Report(domain.InstanceReport{Instance: arena, State: domain.RuntimeRunning, Ping: &domain.PingResult{}})

	story := strings.Join(told(r.why(stage.Player(1).String()), string(arena), "GAME"), "\n")

	assert.Contains(t, story, "dropped out of the match.\n← The game thread of server duel-1 hung, so it got no more players.\n")
	assert.Contains(t, story, "Server duel-1 (GAME) hung: it has been silent since")
}

func TestAPlayerWhoWaitsForAHubIsToldSo(t *testing.T) {
	r := newRig(t)
	player := stage.Player(1)
	arena := r.Begin("duel", player, stage.Player(2)).Instance
	r.Crash(r.Named("lobby-1").ID, "")
	stage.Do(r.Stage, domain.InstanceActor(arena), domain.SendToHub{Instance: arena, Players: []domain.PlayerID{player}})

	explanation := r.why(player.String())

	assert.Contains(t, told(explanation), "The player had to wait on duel-1, because no hub had room.")
	require.Len(t, explanation.Obstacles, 1)
	assert.Equal(t, "the player is to leave duel-1, and no hub has room", explanation.Obstacles[0].Message)
}

func TestAGroupSaysWhichHostComesNearestAndWhatABlockedRevisionLastPrinted(t *testing.T) {
	r := newRig(t)
	r.Configure(stage.Duel("broken", 1))
	broken := r.Named("broken-1").ID
	r.Crash(broken, "")
	output := wire.Text{Name: freetext.Output, Body: "Loading libraries\n\x1b[31mUnsupportedClassVersionError"}
	require.NoError(t, r.history().Texts.AddCrash(t.Context(), wire.Crash{Instance: broken, Group: "broken"}, []wire.Text{output}))
	obstacle := r.why("broken").Obstacles[0]
	assert.Contains(t, obstacle.Message, "revision 7 of variant broken is BLOCKED")
	assert.Equal(t, []string{"Loading libraries", "UnsupportedClassVersionError"}, obstacle.Output)
	assert.Contains(t, obstacle.Remedy, "`spawner retry broken`")
	assert.Equal(t, domain.AwaitingDiagnosis, r.why("broken-1").Obstacles[0].Cause)

	offer := stage.Offer(1)
	offer.Allocatable.Memory = 768 * domain.MiB
	stage.Do(r.Stage, domain.HostActor("host-b"), domain.KeepAlive{Report: domain.Report{Host: "host-b"}, Offer: offer})
	r.Configure(stage.Duel("greedy", 3))
	assert.Equal(t, "no host has 1G of memory free; host-b has the most, 768M", r.why("greedy").Obstacles[0].Message)
}

func TestADrainNamesTheServerThatCannotLeave(t *testing.T) {
	r := newRig(t)
	stage.Do(r.Stage, "key:night-shift", domain.DrainHost{Host: "host-a"})
	explanation := r.why("host-a")
	assert.Contains(t, told(explanation), "Host host-a was told to drain (by key night-shift).")
	assert.Regexp(t, `^\w+-1 has no replacement: no host takes work: host-a is DRAINING$`, explanation.Obstacles[0].Message)
}

func TestWhatTheStateHasForgottenIsStillExplained(t *testing.T) {
	r := newRig(t)
	match := r.play(1)
	r.Wait(2 * domain.Minute)
	r.Enqueue("duel", stage.Player(99))
	require.Nil(t, r.Session(match.ID))
	for id, kind := range map[string]domain.Kind{
		string(match.ID): domain.KindSession, string(match.Tickets[0]): domain.KindTicket,
		"server:" + string(match.Instance): domain.KindInstance,
	} {
		explanation := r.why(id)
		assert.Equal(t, kind, explanation.Kind)
		assert.Contains(t, told(explanation), "The match was played to its end.")
		assert.Contains(t, strings.Join(told(explanation), "\n"), "duel-1")
		assert.Equal(t, []string{asSentence(goneSentences[kind])}, explanation.Now)
	}
}

func TestACrowdSharesASentence(t *testing.T) {
	r := newRig(t)
	squads := stage.Duel("squads", 1)
	squads.Matchmaking.MinimumPlayers, squads.Matchmaking.MaximumPlayers, squads.Matchmaking.TeamSize = 4, 4, 2
	r.Configure(squads)
	r.Obey()
	for n := range 4 {
		r.Enqueue("squads", stage.Player(n))
	}
	match := r.Session(r.TicketOf(stage.Player(0)).Session)
	for n := range 4 {
		r.Join(match.Instance, stage.Player(n))
	}
	explanation := r.why(string(match.ID))
	assert.Contains(t, told(explanation), "4 players joined squads-1.")
	assert.Equal(t, domain.AwaitingGame, explanation.Obstacles[0].Cause)
}

func TestASubjectThatIsUnknownOrAmbiguousIsRefusedByName(t *testing.T) {
	r := newRig(t)
	r.AddHost("duel", 1)
	history := r.history()
	for subject, complaint := range map[string]string{
		"Notch": "knows nothing called", "": "knows nothing called", "a\x00b": "knows nothing called", "duel-9": "knows nothing called",
		"AAAAAAAAAAAAAAAA": "knows nothing called", "planet:mars": "no kind of thing", "player:Notch": "no proxy has seen a player called",
		"duel": "ask about group:duel or host:duel",
	} {
		_, err := history.Why(t.Context(), subject, 30)
		assert.ErrorContains(t, err, complaint, "%q", subject)
	}
	assert.Equal(t, domain.KindHost, r.why("host:duel").Kind)
}
