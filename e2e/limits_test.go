package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/datadir"
)

func TestPastALimitTheRefusalIsClearAndOthersAreServed(t *testing.T) {
	t.Parallel()
	s := newSite(t, hub("lobby"))
	s.controller()
	config, operator := s.config(), s.operator()
	api, owner := config.URL+wire.Prefix, operatorHeaders(config.Secret)
	newViewer := func(name wire.KeyName) string {
		key, err := operator.CreateKey(t.Context(), wire.NewKey{Name: name, Role: wire.Viewer})
		require.NoError(t, err)
		return key.Secret
	}

	t.Run("a body that is announced", func(t *testing.T) {
		for path, limit := range map[string]int64{"/layers/blobs/" + strings.Repeat("0", 64): 16 << 30, "/configuration": 16 << 20} {
			conn, err := net.Dial("tcp", s.listen)
			require.NoError(t, err)
			defer conn.Close()
			fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: spawner\r\nContent-Length: %d\r\n%s: %s\r\n%s: %s\r\n\r\n",
				wire.Prefix+path, limit+1, owner[0], owner[1], owner[2], owner[3])
			response, err := http.ReadResponse(bufio.NewReader(conn), nil)
			require.NoError(t, err)
			defer response.Body.Close()
			assert.Equal(t, http.StatusRequestEntityTooLarge, response.StatusCode, path)
		}
	})

	t.Run("lists and headers", func(t *testing.T) {
		status, body := call(t, "PUT", api+"/configuration", `{"groups":[`+strings.Repeat("{},", 1<<20)+"{}]}", owner...)
		assert.Equal(t, http.StatusRequestEntityTooLarge, status)
		assert.Contains(t, body, "more than 262144 items")
		status, _ = call(t, "GET", api+"/groups", "", "Cookie", strings.Repeat("c", 80<<10))
		assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, status)
	})

	t.Run("a form", func(t *testing.T) {
		assert.Equal(t, http.StatusBadRequest, newVisitor(t).logIn(config.URL, domain.DefaultNetwork, strings.Repeat("s", 8<<10)).status)
	})

	t.Run("streams", func(t *testing.T) {
		key, browser := newViewer("wall"), newVisitor(t)
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		for range 256 {
			response := browser.send(ctx, "GET", api+"/proxy/events", "", operatorHeaders(key)...)
			defer response.Body.Close()
			require.Equal(t, http.StatusOK, response.StatusCode)
		}
		status, body := call(t, "GET", api+"/events", "", operatorHeaders(key)...)
		assert.Equal(t, http.StatusTooManyRequests, status)
		assert.Contains(t, body, "key:wall has 256 streams and reads open")
		assert.Equal(t, http.StatusTooManyRequests, browser.logIn(config.URL, domain.DefaultNetwork, key).status, "its pages count too")
		status, _ = call(t, "GET", api+"/events", "", operatorHeaders(newViewer("desk"))...)
		assert.Equal(t, http.StatusOK, status)

		hangUp()
		eventually(t, func(c *assert.CollectT) { assert.Equal(c, http.StatusOK, browser.get(config.URL+"/events").status) })
	})

	t.Run("failed logins", func(t *testing.T) {
		guesses := 0
		wrong := func() string { guesses++; return fmt.Sprintf("wrong-secret-%08d", guesses) }
		// The count starts again each minute, which may fall anywhere in this test.
		refusedAtLast := func(try func() int) {
			t.Helper()
			for range 62 {
				if status := try(); status != http.StatusUnauthorized {
					assert.Equal(t, http.StatusTooManyRequests, status)
					return
				}
			}
			t.Error("the guesses met no limit")
		}
		ask := func(path string, headers ...string) int {
			status, _ := call(t, "GET", api+path, "", headers...)
			return status
		}
		refusedAtLast(func() int { return ask("/groups", operatorHeaders(wrong())...) })
		refusedAtLast(func() int { return ask("/networks", "Authorization", "Bearer "+wrong()) })
		refusedAtLast(func() int { return newVisitor(t).logIn(config.URL, domain.DefaultNetwork, wrong()).status })

		token, err := datadir.Dir(s.data).AdminToken().Read()
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, ask("/groups", owner...))
		assert.Equal(t, http.StatusOK, ask("/networks", "Authorization", "Bearer "+token))
		assert.Equal(t, http.StatusOK, newVisitor(t).logIn(config.URL, domain.DefaultNetwork, newViewer("late")).status)
	})
}
