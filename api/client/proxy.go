package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"iter"
	"math"
	"net/http"
	"net/url"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/fastjson"
)

// Registry lists the servers that players can be sent to.
func (c *Client) Registry(ctx context.Context) (domain.Registry, error) {
	return get[domain.Registry](ctx, c, path("/proxy/servers"))
}

// Disconnect says that a player has left the network.
func (c *Client) Disconnect(ctx context.Context, player domain.PlayerID) error {
	return post(ctx, c, path("/proxy/players/%v/disconnected", player), nothing{})
}

// ReportRoster says where all of a proxy's players are.
func (c *Client) ReportRoster(ctx context.Context, proxy domain.ProxyID, roster wire.Roster) error {
	_, err := call[nothing](ctx, c, http.MethodPut, path("/proxy/players")+asProxy(proxy), roster)
	return err
}

// asProxy is the query that tells a proxy from others with the same key.
func asProxy(proxy domain.ProxyID) string { return "?proxyId=" + url.QueryEscape(string(proxy)) }

// ProxyEvent is a message of the proxy stream. Its type says which payload is set.
type ProxyEvent struct {
	Type     wire.EnvelopeType
	Revision int64

	Registry domain.Registry
	// Server holds only its ID when it is unregistered.
	Server   domain.Server
	Transfer wire.Transfer
	Ticket   wire.ClosedTicket
	Wait     wire.Wait
	Games    wire.Games
	Gate     wire.Gate
	Count    wire.PlayerCount
	Order    wire.StaffOrder
	Party    wire.PartyNews
}

// ProxyEvents follows one connection of the proxy stream. It ends with an error,
// after which a proxy calls it again and gets a fresh snapshot.
func (c *Client) ProxyEvents(ctx context.Context) iter.Seq2[ProxyEvent, error] {
	return func(yield func(ProxyEvent, error) bool) {
		for envelope, err := range follow[wire.Envelope[json.RawMessage]](ctx, c, path("/proxy/events"), streamSilence) {
			event := ProxyEvent{Type: envelope.Type, Revision: envelope.RegistryRevision}
			switch envelope.Type {
			case wire.RegistrySnapshot:
				var snapshot wire.Snapshot
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &snapshot)
				event.Registry, event.Games, event.Gate, event.Count = snapshot.Registry, snapshot.Games, snapshot.Gate, snapshot.PlayerCount
			case wire.ServerRegistered, wire.ServerUpdated, wire.ServerUnregistered:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Server)
			case wire.TransferPlayers:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Transfer)
			case wire.TicketClosed:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Ticket)
			case wire.PlayersWaiting:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Wait)
			case wire.GamesChanged:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Games)
			case wire.GateChanged:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Gate)
			case wire.PlayersCounted:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Count)
			case wire.KickPlayer, wire.Broadcast:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Order)
			case wire.PartyChanged:
				err = fastjson.UnmarshalAnyCase(envelope.Payload, &event.Party)
			}
			if !yield(event, err) || err != nil {
				return
			}
		}
		yield(ProxyEvent{}, io.EOF)
	}
}

// streamSilence is longer than the time between a stream's keep-alives.
const streamSilence = 25 * time.Second

// follow yields the server-sent events of one response, each of which is one line.
// It fails after that much silence, unless that is zero.
func follow[T any](ctx context.Context, c *Client, path string, silence time.Duration) iter.Seq2[T, error] {
	return listen[T](ctx, c, http.MethodGet, path, silence)
}

// listen is [follow] for any method.
func listen[T any](ctx context.Context, c *Client, method, path string, silence time.Duration) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		err := c.sendWithRetries(ctx, request{method: method, path: path, timeout: c.config.Timeout}, func(response *http.Response) error {
			silence := cmp.Or(silence, math.MaxInt64)
			watchdog := time.AfterFunc(silence, func() { cancel(errNoAnswer) })
			defer watchdog.Stop()
			lines := bufio.NewScanner(response.Body)
			for lines.Buffer(nil, 64<<20); lines.Scan(); watchdog.Reset(silence) {
				watchdog.Stop() // a slow caller is not a silent controller
				var event T
				if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data:")); found {
					if err := fastjson.UnmarshalAnyCase(data, &event); !yield(event, err) || err != nil {
						return nil
					}
				}
			}
			return finalError{lines.Err()}
		})
		if err != nil {
			yield(*new(T), err)
		}
	}
}
