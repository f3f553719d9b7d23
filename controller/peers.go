package controller

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"

	"spawner/internal/auth"
)

// Where controllers call each other.
const (
	ForwardPath = "/internal/commands"
	ProbePath   = "/internal/probe"
)

// Peers is how controllers call each other.
type Peers struct {
	Client *http.Client
	// Token derives from the installation's key, and lets its bearer act as anybody.
	Token string
}

// statusOf carries the errors that leave no doubt of a command's outcome.
var statusOf = map[error]int{errNotTaken: http.StatusMisdirectedRequest, ErrBusy: http.StatusTooManyRequests}

func (p *Peers) serve(answer func(*http.Request) ([]byte, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !auth.Equal(r.Header.Get("Authorization"), "Bearer "+p.Token) {
			http.Error(w, "this route is for the installation's own controllers", http.StatusUnauthorized)
			return
		}
		body, err := answer(r)
		if err != nil {
			http.Error(w, err.Error(), cmp.Or(statusOf[err], http.StatusServiceUnavailable))
			return
		}
		_, _ = w.Write(body) // a sender that misses it asks again
	})
}

func (p *Peers) post(ctx context.Context, url string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+p.Token)
	response, err := p.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode == http.StatusOK {
		return answer, err
	}
	for known, status := range statusOf {
		if status == response.StatusCode {
			return nil, known
		}
	}
	return nil, fmt.Errorf("%s: %.200s", response.Status, bytes.TrimSpace(answer))
}
