package e2e

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

// These steps of TestTheDashboardInARealBrowser check that a page says only what is true.

const ruin = "a-world-with-a-very-long-name-that-has-never-been-able-to-start"

// troubles has a world that cannot start, and a game for a release to fail in.
func troubles() files {
	network := minigame("arena", 1, 3, 2, 1)
	network["groups/arena.yml"] = strings.ReplaceAll(network["groups/arena.yml"], mute, "shaky")
	network["templates/shaky/variant.yml"] = "id: shaky\nparents: [mute]\n"
	network["groups/"+ruin+".yml"] = "id: " + ruin + "\ntype: persistent\nvariants: [{id: rubble}]\n"
	network["templates/rubble/variant.yml"] = "id: rubble\nparents: [mute]\ncommand: [sh, -c, 'echo level.dat is torn; exit 1']\n"
	return network
}

func (v dashboardVisit) findWhatPagesPrint() {
	match := awaitSession(v.t, v.operator, domain.SessionStateCancelled)
	short := func(id any) string { return fmt.Sprintf("%.*s", domain.ShortIDLength, id) }
	for text, title := range map[string]string{
		short(match.ID): string(match.ID), short(match.Instance): "duel-1", short(match.Members[0].Ticket): string(match.Members[0].Ticket),
		short(match.Members[0].Player): match.Members[0].Player.String(), "Lobby-1": "lobby-1", markup: "Ticket", "nobody": "Nothing found",
	} {
		v.search(text, title)
		assert.Equal(v.t, text, evaluate[string](v.browser, `document.getElementById("search").value`))
	}
	v.open(v.url + "/matches/" + short(match.ID))
	v.sees("#details", "It was called off.")
	v.awaits(`!document.querySelector("#members .good")`)
}

func (v dashboardVisit) filterEvents() {
	const types = `[...new Set([...document.querySelectorAll("summary > .id")].map(type => type.innerText))].join()`
	match := awaitSession(v.t, v.operator, domain.SessionStateCancelled)
	v.open(v.url + "/events?type=instance.ready&server=lobby-1")
	v.awaits(`document.querySelectorAll(".event").length === 1`)
	v.open(v.url + "/events?match=" + string(match.ID))
	v.awaits(types + `.includes("session.formed") && !` + types + `.includes("instance.ready")`)

	v.open(v.url + "/events")
	v.enter("#about", "Duel-1")
	v.awaits(types + `.includes("instance.ready") && !document.getElementById("events").innerText.includes("lobby-1 (")`)
	v.open(v.url + "/events")
	v.enter("#actor", "the operator")
	v.awaits(types + ` === "ticket.queued"`)
	v.click(".event summary")
	v.sees("#pulse", "Paused while you read")
	v.click(`.event[open] .pairs a`)
	v.awaits(`location.search.includes("actor=") && location.search.includes("&")`)
}

func (v dashboardVisit) showFailures() {
	v.site.readyServers("arena", 1)
	v.site.write(files{
		"templates/shaky/variant.yml": "id: shaky\nparents: [mute]\ndocker: {memory: 48M}\ncommand: [sh, -c, 'echo no such class; exit 1']\n",
	})
	_, _ = tryRun("apply", v.site.dir, "--data-dir", v.site.data) // it may wait for the rollback
	v.open(v.url + "/groups/arena")
	v.sees("#variant-shaky h2", "Rolled back")
	v.sees("#variant-shaky", "Revision\n1 ")
	v.sees("#variant-shaky", "16 MiB")

	v.open(v.url + "/servers?groupId=arena&state=FAILED")
	v.follow("tbody th a", "Failed")
	v.sees("#log", "no such class")
	v.open(v.url + "/persistent")
	v.follow("#persistent-"+ruin+" th p a", "Failed")
	v.sees("#log", "level.dat is torn")
}

func (v dashboardVisit) readEveryPage() {
	for _, h := range []hand{finger, mouse} {
		v.use(h)
		for _, page := range []string{
			"", "groups", "groups/" + ruin, "groups/arena", "servers?all=true", "servers/" + ruin + "-1", "persistent", "persistent/" + ruin,
			"matches?all=true", "queues", "hosts", "incidents", "charts", "events",
		} {
			v.open(v.url + "/" + page)
			v.isReadable()
			text := evaluate[string](v.browser, `document.querySelector("main").innerText`)
			assert.NotRegexp(v.t, `RUNTIME_EXITED|\d{4}-\d\d-\d\dT`, text, page)
		}
	}
}

