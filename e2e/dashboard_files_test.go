package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

// editor is somebody at a browser who looks after the files of [arena].
type editor struct {
	browser
	site *site
}

func TestFilesAreEditedInABrowser(t *testing.T) {
	t.Parallel()
	e := &editor{newBrowser(t), newSite(t, arena())}
	e.site.up()
	e.site.readyServers("arena", 1)
	e.logIn(e.site.config().URL, e.site.config().Secret)

	e.byEachHand("a group is edited, and the history goes back", e.editAndGoBack)
	e.byEachHand("a plugin and a map are uploaded and rolled out", e.uploadAndWatch)
	e.byEachHand("another's change is overwritten only if agreed", e.collide)
	e.byEachHand("a template is created", e.create)
	e.do(chromedp.Navigate("about:blank"))
	e.logIn(e.site.config().URL, e.site.newKey("sam", "--role", "builder", "--groups", "arena"))
	e.byEachHand("a builder is told what is not permitted", e.build)
}

// openPath follows the links that lead to a path.
func (e *editor) openPath(path string) {
	e.t.Helper()
	e.goTo("files", "Files")
	names := strings.Split(path, "/")
	for n := 1; n < len(names); n++ {
		escaped := strings.ReplaceAll(url.QueryEscape(strings.Join(names[:n+1], "/")), "+", "%20")
		e.follow(fmt.Sprintf(`.items a[href=%q i]`, "files?path="+escaped), names[n])
	}
}

// append types at the end of the open file.
func (e *editor) append(keys string) {
	e.t.Helper()
	e.reach("#text")
	e.do(chromedp.KeyEvent(kb.End, chromedp.KeyModifiers(chromedp.ModifierCtrl)), chromedp.KeyEvent(keys))
}

func (e *editor) take(suggestion string) {
	e.t.Helper()
	e.sees("#option-0", suggestion)
	if e.hand == keyboard {
		e.do(chromedp.KeyEvent(kb.Tab))
	} else {
		e.press("#option-0")
	}
}

// review waits for each of the texts.
func (e *editor) review(link, title string, texts ...string) {
	e.t.Helper()
	e.follow(link, title)
	for _, text := range texts {
		e.sees("#review", text)
	}
	e.isReadable()
}

func (e *editor) reviewOwn(texts ...string) { e.review("#draft a", "Your changes", texts...) }

func (e *editor) apply() {
	e.t.Helper()
	e.follow("#apply", fmt.Sprint("Apply ", e.site.latestApply().Number+1))
}

func (e *editor) editAndGoBack() {
	before := e.site.latestApply()
	e.openPath(arenaFile)
	e.append("prio")
	e.take("priority")
	e.do(chromedp.KeyEvent("high"))
	e.sees("#problems", "Line 8: priority must be a whole number")
	e.sees(".code .mistake", "priority: high")
	e.isReadable()
	e.reviewOwn("groups/arena.yml, line 8")
	e.awaits(`!document.getElementById("apply")`)
	e.follow("#mistakes a", "arena.yml")
	e.do(chromedp.KeyEvent(strings.Repeat(kb.Backspace, len("high")) + "7\rplacement:\r  pre"))
	e.take("prefer")
	e.do(chromedp.KeyEvent(" [big]"))
	e.awaits(`document.getElementById("text").ariaInvalid === "false"`)

	e.reviewOwn("+priority: 7", "Group arena changes.", "priority: none -> 7")
	e.apply()
	e.sees("#details", "operator, in the editor")
	e.sees("#diffs .added", "+  prefer: [big]")
	assert.Equal(e.t, arena()[arenaFile]+"priority: 7\nplacement:\n  prefer: [big]", e.site.pulled()[arenaFile])

	e.follow("h1 a", "History")
	e.sees("#applies li:first-child", "Changed groups/arena.yml")
	e.follow(fmt.Sprintf("#apply-%d a", before.Number), "Apply")
	e.review("#restore", "Go back to apply", "-priority: 7", "This overwrites apply")
	e.agree("#overwrite")
	e.apply()
	assert.Equal(e.t, before.Tree, e.site.latestApply().Tree)
}

func (e *editor) agree(box string) {
	e.t.Helper()
	if e.reach(box); e.hand == keyboard {
		e.do(chromedp.KeyEvent(" "))
	}
}

// upload picks the file itself, since the dialogue for that is no part of the page.
func (e *editor) upload(form, name, content, outcome string) {
	e.t.Helper()
	path := filepath.Join(e.t.TempDir(), name)
	require.NoError(e.t, os.WriteFile(path, []byte(content), 0o644))
	if e.hand == keyboard {
		e.reach(form + " [type=file]")
	}
	e.do(chromedp.SetUploadFiles(form+" [type=file]", []string{path}))
	e.press(form + " button")
	e.sees("#uploaded", outcome)
	e.isReadable()
}

