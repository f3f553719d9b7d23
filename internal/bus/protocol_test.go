package bus

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

func TestOrdersReachOnlyTheirHostInOrderEvenIfItComesLate(t *testing.T) {
	r := newRig(t)
	_, early := r.agent("early")
	for n := range 1000 {
		r.fleet.Send(stopOrder("late", n))
		r.fleet.Send(stopOrder("early", n))
	}
	for n := range 1000 {
		require.Equal(t, stopOrder("early", n), next(t, early))
	}
	_, late := r.agent("late")
	for n := range 1000 {
		require.Equal(t, stopOrder("late", n), next(t, late))
	}
	require.Eventually(t, func() bool {
		stream, err := r.fleet.commands.js.Stream(t.Context(), "main_commands")
		return err == nil && stream.CachedInfo().State.Msgs == 0
	}, patience, 5*time.Millisecond, "acknowledged orders leave the stream")
}

func TestAnAgentInTheSameProcessNeedsNoSocket(t *testing.T) {
	r := newRig(t)
	r.restart(func(config *EmbeddedConfig) { config.Listen = "" })
	assert.Empty(t, r.server.URL())

	config := r.hostConfig("local")
	config.URL, config.Embedded = "", r.server
	orders := r.obey(r.dial(config))
	start := domain.Order{
		Operation: domain.Start, Host: "local", Instance: instanceID(1), Group: "lobby",
		Variant: &domain.Variant{ID: "paper"}, Grace: domain.Second,
	}
	r.fleet.Send(start)
	assert.Equal(t, start, next(t, orders))
}

func TestAHostDiscardsWhatIsNotItsOwnValidOrder(t *testing.T) {
	r := newRig(t)
	_, orders := r.agent("alpha")
	names := namesOf(network, "alpha")
	require.NoError(t, r.conn.Publish(r.fleet.ingestPrefix.to(names.order(domain.Stop)), []byte("junk")))
	require.NoError(t, publish(r.conn, r.fleet.ingestPrefix.to(names.order(domain.Stop)), stopOrder("beta", 1)))
	require.NoError(t, publish(r.conn, r.fleet.ingestPrefix.to(names.order(domain.Ping)), stopOrder("alpha", 1)))
	for _, order := range []domain.Order{
		{Operation: domain.Stop, Instance: "../../../outside"},
		{Operation: "reboot", Instance: instanceID(1)},
		{Operation: domain.Start, Instance: instanceID(1), Group: "lobby"},
		{Operation: domain.Start, Instance: instanceID(1), Group: "../x", Variant: &domain.Variant{ID: "paper"}},
	} {
		order.Host = "alpha"
		r.fleet.Send(order)
	}
	r.fleet.Send(stopOrder("alpha", 2))
	assert.Equal(t, stopOrder("alpha", 2), next(t, orders))
}

func TestReportsAndKeepAlivesArriveInOrderUnderTheSendersName(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	for n := range 500 {
		report := stamped(n)
		report.Host = "beta"
		if n%10 == 0 {
			require.NoError(t, link.KeepAlive(domain.KeepAlive{Report: report, Offer: domain.HostOffer{Ports: 1}}))
		} else {
			require.NoError(t, link.Report(report))
		}
	}
	for n := range 500 {
		heard := next(t, r.owner.heard)
		require.Equal(t, domain.HostID("alpha"), heard.Host)
		require.Equal(t, stamped(n).Stamp, heard.Stamp)
		require.Equal(t, n%10 == 0, heard.Offer.Ports == 1)
	}
	stream, err := r.fleet.commands.js.Stream(t.Context(), "main_commands")
	require.NoError(t, err)
	assert.Zero(t, stream.CachedInfo().State.LastSeq, "the stream captures no report")
}

func TestMalformedNoticesAreDroppedAndTheRestCarryOn(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	subject := link.names.topicSubject(topicKeepAlive)
	require.NoError(t, link.conn.Publish(subject, []byte("{}")))
	require.NoError(t, publish(link.conn, subject, "not an object"))
	require.NoError(t, publish(link.conn, link.names.topicSubject("gossip"), stamped(1)))
	require.NoError(t, link.conn.PublishMsg(&nats.Msg{Subject: subject, Data: []byte("{}"), Header: nats.Header{
		protocolHeader: {protocolVersion}, encodingHeader: {encodingGzip},
	}}))
	require.NoError(t, link.conn.PublishMsg(&nats.Msg{Subject: subject, Header: nats.Header{"Status": {"503"}}}))
	report := stamped(2)
	report.Runtimes = []domain.InstanceReport{{Instance: "a.>"}, {Instance: instanceID(1)}}
	require.NoError(t, link.Report(report))

	heard := next(t, r.owner.heard)
	assert.Equal(t, report.Stamp, heard.Stamp)
	assert.Equal(t, []domain.InstanceReport{{Instance: instanceID(1)}}, heard.Runtimes)
}