func (v dashboardVisit) readChart() {
	for _, h := range []hand{finger, keyboard, mouse} {
		v.use(h)
		v.open(v.url + "/charts")
		v.reach(".chart svg")
		v.awaits(`/Online [\d.]+.*\d\d:\d\d/s.test(document.querySelector(".chart svg").ariaValueText)`)
		v.do(chromedp.KeyEvent(kb.ArrowLeft))
		v.awaits(`!!document.querySelector(".cursor").getAttribute("d")`)
	}
	// A drag along it is otherwise the browser's, which goes back a page.
	v.awaits(`getComputedStyle(document.querySelector(".chart svg")).touchAction === "pan-y pinch-zoom"`)
}

func (v dashboardVisit) foreseeTheWorst() {
	v.open(v.url + "/servers/lobby-1")
	v.declines("#stop", "No hub has room for 37 players, who will be disconnected", "This is the last hub")
	v.open(v.url + "/hosts")
	v.declines("[id^=drain-]", "This is the last host that takes work")
	assert.NotContains(v.t, evaluate[string](v.browser, `document.getElementById("plan").textContent`), "This starts")
	lobby, err := v.operator.Instance(v.t.Context(), "lobby-1")
	require.NoError(v.t, err)
	assert.Equal(v.t, domain.InstanceStateRunning, lobby.State)
}

func (v dashboardVisit) holdStill() {
	v.open(v.url + "/servers/lobby-1")
	v.awaits(`(getSelection().selectAllChildren(document.querySelector("h1")), true)`)
	v.sees("#pulse", "Paused while you read")
	require.NoError(v.t, v.operator.Console(v.t.Context(), "lobby-1", "while held"))
	v.sees("#log", "heard while held")
	assert.NotContains(v.t, evaluate[string](v.browser, `document.getElementById("timeline").innerText`), "while held")
	v.press("#pulse")
	v.sees("#pulse", "Live")
	v.sees("#timeline", "while held")
}

// runShortOfConnections takes those that further windows would. A browser has six to one address, and a page needs one.
func (v dashboardVisit) runShortOfConnections() {
	const openWindow = `(window.others ??= new AbortController(), window.opened ??= 0,
		fetch("servers/lobby-1?n=" + Math.random(), {signal: others.signal, headers: {Accept: "text/event-stream"}})
			.then(reply => (window["reply" + ++opened] = reply), () => {}), true)`
	v.open(v.url + "/servers/lobby-1")
	for range 4 {
		v.awaits(openWindow)
	}
	v.awaits(`opened === 4`)
	v.enter("#line", "one of five")
	v.sees("#log", "> one of five\nheard one of five")

	v.awaits(openWindow)
	v.awaits(`opened === 5`)
	v.enter("#line", "too late")
	v.sees(".echo.failed", "> too late")
	v.awaits(`document.getElementById("line").value === "too late" && (others.abort(), true)`)
	v.neverHeard("too late")
}

func (v dashboardVisit) neverHeard(line string) {
	v.fill("#line", "after "+line+kb.Enter)
	v.sees("#log", "heard after "+line)
	assert.NotContains(v.t, v.site.run("logs", "lobby-1"), "heard "+line)
}

func (v dashboardVisit) freezeController() {
	v.open(v.url + "/servers/lobby-1")
	v.up.signal(syscall.SIGSTOP)
	v.enter("#line", "to the frozen")
	v.sees(".echo.failed", "> to the frozen")
	v.sees("#lost", "Connection lost")
	v.sees("#pulse", "Offline")
	v.up.signal(syscall.SIGCONT)
	v.sees("#pulse", "Live")
	v.neverHeard("to the frozen")

	v.open(v.url + "/servers")
	v.up.signal(syscall.SIGSTOP)
	v.click("[name=all]")
	assert.Equal(v.t, "Connecting", evaluate[string](v.browser, `document.getElementById("pulse").innerText`))
	v.up.signal(syscall.SIGCONT)
	v.sees("#pulse", "Live")
}

func (v dashboardVisit) stayCalm() {
	v.do(chromedp.Navigate(v.url + "/no/such/page"))
	v.sees("h1", "Nothing found")

	v.open(v.url)
	earlier := evaluate[string](v.browser, `document.body.dataset.csrf`)
	v.logIn(v.url, v.site.config().Secret)
	v.awaits(fmt.Sprintf(`!!(document.querySelector("[name=csrf]").value = %q)`, earlier)) // as a tab from before has it
	v.click(".account form button")
	v.sees("#login", "Log in")
	v.logIn(v.url, v.site.config().Secret)
}
