package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of the pages whose layout the browser tests check")

// hand is a way to work the dashboard.
type hand string

const (
	mouse    hand = "mouse"
	finger   hand = "finger" // on a phone
	keyboard hand = "keyboard"
)

// use gives the browser the screen that goes with a hand.
func (b *browser) use(h hand) {
	if b.hand = h; h == finger {
		b.do(chromedp.EmulateViewport(360, 740, chromedp.EmulateMobile, chromedp.EmulateTouch))
	} else {
		b.do(chromedp.EmulateViewport(1280, 900))
	}
}

// byEachHand does a job three times, and stops the test at the first failure.
func (b *browser) byEachHand(name string, job func()) {
	parent := b.t
	for _, h := range []hand{mouse, finger, keyboard} {
		passed := parent.Run(name+" by "+string(h), func(t *testing.T) {
			b.t = t
			b.use(h)
			job()
		})
		if b.t = parent; !passed {
			parent.FailNow()
		}
	}
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	result, err := chromedp.Run(b.tab, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	require.NoError(b.t, err)
	return result
}

// press works a link or a button as a person does, so it fails if that is covered or out of reach.
func (b browser) press(selector string) {
	b.t.Helper()
	if b.reach(selector); b.hand == keyboard {
		b.do(chromedp.KeyEvent(kb.Enter))
	}
}

// fill types into a field.
func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.reach(selector)
	b.awaits(`(document.activeElement.select(), true)`)
	b.do(chromedp.KeyEvent(text))
}

// aim scrolls an element into view, and returns its middle. A live page may move before the click comes, which then does nothing.
const aim = `(target => {
	target.scrollIntoView({block: "center"});
	sessionStorage.hit = "";
	addEventListener("click", event => {
		sessionStorage.hit = target.contains(event.target);
		if (!target.contains(event.target)) event.preventDefault(), event.stopPropagation();
	}, {capture: true, once: true});
	const box = target.getClientRects()[0];
	return [box.x + box.width / 2, box.y + box.height / 2];
})(document.querySelector(%q))`

// reach clicks or taps an element, or presses Tab until it has the focus.
func (b browser) reach(selector string) {
	b.t.Helper()
	b.awaits(fmt.Sprintf(`document.readyState === "complete" && (e => !!e?.checkVisibility() && !e.disabled)(document.querySelector(%q))`,
		selector))
	for range 200 {
		if b.hand == keyboard {
			if evaluate[bool](b, `document.activeElement === document.querySelector(%q)`, selector) {
				return
			}
			b.do(chromedp.KeyEvent(kb.Tab))
		} else if b.pointAt(selector) {
			return
		}
	}
	require.FailNow(b.t, selector+" cannot be reached by "+string(b.hand))
}

func (b browser) pointAt(selector string) (hit bool) {
	b.t.Helper()
	if at := evaluate[[2]float64](b, aim, selector); b.hand == finger {
		b.do(chromedp.TapXY(at[0], at[1]))
	} else {
		b.do(chromedp.MouseClickXY(at[0], at[1]))
	}
	b.awaits(`sessionStorage.hit !== ""`)
	eventually(b.t, func(c *assert.CollectT) { // the click may lead to another page
		var err error
		hit, err = chromedp.Run(b.tab, chromedp.Evaluate[bool](`sessionStorage.hit === "true"`))
		assert.NoError(c, err)
	})
	return hit
}

// confirms presses a button, requires that its question has each of the sentences, and says yes.
func (b browser) confirms(selector string, plan ...string) {
	b.t.Helper()
	b.asks(selector, plan...)
	b.press("#yes")
	b.awaits(`!document.getElementById("confirm").open`)
}

// declines is [browser.confirms] for somebody who goes back.
func (b browser) declines(selector string, plan ...string) {
	b.t.Helper()
	b.asks(selector, plan...)
	b.press("#confirm [value=no]")
}

func (b browser) asks(selector string, plan ...string) {
	b.t.Helper()
	b.press(selector)
	for _, sentence := range plan {
		b.sees("#plan", sentence)
	}
	b.isReadable()
}

// flaws lists the texts that lie beyond the screen, are cut off by their panel, or overlap.
const flaws = `(() => {
	const root = document.querySelector("dialog[open]") ?? document.querySelector("main");
	const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), seen = [], flaws = new Set();
	if (document.documentElement.scrollWidth > document.documentElement.clientWidth) flaws.add("the page scrolls sideways");
	for (let text; (text = walker.nextNode()); ) {
		const parent = text.parentElement, range = new Range();
		if (!text.data.trim() || !parent.checkVisibility() || parent.closest("pre, #log, textarea, .party, summary > .id")) continue;
		const frame = (parent.closest(".panel") ?? root).getBoundingClientRect();
		range.selectNode(text);
		for (const box of range.getClientRects()) {
			if (box.right > frame.right + 1 || box.left < frame.left - 1) flaws.add(text.data + " is cut off");
			for (const [other, at] of seen) {
				const wide = Math.min(box.right, at.right) - Math.max(box.left, at.left);
				const high = Math.min(box.bottom, at.bottom) - Math.max(box.top, at.top);
				if (wide > 2 && high > 5) flaws.add(text.data + " overlaps " + other);
			}
			seen.push([text.data, box]);
		}
	}
	return [...flaws];
})()`

// isReadable checks the layout of the page or its open question, and that no text has been taken for [markup].
func (b browser) isReadable() {
	b.t.Helper()
	assert.Empty(b.t, evaluate[[]string](b, "%s", flaws), evaluate[string](b, `location.href`))
	assert.False(b.t, evaluate[bool](b, `!!document.getElementById("planted")`), "a text was taken for HTML")
	if *screenshots != "" && b.hand != keyboard {
		name := evaluate[string](b, `(document.querySelector("[open] #question")?.innerText ?? document.title).replace(/\W+/g, "-")`)
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		require.NoError(b.t, err)
		require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, fmt.Sprintf("%s-%.60s.png", b.hand, name)), picture, 0o644))
	}
}

// logIn opens the overview with a key.
func (b browser) logIn(url, key string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url + "/login"))
	b.enter("#key", key)
	b.sees("h1", "Overview")
}

// goTo takes an entry of the menu.
func (b browser) goTo(path, title string) {
	b.t.Helper()
	b.follow(fmt.Sprintf(".rail nav [href=%q]", path), title)
}

// follow takes a link to another page.
func (b browser) follow(selector, title string) {
	b.t.Helper()
	b.leavingPage(title, func() { b.press(selector) })
}

func (b browser) search(text, title string) {
	b.t.Helper()
	b.leavingPage(title, func() { b.fill("#search", text+kb.Enter) })
}

func (b browser) leavingPage(title string, leave func()) {
	b.t.Helper()
	b.awaits(`window.left = true`)
	leave()
	b.awaits(`!window.left`)
	b.sees("h1", title)
	b.sees("#pulse", "Live")
	b.isReadable()
}