func (e *editor) uploadAndWatch() {
	plugin, region := markup+string(e.hand)+".jar", "region/"+markup+string(e.hand)+".mca"
	e.openPath("templates/arena")
	e.upload("#unzip", "out.zip", zipOf(e.t, files{"level.dat": "", "../" + markup: ""}), "leads outside its folder")
	e.upload("#unzip", "vast.zip", overblownZip(e.t), "unpacks to more than")
	e.sees("#draft", "Nothing changes")
	e.upload("#upload", plugin, zipOf(e.t, files{"plugin.yml": "name: Shop"}), "Uploaded "+plugin)
	e.upload("#unzip", "castle.zip", zipOf(e.t, files{"Castle/level.dat": "\x00", "Castle/" + region: "\x00"}), "Uploaded castle.zip")
	e.reviewOwn("plugins/"+plugin, "world/"+region, "Removed", "replaces arena-")
	if e.hand != mouse {
		e.sees("#mistakes", `are both the plugin "Shop"`)
	}
	known := map[domain.InstanceID]bool{}
	for _, old := range e.site.serversSoFar("arena") {
		known[old.id] = true
	}
	e.apply()
	e.sees("#rollouts", "is trying revision")
	for _, canary := range e.site.servers("arena", len(known)+1) {
		if !known[canary.id] {
			canary.report(wire.GameEvent{Type: wire.ServerReady})
		}
	}
	e.sees("#rollouts", "Completed")
	pulled := e.site.pulled()
	assert.Contains(e.t, pulled, "templates/arena/world/"+region)
	assert.NotContains(e.t, pulled, "templates/arena/world/region/old.mca")

	e.openPath("templates/arena/plugins/" + plugin)
	e.press("#delete")
	e.reviewOwn(plugin + " Deleted")
	e.press("[data-discard]")
	e.sees("#review", "Nothing to apply")
}

func (e *editor) collide() {
	theirs := func(comment string) {
		e.site.run("pull", e.site.dir, "--yes")
		e.site.write(files{lobbyFile: hub("lobby")[lobbyFile] + comment + " " + string(e.hand) + "\n"})
		e.site.run("apply", e.site.dir, "--yes")
	}
	e.openPath(lobbyFile)
	e.append("# ours")
	theirs("# theirs")
	e.sees(".standing", "Somebody has changed this file since you began")
	e.reviewOwn("This overwrites apply", "-# theirs", "+# ours")
	e.press("#apply")
	e.awaits(`document.activeElement.id === "overwrite"`)

	e.agree("#overwrite")
	theirs("# later")
	e.press("#apply")
	e.sees("#toast", "meanwhile, so nothing was applied")
	e.sees("#diffs", "-# later")
	e.agree("#overwrite")
	e.apply()
	assert.Contains(e.t, e.site.pulled()[lobbyFile], "# ours")
}

func (e *editor) create() {
	newFile := func(name string) {
		e.goTo("files", "Files")
		e.leavingPage(name, func() { e.fill("#templates [name=path]", "templates/"+string(e.hand)+"/"+name+kb.Enter) })
	}
	newFile("variant.yml")
	e.append("id: " + string(e.hand) + "\rparents:\r  - mu\r\r" + strings.Repeat(kb.Backspace, len("  - ")) + "ready: ")
	e.do(chromedp.KeyEvent(kb.Escape))
	e.press("#suggest")
	e.sees("#suggestions", "bridge\nping")
	e.isReadable()
	e.do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
	newFile(markup + ".json")
	e.append("{\r]")
	e.sees("#problems", "Line 2: invalid JSON")
	e.reviewOwn(markup+".json, line 2", "No group changes.")
	e.apply()
	assert.Equal(e.t, "id: "+string(e.hand)+"\nparents:\n  - mute\nready: ping", e.site.pulled()["templates/"+string(e.hand)+"/variant.yml"])
}

func (e *editor) build() {
	e.openPath("templates/arena/variant.yml")
	e.sees("#locked", "A builder may change only")
	e.openPath(arenaProperties)
	e.append("online-mode=false")
	e.sees("#problems", "Line 3: a builder may set only")
	e.press("#discard")
	e.append("diff")
	e.take("difficulty")
	e.do(chromedp.KeyEvent("hard\r"))
	e.reviewOwn("+difficulty=hard")
	e.apply()
	e.sees("#details", "key:sam")
	assert.Equal(e.t, arena()[arenaProperties]+"difficulty=hard\r\n", e.site.pulled()[arenaProperties])
	e.review("#revert", "Undo apply", "-difficulty=hard")
	e.apply()
}
