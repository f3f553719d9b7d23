package parking

import (
	"bufio"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rig parks every request, and answers with its client's address once it is told to.
type rig struct {
	*httptest.Server
	lot *Lot
	// parked tells that a handler has returned.
	parked, proceed chan struct{}
}

func newRig(t *testing.T, start func(*httptest.Server)) *rig {
	t.Helper()
	r := &rig{parked: make(chan struct{}, 8), proceed: make(chan struct{}, 8)}
	r.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		defer func() { r.parked <- struct{}{} }()
		w.Header().Set("Early", "kept")
		r.lot.Park(w, request, func(w http.ResponseWriter) {
			if <-r.proceed; request.URL.Path == "/panic" {
				panic("as asked")
			}
			w.WriteHeader(http.StatusTeapot)
			_, _ = io.WriteString(w, request.RemoteAddr)
		})
	}))
	r.lot = NewLot(r.Listener.Addr(), slog.New(slog.DiscardHandler))
	start(r.Server)
	served := make(chan error, 1)
	go func() { served <- r.Config.Serve(r.lot) }()
	t.Cleanup(func() {
		require.NoError(t, r.Config.Close())
		<-served
	})
	return r
}

func (r *rig) get(t *testing.T) (from string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL, nil)
	require.NoError(t, err)
	response, err := r.Client().Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Equal(t, http.StatusTeapot, response.StatusCode)
	assert.Equal(t, "kept", response.Header.Get("Early"))
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestAReplyFollowsItsHandlerAndTheConnectionServesOn(t *testing.T) {
	for name, start := range map[string]func(*httptest.Server){"plain": (*httptest.Server).Start, "TLS": (*httptest.Server).StartTLS} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, start)
			go func() {
				for range 3 {
					r.proceed <- <-r.parked
				}
			}()
			first := r.get(t)
			assert.Equal(t, []string{first, first}, []string{r.get(t), r.get(t)})
		})
	}
}

func TestHTTP2IsAnsweredInItsHandler(t *testing.T) {
	r := newRig(t, func(server *httptest.Server) {
		server.EnableHTTP2 = true
		server.StartTLS()
	})
	r.proceed <- struct{}{}
	assert.NotEmpty(t, r.get(t))
}

// converse returns all that the server says until it hangs up.
func (r *rig) converse(t *testing.T, request string) string {
	t.Helper()
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", r.Listener.Addr().String())
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, request)
	require.NoError(t, err)
	r.proceed <- <-r.parked
	said, err := io.ReadAll(conn)
	require.NoError(t, err)
	return string(said)
}

const plainRequest = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"

func TestAConnectionThatCannotServeOnIsClosedAfterItsReply(t *testing.T) {
	r := newRig(t, (*httptest.Server).Start)
	for name, request := range map[string]string{
		"old":       "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
		"closing":   "GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
		"body":      "GET / HTTP/1.1\r\nHost: a\r\nContent-Length: 28\r\n\r\n",
		"pipelined": plainRequest + plainRequest,
	} {
		response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(r.converse(t, request))), nil)
		require.NoError(t, err, name)
		assert.Equal(t, http.StatusTeapot, response.StatusCode, name)
		assert.True(t, response.Close, name)
		require.NoError(t, response.Body.Close())
	}
}

func TestAPanicCostsOneConnection(t *testing.T) {
	r := newRig(t, (*httptest.Server).Start)
	assert.Empty(t, r.converse(t, "GET /panic HTTP/1.1\r\nHost: a\r\n\r\n"))
}

func TestAClosedLotStillRepliesAndThenHangsUp(t *testing.T) {
	r := newRig(t, (*httptest.Server).Start)
	require.NoError(t, r.lot.Close())
	assert.Contains(t, r.converse(t, plainRequest), "418")
}
