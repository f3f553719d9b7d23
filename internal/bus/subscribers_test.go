package bus

import (
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func aSubscriberHearsItsOwnNetworkAndSaysNothing(t *testing.T, r *rig) {
	for user, password := range map[string]string{
		"main": passwordOf("other", ""), "main.": passwordOf(network, ""), "main.alpha": passwordOf(network, ""),
	} {
		_, err := r.connect(nats.UserInfo(user, password))
		require.ErrorIs(t, err, nats.ErrAuthorization, user)
	}
	violations, closed := make(chan error, 1), make(chan struct{}, 1)
	conn, err := r.connect(nats.UserInfo("main", passwordOf(network, "")), nats.NoReconnect(),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { violations <- err }),
		nats.ClosedHandler(func(*nats.Conn) { closed <- struct{}{} }))
	require.NoError(t, err)
	defer conn.Close()

	for _, subject := range []string{"main.event.group.created", "main.serverhost.alpha.stop", "$JS.API.STREAM.INFO.main_logs"} {
		require.NoError(t, conn.Publish(subject, nil))
		require.ErrorContains(t, next(t, violations), `Permissions Violation for Publish to "`+subject)
	}
	for _, subject := range []string{
		">", "*.event.>", "other.event.>", "main.>", "main.events", "main.serverhost.>", "main.internal.>", "_INBOX.>",
	} {
		_, err := conn.SubscribeSync(subject)
		require.NoError(t, err)
		require.ErrorContains(t, next(t, violations), `Permissions Violation for Subscription to "`+subject)
	}
	for pattern, subject := range map[string]string{
		"main.event.>":         AnnouncementSubject(network, "persistent-server", "started"),
		"main.server.*.status": ServerStatusSubject(network, instanceID(1)),
	} {
		heard := make(chan *nats.Msg, 4096)
		_, err := conn.ChanSubscribe(pattern, heard)
		require.NoError(t, err)
		r.eventually(func() error { // in a cluster, interest takes a moment to spread
			if err := r.conn.Publish(subject, nil); err != nil || len(heard) > 0 {
				return err
			}
			return nats.ErrNoResponders
		})
		assert.Equal(t, subject, next(t, heard).Subject)
	}

	host := r.dial(r.hostConfig("alpha"))
	require.NoError(t, r.broker.DisconnectSubscribers(network))
	next(t, closed)
	require.NoError(t, r.broker.DisconnectNetwork("controller"))
	for _, spared := range []*nats.Conn{host.conn, r.conn} {
		require.NoError(t, spared.Flush())
		assert.Zero(t, spared.Stats().Reconnects)
	}
}

func theFeedYieldsAllOutputUntilItIsDone(t *testing.T, r *rig) {
	link := r.dial(r.hostConfig("alpha"))
	for n, text := range []string{"before a handover", "after it"} {
		r.write(link, 1, Cursor(n+1), text)
		var output []Output
		for feed := r.fleet.Feed(); len(output) == 0; feed.Done() {
			r.eventually(func() (err error) { output, err = feed.Take(t.Context()); return err })
		}
		assert.Equal(t, []Output{{"alpha", instanceID(1), output[0].Time, []NumberedLine{{Cursor(n + 1), text}}}}, output)
	}
}
