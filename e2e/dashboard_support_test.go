package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// supportDesk is a member of staff at a browser, on a network whose proxy and servers the test speaks for.
type supportDesk struct {
	browser
	site     *site
	operator *client.Client
	lobby    server
	arrivals int
}

type customer struct {
	id   domain.PlayerID
	name string
}

// duelOn is a ranked game that runs on one host, and starts a server only for a match.
func duelOn(id domain.GroupID, host domain.HostID, timeouts string) files {
	path := "groups/" + string(id) + ".yml"
	file := strings.NewReplacer("timeouts: {", "timeouts: {"+timeouts, "maximum_warm_instances: 20", "maximum_warm_instances: 0").
		Replace(ranked(minigame(id, 0, 20, 2, 1), "1000")[path])
	return files{path: file + fmt.Sprintf("placement: {allow: [%s]}\n", host)}
}

func TestStaffHelpPlayersInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	s := newSite(t, files{"templates/mute/run.sh": strings.ReplaceAll(crashOnDemand, "Exception: Alex", "Exception: "+markup)})
	for _, group := range []files{hub("lobby"), hub("spawn"), duelOn("duel", "home", ""), duelOn("far", "away", "")} {
		s.write(group)
	}
	s.controller("--host-offline-timeout", "7s")
	s.joinMachine("home")
	d := &supportDesk{browser: b, site: s, operator: s.operator(), lobby: s.readyServers("lobby", 1)[0]}
	s.readyServers("spawn", 1)
	away := s.joinMachine("away")
	stranded, _, _ := d.startMatch("far")
	away.kill()

	d.logIn(s.config().URL, s.newKey("helper", "--role", "moderator"))
	d.byEachHand("a player is found, sent and kicked", d.handlePlayer)
	d.byEachHand("a rated match is read and voided", d.voidMatch)
	d.logIn(s.config().URL, s.config().Secret)
	d.byEachHand("a crash is traced from a player", d.traceCrash)

	frozen, game, _ := d.startMatch("duel")
	game.report(wire.GameEvent{Type: wire.ServerHung})
	d.byEachHand("a freeze and a lost host are told while they last", func() {
		d.tells(frozen[0], "#where", "Frozen", "#now", "its game thread hangs")
		d.tells(stranded[0], "#where", "Host offline", "#recent", "far-1 is on a host that has gone offline")
	})
	s.write(duelOn("duel", "home", "health: 1s, "))
	s.write(duelOn("far", "away", "health: 1s, "))
	s.run("apply", s.dir)
	d.byEachHand("and once they have ended the matches", func() {
		d.tells(frozen[0], "#recent", "It failed, because its server was lost.", "#recent", " hung.")
		d.tells(stranded[0], "#recent h2", "Recent matches", "#recent", "far-1 was lost with its host.")
	})
}

// arrive logs a player in, whose name has markup.
func (d *supportDesk) arrive() customer {
	d.arrivals++
	c := customer{newPlayers(1)[0], fmt.Sprintf("Guest%02d%s", d.arrivals, markup)}
	d.connect(c, d.lobby)
	return c
}

func (d *supportDesk) connect(c customer, to server) {
	require.NoError(d.t, d.operator.Connected(d.t.Context(), c.id, wire.Connection{Name: c.name, Instance: to.id}))
}

func (d *supportDesk) inParty(c customer, command string, other customer) {
	config := d.site.config()
	reply := newVisitor(d.t).ask(http.MethodPost, fmt.Sprintf("%s%s/players/%s/party/%s", config.URL, wire.Prefix, c.id, command),
		fmt.Sprintf(`{"player": %q}`, other.id), wire.HeaderNetwork, string(config.Network), wire.HeaderSecret, config.Secret)
	require.Equal(d.t, http.StatusNoContent, reply.status, reply.body)
}

func (d *supportDesk) startMatch(group domain.GroupID) (_ [2]customer, game server, _ domain.SessionID) {
	before, players := map[domain.InstanceID]bool{}, [2]customer{d.arrive(), d.arrive()}
	for _, s := range d.site.serversSoFar(group) {
		before[s.id] = true
	}
	for _, c := range players {
		_, err := d.operator.Enqueue(d.t.Context(), partyOf(group, c.id))
		require.NoError(d.t, err)
	}
	for _, s := range d.site.servers(group, len(before)+1) {
		if !before[s.id] {
			game = s
		}
	}
	game.report(wire.GameEvent{Type: wire.ServerReady})
	match := awaitSession(d.t, d.operator, domain.SessionStateTransferring).ID
	d.connect(players[0], game)
	d.connect(players[1], game)
	game.report(wire.GameEvent{Type: wire.Heartbeat, Players: []domain.PlayerID{players[0].id, players[1].id}})
	game.report(wire.GameEvent{Type: wire.GameStarting, Session: match})
	game.report(wire.GameEvent{Type: wire.GameStarted, Session: match})
	return players, game, match
}

