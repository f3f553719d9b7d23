// Package webhook tells chat channels and other programs of incidents. Each
// target gets every notice in order, at least once, however long it was away.
package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"spawner/api/wire"
	"spawner/internal/backoff"
	"spawner/internal/version"
)

const (
	pollInterval = time.Second
	longestPause = 5 * time.Minute
	sendTimeout  = 15 * time.Second
)

// Notices is one target's durable place among a network's notices.
type Notices interface {
	Next(context.Context) (_ wire.Notice, found bool, _ error)
	Done(context.Context, wire.Notice) error
}

var client = &http.Client{
	Timeout: sendTimeout,
	// A redirect would turn the POST into a GET, and pass for a delivery.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Run delivers until ctx ends. It tells attempted how each round went, in words that hold no secret.
// A webhook that is gone is called no more, but each round still fails, so that its incident stands.
func (t Target) Run(ctx context.Context, notices Notices, attempted func(error)) {
	var err error
	for pauses := backoff.Between(pollInterval, longestPause); ; {
		if !errors.Is(err, errGone) {
			err = t.deliverAll(ctx, notices)
		}
		attempted(err)
		wait := pollInterval
		if err == nil {
			pauses.Reset()
		} else {
			wait = pauses.Next()
		}
		if refusal, ok := errors.AsType[*refusedError](err); ok {
			wait = min(max(wait, refusal.retryAfter), longestPause)
		}
		if !backoff.Sleep(ctx, wait) {
			return
		}
	}
}

func (t Target) deliverAll(ctx context.Context, notices Notices) error {
	for {
		notice, found, err := notices.Next(ctx)
		if err != nil || !found {
			return err
		}
		err = t.deliver(ctx, notice)
		if refusal, ok := errors.AsType[*refusedError](err); err != nil && (!ok || !refusal.concernsOnlyThisNotice()) {
			return err
		}
		if err := errors.Join(err, notices.Done(ctx, notice)); err != nil {
			return err
		}
	}
}

// deliver opens a post for the notice if the channel turns out to be a Discord forum. Any other refuses a title.
func (t Target) deliver(ctx context.Context, notice wire.Notice) error {
	err := t.send(ctx, notice, "")
	if refusal, ok := errors.AsType[*refusedError](err); ok && refusal.code == discordWantsThread {
		return t.send(ctx, notice, title(notice))
	}
	return err
}

// errGone is final: Discord blocks an address that keeps calling a deleted webhook.
var errGone = errors.New("it was deleted or its URL is wrong, so it is called no more: restart with another --webhook")

const discordWantsThread = 220001

type refusedError struct {
	status int
	// code is Discord's number for the reason. Its words are left out, since a reply may quote the URL.
	code       int
	retryAfter time.Duration
}

func (e *refusedError) Error() string {
	text := fmt.Sprintf("the webhook answered %d %s", e.status, http.StatusText(e.status))
	if e.code != 0 {
		text += fmt.Sprintf(", with Discord's error code %d", e.code)
	}
	return text
}

// concernsOnlyThisNotice marks a notice that would hold up all later ones for ever.
func (e *refusedError) concernsOnlyThisNotice() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusRequestEntityTooLarge || e.status == http.StatusUnprocessableEntity
}

func (t Target) send(ctx context.Context, notice wire.Notice, thread string) error {
	body, err := t.body(notice, thread)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL cannot be requested")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", version.UserAgent())
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("the webhook cannot be reached: %w", failure.Err) // the whole error quotes the URL
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	return t.refusal(response)
}

func (t Target) refusal(response *http.Response) error {
	var reason struct{ Code int }
	if t.format == Discord {
		_ = json.NewDecoder(io.LimitReader(response.Body, 4<<10)).Decode(&reason) // a gateway's page has no code
	}
	seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64) // it is only a hint
	refusal := &refusedError{response.StatusCode, reason.Code, time.Duration(seconds * float64(time.Second))}
	// In front of an operator's own program, a reverse proxy may answer 404 while that restarts.
	unknown := refusal.status == http.StatusNotFound || refusal.status == http.StatusUnauthorized
	if refusal.status == http.StatusGone || unknown && t.format != JSON {
		return fmt.Errorf("%w; %w", refusal, errGone)
	}
	return refusal
}
