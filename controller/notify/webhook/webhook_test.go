package webhook

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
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
	err = target.send(t.Context(), wire.Notice{})
	require.Error(t, err)
	assert.NotContains(t, err.Error()+target.String(), "hunter2")
}

func TestASummaryStaysTextInEveryChat(t *testing.T) {
	notice := wire.Notice{Type: wire.IncidentResolved, Network: "main"}
	notice.Incident.Kind, notice.Incident.Summary = "KIND", "<!channel> **@everyone**"
	for address, want := range map[string]string{
		"https://discord.com/api/webhooks/1/x": `{"content": "RESOLVED in network main, KIND: \\<!channel\\> \\*\\*@everyone\\*\\*", "allowed_mentions": {"parse": []}, "flags": 4}`,
		"slack+https://chat.example.com/x":     `{"text": "RESOLVED in network main, KIND: &lt;!channel&gt; **@everyone**", "mrkdwn": false, "unfurl_links": false}`,
	} {
		target, err := ParseTarget(address)
		require.NoError(t, err)
		body, err := target.body(notice)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(body))
	}
}
