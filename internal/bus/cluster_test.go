package bus

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/auth"
	"spawner/internal/testkit"
	"spawner/internal/testkit/natstest"
)

// contract is what must hold on every broker.
var contract = map[string]func(*testing.T, *rig){
	"only a host's own password admits it":                          onlyAHostsOwnPasswordAdmitsIt,
	"subscribers do not hold up hosts":                              subscribersDoNotHoldUpHosts,
	"a host waits while its password cannot be checked":             aHostWaitsWhileItsPasswordCannotBeChecked,
	"a removed host is thrown out and leaves no orders":             aRemovedHostIsThrownOutAndLeavesNoOrders,
	"a deleted network leaves no host and no stream":                aDeletedNetworkLeavesNoHostAndNoStream,
	"a host may touch nothing of another host or network":           aHostMayTouchNothingOfAnotherHostOrNetwork,
	"a subscriber hears its own network and says nothing":           aSubscriberHearsItsOwnNetworkAndSaysNothing,
	"the feed yields all output until it is done":                   theFeedYieldsAllOutputUntilItIsDone,
	"steered replies pass for no order, log or console input":       steeredRepliesPassForNoOrderLogOrConsoleInput,
	"a host that claims another's instance writes only its own log": aHostThatClaimsAnothersInstanceWritesOnlyItsOwnLog,
	"steered replies enter no stream of orders or output":           steeredRepliesEnterNoStreamOfOrdersOrOutput,
	"a host that fills the log stream loses only its own output":    aHostThatFillsTheLogStreamLosesOnlyItsOwnOutput,
	"streams without an inlet are refitted with what they hold":     streamsWithoutAnInletAreRefittedWithWhatTheyHold,
	"a reply subject cannot speak for another host":                 aReplySubjectCannotSpeakForAnotherHost,
	"orders resume after the consumer or the stream vanishes":       ordersResumeAfterTheConsumerOrTheStreamVanishes,
	"only an order that no host takes is stored":                    onlyAnOrderThatNoHostTakesIsStored,
	"ownership moves between controllers and back":                  ownershipMovesBetweenControllersAndBack,
	"following goes on from the tail until it is cancelled":         followingGoesOnFromTheTailUntilItIsCancelled,
}

func TestTheEmbeddedServerKeepsTheContract(t *testing.T) {
	t.Parallel()
	for name, test := range contract {
		t.Run(name, func(t *testing.T) { test(t, newRig(t)) })
	}
}

func TestAClusterKeepsTheContract(t *testing.T) {
	t.Parallel()
	cluster := natstest.Start(t, natstest.Options{TLS: true})
	for name, test := range contract {
		t.Run(name, func(t *testing.T) { test(t, newClusterRig(t, cluster)) })
		r := newClusterRig(t, cluster)
		r.resign()
		r.eventually(func() error { return DeleteStreams(t.Context(), r.conn, network) })
		r.stop()
	}
}

// replicated waits until every member holds all of a host's orders, and names their leader.
func (r *rig) replicated(host domain.HostID, orders uint64) (leader *natstest.Member) {
	r.eventually(func() error {
		stream, err := r.fleet.commands.ensure(r.t.Context())
		if err != nil {
			return err
		}
		consumer, err := stream.Consumer(r.t.Context(), string(host))
		if err != nil {
			return err
		}
		for _, copies := range []*jetstream.ClusterInfo{stream.CachedInfo().Cluster, consumer.CachedInfo().Cluster} {
			if len(copies.Replicas) != 2 || !copies.Replicas[0].Current || !copies.Replicas[1].Current {
				return fmt.Errorf("the copies are %+v", copies)
			}
		}
		if stored := stream.CachedInfo().State.Msgs; stored != orders {
			return fmt.Errorf("%d orders are stored", stored)
		}
		leads := func(s *natstest.Member) bool { return s.Name == stream.CachedInfo().Cluster.Leader }
		leader = r.cluster.Members[slices.IndexFunc(r.cluster.Members, leads)]
		return nil
	})
	return leader
}

