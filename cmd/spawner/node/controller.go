package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"spawner/agent"
	"spawner/api"
	"spawner/api/client"
	"spawner/api/journal"
	"spawner/api/wire"
	"spawner/cmd/spawner/backup"
	"spawner/cmd/spawner/netdir"
	"spawner/controller"
	"spawner/controller/cluster"
	"spawner/controller/health"
	"spawner/controller/installation"
	"spawner/controller/secrets"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/auth"
	"spawner/internal/database"
	"spawner/internal/datadir"
	"spawner/internal/disk"
	"spawner/internal/version"
)

// ControllerConfig describes the controller's role.
type ControllerConfig struct {
	// Name defaults to the machine's, with the API's port.
	Name string
	// Dir holds the groups/ and templates/ of the default network, or is empty if they come from elsewhere.
	Dir     string
	DataDir datadir.Dir
	Listening
	// Without these, the controller runs a private PostgreSQL and an embedded NATS.
	DatabaseURL, NATSURL string
	// NATSSecret and NATSCAFile go with NATSURL; see [bus.ClusterConfig].
	NATSSecret, NATSCAFile string
	// The first start gives the default network this secret and the administrator this token, or draws them.
	Secret, AdminToken string
	// ResetAdminToken does so for the token again.
	ResetAdminToken bool
	controller.Options
	// SecretKeys outrank the key that the database itself holds.
	SecretKeys []secrets.Key
	// Ready, if set, is called once the API answers.
	Ready func(Entrance)
}

// Entrance is how to reach a controller that has just started.
type Entrance struct {
	datadir.Address
	// Dashboard logs one browser in, if this is `up`. A lone controller's output tends to end up in shared logs.
	Dashboard string `json:"dashboard"`
}

// RunController runs a controller until ctx ends.
func RunController(ctx context.Context, config ControllerConfig, logger *slog.Logger) error {
	return run(ctx, logger, func(n *node) error {
		c, err := prepareController(n, config)
		if err == nil {
			err = c.start()
		}
		if err == nil {
			c.declareReady(wire.DashboardPath(domain.DefaultNetwork))
		}
		return err
	})
}

// controllerNode is the parts of the controller's role.
type controllerNode struct {
	*node
	config    ControllerConfig
	name      string
	files     *netdir.Directory
	endpoints *endpoints
	journal   *journal.Journal
	metrics   *prometheus.Registry

	pool, ownersPool *pgxpool.Pool
	installation     *installation.Installation
	revocations      *installation.Revocations
	secrets          *secrets.Store
	conn             *nats.Conn
	replica          *controller.Replica
	// network is the default one.
	network *controller.Network
}

// prepareController makes the checks that must come before anything is changed.
func prepareController(n *node, config ControllerConfig) (c *controllerNode, err error) {
	config.ArchiveDir = cmp.Or(config.ArchiveDir, config.DataDir.Archives())
	config.Backups.Headroom = cmp.Or(config.Backups.Headroom, agent.DefaultDiskHeadroom)
	config.Settings.Version = domain.Version(version.String())
	c = &controllerNode{node: n, config: config, journal: new(journal.Journal), metrics: prometheus.NewRegistry()}
	n.logger = slog.New(slog.NewMultiHandler(n.logger.Handler(), slog.NewTextHandler(c.journal, nil)))
	c.metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for variable, secret := range map[string]string{"SPAWNER_NETWORK_SECRET": config.Secret, "SPAWNER_ADMIN_TOKEN": config.AdminToken} {
		if err := auth.CheckSecret(secret); secret != "" && err != nil {
			return nil, fmt.Errorf("%s: %w", variable, err)
		}
	}
	if err := domain.CheckConfigID(config.Name); config.Name != "" && err != nil {
		return nil, fmt.Errorf("--name: %w", err)
	}
	if err := checkOpenNATS(config.NATSURL, config.NATSSecret); err != nil {
		return nil, err
	}
	if config.Dir != "" {
		if c.files, err = netdir.Load(config.Dir); err != nil {
			return nil, err
		}
	}
	disk.Reserve(config.DataDir.Reserve()).SpendIfFull() // or neither the lock nor PostgreSQL could be written
	lock, err := config.DataDir.Lock(datadir.ControllerRole)
	if err != nil {
		return nil, err
	}
	n.atEnd(lock.Release)
	if c.endpoints, err = listen(config.Listening); err != nil {
		return nil, err
	}
	n.atEnd(func() { _ = c.endpoints.listener.Close() }) // serving closes it too
	c.name = cmp.Or(config.Name, fmt.Sprintf("%s:%d", machineName(), c.endpoints.bound.Port()))
	return c, nil
}

