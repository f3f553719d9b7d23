package node

import (
	"io"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/client"
	"spawner/internal/certificate"
	"spawner/internal/testkit/dockertest"
)

// It needs Docker's test only for its network namespace.
func TestOnlyThisMachineMaySpeakPlainHTTP(t *testing.T) {
	dockertest.Run(t, func(t *testing.T, _ *dockertest.Engine) {
		const otherMachine = "172.17.0.1" // the engine's own bridge
		e, err := listen(Listening{API: "0.0.0.0:1337"})
		require.NoError(t, err)
		key, err := certificate.NewKey()
		require.NoError(t, err)
		e.identity, err = certificate.Identify(key)
		require.NoError(t, err)
		server := &http.Server{
			Handler:  http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }),
			ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
		}
		go func() { _ = server.Serve(e.accepting()) }()
		defer server.Close()
		silent, err := net.Dial("tcp", "127.0.0.1:1337") // it must hold up nobody
		require.NoError(t, err)
		defer silent.Close()

		served := func(from, scheme string) bool {
			caller := client.NewHTTPClient(e.identity.Pin())
			caller.Transport.(*http.Transport).DialContext = (&net.Dialer{LocalAddr: &net.TCPAddr{IP: net.ParseIP(from)}}).DialContext
			response, err := caller.Get(scheme + "://127.0.0.1:1337")
			if err != nil {
				return false
			}
			defer response.Body.Close()
			return response.StatusCode == http.StatusOK
		}
		assert.True(t, served("127.0.0.1", "http"))
		assert.True(t, served("127.0.0.1", "https"))
		assert.True(t, served(otherMachine, "https"))
		assert.False(t, served(otherMachine, "http"))
	})
}