func TestAnInventoryOfFiveThousandRuntimesGetsThrough(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	var inventory domain.KeepAlive
	for n := range 5000 {
		inventory.Runtimes = append(inventory.Runtimes, domain.InstanceReport{
			Instance: instanceID(n), State: domain.RuntimeRunning, Group: "skywars-solo", Endpoint: fmt.Sprint("192.0.2.1:", 20000+n),
			Mark: domain.LogMark{Position: domain.Position(n), Hash: domain.Checksum(fmt.Sprintf("%x", sha256.Sum256([]byte(instanceID(n)))))},
			Ping: &domain.PingResult{Answered: true, Players: n},
		})
	}
	require.NoError(t, link.KeepAlive(inventory))
	assert.Equal(t, inventory.Runtimes, next(t, r.owner.heard).Runtimes)

	t.Run("without the details of crashes that would not fit", func(t *testing.T) {
		noise, detail := rand.NewChaCha8([32]byte{}), make([]byte, 3000)
		for n := range 400 {
			_, _ = noise.Read(detail)
			inventory.Runtimes[n].Failure = domain.Failure{Reason: domain.ServerExited, Detail: base64.StdEncoding.EncodeToString(detail)}
		}
		require.NoError(t, link.KeepAlive(inventory))
		heard := next(t, r.owner.heard).Runtimes
		require.Len(t, heard, 5000)
		assert.Equal(t, domain.Failure{Reason: domain.ServerExited}, heard[0].Failure)
		assert.NotEmpty(t, inventory.Runtimes[0].Failure.Detail, "the caller's inventory is untouched")
	})
}

func TestARefusalOfCredentialsDiffersFromAnAbsentOwner(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	credentials, err := link.Credentials(t.Context(), instanceID(7))
	require.NoError(t, err)
	assert.Equal(t, "alpha/0000000000000007", credentials.Token)

	_, err = link.Credentials(t.Context(), "not an ID")
	require.ErrorIs(t, err, ErrRefused)

	for answer, expected := range map[error]error{
		fmt.Errorf("%w: it runs elsewhere", ErrRefused): ErrRefused,
		errors.New("the inbox is full"):                 ErrUnavailable,
	} {
		r.owner.answerWith(func(domain.HostID, domain.InstanceID) (Credentials, error) { return Credentials{}, answer })
		_, err = link.Credentials(t.Context(), instanceID(7))
		require.ErrorIs(t, err, expected)
		assert.ErrorContains(t, err, answer.Error())
		assert.NotEqual(t, errors.Is(err, ErrRefused), errors.Is(err, ErrUnavailable))
	}

	unowned := r.hostConfig("alpha")
	unowned.Network, unowned.Password = "other", passwordOf("other", "alpha")
	_, err = r.dial(unowned).Credentials(t.Context(), instanceID(7))
	require.ErrorIs(t, err, ErrUnavailable)
}

func TestASlowRequestForCredentialsHoldsUpNothingElse(t *testing.T) {
	r := newRig(t)
	link := r.dial(r.hostConfig("alpha"))
	entered, release := make(chan struct{}, 2), make(chan struct{})
	defer close(release)
	r.owner.answerWith(func(domain.HostID, domain.InstanceID) (Credentials, error) {
		entered <- struct{}{}
		<-release
		return Credentials{}, context.Canceled
	})
	for n := range 2 {
		go func() { _, _ = link.Credentials(t.Context(), instanceID(n)) }()
		next(t, entered)
	}
	require.NoError(t, link.Report(stamped(1)))
	assert.Equal(t, stamped(1).Stamp, next(t, r.owner.heard).Stamp)
}

func BenchmarkOrderToHost(b *testing.B) {
	r := newRig(b)
	_, orders := r.agent("alpha")
	for b.Loop() {
		r.fleet.Send(stopOrder("alpha", 1))
		<-orders
	}
}
