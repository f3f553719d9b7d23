package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit"
)

// browser is one tab of a real Chromium.
type browser struct {
	t    *testing.T
	tab  context.Context
	hand hand
}

// newBrowser fails the test if any page throws, or breaks its content security policy.
func newBrowser(t *testing.T) browser {
	allocator, release := chromedp.NewExecAllocator(context.Background(),
		chromedp.ExecPath(testkit.RequireProgram(t, "chromium")), chromedp.UserDataDir(t.TempDir()), chromedp.WSURLReadTimeout(patience),
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-dev-shm-usage", true), chromedp.Flag("password-store", "basic"),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true))
	tab, _ := chromedp.NewContext(allocator)
	require.NoError(t, chromedp.Do(tab))
	messages, read := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err == nil && (message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy")) {
				t.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	t.Cleanup(func() {
		assert.NoError(t, chromedp.Cancel(tab))
		release()
		<-read
	})
	return browser{t, tab, mouse}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.tab, patience)
	defer cancel()
	require.NoError(b.t, chromedp.Do(ctx, steps...))
}

// open returns once the page's script has connected.
func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	b.sees("#pulse", "Live")
}

// click waits for the element. It goes by the element and not by its place, since a live page moves.
func (b browser) click(selector string) {
	b.t.Helper()
	b.awaits(fmt.Sprintf(`(e => !!e?.checkVisibility() && !e.disabled && (e.click(), true))(document.querySelector(%q))`, selector))
}

// enter types a line into a field.
func (b browser) enter(selector, line string) {
	b.t.Helper()
	b.awaits(fmt.Sprintf(`(field => !!field && (field.focus(), true))(document.querySelector(%q))`, selector))
	b.do(chromedp.KeyEvent(line + "\r"))
}

// sees waits until an element shows a text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	eventually(b.t, func(c *assert.CollectT) {
		shown, err := chromedp.Run(b.tab, chromedp.Evaluate[string](fmt.Sprintf(
			`[...document.querySelectorAll(%q)].filter(element => element.checkVisibility()).map(element => element.innerText).join("\n")`,
			selector)))
		require.NoError(c, err)
		assert.Contains(c, shown, text, selector)
	})
}

// awaits waits until an expression is true.
func (b browser) awaits(expression string) {
	b.t.Helper()
	eventually(b.t, func(c *assert.CollectT) {
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](expression))
		require.NoError(c, err)
		assert.True(c, holds, expression)
	})
}

// visitor is as much of a browser as cookies and redirects make.
type visitor struct {
	t testing.TB
	*http.Client
}

func newVisitor(t testing.TB) visitor {
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	return visitor{t, &http.Client{Jar: jar}}
}

// visit is a page, as the last redirect led to it.
type visit struct {
	status    int
	url, body string
	header    http.Header
}

// send leaves the body for the caller to read and close.
func (v visitor) send(ctx context.Context, method, url, body string, headers ...string) *http.Response {
	v.t.Helper()
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	require.NoError(v.t, err)
	for n := 0; n < len(headers); n += 2 {
		request.Header.Set(headers[n], headers[n+1])
	}
	response, err := v.Do(request)
	require.NoError(v.t, err)
	return response
}

func (v visitor) ask(method, url, body string, headers ...string) visit {
	v.t.Helper()
	response := v.send(within(v.t, patience), method, url, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(v.t, err)
	return visit{response.StatusCode, response.Request.URL.String(), string(text), response.Header}
}

func (v visitor) get(url string) visit { return v.ask(http.MethodGet, url, "") }

func (v visitor) submit(address string, form url.Values, headers ...string) visit {
	return v.ask(http.MethodPost, address, form.Encode(), append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func (v visitor) logIn(controller string, network domain.NetworkID, key string) visit {
	return v.submit(controller+"/login", url.Values{"network": {string(network)}, "key": {key}})
}

// watch opens a page's stream of updates.
func (v visitor) watch(ctx context.Context, url string) io.ReadCloser {
	v.t.Helper()
	response := v.send(ctx, http.MethodGet, url, "", "Accept", "text/event-stream")
	require.Equal(v.t, http.StatusOK, response.StatusCode, url)
	return response.Body
}

func (v visit) csrf() string {
	return regexp.MustCompile(`data-csrf="(.*?)"`).FindStringSubmatch(v.body)[1]
}
