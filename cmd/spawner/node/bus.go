package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"spawner/api/wire"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/certificate"
)

// Without --nats-secret, NATS checks nobody for Spawner, and whoever can publish there can order any host to run
// anything. That is bearable only where all who take part share one machine.
const secureNATS = "configure NATS with `spawner nats-config` and give --nats-secret, or leave out --nats-url"

// checkOpenNATS refuses a NATS of another machine that has no secret.
func checkOpenNATS(urls, secret string) error {
	if urls == "" || secret != "" {
		return nil
	}
	for server := range strings.SplitSeq(withoutCredentials(urls), ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		if strings.HasPrefix(strings.ToLower(server), "ws") {
			return errors.New("without --nats-secret, --nats-url cannot be a WebSocket, " +
				"where Spawner does not see who else may connect: " + secureNATS)
		}
		if parsed, err := url.Parse(server); err != nil || !isLoopback(parsed.Hostname()) && !net.ParseIP(parsed.Hostname()).IsUnspecified() {
			return errors.New("without --nats-secret, --nats-url must be on loopback, " +
				"since whoever reaches that NATS could run programs on every host: " + secureNATS)
		}
	}
	return nil
}

func (c *controllerNode) openBus() (err error) {
	e := c.endpoints
	if c.config.NATSURL != "" {
		e.broker, err = c.dialCluster()
	} else {
		e.embedded, err = bus.StartEmbedded(bus.EmbeddedConfig{
			Dir: c.config.DataDir.NATS(), Listen: e.NATS, TLS: e.serverTLS(e.natsUsesTLS()),
			Key: c.installation.Key, Admit: c.admit, Logger: c.logger,
		})
		e.broker = e.embedded
	}
	if err != nil {
		return err
	}
	c.atEnd(e.broker.Close)
	c.installation.OnRevocation(c.recheckSubscribers)
	if c.conn, err = e.broker.Connect(); err == nil {
		c.atEnd(c.conn.Close)
	}
	return err
}

func (c *controllerNode) dialCluster() (_ *bus.Cluster, err error) {
	e := c.endpoints
	e.external.NATSURL, e.openNATS = c.config.NATSURL, c.config.NATSSecret == ""
	if c.config.NATSCAFile != "" {
		if e.external.NATSCA, err = bus.ReadAuthorities(c.config.NATSCAFile); err != nil {
			return nil, fmt.Errorf("--nats-ca: %w", err)
		}
	}
	return bus.DialCluster(c.ctx, bus.ClusterConfig{
		URL: c.config.NATSURL, Secret: c.config.NATSSecret, TLS: busTLS(e.external), Admit: c.admit, Logger: c.logger,
	})
}

// busTLS is nil if the URL and the system's authorities decide.
func busTLS(welcome wire.Welcome) *tls.Config {
	return cmp.Or(certificate.ClientConfig(welcome.NATSPin), bus.Trust(welcome.NATSCA))
}

func (c *controllerNode) admit(ctx context.Context, network domain.NetworkID, host domain.HostID, secret string) error {
	if host == "" {
		return c.admitSubscriber(ctx, network, secret)
	}
	err := c.installation.CheckHost(ctx, network, host, secret)
	if err != nil && !errors.Is(err, installation.ErrUnknownHost) {
		return fmt.Errorf("%w: %w", bus.ErrUnavailable, err)
	}
	return err
}

// admitSubscriber takes the credentials that may read the network's events over HTTP.
func (c *controllerNode) admitSubscriber(ctx context.Context, network domain.NetworkID, secret string) error {
	switch credential, err := c.installation.Authenticate(ctx, network, secret); {
	case errors.Is(err, installation.ErrUnknownSecret), errors.Is(err, installation.ErrExpired),
		err == nil && credential.Role == wire.Proxy:
		return bus.ErrRefused
	case err != nil:
		return fmt.Errorf("%w: %w", bus.ErrUnavailable, err)
	}
	return nil
}

// recheckSubscribers runs on every replica, since until then each could let a revoked credential back in.
func (c *controllerNode) recheckSubscribers(network domain.NetworkID) {
	if err := c.endpoints.broker.DisconnectSubscribers(network); err != nil && c.ctx.Err() == nil {
		c.logger.Warn("a subscriber whose credential was revoked may stay until its admission expires", "network", network, "error", err)
	}
}
