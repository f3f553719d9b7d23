package bus

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nats-io/nats.go"

	"spawner/domain"
	"spawner/internal/fastjson"
)

const (
	// Every message names its protocol. A client can have NATS send its own replies to any subject.
	// Those lack this header, so they cannot be mistaken for a message from a host.
	protocolHeader  = "Spawner-Protocol"
	protocolVersion = "1"

	// Large inventories are compressed to fit the 1 MiB that NATS carries by default.
	encodingHeader = "Content-Encoding"
	encodingGzip   = "gzip"
	compressAbove  = 64 << 10
	bodyLimit      = 64 << 20
)

// Credentials are what a server is given at launch. They travel only in a reply
// to the host that runs it, never through a stream.
type Credentials struct {
	Token string `json:"token"`
	// Secrets holds those of the variant's secrets that are set.
	Secrets map[domain.SecretName]string `json:"secrets,omitempty"`
}

var (
	// ErrRefused means that the answer to a host is no. A [FleetHandler] wraps it
	// to say that asking again for credentials is pointless.
	ErrRefused = errors.New("the controller refused")
	// ErrUnavailable means that no owner could answer; a later try may succeed.
	ErrUnavailable = errors.New("the controller is unavailable")
	// ErrAway means that NATS did not serve a controller's request; a later try may succeed.
	ErrAway = errors.New("NATS cannot answer just now")
)

type credentialsRequest struct {
	Instance domain.InstanceID `json:"instanceId"`
}

type credentialsReply struct {
	Credentials Credentials `json:"credentials,omitzero"`
	Problem     string      `json:"problem,omitempty"`
	Refused     bool        `json:"refused,omitempty"`
}

// remoteError is a handler's error as the asking host sees it.
type remoteError struct {
	kind error
	text string
}

func (e remoteError) Error() string { return e.text }
func (e remoteError) Unwrap() error { return e.kind }

func (r credentialsReply) result() (Credentials, error) {
	switch {
	case r.Refused:
		return Credentials{}, remoteError{kind: ErrRefused, text: r.Problem}
	case r.Problem != "":
		return Credentials{}, fmt.Errorf("%w: %s", ErrUnavailable, r.Problem)
	}
	return r.Credentials, nil
}

func newMessage(subject string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: subject, Header: nats.Header{protocolHeader: {protocolVersion}}, Data: data}
}

func encode[Body any](subject string, body Body) (*nats.Msg, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	message := newMessage(subject, data)
	if len(data) <= compressAbove {
		return message, nil
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err = writer.Write(data)
	err = errors.Join(err, writer.Close())
	message.Header.Set(encodingHeader, encodingGzip)
	message.Data = compressed.Bytes()
	return message, err
}

func decode[Body any](header nats.Header, data []byte) (Body, error) {
	var body Body
	if version := header.Get(protocolHeader); version != protocolVersion {
		return body, fmt.Errorf("the message is in protocol %.20q, expected %q", version, protocolVersion)
	}
	if header.Get(encodingHeader) == encodingGzip {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return body, err
		}
		if data, err = io.ReadAll(io.LimitReader(reader, bodyLimit)); err != nil {
			return body, err
		}
	}
	err := fastjson.UnmarshalAnyCase(data, &body)
	return body, err
}

func publish[Body any](conn *nats.Conn, subject string, body Body) error {
	message, err := encode(subject, body)
	if err != nil {
		return err
	}
	return conn.PublishMsg(message)
}

// receive passes on a subscription's messages until ctx ends or the connection closes.
func receive(ctx context.Context, subscription *nats.Subscription, handle func(*nats.Msg)) error {
	for {
		message, err := subscription.NextMsgWithContext(ctx)
		switch {
		case errors.Is(err, nats.ErrSlowConsumer): // logged by the connection
		case errors.Is(err, nats.ErrNoResponders): // a host's message that poses as the server's status
		case err != nil:
			return err
		default:
			handle(message)
		}
	}
}
