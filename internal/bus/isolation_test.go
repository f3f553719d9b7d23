package bus

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func aHostMayTouchNothingOfAnotherHostOrNetwork(t *testing.T, r *rig) {
	violations := make(chan error, 1)
	conn, err := r.connect(nats.UserInfo("main.alpha", passwordOf("main", "alpha")),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { violations <- err }))
	require.NoError(t, err)
	defer conn.Close()

	for _, subject := range []string{
		"main.internal.serverhost.beta.keep-alive", "main.internal.serverhost.alpha-2.report", "other.internal.serverhost.alpha.report",
		"main.serverhost.beta.stop", "main.serverhost.alpha.start", "main.events", "main.server.x.stopped", "_INBOX_HOST.main.beta.x",
		"$JS.API.CONSUMER.MSG.NEXT.main_commands.beta", "$JS.API.CONSUMER.MSG.NEXT.other_commands.alpha",
		"$JS.API.CONSUMER.INFO.main_commands.beta", "$JS.ACK.main_commands.beta.1.1.1.1.0",
		"$JS.API.CONSUMER.CREATE.main_commands.alpha", "$JS.API.STREAM.MSG.GET.main_commands", "$JS.API.DIRECT.GET.main_events",
		"$JS.API.STREAM.DELETE.main_commands", "$SYS.REQ.USER.AUTH",
		"main.internal.serverhost.beta.ask.credentials", "other.internal.serverhost.alpha.ask.credentials",
		"main.internal.serverhost.beta.log.x", "other.internal.serverhost.alpha.log.x", "$JS.API.STREAM.MSG.GET.main_logs",
		"$JS.API.STREAM.PURGE.main_logs", "$JS.API.STREAM.INFO.main_logs", "$JS.API.CONSUMER.CREATE.main_logs.alpha",
		"main.internal.console.beta", "other.internal.console.alpha", "main.internal.serverhost.beta.answer.x",
		"$JS.ACK.other_commands.alpha.1.1.1.1.0", "other.serverhost.alpha.stop",
		"main.internal.roll-call", "$SYS.REQ.SERVER.PING.CONNZ", "$SYS.REQ.ACCOUNT.PING.CONNZ",
	} {
		require.NoError(t, conn.Publish(subject, nil))
		require.ErrorContains(t, next(t, violations), `Permissions Violation for Publish to "`+subject)
	}
	for _, subject := range []string{
		">", "_INBOX.>", "_INBOX_HOST.main.*.>", "_INBOX_HOST.main.beta.>", "_INBOX_HOST.other.alpha.>",
		"main.serverhost.beta.*", "main.internal.>", "main.events", "$SYS.REQ.USER.AUTH",
		"main.internal.serverhost.beta.report", "main.internal.serverhost.beta.keep-alive", "main.internal.serverhost.beta.ask.credentials",
		"main.internal.serverhost.beta.log.*", "main.internal.console.*", "main.internal.console.beta", "other.internal.console.alpha",
		"other.internal.roll-call", "$JSC.>", "$NRG.>",
	} {
		_, err := conn.SubscribeSync(subject)
		require.NoError(t, err)
		require.ErrorContains(t, next(t, violations), `Permissions Violation for Subscription to "`+subject)
	}
}

// steer has the server send what a host may ask for to a subject that it may not
// publish on: the description of its consumer, an empty pull's status,
// and one of its own orders, which bears the protocol's header.
func (r *rig) steer(link *HostLink, target string) {
	r.t.Helper()
	require.NoError(r.t, r.fleet.commands.ensureConsumer(r.t.Context(), link.host))
	consumer := link.names.stream() + "." + link.names.consumer()
	watcher, err := r.conn.SubscribeSync(target)
	require.NoError(r.t, err)
	require.NoError(r.t, r.conn.Flush())
	ask := func(subject, body string) {
		require.NoError(r.t, link.conn.PublishRequest(subject, target, []byte(body)))
		_, err := watcher.NextMsg(patience)
		require.NoError(r.t, err, subject)
	}
	r.eventually(func() error { // a cluster drops requests while a member has not heard of the consumer's leader
		require.NoError(r.t, link.conn.PublishRequest("$JS.API.CONSUMER.INFO."+consumer, target, nil))
		_, err := watcher.NextMsg(time.Second)
		return err
	})
	ask("$JS.API.CONSUMER.MSG.NEXT."+consumer, `{"batch": 1, "no_wait": true}`)
	// The owner answers a log batch only in its sender's inbox.
	batch := newMessage(link.names.log("own"), nil)
	batch.Reply = target
	require.NoError(r.t, link.conn.PublishMsg(batch))
	r.fleet.Send(stopOrder(link.host, 1))
	ask("$JS.API.CONSUMER.MSG.NEXT."+consumer, "1")
}

