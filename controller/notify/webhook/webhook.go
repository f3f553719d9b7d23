// Package webhook tells chat channels and other programs of incidents. Each
// target gets every notice in order, at least once, however long it was away.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"spawner/api/wire"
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
func (t Target) Run(ctx context.Context, notices Notices, attempted func(error)) {
	for pause := pollInterval; ; {
		err := t.deliverAll(ctx, notices)
		attempted(err)
		wait := pollInterval
		if err == nil {
			pause = pollInterval
		} else {
			wait, pause = pause, min(2*pause, longestPause)
		}
		if refusal, ok := errors.AsType[*refusedError](err); ok {
			wait = min(max(wait, refusal.retryAfter), longestPause)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

func (t Target) deliverAll(ctx context.Context, notices Notices) error {
	for {
		notice, found, err := notices.Next(ctx)
		if err != nil || !found {
			return err
		}
		err = t.send(ctx, notice)
		if refusal, ok := errors.AsType[*refusedError](err); err != nil && (!ok || !refusal.concernsOnlyThisNotice()) {
			return err
		}
		if err := errors.Join(err, notices.Done(ctx, notice)); err != nil {
			return err
		}
	}
}

type refusedError struct {
	status     int
	retryAfter time.Duration
}

func (e *refusedError) Error() string {
	return fmt.Sprintf("the webhook answered %d %s", e.status, http.StatusText(e.status))
}

// concernsOnlyThisNotice marks a notice that would hold up all later ones for ever.
func (e *refusedError) concernsOnlyThisNotice() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusRequestEntityTooLarge || e.status == http.StatusUnprocessableEntity
}

func (t Target) send(ctx context.Context, notice wire.Notice) error {
	body, err := t.body(notice)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL cannot be requested")
	}
	request.Header.Set("Content-Type", "application/json")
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
	seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64) // it is only a hint
	return &refusedError{response.StatusCode, time.Duration(seconds * float64(time.Second))}
}
