package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"spawner/api/wire"
	"spawner/internal/backoff"
	"spawner/internal/fastjson"
)

// request is one call, which may take several attempts.
type request struct {
	method, path string
	// At most one of these is set. An encoded body is sent in the same packet as the header.
	encoded []byte
	body    *io.SectionReader
	// timeout is for the reply to begin. Zero leaves it to the transport.
	timeout time.Duration
}

func exchange[Out any](ctx context.Context, c *Client, r request) (out Out, err error) {
	err = c.sendWithRetries(ctx, r, func(response *http.Response) error {
		if _, unwanted := any(out).(nothing); unwanted {
			_, err := io.Copy(io.Discard, response.Body)
			return err
		}
		reply, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode == http.StatusNoContent {
			return err
		}
		return fastjson.UnmarshalAnyCase(reply, &out)
	})
	return out, err
}

// sendWithRetries tries each controller at least once, even with no patience, and pauses only after it has tried them all.
func (c *Client) sendWithRetries(ctx context.Context, r request, read func(*http.Response) error) error {
	header := c.header()
	deadline, pauses := time.Now().Add(c.config.Patience), backoff.Between(20*time.Millisecond, time.Second)
	for attempts := 1; ; attempts++ {
		index := c.urlIndex.Load()
		err := c.attempt(ctx, c.urls[index%uint64(len(c.urls))], r, header, read)
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if !Temporary(err) || ctx.Err() != nil {
			return err
		}
		c.urlIndex.CompareAndSwap(index, index+1)
		header = header.Clone() // the transport may still be reading the old one
		header.Set(wire.HeaderRetry, "true")
		if c.once || attempts%len(c.urls) == 0 && time.Now().After(deadline) {
			return err
		}
		if attempts%len(c.urls) == 0 && !pauses.Wait(ctx) {
			return errors.Join(ctx.Err(), err)
		}
	}
}

// finalError stops the retries: part of the reply has been consumed, so the request cannot be repeated.
type finalError struct{ error }

// Temporary reports whether a call that failed so may succeed if it is made again.
func Temporary(err error) bool {
	if reply, answered := errors.AsType[*wire.Error](err); answered {
		return reply.Status >= http.StatusBadGateway
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return err != nil && !untrusted && !errors.Is(err, http.ErrSchemeMismatch)
}

func (c *Client) header() http.Header {
	header := http.Header{"Content-Type": {"application/json"}, wire.HeaderRequest: {rand.Text()}}
	if c.config.Token != "" {
		header.Set("Authorization", "Bearer "+c.config.Token)
	} else if c.config.Secret != "" {
		header.Set(wire.HeaderNetwork, string(c.config.Network))
		header.Set(wire.HeaderSecret, c.config.Secret)
	}
	return header
}

// errNoAnswer means that a controller kept the connection open and sent nothing, as a frozen one does.
var errNoAnswer = errors.New("no answer in time")

// attempt calls read only with a successful response.
func (c *Client) attempt(ctx context.Context, base string, r request, header http.Header, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, r.method, base+r.path, nil)
	if err != nil {
		return finalError{err}
	}
	if request.Header = header; len(r.encoded) > 0 {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(r.encoded)), int64(len(r.encoded))
	} else if r.body != nil && r.body.Size() > 0 {
		request.Body, request.ContentLength = io.NopCloser(io.NewSectionReader(r.body, 0, r.body.Size())), r.body.Size()
	}
	stopWaiting := func() bool { return true }
	if r.timeout > 0 {
		stopWaiting = time.AfterFunc(r.timeout, func() { cancel(errNoAnswer) }).Stop
	}
	response, err := c.http.Do(request)
	if stopWaiting(); err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode < http.StatusMultipleChoices {
		return read(response)
	}
	return errorOf(base, response)
}

// errorOf reads a response that is no success.
func errorOf(base string, response *http.Response) *wire.Error {
	text, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status alone will do
	reply := &wire.Error{Status: response.StatusCode}
	if json.Unmarshal(text, reply) != nil || reply.Message == "" {
		reply.Message = fmt.Sprintf("%s answered %s: %.200q", base, response.Status, bytes.TrimSpace(text))
	}
	return reply
}
