package bus

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/bus/natsconf"
)

func onlyAHostsOwnPasswordAdmitsIt(t *testing.T, r *rig) {
	for name, credential := range map[string]nats.Option{
		"anonymous":             nats.Name("nobody"),
		"no password":           nats.UserInfo("main.alpha", ""),
		"another host's":        nats.UserInfo("main.alpha", passwordOf("main", "beta")),
		"another network's":     nats.UserInfo("main.alpha", passwordOf("other", "alpha")),
		"a wildcard for a host": nats.UserInfo("main.*", passwordOf("main", "*")),
		"the system's name":     nats.UserInfo(natsconf.SystemUser, passwordOf("main", "alpha")),
		"the controller's name": nats.UserInfo(natsconf.ControllerUser, passwordOf("main", "alpha")),
	} {
		_, err := r.connect(credential)
		assert.ErrorIs(t, err, nats.ErrAuthorization, name)
	}

	config := r.hostConfig("alpha")
	config.Password = "wrong"
	_, err := DialHost(t.Context(), config)
	assert.ErrorContains(t, err, "the password of host alpha in network main was not accepted")

	r.restart(func(config *EmbeddedConfig) { config.Admit = nil })
	_, err = DialHost(t.Context(), r.hostConfig("alpha"))
	assert.ErrorIs(t, err, nats.ErrAuthorization)
}

func aHostWaitsWhileItsPasswordCannotBeChecked(t *testing.T, r *rig) {
	var tries atomic.Int32
	r.restart(func(config *EmbeddedConfig) {
		config.Admit = func(context.Context, domain.NetworkID, domain.HostID, string) error {
			if tries.Add(1) < 5 {
				return fmt.Errorf("%w: the database is away", ErrUnavailable)
			}
			return nil
		}
	})
	r.dial(r.hostConfig("alpha"))
	assert.GreaterOrEqual(t, tries.Load(), int32(5))
}

func subscribersDoNotHoldUpHosts(t *testing.T, r *rig) {
	var checking atomic.Int32
	released := make(chan struct{})
	r.restart(func(config *EmbeddedConfig) {
		config.Admit = func(_ context.Context, _ domain.NetworkID, host domain.HostID, _ string) error {
			if host != "" {
				return nil
			}
			checking.Add(1)
			<-released
			return ErrRefused
		}
	})
	var subscribers sync.WaitGroup
	defer subscribers.Wait()
	defer close(released)
	for range hostsAtOnce + 1 {
		subscribers.Go(func() {
			_, err := r.connect(nats.UserInfo("main", "wrong"))
			assert.Error(t, err)
		})
	}
	require.Eventually(t, func() bool { return checking.Load() >= subscribersAtOnce }, patience, time.Millisecond)
	r.dial(r.hostConfig("alpha"))
	assert.EqualValues(t, subscribersAtOnce, checking.Load())
}

func aRemovedHostIsThrownOutAndLeavesNoOrders(t *testing.T, r *rig) {
	var revoked atomic.Bool
	refusals := make(chan domain.HostID, 1000)
	r.restart(func(config *EmbeddedConfig) {
		config.Admit = func(_ context.Context, _ domain.NetworkID, host domain.HostID, _ string) error {
			if revoked.Load() {
				refusals <- host
				return ErrRefused
			}
			return nil
		}
	})
	links := []*HostLink{r.dial(r.hostConfig("alpha")), r.dial(r.hostConfig("alpha"))}
	_, neighbour := r.agent("beta")
	r.fleet.Send(stopOrder("alpha", 1))
	require.NoError(t, r.fleet.commands.ensureConsumer(t.Context(), "alpha"))
	r.requireDelivery(neighbour, stopOrder("beta", 1))

	revoked.Store(true)
	require.NoError(t, r.broker.Disconnect(network, "alpha"))
	require.NoError(t, r.fleet.Forget(t.Context(), "alpha"))
	require.NoError(t, r.fleet.Forget(t.Context(), "alpha"), "it can be repeated")

	for _, link := range links {
		require.Eventually(t, link.conn.IsReconnecting, patience, time.Millisecond)
		assert.Equal(t, domain.HostID("alpha"), next(t, refusals))
		assert.ErrorIs(t, link.Report(stamped(1)), ErrUnavailable)
	}
	r.requireDelivery(neighbour, stopOrder("beta", 2))
	stream, err := r.fleet.commands.js.Stream(t.Context(), "main_commands")
	require.NoError(t, err)
	_, err = stream.Consumer(t.Context(), "alpha")
	assert.ErrorIs(t, err, jetstream.ErrConsumerNotFound)
	_, err = stream.GetLastMsgForSubject(t.Context(), namesOf(network, "alpha").orders())
	assert.ErrorIs(t, err, jetstream.ErrMsgNotFound)
}

func aDeletedNetworkLeavesNoHostAndNoStream(t *testing.T, r *rig) {
	var deleted atomic.Bool
	r.restart(func(config *EmbeddedConfig) {
		config.Admit = func(_ context.Context, of domain.NetworkID, _ domain.HostID, _ string) error {
			if of == network && deleted.Load() {
				return ErrRefused
			}
			return nil
		}
	})
	links := []*HostLink{r.dial(r.hostConfig("alpha")), r.dial(r.hostConfig("beta"))}
	elsewhere := r.hostConfig("alpha")
	elsewhere.Network = network + "-2"
	spared := r.dial(elsewhere)
	_, err := EnsureStream(t.Context(), r.fleet.js, jetstream.StreamConfig{
		Name: EventStream(network), Subjects: []string{EventSubject(network)},
	})
	require.NoError(t, err)

	deleted.Store(true)
	r.resign()
	require.NoError(t, r.broker.DisconnectNetwork(network))
	for range 2 {
		r.eventually(func() error { return DeleteStreams(t.Context(), r.conn, network) })
	}

	for _, link := range links {
		require.Eventually(t, link.conn.IsReconnecting, patience, time.Millisecond)
	}
	require.NoError(t, spared.conn.Flush())
	assert.Zero(t, spared.conn.Stats().Reconnects)
	account, err := r.fleet.js.AccountInfo(t.Context())
	require.NoError(t, err)
	assert.Zero(t, account.Streams)
}

func TestTLSIsMandatoryAtBothEndsOnceItIsSet(t *testing.T) {
	issuer := httptest.NewTLSServer(nil) // for its certificate
	issuer.Close()
	trusted := x509.NewCertPool()
	trusted.AddCert(issuer.Certificate())
	r := newRig(t)
	config := r.hostConfig("alpha")
	config.TLS = &tls.Config{RootCAs: trusted}
	_, err := DialHost(t.Context(), config)
	require.ErrorIs(t, err, nats.ErrSecureConnWanted)

	r.restart(func(config *EmbeddedConfig) { config.TLS = &tls.Config{Certificates: issuer.TLS.Certificates} })
	link := r.dial(config)
	_, err = link.conn.TLSConnectionState()
	require.NoError(t, err)
	r.requireDelivery(r.obey(link), stopOrder("alpha", 1))

	config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	_, err = DialHost(t.Context(), config)
	require.ErrorContains(t, err, "certificate signed by unknown authority")

	config.Host, config.Password = "local", passwordOf(network, "local")
	config.URL, config.Embedded = "", r.server
	r.requireDelivery(r.obey(r.dial(config)), stopOrder("local", 1))
}
