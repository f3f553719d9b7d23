package webhook

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/api/wire"
	"spawner/domain"
)

type backlog []wire.Notice

func (b *backlog) Next(context.Context) (wire.Notice, bool, error) {
	if len(*b) == 0 {
		return wire.Notice{}, false, nil
	}
	return (*b)[0], true, nil
}

func (b *backlog) Done(context.Context, wire.Notice) error {
	*b = (*b)[1:]
	return nil
}

func TestANoticeIsSentAgainUntilItIsTakenUnlessItCanNeverBe(t *testing.T) {
	answers := []int{http.StatusServiceUnavailable, http.StatusNoContent, http.StatusBadRequest, http.StatusOK}
	heard := make(chan domain.Position, len(answers))
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var notice wire.Notice
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&notice))
		w.WriteHeader(answers[len(heard)])
		heard <- notice.Position
	}))
	defer receiver.Close()
	target, err := ParseTarget(receiver.URL + "/hunter2")
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var failures []string
	target.Run(ctx, &backlog{{Position: 1}, {Position: 2}, {Position: 3}}, func(err error) {
		if err == nil {
			cancel()
		} else {
			failures = append(failures, err.Error())
		}
	})
	require.Len(t, heard, len(answers))
	assert.Equal(t, []domain.Position{1, 1, 2, 3}, []domain.Position{<-heard, <-heard, <-heard, <-heard})
	assert.Equal(t, []string{"the webhook answered 503 Service Unavailable", "the webhook answered 400 Bad Request"}, failures)

	receiver.Close()
	err = target.deliver(t.Context(), wire.Notice{})
	require.Error(t, err)
	assert.NotContains(t, err.Error()+target.String(), "hunter2")
}

func TestASummaryStaysTextInEveryChat(t *testing.T) {
	notice := wire.Notice{Type: wire.IncidentResolved, Network: "main"}
	notice.Incident.Kind, notice.Incident.Summary = "KIND", "<!channel> **@everyone**"
	for address, want := range map[string]string{
		"https://discord.com/api/webhooks/1/x": `{"content": "RESOLVED in network main, KIND: \\<!channel\\> \\*\\*@everyone\\*\\*", ` +
			`"allowed_mentions": {"parse": []}, "flags": 4}`,
		"slack+https://chat.example.com/x": `{"text": "RESOLVED in network main, KIND: &lt;!channel&gt; **@everyone**", ` +
			`"mrkdwn": false, "unfurl_links": false}`,
	} {
		target, err := ParseTarget(address)
		require.NoError(t, err)
		body, err := target.body(notice, "")
		require.NoError(t, err)
		assert.JSONEq(t, want, string(body))
	}
}

// receive returns a target of the given format, such as "discord+".
func receive(t *testing.T, format string, handle http.HandlerFunc) Target {
	receiver := httptest.NewServer(handle)
	t.Cleanup(receiver.Close)
	target, err := ParseTarget(format + receiver.URL)
	require.NoError(t, err)
	return target
}

func TestADiscordForumGetsAPostForEachNotice(t *testing.T) {
	posts := make(chan string, 2)
	forum := receive(t, "discord+", func(w http.ResponseWriter, r *http.Request) {
		assert.Regexp(t, `^spawner/\w`, r.UserAgent())
		var post struct {
			Title string `json:"thread_name"`
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&post))
		if post.Title == "" {
			w.WriteHeader(http.StatusBadRequest)
			_, _ = io.WriteString(w, `{"message": "a forum needs a thread", "code": 220001}`)
			return
		}
		posts <- post.Title
	})
	notice := wire.Notice{Type: wire.IncidentResolved, Network: "main"}
	notice.Incident.Kind = domain.HostDiskLow
	notices := &backlog{notice, notice}
	require.NoError(t, forum.deliverAll(t.Context(), notices))
	assert.Empty(t, *notices)
	require.Len(t, posts, 2)
	assert.Equal(t, "RESOLVED in network main, HOST_DISK_LOW", <-posts)
}

func TestADeletedWebhookIsCalledOnceAndItsNoticesAreKept(t *testing.T) {
	for _, c := range []struct {
		format        string
		status, calls int
	}{
		{"discord+", http.StatusNotFound, 1},
		{"discord+", http.StatusUnauthorized, 1},
		{"slack+", http.StatusNotFound, 1},
		{"json+", http.StatusGone, 1},
		{"json+", http.StatusNotFound, 2},
	} {
		t.Run(c.format+http.StatusText(c.status), func(t *testing.T) {
			t.Parallel()
			var calls atomic.Int32
			target := receive(t, c.format, func(w http.ResponseWriter, _ *http.Request) {
				calls.Add(1)
				w.WriteHeader(c.status)
			})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var failures []error
			notices := &backlog{{Position: 1}}
			target.Run(ctx, notices, func(err error) {
				if failures = append(failures, err); len(failures) == 2 {
					cancel()
				}
			})
			assert.EqualValues(t, c.calls, calls.Load())
			assert.Len(t, *notices, 1)
			assert.ErrorContains(t, failures[0], http.StatusText(c.status))
			assert.Equal(t, failures[0], failures[1], "the log names an unchanged failure once")
		})
	}
}
