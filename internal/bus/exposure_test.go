package bus

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/stretchr/testify/require"

	"spawner/internal/testkit"
)

// plainServer stays on loopback, whatever it tells its clients that it listens on.
func plainServer(t *testing.T, address string, options server.Options) (stop func()) {
	listen, err := net.ResolveTCPAddr("tcp", address)
	require.NoError(t, err)
	options.Host, options.Port, options.NoSigs = "127.0.0.1", listen.Port, true
	plain, err := server.NewServer(&options)
	require.NoError(t, err)
	plain.Start()
	stop = func() {
		plain.Shutdown()
		plain.WaitForShutdown()
	}
	t.Cleanup(stop)
	require.True(t, plain.ReadyForConnections(patience))
	return stop
}

func TestANATSThatAdmitsAnybodyFromBeyondLoopbackIsRefused(t *testing.T) {
	t.Parallel()
	users := []*server.User{{Username: "me", Password: "mine"}}
	for name, test := range map[string]struct {
		options server.Options
		login   string
		want    error
	}{
		"loopback":              {},
		"localhost":             {options: server.Options{ClientAdvertise: "localhost"}},
		"every address":         {options: server.Options{ClientAdvertise: "0.0.0.0"}, want: errExposed},
		"every IPv6 address":    {options: server.Options{ClientAdvertise: "[::]:4222"}, want: errExposed},
		"a password of its own": {options: server.Options{ClientAdvertise: "0.0.0.0", Users: users}, login: "me:mine@"},
		"an optional password": {
			options: server.Options{ClientAdvertise: "0.0.0.0", Users: users, NoAuthUser: "me"}, login: "me:mine@", want: errExposed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			address, logger := testkit.FreeAddress(t), testkit.Logger(t)
			plainServer(t, address, test.options)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			url := "nats://" + test.login + address

			cluster, err := DialCluster(ctx, ClusterConfig{URL: url, Logger: logger})
			require.NoError(t, err)
			conn, err := cluster.Connect()
			require.ErrorIs(t, err, test.want)
			conn.Close()

			link, err := DialHost(ctx, HostConfig{URL: url, Network: network, Host: "alpha", Logger: logger})
			require.ErrorIs(t, err, test.want)
			require.NoError(t, ctx.Err(), "a refusal does not wait")
			if err == nil {
				link.Close()
			}
		})
	}
}

func TestAHostStaysAwayFromANATSThatComesBackExposed(t *testing.T) {
	t.Parallel()
	address := testkit.FreeAddress(t)
	stop := plainServer(t, address, server.Options{})
	link, err := DialHost(t.Context(), HostConfig{URL: "nats://" + address, Network: network, Host: "alpha", Logger: testkit.Logger(t)})
	require.NoError(t, err)
	defer link.Close()

	stop()
	stop = plainServer(t, address, server.Options{ClientAdvertise: "0.0.0.0"})
	require.Eventually(t, func() bool { return errors.Is(link.conn.LastError(), errExposed) }, patience, time.Millisecond)
	require.False(t, link.conn.IsConnected())

	stop()
	plainServer(t, address, server.Options{})
	require.Eventually(t, link.conn.IsConnected, patience, time.Millisecond)
}
