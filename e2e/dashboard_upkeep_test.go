package e2e

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

// caretaker is an operator at a browser, who looks after the world survival.
type caretaker struct {
	browser
	site   *site
	hosts  map[domain.HostID]*machine
	server wire.Instance
	built  string
}

func TestAnOperatorLooksAfterWorldsInABrowser(t *testing.T) {
	t.Parallel()
	b := newBrowser(t)
	s := newSite(t, survival("home", 0, fmt.Sprintf("schedule: [{cron: '0 5 1 1 *', action: command, command: %q}]", markup)))
	s.write(minigame("duel", 0, 5, 2, 1)) // its pool floats
	s.controller()
	c := &caretaker{browser: b, site: s, built: "spawn\n"}
	c.hosts = map[domain.HostID]*machine{"home": s.joinMachine("home"), "spare": s.joinMachine("spare")}
	c.awaitNextServer()
	c.logIn(s.config().URL, s.config().Secret)

	c.byEachHand("a world is backed up and restored", c.backUpAndRestore)
	c.byEachHand("a world is moved", c.move)
	c.byEachHand("maintenance begins and ends", c.closeAndReopen)
	c.byEachHand("the schedule is read", func() {
		c.goTo("schedules", "Schedules")
		c.sees("#runs", markup)
		c.sees("#runs", "0 5 1 1 * in UTC")
	})
	c.byEachHand("the forecast is set against what came", func() {
		c.goTo("groups", "Groups")
		c.follow("#group-duel th a", "duel")
		c.follow(`.actions [href^="charts"]`, "Charts")
		c.sees("#charts h2", "Forecast")
		c.reach("#charts > :nth-child(2) svg")
		c.awaits(`/Came [\d.]+\s+Expected [\d.]+/.test(document.querySelector("#charts > :nth-child(2) svg").ariaValueText)`)
	})
}

func (c *caretaker) operator() settler { return settler{c.site.operator(), c.t} }

func (c *caretaker) awaitNextServer() { c.server = c.operator().running(c.server) }

func (c *caretaker) openWorld() {
	c.goTo("persistent", "Persistent servers")
	c.follow("#persistent-survival th > a", "survival")
}

func (c *caretaker) backUpAndRestore() {
	c.operator().build(c.server, "a castle")
	c.built += "a castle\n"
	before, err := c.operator().Backups(c.t.Context(), "survival")
	require.NoError(c.t, err)
	c.openWorld()
	c.press("#back-up")
	c.sees("#backups header", fmt.Sprint(len(before.Backups)+1, " backup"))
	c.awaits(`!document.getElementById("job")`)

	c.operator().build(c.server, "a crater")
	const newest = "#backups li button"
	c.fill("#restore-path", "nothing.dat")
	c.declines(newest, "This cannot be done", "nothing.dat")
	c.fill("#restore-path", "\b")
	c.confirms(newest, "is set aside on its host")
	c.awaitNextServer()
	c.sees("#jobs li:first-child", "What was there is kept as")
	assert.Equal(c.t, c.built, savedIn(c.t, c.hosts[c.server.Host].data))
	c.isReadable()
}

// move holds the other host still, so that the page has time to show the job.
func (c *caretaker) move() {
	to := map[domain.HostID]domain.HostID{"home": "spare", "spare": "home"}[c.server.Host]
	from, target := c.hosts[c.server.Host], c.hosts[to]
	c.openWorld()
	c.asks("#move", "takes these steps", string(to))
	target.signal(syscall.SIGSTOP)
	c.press("#yes")
	c.sees("#job [aria-current]", string(to))
	c.sees("#job .done", string(c.server.Host))
	c.isReadable()
	target.signal(syscall.SIGCONT)
	c.sees("#home", "The world is on "+string(to))
	c.awaitNextServer()
	assert.Equal(c.t, c.built, savedIn(c.t, target.data))
	eventually(c.t, func(t *assert.CollectT) { assert.NoDirExists(t, worldIn(from.data)) })
}

func (c *caretaker) closeAndReopen() {
	closures := func() []domain.Closure {
		gate, err := c.operator().Gate(c.t.Context())
		require.NoError(c.t, err)
		return gate.Maintenance
	}
	c.goTo("maintenance", "Maintenance")
	c.fill("#message", markup)
	c.declines("#close", "Nobody can log in")
	assert.Empty(c.t, closures(), "a plan changes nothing")
	c.confirms("#close", "Nobody can log in")
	c.sees("#closures li", markup)
	assert.Equal(c.t, []domain.Closure{{Message: markup}}, closures())

	c.fill("#motd", "Back soon, by "+string(c.hand))
	c.press("#list")
	c.sees("#listing .facts", "Back soon, by "+string(c.hand))
	c.isReadable()
	c.press("#reopen-")
	c.sees("#closures", "Everything is open")
}
