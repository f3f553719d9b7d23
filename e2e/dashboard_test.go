package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

// markup would leave an element behind if a page took it for HTML.
const markup = `"><img id=planted src=x onerror=alert(1)>&amp;`

// dashboardVisit is an operator's day, whose steps share one browser and one network.
type dashboardVisit struct {
	browser
	site     *site
	up       *process
	url      string
	operator *client.Client
}

func TestTheDashboardInARealBrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	s := newSite(t, minigame("duel", 1, 1, 2, 1))
	s.write(hub("lobby"))
	s.write(troubles())
	s.write(files{
		"groups/survival.yml":           "id: survival\ntype: persistent\nvariants: [{id: mute}]\ntimeouts: {startup: 30m, player_stale: 30m}\n",
		"groups/flaky.yml":              strings.ReplaceAll(minigame("flaky", 1, 1, 2, 1)["groups/flaky.yml"], mute, "brittle"),
		"templates/brittle/variant.yml": "id: brittle\nrevision: 3\nparents: [mute]\ncommand: [sh, try.sh]\n",
		"templates/brittle/try.sh": fmt.Sprintf(
			`[ -e "$ANNOUNCE/../mended" ] && exec sh run.sh; printf '\033[31m%%s\n' '%s'; exit 1`, markup),
	})
	up := start(t, append(append([]string{"INSTANCE_START_RETRY_LIMIT=0", "up"}, s.controllerFlags()...), agentFlags(s.ports)...)...)
	up.await(t, "swagger")
	v := dashboardVisit{b, s, up, s.config().URL, s.operator()}

	for _, step := range []struct {
		name string
		run  func(dashboardVisit)
	}{
		{"a link logs in once", dashboardVisit.logInByLink},
		{"a match progresses with no reload", dashboardVisit.watchMatch},
		{"whatever a page prints is found", dashboardVisit.findWhatPagesPrint},
		{"events are filtered", dashboardVisit.filterEvents},
		{"the console is typed into", dashboardVisit.useConsole},
		{"a page holds still for its reader, and says so", dashboardVisit.holdStill},
		{"a command runs now or never", dashboardVisit.runShortOfConnections},
		{"a question has the real plan", dashboardVisit.foreseeTheWorst},
		{"what has failed is shown with its output", dashboardVisit.showFailures},
		{"long names and troubles are readable", dashboardVisit.readEveryPage},
		{"a chart is read by any hand", dashboardVisit.readChart},
		{"a blocked variant is reset", dashboardVisit.resetVariant},
		{"a rollout is steered", dashboardVisit.steerRollout},
		{"a persistent server is restarted", dashboardVisit.restartPersistent},
		{"a host is drained", dashboardVisit.drainHost},
		{"the slider shows the past", dashboardVisit.rewind},
		{"a wrong address and an old tab are no errors", dashboardVisit.stayCalm},
		{"a frozen controller is not live", dashboardVisit.freezeController},
		{"a viewer has no buttons, and leaves with the key", dashboardVisit.view},
		{"a lost connection shows, and mends", dashboardVisit.loseConnection},
	} {
		if !t.Run(step.name, func(t *testing.T) { v.t = t; step.run(v) }) {
			return
		}
	}
}

// showsAsText requires that [markup] is on the page as it was written.
func (v dashboardVisit) showsAsText(selector string) {
	v.t.Helper()
	v.sees(selector, markup)
	v.awaits(`!document.getElementById("planted")`)
}

func (v dashboardVisit) logInByLink() {
	link := regexp.MustCompile(`http://\S+/login#\w+`).FindString(v.up.output.String())
	v.do(chromedp.Navigate(link))
	v.sees("h1", "Overview")
	v.sees("#pulse", "Live")
	v.awaits(`document.cookie === "" && location.hash === ""`)

	v.click(".account form button")
	v.sees("#login", "Log in")
	v.do(chromedp.Navigate("about:blank"), chromedp.Navigate(link))
	v.sees("#login", "This link has been used")

	v.do(chromedp.Navigate(v.url + "/servers?groupId=lobby"))
	v.enter("#key", v.site.config().Secret)
	v.sees("tbody", "lobby-1")
	v.awaits(`location.search === "?groupId=lobby"`)
}

func (v dashboardVisit) watchMatch() {
	t, players := v.t, newPlayers(2)
	v.site.readyServers("lobby", 1)
	game := v.site.readyServers("duel", 1)[0]
	v.open(v.url + "/queues")
	_, err := v.operator.Enqueue(t.Context(), wire.Enqueue{Group: "duel", Party: markup, Players: players[:1]})
	require.NoError(t, err)
	v.showsAsText("#queue-duel")
	v.sees("#queue-duel", "needs 1 more player")

	v.open(v.url + "/matches")
	_, err = v.operator.Enqueue(t.Context(), partyOf("duel", players[1]))
	require.NoError(t, err)
	v.click("tbody th a")
	v.sees("h1", "Transferring")
	v.sees("#details", "Awaits 2 players")
	v.awaits(`window.neverReloaded = true`)
	session := awaitSession(t, v.operator, domain.SessionStateTransferring).ID
	game.report(wire.GameEvent{Type: wire.Heartbeat, Players: players})
	v.sees("#details", "1 v 1")
	game.report(wire.GameEvent{Type: wire.GameStarting, Session: session})
	game.report(wire.GameEvent{Type: wire.GameStarted, Session: session})
	v.sees("h1", "Running")
	v.showsAsText("#members")
	game.report(wire.GameEvent{Type: wire.GameCancelled, Session: session, Reason: markup})
	v.sees("h1", "Cancelled")
	v.showsAsText("#details")
	v.awaits(`window.neverReloaded === true`)

	v.enter("#search", players[0].String())
	v.sees("h1", players[0].String())
	v.sees("#timeline", "duel-1")
	v.open(v.url + "/events?type=session.ended")
	v.sees("#events", "planted")
	v.awaits(`!document.getElementById("planted")`)
}