func TestOrdersAndLogsSurviveTheLossOfAMemberWithItsStore(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, natstest.Start(t, natstest.Options{}))
	link := r.dial(r.hostConfig("alpha"))
	r.write(link, 1, 1, "before")
	r.eventually(func() error { return r.fleet.commands.ensureConsumer(t.Context(), "alpha") })
	for n := range 20 {
		order, err := encode(r.fleet.ingestPrefix.to(link.names.order(domain.Stop)), stopOrder("alpha", n))
		require.NoError(t, err)
		r.eventually(func() error {
			_, err := r.fleet.js.PublishMsg(t.Context(), order, jetstream.WithMsgID(fmt.Sprint(n)))
			return err
		})
	}
	lost := r.replicated("alpha", 20)
	lost.Wipe()

	orders := r.obey(link)
	for taken := map[domain.Order]bool{}; len(taken) < 20; {
		taken[next(t, orders)] = true
	}
	r.eventually(func() error {
		for line, err := range r.fleet.Logs(t.Context(), "alpha", instanceID(1), LogOptions{}) {
			if err != nil || line.Text == "before" {
				return err
			}
		}
		return errors.New("the log is empty")
	})

	// Two members are enough for new hosts, new networks and removals.
	_, late := r.agent("beta")
	r.requireDelivery(late, stopOrder("beta", 1))
	r.eventually(func() error { return commandStream{r.fleet.js, "other"}.ensureConsumer(t.Context(), "alpha") })
	reconnects := link.conn.Stats().Reconnects
	r.eventually(func() error { return r.broker.Disconnect(network, "alpha") })
	require.Eventually(t, func() bool { return link.conn.Stats().Reconnects > reconnects }, patience, time.Millisecond)

	lost.Start()
	r.cluster.AwaitHealthy()
	r.replicated("alpha", 0)
}

func TestAControllerAndAHostLeaveAFrozenMemberAndALogIsFollowedThroughIt(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, natstest.Start(t, natstest.Options{}))
	link, orders := r.agent("alpha")
	r.write(link, 1, 1, "before")
	lines, _ := r.follow("alpha", 1)
	assert.Equal(t, "before", next(t, lines))

	serves := func(s *natstest.Member) bool { return s.Name == r.conn.ConnectedServerName() }
	r.cluster.Members[slices.IndexFunc(r.cluster.Members, serves)].Freeze()
	require.Eventually(t, func() bool { return r.conn.Stats().Reconnects > 0 }, patience, 10*time.Millisecond)
	r.requireDelivery(orders, stopOrder("alpha", 1))
	var batch LogBatch
	batch.Add(2, "after")
	r.eventually(func() error { return link.AppendLog(t.Context(), instanceID(1), batch) })
	assert.Equal(t, "after", next(t, lines))
}

func TestHostsAreHeardWithoutJetStreamAndAllReturnsAfterEveryStoreIsLost(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, natstest.Start(t, natstest.Options{}))
	link, orders := r.agent("alpha")
	for _, member := range r.cluster.Members[1:] {
		member.Wipe()
	}
	r.resign()
	r.resign = background(t, func(ctx context.Context) error { return r.fleet.Serve(ctx, r.owner) })
	require.Eventually(t, func() bool { return link.Report(stamped(0)) == nil && len(r.owner.heard) > 0 }, patience, 10*time.Millisecond)
	// Each of these waits for JetStream in vain, and together they would outlast the test's patience.
	for range 100 {
		require.NoError(t, link.askToAttach())
	}
	require.NoError(t, link.KeepAlive(domain.KeepAlive{Report: stamped(1)}))
	for heard := (domain.Stamp{}); heard != stamped(1).Stamp; {
		heard = next(t, r.owner.heard).Stamp
	}

	r.cluster.Members[0].Wipe()
	for _, member := range r.cluster.Members {
		member.Start()
	}
	r.requireDelivery(orders, stopOrder("alpha", 1))
	r.eventually(func() error { return link.AppendLog(t.Context(), instanceID(1), LogBatch{}) })
}

func TestAClusterThatRestartsWithoutAMemberDeliversAndLaterReplicatesInFull(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, natstest.Start(t, natstest.Options{}))
	_, orders := r.agent("alpha")
	r.replicated("alpha", 0)
	for _, member := range r.cluster.Members {
		member.Kill()
	}
	for _, member := range r.cluster.Members[1:] {
		member.Start()
	}
	r.requireDelivery(orders, stopOrder("alpha", 1))

	r.eventually(func() error { return DeleteStreams(t.Context(), r.conn, network) })
	r.requireDelivery(orders, stopOrder("alpha", 2))
	r.cluster.Members[0].Start()
	r.replicated("alpha", 0)
}

