package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/postgres"
	"spawner/internal/testkit"
	"spawner/internal/testkit/natstest"
	"spawner/internal/testkit/relay"
)

const (
	sharedSecret = "the-secret-of-the-default-network"
	adminToken   = "the-token-of-the-administrator"
)

// database is a PostgreSQL that a test may crash, copy and promote.
type database struct {
	*postgres.Supervisor
	t   testing.TB
	dir string
}

func newDatabaseDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "e2e-pg-") // short, so that the socket's path never changes
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(dir)) })
	return dir
}

func startDatabase(t testing.TB, dir string) *database {
	d := &database{t: t, dir: dir}
	d.start()
	t.Cleanup(func() { assert.NoError(t, d.Stop()) })
	return d
}

func (d *database) start() {
	server, err := postgres.Start(d.t.Context(), postgres.Config{Dir: d.dir, Logger: testkit.Logger(d.t)})
	require.NoError(d.t, err)
	d.Supervisor = server
}

func (d *database) socket() string {
	config, err := pgx.ParseConfig(d.URL())
	require.NoError(d.t, err)
	return filepath.Join(config.Host, ".s.PGSQL.5432")
}

// crash makes it quit without a checkpoint. Its supervisor starts it again.
func (d *database) crash() {
	lock, err := os.ReadFile(d.socket() + ".lock")
	require.NoError(d.t, err)
	first, _, _ := strings.Cut(string(lock), "\n")
	pid, err := strconv.Atoi(first)
	require.NoError(d.t, err)
	require.NoError(d.t, syscall.Kill(pid, syscall.SIGQUIT))
}

func (d *database) exec(sql string) {
	conn, err := pgx.Connect(d.t.Context(), d.URL())
	require.NoError(d.t, err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(d.t.Context(), sql)
	require.NoError(d.t, err)
}

func databaseURL(links ...*relay.Relay) string {
	var hosts []string
	for _, link := range links {
		hosts = append(hosts, link.Address())
	}
	return "postgres://spawner@" + strings.Join(hosts, ",") + "/postgres?sslmode=disable"
}

// installation is several controllers with the PostgreSQL and NATS that they share.
type installation struct {
	*site
	database *database
	nats     *natstest.Cluster
	replicas []*replica
	flags    []string
	hostDirs map[domain.HostID]string
}

// replica is one controller. It reaches the database, and the others reach it, through relays.
type replica struct {
	*process
	name, listen, data string
	toDatabase, toPeer *relay.Relay
}

func (r *replica) url() string { return "http://" + r.listen }

func newInstallation(s *site, nats natstest.Options, flags ...string) *installation {
	return newInstallationOn(startDatabase(s.t, newDatabaseDir(s.t)), s, nats, flags...)
}

func newInstallationOn(db *database, s *site, nats natstest.Options, flags ...string) *installation {
	return &installation{site: s, database: db, nats: natstest.Start(s.t, nats), flags: flags, hostDirs: map[domain.HostID]string{}}
}

// addReplicas starts them at the same moment, and returns once all are up.
func (i *installation) addReplicas(count int) {
	for range count {
		r := &replica{name: fmt.Sprintf("c%d", len(i.replicas)+1), listen: newAddress(), data: filepath.Join(i.t.TempDir(), "data")}
		r.toDatabase, r.toPeer = relay.Start(i.t, "unix", i.database.socket()), relay.Start(i.t, "tcp", r.listen)
		i.replicas = append(i.replicas, r)
		i.launch(r)
	}
	for _, r := range i.replicas {
		r.await(i.t, "Spawner is up")
	}
}

func (i *installation) launch(r *replica) {
	r.process = start(i.t, slices.Concat([]string{
		"SPAWNER_NETWORK_SECRET=" + sharedSecret, "SPAWNER_ADMIN_TOKEN=" + adminToken,
		"controller", "--name", r.name, "--dir", i.dir, "--data-dir", r.data, "--listen", r.listen, "--peer-url", "http://" + r.toPeer.Address(),
		"--database-url", databaseURL(r.toDatabase), "--nats-url", i.nats.URL(), "--nats-secret", i.nats.Secret,
	}, i.flags)...)
}

func (i *installation) restart(r *replica) {
	i.launch(r)
	r.await(i.t, "Spawner is up")
}

// urls lists every replica, from the nth on.
func (i *installation) urls(n int) string {
	var urls []string
	for offset := range i.replicas {
		urls = append(urls, i.replicas[(n+offset)%len(i.replicas)].url())
	}
	return strings.Join(urls, ",")
}

func operatorAt(urls string) client.Config {
	return client.Config{URL: urls, Network: domain.DefaultNetwork, Secret: sharedSecret, Patience: patience}
}

func (i *installation) operator() *client.Client { return connect(i.t, operatorAt(i.urls(0))) }

func (i *installation) clientFlags() []string {
	return []string{"--url", i.urls(0), "--network-secret", sharedSecret}
}

// joinHost starts an agent, which knows every controller from its token alone.
func (i *installation) joinHost(operator *client.Client, id domain.HostID) *process {
	invitation, err := operator.AddHost(i.t.Context(), id)
	require.NoError(i.t, err)
	i.hostDirs[id] = newDataDir(i.t)
	joining := []string{"agent", "--join", invitation.Token, "--data-dir", i.hostDirs[id]}
	agent := start(i.t, slices.Concat(joining, agentFlags(newPortRange()))...)
	agent.await(i.t, "takes orders")
	return agent
}

// owner waits until all replicas live and follow, and one owns the network.
func (i *installation) owner(operator *client.Client) (owner *replica) {
	eventually(i.t, func(c *assert.CollectT) {
		cluster, err := operator.Cluster(i.t.Context())
		require.NoError(c, err)
		require.Len(c, cluster.Controllers, len(i.replicas))
		require.False(c, slices.ContainsFunc(cluster.Controllers, func(c wire.Controller) bool { return !c.Following }))
		n := slices.IndexFunc(i.replicas, func(r *replica) bool { return r.name == cluster.Owner })
		require.GreaterOrEqual(c, n, 0)
		owner = i.replicas[n]
	})
	return owner
}

func (i *installation) other(than *replica) *replica {
	return i.replicas[(slices.Index(i.replicas, than)+1)%len(i.replicas)]
}

// waitingRoom is a minigame whose tickets stay queued, since its server fits no host.
func waitingRoom(id domain.GroupID) files {
	return files{
		"templates/huge/variant.yml": "id: huge\nrevision: 1\ndocker: {image: 'huge:1', memory: 900G, cpu: 1}\ncommand: [sh]\n",
		"groups/" + string(id) + ".yml": fmt.Sprintf(`id: %s
type: minigame
variants: [{id: huge}]
capacity: {minimum_instances: 0, maximum_instances: 1, minimum_warm_instances: 0, maximum_warm_instances: 1}
matchmaking: {minimum_players: 2, maximum_players: 2, team_count: 2, team_size: 1}
`, id),
	}
}