func (v dashboardVisit) useConsole() {
	v.open(v.url + "/servers/lobby-1")
	v.sees("#log", "listening on")
	v.enter("#line", markup)
	v.sees("#log", "heard "+markup)
	v.showsAsText("#log")

	v.do(chromedp.KeyEvent("half a li"))
	v.site.servers("lobby", 1)[0].report(wire.GameEvent{Type: wire.Heartbeat, Players: newPlayers(37)})
	v.sees(".facts", "Players\n37")
	v.do(chromedp.KeyEvent("ne\r"))
	v.sees("#log", "heard half a line") // an update took neither the text nor the focus
}

func (v dashboardVisit) resetVariant() {
	v.open(v.url)
	v.sees("#concerns", "brittle")
	v.open(v.url + "/groups/flaky")
	v.sees("#variant-brittle h2", "Blocked")
	v.sees("#variant-brittle .layers li", "mute\nbrittle")
	v.showsAsText("#variant-brittle .output")
	v.awaits(`!document.body.textContent.includes("[31m")`)

	require.NoError(v.t, os.WriteFile(filepath.Join(v.site.announced, "..", "mended"), nil, 0o644))
	v.click("#reset-brittle")
	v.sees("#variant-brittle h2", "Healthy")
	v.site.readyServers("flaky", 1)
}

func (v dashboardVisit) steerRollout() {
	v.click("#restart")
	v.click("#yes")
	v.click("#pause")
	v.sees("#variant-brittle", "Paused")
	v.open(v.url)
	v.sees("#concerns", "of brittle is paused")
	v.open(v.url + "/groups/flaky")
	v.click("#resume")
	v.sees("#pause", "Pause rollout")
}

func (v dashboardVisit) restartPersistent() {
	first := v.site.readyServers("survival", 1)[0]
	v.open(v.url + "/persistent")
	v.sees("#persistent-survival", "Running")
	v.click("#restart-survival")
	v.click("#yes")
	v.sees("#persistent-survival", "Starting")
	v.awaits(fmt.Sprintf(`!document.querySelector('#persistent-survival [href="servers/%s"]')`, first.id))
}

func (v dashboardVisit) drainHost() {
	v.open(v.url + "/hosts")
	v.click("[id^=drain-]")
	v.click("#confirm [value=no]")
	v.click("[id^=drain-]")
	v.click("#yes")
	v.sees("tbody", "Draining")
	v.awaits(`(button => (button.click(), button.disabled = false, button.click(), true))(document.querySelector("[id^=activate-]"))`)
	v.sees("[id^=drain-]", "Drain")
	v.sees("#toast", "takes servers again")
	filter := wire.EventFilter{Types: []domain.EventType{"host.admin_changed"}, Actor: domain.Operator}
	events, err := v.operator.Events(v.t.Context(), filter, 10, false)
	require.NoError(v.t, err)
	assert.Len(v.t, events.Items, 2, "going back drained nothing")
}

func (v dashboardVisit) rewind() {
	v.open(v.url)
	const players = "#group-lobby td:nth-of-type(3)"
	v.sees(players, "37")
	v.awaits(`(document.getElementById("travel").focus(), true)`)
	v.do(chromedp.KeyEvent(kb.Home))
	v.sees("h1", "as it was")
	v.sees("#pulse", "Past")
	v.awaits(fmt.Sprintf(`document.querySelector(%q)?.innerText !== "37" && location.search.startsWith("?at=")`, players))
	v.do(chromedp.KeyEvent(kb.End))
	v.sees("#pulse", "Live")
	v.sees(players, "37")
}

func (v dashboardVisit) view() {
	key := strings.TrimSpace(v.site.run("key", "create", "guest", "--role", "viewer"))
	v.click(".account form button")
	v.enter("#key", key)
	v.sees(".account", "key:guest · read only")
	for _, page := range []string{"/hosts", "/groups/flaky", "/servers/lobby-1"} {
		v.open(v.url + page)
		v.awaits(`!document.querySelector("[data-post], [data-console], #log")`)
	}
	v.site.run("key", "delete", "guest")
	v.enter("#key", v.site.config().Secret)
	v.sees("#stop", "Stop")
}

func (v dashboardVisit) loseConnection() {
	v.sees("#pulse", "Live")
	v.up.stop(v.t)
	v.sees("#lost", "Connection lost")
	v.site.up()
	v.sees("#pulse", "Live")
	v.awaits(`document.getElementById("lost").hidden`)
	v.click("#force")
	v.click("#yes")
	v.sees("#timeline", "operator")
}
