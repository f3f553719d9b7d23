package api

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"spawner/api/wire"
	"spawner/controller/installation"
)

func callFrom(ctx context.Context, s *service, address string, role wire.Role) *call {
	request := httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil)
	request.RemoteAddr = address
	credential := &installation.Credential{Rights: wire.Rights{Role: role}}
	return &call{Context: echo.New().NewContext(request, httptest.NewRecorder()), service: s, credential: credential}
}

func TestListItemsAreCountedAtAnyDepthAndNotInText(t *testing.T) {
	list := func(item string, count int) string { return "[" + strings.Repeat(item+",", count-1) + item + "]" }
	assert.NoError(t, checkListItems([]byte(`{"a":`+list("0", listItemLimit)+`,"b":1}`)))
	assert.NoError(t, checkListItems([]byte(`"`+list("0", 2*listItemLimit)+`"`)))
	for _, body := range []string{list("0", listItemLimit+1), `{"groups":` + list(`{"variants":[{},null]}`, listItemLimit/2) + "}"} {
		assert.EqualError(t, checkListItems([]byte(body)), "the body's lists have more than 262144 items in all")
	}
}

func TestViewersSearchInTurnAndOperatorsPassThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, finish := &service{searchSlots: semaphore.NewWeighted(searchesAtOnce)}, make(chan struct{})
		var begun atomic.Int32
		search := func(role wire.Role) {
			_, err := withSearchSlot(callFrom(t.Context(), s, "", role), func() (none, error) { begun.Add(1); <-finish; return none{}, nil })
			assert.NoError(t, err)
		}
		for range 20 {
			go search(wire.Viewer)
		}
		go search(wire.Operator)
		synctest.Wait()
		assert.EqualValues(t, searchesAtOnce+1, begun.Load())
		close(finish)
		synctest.Wait()
		assert.EqualValues(t, 21, begun.Load())
	})
}

func TestGuessesAreLimitedByOriginAndForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{failedAuthSlots: semaphore.NewWeighted(1)}
		guess := func(address, credential string) int {
			c := callFrom(t.Context(), s, address, "")
			return translate(c.verify(credential, func() error { return installation.ErrUnknownSecret })).Status
		}
		for n := range failedAuthLimit {
			require.Equal(t, http.StatusUnauthorized, guess(fmt.Sprintf("[2001:db8::%d]:1", n), strconv.Itoa(n)))
		}
		const guesser = "[2001:db8::f]:2"
		assert.Equal(t, http.StatusTooManyRequests, guess(guesser, "new"))
		assert.Equal(t, http.StatusUnauthorized, guess(guesser, "0"), "a repeat")
		assert.Equal(t, http.StatusUnauthorized, guess(guesser, neverThrottled))
		assert.Equal(t, http.StatusUnauthorized, guess("[2001:db8:1::f]:2", "new"), "another subscriber")
		assert.NoError(t, callFrom(t.Context(), s, guesser, "").verify("right", func() error { return nil }))
		time.Sleep(failedAuthPeriod)
		assert.Equal(t, http.StatusUnauthorized, guess(guesser, "new"))
	})
}

func TestOnlyAddressesThatHaveFailedWaitForOneAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, finish := &service{failedAuthSlots: semaphore.NewWeighted(1)}, make(chan struct{})
		s.failedAuths.fail(origin("192.0.2.1:1"), "wrong", time.Now())
		var begun atomic.Int32
		for _, address := range []string{"192.0.2.1:1", "192.0.2.1:2", "[::ffff:192.0.2.1]:3", "192.0.2.2:1", "192.0.2.2:2"} {
			go func() {
				assert.NoError(t, callFrom(t.Context(), s, address, "").verify("right", func() error { begun.Add(1); <-finish; return nil }))
			}()
		}
		synctest.Wait()
		assert.EqualValues(t, 3, begun.Load())
		close(finish)
		synctest.Wait()
		assert.EqualValues(t, 5, begun.Load())
	})
}

func TestGuessersTakeBoundedMemory(t *testing.T) {
	var g failedAuths
	now := time.Now()
	for n := range 2 * failedOriginLimit {
		g.fail(origin(fmt.Sprintf("[2001:db8:%x::1]:1", n)), strconv.Itoa(n), now)
	}
	assert.Len(t, g.digests, failedOriginLimit+1)
}

func TestAFloodSparesOnlyWhatKeepsANetworkRunning(t *testing.T) {
	for name, test := range map[string]struct {
		access access
		tag    tag
		spared bool
	}{
		"a server's report": {ownServer, tagGames, true},
		"a proxy's roster":  {proxies, tagProxies, true},
		"a host's download": {agents, tagHosts, true},
		"an enqueue":        {anyServer, tagQueue, false},
		"a private match":   {proxies, tagQueue, false},
		"why":               {proxies, tagHistory, false},
		"a list of players": {proxies, tagPlayers, false},
	} {
		r := route{access: test.access, tag: test.tag}
		assert.Equal(t, test.spared, r.isLifeline(), name)
	}
}
