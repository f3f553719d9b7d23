package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"slices"
	"strings"
	"time"

	"spawner/agent"
	"spawner/api/client"
	"spawner/api/wire"
	"spawner/cmd/spawner/doctor"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/datadir"
	"spawner/internal/layers"
)

// RemoteConfig says how an agent on its own finds its controller.
type RemoteConfig struct {
	DataDir datadir.Dir
	// Token is needed only the first time.
	Token string
	// URL and NATSURL replace the addresses that the token and the controller give.
	URL, NATSURL string
	CacheLimit   domain.Bytes
	// UpdateCommand, if set, replaces the binary when the controller asks; see [agent.Updater].
	UpdateCommand string
	// Ready, if set, is called once the agent takes orders.
	Ready func(datadir.Membership)
}

// RunAgent runs an agent until ctx ends. It only dials out, and its servers outlive it.
func RunAgent(ctx context.Context, remote RemoteConfig, config AgentConfig, logger *slog.Logger) (err error) {
	if config.updater, err = newUpdater(remote.UpdateCommand); err != nil {
		return fmt.Errorf("--update-command: %w", err)
	}
	ending := run(ctx, logger, func(n *node) (err error) {
		var token wire.JoinToken
		if remote.Token != "" {
			if token, err = wire.ParseJoinToken(remote.Token); err != nil {
				return err
			}
		}
		config.ID = cmp.Or(config.ID, token.Host)
		a, err := prepareAgent(n, remote.DataDir, config)
		if err != nil {
			return err
		}
		if err := a.aim(token, remote.URL); err != nil {
			return err
		}
		if err := a.checkControllers(a.controllerURLs("")...); err != nil {
			return err
		}
		return a.startRemote(remote, token.Invitation)
	})
	if ctx.Err() != nil && errors.Is(ending, agent.ErrUpdated) {
		return nil
	}
	return restartIfUpdated(config.updater, ending)
}

// aim settles which controller the agent will call.
func (a *agentNode) aim(token wire.JoinToken, url string) error {
	m := &a.membership
	switch {
	case token.URL == "" && m.URL == "":
		return errors.New("this machine has joined no network: " +
			"run `spawner host add` beside the controller, and then here the command that it prints")
	case token.URL == "":
	case m.Confirmed && (m.Network != token.Network || m.Pin != "" && m.Pin != token.Pin):
		return fmt.Errorf("%s belongs to network %s of the controller at %s, and the token is for another: use another --data-dir",
			a.dir, m.Network, m.URL)
	default:
		m.Network, m.Address = token.Network, datadir.Address{URL: token.URL, Pin: token.Pin}
	}
	m.URL = cmp.Or(url, m.URL)
	return nil
}

func (a *agentNode) startRemote(remote RemoteConfig, invitation string) error {
	var (
		m       = &a.membership
		welcome wire.Welcome
		own     netip.Addr
	)
	err := a.confirm(func() (err error) {
		if welcome, own, err = a.join(invitation); remote.URL == "" && strings.Contains(welcome.Controllers, ",") {
			m.URL = union(welcome.Controllers, m.URL)
		}
		return err
	})
	if err != nil {
		return err
	}
	if a.config.GameAddress == "" {
		// Game servers trust whoever reaches them to be a proxy.
		if !own.IsLoopback() && !own.IsPrivate() {
			return fmt.Errorf("this machine reaches the controller from the public address %s, where anybody could reach its game servers too: "+
				"give --game-address, a private address if it has one, or that one once a firewall admits only your proxies", own)
		}
		a.config.GameAddress = own.String()
	}
	a.checkUp(doctor.Machine{DataDir: a.dir, Controllers: m.Address, Agent: a.config.describe(false)})
	cache, err := layers.OpenCache(layers.CacheConfig{
		Dir: a.dir.LayerCache(), URLs: a.controllerURLs(wire.LayersPath), Client: a.hostClient(), Limit: remote.CacheLimit,
	})
	if err != nil {
		return err
	}
	if err := a.start(bus.HostConfig{URL: cmp.Or(remote.NATSURL, welcome.NATSURL), TLS: busTLS(welcome)}, cache); err != nil {
		return err
	}
	if remote.Ready != nil {
		remote.Ready(*m)
	}
	return nil
}

// union keeps the controllers that are away just now.
func union(urls, more string) string {
	all := strings.Split(urls, ",")
	for url := range strings.SplitSeq(more, ",") {
		if !slices.Contains(all, url) {
			all = append(all, url)
		}
	}
	return strings.Join(all[:min(len(all), 8)], ",")
}

// join waits for an absent controller. It also returns this machine's address on the way there.
func (a *agentNode) join(invitation string) (welcome wire.Welcome, own netip.Addr, err error) {
	m := a.membership
	controller, err := client.New(client.Config{URL: m.URL, Pin: m.Pin, Patience: 10 * time.Second})
	if err != nil {
		return welcome, own, err
	}
	defer controller.Close()
	ctx := httptrace.WithClientTrace(a.ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		own = info.Conn.LocalAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
	}})
	for {
		welcome, err = controller.Join(ctx, wire.Join{Network: m.Network, Host: m.Host, Secret: m.Secret, Invitation: invitation})
		if !client.Temporary(err) || ctx.Err() != nil {
			return welcome, own, err
		}
		a.logger.Warn("waiting for the controller", "url", m.URL, "error", err)
	}
}

// asHost signs requests with a host's credential.
type asHost struct {
	http.RoundTripper
	membership datadir.Membership
}

func (t asHost) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.SetBasicAuth(string(t.membership.Network)+"."+string(t.membership.Host), t.membership.Secret)
	return t.RoundTripper.RoundTrip(request)
}