// tells opens a player's page, and requires each of the texts that follow their selectors.
func (d *supportDesk) tells(c customer, selectorsAndTexts ...string) {
	d.t.Helper()
	d.search(c.id.String()[:domain.ShortIDLength], c.name)
	for n := 0; n < len(selectorsAndTexts); n += 2 {
		d.sees(selectorsAndTexts[n], selectorsAndTexts[n+1])
	}
}

func (d *supportDesk) handlePlayer() {
	ctx, leader, friend := d.t.Context(), d.arrive(), d.arrive()
	d.inParty(leader, "invite", friend)
	d.inParty(friend, "accept", leader)

	d.goTo("players", "Players")
	d.sees("tbody", friend.name)
	d.search(strings.ToLower(friend.name[:7]), "Players whose names begin so")
	d.follow("#similar a", friend.name)
	d.sees("#party", leader.name+" leads, on lobby-1")
	d.search(strings.ToUpper(leader.name), leader.name)
	d.sees("#where", "lobby-1")

	d.press("#exempt")
	d.sees("#exemption", "They may join during maintenance")
	d.fill("#to", "nowhere")
	d.declines("#send", "This cannot be done", "nowhere")
	d.fill("#to", "spawn")
	d.confirms("#send", "1 player to spawn-1")
	d.sees("#where", "On the way to spawn-1")
	d.sees("#timeline", "key helper")

	d.fill("#reason", markup)
	for event, err := range d.operator.ProxyEvents(within(d.t, patience)) {
		require.NoError(d.t, err)
		if event.Type == wire.RegistrySnapshot {
			d.confirms("#kick", "The player is taken off lobby-1")
		} else if event.Type == wire.KickPlayer {
			require.Equal(d.t, wire.StaffOrder{Request: event.Order.Request, Player: leader.id, Text: markup}, event.Order)
			break
		}
	}
	require.NoError(d.t, d.operator.Disconnect(ctx, leader.id))
	d.lobby.report(wire.GameEvent{Type: wire.PlayerLeft, Player: leader.id})
	d.sees("h1", "On no server")
}

func (d *supportDesk) voidMatch() {
	players, game, match := d.startMatch("duel")
	winner, loser := players[0], players[1]
	game.report(wire.GameEvent{
		Type: wire.GameFinished, Session: match, Placements: []domain.TeamPlace{{Place: 1, Players: []domain.PlayerID{winner.id}}},
		Statistics: map[domain.PlayerID]map[domain.Statistic]int64{loser.id: {"kills": 4}},
	})
	d.goTo("leaderboards", "Leaderboards")
	d.sees("#board", "1\t"+winner.name+"\t1579\n2\t"+loser.name+"\t1421")
	d.follow("#board tr:last-child a", loser.name)
	d.sees("#standings", "rating 1421 #2")
	d.sees("#recent", "Place 2 of 2. Rating 1421 (-79).")
	d.follow(`#standings [href$="kills"]`, "Leaderboards")
	d.sees("#board", loser.name+"\t4")

	d.tells(winner, "#recent", "It was played to its end.")
	d.declines("#void", "No match that the player has finished counts any more")
	d.follow("#recent a", "Finished")
	d.sees("#outcomes", "Rating 1579 (+79)")
	d.confirms("#void", "The match no longer counts for its 2 players")
	d.sees("#outcomes", "Voided")
	d.goTo("leaderboards", "Leaderboards")
	d.sees("#board", "Nobody is on this leaderboard")
}

func (d *supportDesk) traceCrash() {
	players, game, _ := d.startMatch("duel")
	require.NoError(d.t, d.operator.Console(d.t.Context(), string(game.id), "crash hunter2"))
	d.tells(players[0], "#recent", "went down.")
	d.follow(`#recent [href^="servers/"]`, "Failed")
	d.follow(`[href^="crashes/"]`, "IllegalStateException")
	d.sees(".report", markup)
	d.sees("#details", "Apply 1")
	d.sees("#lost-matches", players[0].name)
	d.sees("#lost-matches", players[1].name)
	d.goTo("crashes", "Crashes")
	d.sees(".rows", "since revision 1 of mute")
}
