package bus

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"spawner/internal/auth"
	"spawner/internal/bus/natsconf"
)

const (
	// admissionLifetime makes hosts show their password again, which cuts off one
	// that was revoked while its server was out of every controller's reach.
	admissionLifetime = time.Hour
	// systemTimeout is how long servers get to answer for their connections.
	systemTimeout = 2 * time.Second
)

// ClusterConfig says how a controller reaches external servers.
type ClusterConfig struct {
	// URL lists the servers, with commas between them.
	URL string
	// Secret is the one from which [natsconf] configured them. Without it, the
	// servers' own settings decide who may do what, and URL may hold credentials.
	Secret string
	// TLS, if set, is required of the servers.
	TLS    *tls.Config
	Admit  Admit
	Logger *slog.Logger
}

// Cluster is one or more NATS servers in other processes, which controllers
// share. Any of those controllers may answer any host's auth callout.
type Cluster struct {
	evictor
	config ClusterConfig
	key    auth.Key
	// Both are nil without a secret.
	admission, system *nats.Conn
}

// DialCluster waits for absent servers until ctx ends, but fails on a bad address, certificate or secret.
func DialCluster(ctx context.Context, config ClusterConfig) (*Cluster, error) {
	return dialCluster(ctx, config, admissionLifetime)
}

func dialCluster(ctx context.Context, config ClusterConfig, lifetime time.Duration) (_ *Cluster, err error) {
	c := &Cluster{config: config}
	c.connections = c
	if config.Secret == "" {
		return c, nil
	}
	if strings.Contains(config.URL, "@") {
		return nil, errors.New("--nats-url must hold no user or password, since --nats-secret provides them")
	}
	if c.key, err = auth.KeyFromSecret(config.Secret); err != nil {
		return nil, fmt.Errorf("--nats-secret: %w", err)
	}
	admission, err := newAdmission(c.key, config.Admit, c, config.Logger)
	if err != nil {
		return nil, err
	}
	admission.account, admission.lifetime = natsconf.Account, lifetime

	if c.system, err = connectWithRetries(ctx, config.Logger, c.connectSystem); err != nil {
		return nil, err
	}
	if !c.system.AuthRequired() {
		err = errors.New("NATS admits anybody: start it from what `spawner nats-config` prints")
	} else {
		c.admission, err = connectWithRetries(ctx, config.Logger, c.Connect)
	}
	if err == nil {
		err = admission.serve(c.admission)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Connect implements [Broker].
func (c *Cluster) Connect() (*nats.Conn, error) {
	if c.config.Secret == "" {
		return c.connect()
	}
	return c.connect(nats.UserInfo(natsconf.ControllerUser, c.key.ControllerPassword()))
}

func (c *Cluster) connectSystem() (*nats.Conn, error) {
	return c.connect(nats.UserInfo(natsconf.SystemUser, c.key.SystemPassword()))
}

func (c *Cluster) connect(options ...nats.Option) (*nats.Conn, error) {
	options = append(options, nats.Name("spawner controller"))
	if c.config.TLS != nil {
		options = append(options, nats.Secure(c.config.TLS))
	}
	conn, err := connect(c.config.URL, c.config.Logger, options...)
	if errors.Is(err, nats.ErrAuthorization) {
		return nil, fmt.Errorf("%w; --nats-secret must be the one that `spawner nats-config` was given", err)
	}
	return conn, err
}

// Close leaves the callouts to the other controllers.
func (c *Cluster) Close() {
	c.admission.Close()
	c.system.Close()
}

// MayBeHeard implements [Broker]. Asking a cluster would cost more than telling it.
func (*Cluster) MayBeHeard(string) bool { return true }

// list leaves out servers that are away, so that one dead member blocks no removal.
func (c *Cluster) list(options server.ConnzOptions) (found []*server.Connz, _ error) {
	if c.system == nil {
		return nil, nil
	}
	own, err := ask[server.ServerStatsMsg](c.system, c.system.ConnectedServerId()+".STATSZ", server.StatszEventOptions{})
	if err != nil {
		return nil, err
	}
	answers, err := c.system.SubscribeSync(c.system.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe()         //nolint:errcheck // It fails only once the connection has closed.
	request, _ := json.Marshal(options) // it holds only plain values
	if err := c.system.PublishRequest(systemRequests+"PING.CONNZ", answers.Subject, request); err != nil {
		return nil, err
	}
	for len(found) < own.Stats.ActiveServers {
		message, err := answers.NextMsg(systemTimeout)
		if errors.Is(err, nats.ErrTimeout) && len(found) > 0 {
			c.config.Logger.Warn("a NATS server did not answer; a revoked host may stay on it until its admission expires")
			break
		} else if err != nil {
			return found, err
		}
		var answer server.ServerAPIConnzResponse
		if err := json.Unmarshal(message.Data, &answer); err != nil || answer.Data == nil {
			return found, fmt.Errorf("a server answered %.200q", message.Data)
		}
		found = append(found, answer.Data)
	}
	return found, nil
}

func (c *Cluster) closeConnection(whom client) error {
	// The only refusal is that the connection has ended.
	_, err := ask[server.ServerAPIResponse](c.system, whom.server+".KICK", server.KickClientReq{CID: whom.id})
	return err
}

const systemRequests = "$SYS.REQ.SERVER."

func ask[Answer, Request any](system *nats.Conn, subject string, request Request) (answer Answer, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	message, err := system.Request(systemRequests+subject, body, systemTimeout)
	if err != nil {
		return answer, err
	}
	err = json.Unmarshal(message.Data, &answer)
	return answer, err
}