func (c *controllerNode) start() (err error) {
	c.background(paceCollector)
	if err := c.openPools(); err != nil {
		return err
	}
	if c.installation, err = installation.Open(c.ctx, c.pool); err != nil {
		return err
	}
	if c.secrets, err = secrets.Open(c.ctx, c.pool, append(c.config.SecretKeys, secrets.NewKey(c.installation.Key.Bytes()))); err != nil {
		return err
	}
	c.endpoints.identity = c.installation.Identity
	if c.revocations, err = c.installation.OpenRevocations(c.ctx, c.config.DataDir); err != nil {
		return err
	}
	if err := c.settleSecrets(); err != nil {
		return err
	}
	if err := c.openBus(); err != nil {
		return err
	}
	if redis := c.config.Redis; redis != nil {
		c.atEnd(redis.Close)
	}
	if err := c.joinCluster(); err != nil {
		return err
	}
	if err := c.serve(); err != nil {
		return err
	}
	c.atEnd(c.handOver)
	if c.network, err = c.replica.AwaitNetwork(c.ctx, domain.DefaultNetwork); err != nil {
		return err
	}
	return c.syncFiles(c.network)
}

func (c *controllerNode) joinCluster() (err error) {
	e := c.endpoints
	url, _ := e.Address()
	ownDisk, err := c.ownDisk()
	if err != nil {
		return err
	}
	peers := client.NewHTTPClient(e.identity.Pin())
	watched := health.Config{Controller: c.name, Dir: c.config.DataDir, Conn: c.conn, Embedded: e.embedded, Logger: c.logger}
	if c.config.DatabaseURL == "" {
		watched.OwnDatabase = c.pool
	}
	c.replica, err = controller.Join(c.ctx, controller.Config{
		Options: c.config.Options, LayersDir: c.config.DataDir.Layers(),
		Self: cluster.Controller{
			Name: c.name, URL: url, PeerURL: cmp.Or(e.PeerURL, e.own().URL), Version: version.String(), OwnBus: e.embedded != nil,
			Format: eventstore.Format(),
		},
		Pool: c.pool, OwnersPool: c.ownersPool, Installation: c.installation, Revocations: c.revocations, Secrets: c.secrets,
		Broker: e.broker, Conn: c.conn, Health: health.NewWatch(watched),
		Peers:   &controller.Peers{Client: peers, Token: c.installation.Key.PeerToken()},
		OwnDisk: ownDisk, DialPeer: c.backupPeers(peers), WriteBackup: c.writeBackup,
		Metrics: c.metrics, Logger: c.logger,
	})
	if err == nil {
		c.prepareBackups()
		c.background(c.replica.Member.Run)
		c.background(c.replica.Run)
	}
	return err
}

func (c *controllerNode) declareReady(dashboardPath string) {
	c.replica.Admit()
	if c.config.Ready != nil {
		local := c.endpoints.local()
		c.config.Ready(Entrance{local, local.URL + dashboardPath})
	}
}

func (c *controllerNode) openPools() (err error) {
	if c.pool, err = c.openDatabase(c.config.DataDir, c.config.DatabaseURL, database.Open); err != nil {
		return err
	}
	if c.ownersPool, err = pgxpool.NewWithConfig(c.ctx, c.pool.Config()); err == nil {
		c.atEnd(c.ownersPool.Close)
	}
	return err
}

func (c *controllerNode) writeBackup(ctx context.Context, w io.Writer) error {
	return backup.Write(ctx, w, c.pool, c.config.DataDir, c.logger)
}

func (c *controllerNode) serve() error {
	e := c.endpoints
	if err := c.config.DataDir.SaveAddress(e.local()); err != nil {
		return err
	}
	c.background(func(ctx context.Context) error {
		server := &http.Server{
			Handler: api.New(ctx, api.Config{
				Installation: c.installation,
				Secrets:      c.secrets,
				Replica:      c.replica,
				Endpoints:    e,
				WriteBackup:  c.writeBackup,
				Journal:      c.journal,
				Metrics:      c.metrics,
				Settings:     c.config.Settings,
				Logger:       c.logger,
			}),
			MaxHeaderBytes: api.HeaderLimit,
			ReadTimeout:    30 * time.Second,
			IdleTimeout:    2 * time.Minute,
			ErrorLog:       slog.NewLogLogger(c.logger.Handler(), slog.LevelDebug),
		}
		failed := make(chan error, 1)
		go func() { failed <- server.Serve(e.accepting()) }()
		select {
		case err := <-failed:
			return fmt.Errorf("serve the API: %w", err)
		case <-ctx.Done():
		}
		finishing, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if server.Shutdown(finishing) != nil {
			_ = server.Close() // the listener is closed already
		}
		return nil
	})
	return nil
}

// handOverLimit bounds a graceful stop. After it the others take over as from a crash.
const handOverLimit = 15 * time.Second

func (c *controllerNode) handOver() {
	ctx, cancel := context.WithTimeout(context.Background(), handOverLimit)
	defer cancel()
	if err := c.replica.Leave(ctx); err != nil {
		c.logger.Warn("no other controller took over in time")
	}
}
