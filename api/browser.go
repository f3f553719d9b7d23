package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/auth"
)

const formLimit = 8 << 10

// loginToken is what the browser's cookie holds for a network, if anything.
func (c *call) loginToken(network domain.NetworkID) string {
	cookie, err := c.Cookie(c.service.Installation.Key.CookieName(network))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// admitLogin admits a browser as the key with which it logged in.
func (c *call) admitLogin(a access, network domain.NetworkID) error {
	token := c.loginToken(network)
	if token == "" || domain.CheckConfigID(network) != nil {
		return installation.ErrLoggedOut
	}
	var credential *installation.Credential
	err := c.verify(neverThrottled, func() (err error) {
		credential, err = c.service.Installation.LoggedIn(c.context(), network, token)
		return err
	})
	if err != nil {
		return err
	}
	c.login = token
	return c.admitCredential(a, network, credential)
}

// loginCheck is how long a stream may outlast the login that opened it.
const loginCheck = 5 * time.Second

// awaitLogout returns once the login no longer holds, or ctx has ended.
func (s *service) awaitLogout(ctx context.Context, network domain.NetworkID, token string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(loginCheck):
		}
		if _, err := s.Installation.LoggedIn(ctx, network, token); err != nil {
			return
		}
	}
}

// admitScript admits the dashboard's script to the API.
func (c *call) admitScript(a access, network domain.NetworkID, csrf string) error {
	if err := c.checkCSRF(network, csrf); err != nil {
		return err
	}
	if a == networkSecretOnly {
		return forbidden("the dashboard's login does not manage credentials")
	}
	return c.admitLogin(a, network)
}

func (c *call) checkCSRF(network domain.NetworkID, given string) error {
	token := c.loginToken(network)
	if token == "" {
		return installation.ErrLoggedOut
	}
	if !auth.Equal(given, c.service.Installation.Key.CSRFToken(token)) {
		return forbidden("this page belongs to another login; reload it")
	}
	return nil
}

func (c *call) setLoginCookie(network domain.NetworkID, token string, lifetime time.Duration) {
	c.SetCookie(&http.Cookie{
		Name: c.service.Installation.Key.CookieName(network), Value: token, Path: "/", MaxAge: int(lifetime.Seconds()),
		// Lax lets a shared link open its page, and no page changes anything.
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: c.Scheme() == "https",
	})
}

func (c *call) readForm() error {
	if err := new(http.CrossOriginProtection).Check(c.Request()); err != nil {
		return forbidden("this form was sent from another site")
	}
	c.Request().Body = http.MaxBytesReader(c.Response(), c.Request().Body, formLimit)
	if err := c.Request().ParseForm(); err != nil {
		return invalid("the form cannot be read: %v", err)
	}
	return nil
}

func showLogin(c *call) error {
	return c.writeLogin(http.StatusOK, dashboard.Login{Network: c.pageNetwork(), Next: c.QueryParam("next")})
}

func (c *call) writeLogin(status int, login dashboard.Login) error {
	page, err := login.Render()
	if err != nil {
		return err
	}
	return c.HTMLBlob(status, page)
}

func logIn(c *call) error {
	err := c.readForm()
	form := c.Request().PostForm
	network := cmp.Or(domain.NetworkID(strings.TrimSpace(form.Get("network"))), c.pageNetwork())
	login := dashboard.Login{Network: network, Next: form.Get("next")}
	if err == nil {
		err = c.beginLogin(login.Network, strings.TrimSpace(form.Get("key")), form.Get("link"))
	}
	if err != nil {
		problem := c.service.explainError(err, c)
		login.Problem = problem.Message
		return c.writeLogin(problem.Status, login)
	}
	return c.Redirect(http.StatusSeeOther, pageBelow(wire.DashboardPath(login.Network), login.Next))
}

func (c *call) beginLogin(network domain.NetworkID, key, link string) (err error) {
	var credential *installation.Credential
	if link != "" && domain.CheckConfigID(network) == nil {
		err = c.verify(link, func() (err error) {
			credential, err = c.service.Installation.UseLoginLink(c.context(), network, link)
			return err
		})
	} else {
		credential, err = c.authenticate(network, key)
	}
	if err != nil {
		return err
	}
	if !operators.opensTo(credential.Role, http.MethodGet) {
		return forbidden("a key with the role %s does not open the dashboard", credential.Role)
	}
	if replaced := c.loginToken(network); replaced != "" {
		if err := c.service.Installation.LogOut(c.context(), replaced); err != nil {
			return err
		}
	}
	token, err := c.service.Installation.LogIn(c.context(), network, credential)
	if err == nil {
		c.setLoginCookie(network, token, installation.LoginLifetime)
		c.service.Logger.Info("a browser has logged in", "network", network, "credential", credential.Actor, "from", c.Request().RemoteAddr)
	}
	return err
}

// pageBelow keeps only the path and query of next, so that no link can send a login on to another site.
func pageBelow(base, next string) string {
	wanted, err := url.Parse(next)
	if err != nil || wanted.Path == "" && wanted.RawQuery == "" {
		return base
	}
	return (&url.URL{Path: path.Join(base, path.Clean("/"+wanted.Path)), RawQuery: wanted.Query().Encode()}).String()
}

func logOut(c *call) error {
	network := c.pageNetwork()
	err := c.readForm()
	// A browser names the form's origin, which readForm has checked. Its token may be that of an earlier login, in an older tab.
	if err == nil && c.Request().Header.Get(echo.HeaderOrigin) == "" {
		err = c.checkCSRF(network, c.Request().PostForm.Get("csrf"))
	}
	if err == nil {
		err = c.service.Installation.LogOut(c.context(), c.loginToken(network))
	}
	if err != nil && !errors.Is(err, installation.ErrLoggedOut) {
		return c.writeProblem(err)
	}
	c.setLoginCookie(network, "", -time.Second)
	return c.Redirect(http.StatusSeeOther, wire.DashboardPath(network)+"login")
}

func createLoginLink(c *call, _ none) (wire.LoginLink, error) {
	if c.login != "" {
		return wire.LoginLink{}, forbidden("a login cannot make another, or it would never end")
	}
	token, err := c.service.Installation.NewLoginLink(c.context(), c.network.ID, c.credential)
	return wire.LoginLink{
		URL:       c.Scheme() + "://" + c.Request().Host + wire.LoginPath(c.network.ID, token),
		ExpiresAt: domain.TimeOf(time.Now().Add(installation.LoginLinkLifetime)),
	}, err
}

// forBrowsers adapts the handler of a page or a form.
func (s *service) forBrowsers(handler func(*call) error) echo.HandlerFunc {
	return func(context echo.Context) error {
		dashboard.SetSecurityHeaders(context.Response().Header())
		c := &call{Context: context, service: s}
		if err := domain.CheckConfigID(c.pageNetwork()); err != nil {
			return notFound("network: %v", err)
		}
		return handler(c)
	}
}

func (c *call) pageNetwork() domain.NetworkID {
	return cmp.Or(domain.NetworkID(c.param("networkId")), domain.DefaultNetwork)
}
