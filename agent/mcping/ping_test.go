package mcping

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func serve(t *testing.T, status Status) string {
	t.Helper()
	listener := listen(t)
	served := make(chan error)
	go func() { served <- Serve(t.Context(), listener, func() Status { return status }) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return listener.Addr().String()
}

// replyWith serves one client these bytes, and then nothing.
func replyWith(t *testing.T, reply string) string {
	t.Helper()
	listener := listen(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			_, _ = io.WriteString(conn, reply)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return listener.Addr().String()
}

func TestPingReadsWhatServeSays(t *testing.T) {
	want := Status{Version{"1.21.4", 769}, Players{Online: 3, Max: 20}, "Waiting"}
	got, err := Ping(t.Context(), serve(t, want))
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func statusReply(text string) string {
	return string([]byte{byte(len(text) + 2), 0, byte(len(text))}) + text
}

func TestTheMOTDIsReadInEachOfItsForms(t *testing.T) {
	for description, want := range map[string]MOTD{
		`"In game"`: "In game", `{"text":"In ","extra":["ga",{"text":"me"}]}`: "In game", `[{"text":"In"}," game"]`: "In game", `7`: "",
	} {
		got, err := Ping(t.Context(), replyWith(t, statusReply(`{"players":{"max":2},"description":`+description+`}`)))
		require.NoError(t, err)
		assert.Equal(t, want, got.MOTD)
	}
}

func TestAnEmptyStatusIsNoAnswer(t *testing.T) {
	_, err := Ping(t.Context(), replyWith(t, statusReply("{}")))
	assert.ErrorContains(t, err, "the status is empty")
}

func TestTheProxyHeaderComesFirst(t *testing.T) {
	listener := listen(t)
	go func() { _, _ = PingWith(t.Context(), listener.Addr().String(), true) }()
	conn, err := listener.Accept()
	require.NoError(t, err)
	defer conn.Close()
	header, err := bufio.NewReader(conn).ReadString('\n')
	require.NoError(t, err)
	assert.Regexp(t, `^PROXY TCP4 127.0.0.1 127.0.0.1 \d+ \d+\r\n$`, header)
}

func TestTheRequestHasTheProtocolsBytes(t *testing.T) {
	request, err := statusRequest("mc:25565")
	require.NoError(t, err)
	assert.Equal(t, "\x0c\x00\xff\xff\xff\xff\x0f\x02mc\x63\xdd\x01"+"\x01\x00", string(request))
}

func TestServeEchoesTheLatencyProbeAndHangsUpOnLogins(t *testing.T) {
	address := serve(t, Status{})
	say := func(request string) string {
		conn, err := net.Dial("tcp", address)
		require.NoError(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, request)
		require.NoError(t, err)
		reply, err := io.ReadAll(conn)
		require.NoError(t, err)
		return string(reply)
	}
	const handshake, probe = "\x08\x00\x2f\x02mc\x63\xdd", "\x09\x0112345678"
	assert.Contains(t, say(handshake+"\x01"+"\x01\x00"+probe), probe)
	assert.Empty(t, say(handshake+"\x02"+"\x01\x00"))
}

func TestPingRefusesMalformedReplies(t *testing.T) {
	for reply, cause := range map[string]string{
		"\xff\xff\xff\xff\x07": "outside 1 to",
		"\x00":                 "outside 1 to",
		"\x01\x05":             "expected packet",
		"\x03\x00\x7f{":        "longer than its packet",
		"\x03\x00\x01{":        "JSON",
	} {
		_, err := Ping(t.Context(), replyWith(t, reply))
		assert.ErrorContains(t, err, cause, "%q", reply)
	}
}

func TestPingGivesUpOnASilentServer(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	_, err := Ping(ctx, replyWith(t, ""))
	require.Error(t, err)
	assert.True(t, os.IsTimeout(ctx.Err()), "it failed before its deadline: %v", err)
}