func TestAHostWaitsForAControllerAndAnyOfThemAdmitsIt(t *testing.T) {
	t.Parallel()
	r := newClusterRig(t, natstest.Start(t, natstest.Options{Lone: true, TLS: true}))
	assert.Equal(t, 1, Replicas(r.conn))
	r.stop()
	brief, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	_, err := DialHost(brief, r.hostConfig("alpha"))
	require.ErrorIs(t, err, context.DeadlineExceeded, "silence is no refusal")

	first, second := newClusterRig(t, r.cluster), newClusterRig(t, r.cluster)
	first.stop()
	_, orders := second.agent("alpha")
	second.requireDelivery(orders, stopOrder("alpha", 1))
}

func TestARevokedHostThatNobodyDisconnectedLosesItsAdmission(t *testing.T) {
	t.Parallel()
	var revoked atomic.Bool
	r := &rig{t: t, cluster: natstest.Start(t, natstest.Options{Lone: true})}
	r.config = EmbeddedConfig{Logger: testkit.Logger(t), Admit: func(context.Context, domain.NetworkID, domain.HostID, string) error {
		if revoked.Load() {
			return ErrRefused
		}
		return nil
	}}
	cluster, err := dialCluster(t.Context(), r.clusterConfig(), 4*time.Second)
	require.NoError(t, err)
	defer cluster.Close()
	link := r.dial(r.hostConfig("alpha"))
	next(t, link.Reconnected())
	revoked.Store(true)
	require.Eventually(t, func() bool { return errors.Is(link.conn.LastError(), nats.ErrAuthorization) }, patience, time.Millisecond)
	assert.False(t, link.conn.IsConnected())
}

func TestAWrongSecretOrAuthorityIsNamed(t *testing.T) {
	t.Parallel()
	r := &rig{cluster: natstest.Start(t, natstest.Options{Lone: true, TLS: true}), config: EmbeddedConfig{Logger: testkit.Logger(t)}}
	for cause, spoil := range map[string]func(*ClusterConfig){
		"--nats-secret must be the one":           func(c *ClusterConfig) { c.Secret = auth.NewSecret() },
		"--nats-secret: a secret needs":           func(c *ClusterConfig) { c.Secret = "short" },
		"must hold no user or password":           func(c *ClusterConfig) { c.URL = strings.Replace(c.URL, "//", "//user:password@", 1) },
		"certificate signed by unknown authority": func(c *ClusterConfig) { c.TLS = &tls.Config{RootCAs: x509.NewCertPool()} },
	} {
		config := r.clusterConfig()
		spoil(&config)
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		_, err := DialCluster(ctx, config)
		cancel()
		assert.ErrorContains(t, err, cause)
	}
}

func TestOnlyCertificatesAreReadFromAnAuthoritysFile(t *testing.T) {
	t.Parallel()
	cluster := natstest.Start(t, natstest.Options{Lone: true, TLS: true})
	authority, err := os.ReadFile(cluster.CAFile)
	require.NoError(t, err)
	key, err := os.ReadFile(cluster.Members[0].KeyFile)
	require.NoError(t, err)
	both := filepath.Join(t.TempDir(), "both.pem")
	require.NoError(t, os.WriteFile(both, slices.Concat(key, authority), 0o600))

	read, err := ReadAuthorities(both)
	require.NoError(t, err)
	assert.Equal(t, string(authority), read)
	assert.True(t, Trust(read).RootCAs.Equal(cluster.TLS.RootCAs))
	_, err = ReadAuthorities(cluster.Members[0].KeyFile)
	assert.ErrorContains(t, err, "holds no certificate")
}

func TestAServerWithAnotherSecretCannotJoinTheCluster(t *testing.T) {
	t.Parallel()
	cluster := natstest.Start(t, natstest.Options{})
	stranger := cluster.Members[0]
	stranger.Wipe()
	stranger.Key = auth.NewKey()
	stranger.Start()
	require.Eventually(t, func() bool { return strings.Contains(stranger.Log(), "Authorization Violation") }, patience, 20*time.Millisecond)
}