func steeredRepliesPassForNoOrderLogOrConsoleInput(t *testing.T, r *rig) {
	beta, orders := r.agent("beta")
	typed := r.serveConsoles(beta)

	r.steer(r.dial(r.hostConfig("alpha")), beta.names.console())
	require.NoError(t, r.fleet.Console(t.Context(), "beta", instanceID(1), "say real"))
	assert.Equal(t, "say real", next(t, typed))

	r.steer(r.dial(r.hostConfig("gamma")), beta.names.log(token(instanceID(1))))
	r.write(beta, 1, 1, "real")
	assert.Equal(t, []string{"real"}, r.read("beta", 1, LogOptions{}))

	r.steer(r.dial(r.hostConfig("delta")), beta.names.order(domain.Stop))
	r.fleet.Send(stopOrder("beta", 2))
	assert.Equal(t, stopOrder("beta", 2), next(t, orders))

	r.steer(r.dial(r.hostConfig("epsilon")), beta.names.topicSubject(topicReport))
	require.NoError(t, beta.Report(stamped(1)))
	assert.Equal(t, stamped(1).Stamp, next(t, r.owner.heard).Stamp)
}

func aHostThatClaimsAnothersInstanceWritesOnlyItsOwnLog(t *testing.T, r *rig) {
	r.write(r.dial(r.hostConfig("alpha")), 1, 1<<40, "forged")
	r.write(r.dial(r.hostConfig("beta")), 1, 1, "real")
	assert.Equal(t, []string{"real"}, r.read("beta", 1, LogOptions{}))
}

func aReplySubjectCannotSpeakForAnotherHost(t *testing.T, r *rig) {
	alpha, _ := r.agent("alpha")
	beta := r.dial(r.hostConfig("beta"))
	watcher, err := r.conn.SubscribeSync(beta.names.topicSubject(topicKeepAlive))
	require.NoError(t, err)
	require.NoError(t, r.conn.Flush())

	// The server's own answer does land on the subject, and would parse as an empty inventory.
	require.NoError(t, alpha.conn.PublishRequest("$JS.API.CONSUMER.INFO.main_commands.alpha", watcher.Subject, nil))
	_, err = watcher.NextMsg(patience)
	require.NoError(t, err)
	require.NoError(t, beta.Report(stamped(1)))
	assert.Equal(t, stamped(1).Stamp, next(t, r.owner.heard).Stamp)

	request, err := encode(alpha.names.topicSubject(topicCredentials), credentialsRequest{Instance: instanceID(1)})
	require.NoError(t, err)
	for _, request.Reply = range []string{watcher.Subject, "_INBOX_HOST.main.alpha-2.x", ""} {
		err := r.fleet.answer(t.Context(), hostMessage{Msg: request, host: "alpha"}, r.owner)
		assert.ErrorContains(t, err, "is not the sender's own")
	}
}

func TestNoIDWidensASubject(t *testing.T) {
	assert.Equal(t, "main.serverhost.host-1.start", namesOf(network, "host-1").order(domain.Start))
	assert.Equal(t, "main.internal.serverhost.host-1.keep-alive", namesOf(network, "host-1").topicSubject(topicKeepAlive))
	assert.Equal(t, "main.server.0000000000000001.status", ServerStatusSubject(network, instanceID(1)))
	for _, id := range []string{"", "*", ">", "a.b", "a b", "a\r\nPUB x", "é"} {
		assert.Regexp(t, `^main\.server\.[%\w]+\.stopped$`, ServerStoppedSubject(network, domain.InstanceID(id)))
		assert.Regexp(t, `^main\.serverhost\.[%\w]+\.[%\w]+$`, namesOf(network, domain.HostID(id)).order(domain.Operation(id)))
		assert.Regexp(t, `^[%\w]+\.events$`, EventSubject(domain.NetworkID(id)))
	}
}
