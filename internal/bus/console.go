package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nats-io/nats.go"

	"spawner/domain"
	"spawner/internal/plaintext"
)

const (
	// ConsoleLineLimit bounds a line of input, in bytes. With its line feed it is
	// what Linux writes to a pipe in one piece.
	ConsoleLineLimit = 4095

	// typingTimeout is the agent's share of consoleTimeout.
	typingTimeout  = 3 * time.Second
	consoleTimeout = 5 * time.Second
)

// The ways in which [Terminals.Console] fails.
var (
	// ErrBadLine means that the line is not one line of plain text. It was not sent.
	ErrBadLine = errors.New("not a line for a console")
	// ErrHostAway means that the host's agent is not connected. Nothing was typed.
	ErrHostAway = errors.New("the host is not connected")
	// ErrNoConsole means that the agent could not type the line, and says why.
	ErrNoConsole = errors.New("the console is not available")
	// ErrUnconfirmed means that no answer came, so the line may have been typed or not.
	ErrUnconfirmed = errors.New("the host did not answer, so the line may or may not have been typed")
)

type consoleRequest struct {
	Instance domain.InstanceID `json:"instanceId"`
	Line     string            `json:"line"`
}

type consoleReply struct {
	Problem string `json:"problem,omitempty"`
}

// CheckConsoleLine wraps [ErrBadLine] for anything but one line of plain text.
func CheckConsoleLine(line string) error {
	switch {
	case len(line) > ConsoleLineLimit:
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d", ErrBadLine, len(line), ConsoleLineLimit)
	case !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl):
		return fmt.Errorf("%w: it must be UTF-8 with no line break or other control character", ErrBadLine)
	}
	return nil
}

// Console types a line into a server's console, at most once: it is neither
// stored nor repeated. What the server makes of it shows in [Terminals.Logs].
func (t *Terminals) Console(ctx context.Context, host domain.HostID, instance domain.InstanceID, line string) error {
	if err := CheckConsoleLine(line); err != nil {
		return err
	}
	request, err := encode(namesOf(t.network, host).console(), consoleRequest{Instance: instance, Line: line})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, consoleTimeout)
	defer cancel()
	answer, err := t.ask(ctx, host, request)
	if errors.Is(err, ErrHostAway) {
		return err
	}
	var reply consoleReply
	if err == nil {
		reply, err = decode[consoleReply](answer.Header, answer.Data)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w: %w", host, ErrUnconfirmed, err)
	case reply.Problem != "":
		return fmt.Errorf("%w: %s", ErrNoConsole, plaintext.Head(plaintext.Clean(reply.Problem), LineLimit))
	}
	return nil
}

// ConsoleHandler types a checked line into a server's console. Calls overlap.
type ConsoleHandler func(ctx context.Context, instance domain.InstanceID, line string) error

// ServeConsoles passes console input to handle until stop is called, which waits
// for the calls under way.
func (l *HostLink) ServeConsoles(handle ConsoleHandler) (stop func(), err error) {
	return l.serve(l.names.console(), func(ctx context.Context, request *nats.Msg) error { return l.answerConsole(ctx, request, handle) })
}

func (l *HostLink) answerConsole(ctx context.Context, message *nats.Msg, handle ConsoleHandler) error {
	request, err := decode[consoleRequest](message.Header, message.Data)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, typingTimeout)
	defer cancel()
	if err = errors.Join(domain.CheckGeneratedID(request.Instance), CheckConsoleLine(request.Line)); err == nil {
		err = handle(ctx, request.Instance, request.Line)
	}
	var reply consoleReply
	if err != nil {
		reply.Problem = err.Error()
	}
	return publish(l.conn, message.Reply, reply)
}
