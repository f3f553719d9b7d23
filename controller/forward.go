package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"spawner/domain"
)

// forwardRequest is a command on its way to the owner.
type forwardRequest[C any] struct {
	Network domain.NetworkID `json:"network"`
	Request domain.Request   `json:"request"`
	Type    string           `json:"type"`
	Command C                `json:"command"`
}

// forwardReply is the owner's answer to a forwardRequest.
type forwardReply[R any] struct {
	Result   R               `json:"result"`
	Refusal  *domain.Refusal `json:"refusal,omitempty"`
	Position domain.Position `json:"position"`
}

// receivers has every command that enters through a [Gateway].
var receivers = index(
	receive[domain.Enqueue], receive[domain.Leave], receive[domain.Disconnect], receive[domain.AbandonTransfer],
	receive[domain.ReportConnection], receive[domain.ProxyRoster], receive[domain.ProxyHeartbeat],
	receive[domain.SendPlayer], receive[domain.NoteStaffAct],
	receive[domain.SetMaintenance], receive[domain.SetExemption], receive[domain.SetListing],
	receive[domain.ServerReady], receive[domain.Heartbeat], receive[domain.Acknowledge], receive[domain.SendToHub],
	receive[domain.ReportJoin], receive[domain.ReportQuit], receive[domain.ReportHang], receive[domain.PlayerEliminated],
	receive[domain.OfferPort],
	receive[domain.GameStarting], receive[domain.GameStarted], receive[domain.GameFinished], receive[domain.GameCancelled],
	receive[domain.Configure], receive[domain.ApplyFiles], receive[domain.RetryStartup], receive[domain.NoteSecret],
	receive[domain.StopInstance], receive[domain.CancelSession], receive[domain.UseConsole],
	receive[domain.DrainHost], receive[domain.ActivateHost], receive[domain.RemoveHost], receive[domain.SweepHost],
	receive[domain.ConfigureHost], receive[domain.UpdateHost],
	receive[domain.PauseRollout], receive[domain.ResumeRollout], receive[domain.UndoRollout], receive[domain.CancelRollout],
	receive[domain.Define], receive[domain.DeleteGroup], receive[domain.DeleteBlueprint], receive[domain.DeletePlugin],
	receive[domain.StartInstance], receive[domain.ClearStarts], receive[domain.AdjustInstance], receive[domain.ForgetInstance],
	receive[domain.StopMembers], receive[domain.RestartGroup], receive[domain.CollectVariants], receive[domain.NoteWorld],
	receive[domain.StartJob], receive[domain.CancelJob], receive[domain.DrainHostAndWorlds],
	receive[domain.PinDownload], receive[domain.FailDownload], receive[domain.RetryDownload], receive[domain.UpdateDownload],
)

// receiver decides a forwardRequest of one type, and returns its encoded forwardReply.
type receiver func(context.Context, *Owner, forwardRequest[json.RawMessage]) ([]byte, error)

func index(makers ...func() (string, receiver)) map[string]receiver {
	byType := map[string]receiver{}
	for _, maker := range makers {
		name, receive := maker()
		byType[name] = receive
	}
	return byType
}

func receive[C domain.Command[R], R any]() (string, receiver) {
	return domain.CommandName[R](*new(C)), func(ctx context.Context, o *Owner, p forwardRequest[json.RawMessage]) ([]byte, error) {
		var command C
		if err := json.Unmarshal(p.Command, &command); err != nil {
			return nil, err
		}
		result, err := decide(ctx, o, p.Request, domain.Command[R](command))
		refusal, refused := errors.AsType[*domain.Refusal](err)
		if err != nil && !refused {
			return nil, err
		}
		return encode(forwardReply[R]{result, refusal, o.position()})
	}
}

// encode leaves a game's results as they were sent.
func encode[T any](value T) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}

// ForwardHandler serves [ForwardPath].
func (r *Replica) ForwardHandler() http.Handler { return r.config.Peers.forwardHandler(r.gateway) }

func (p *Peers) forwardHandler(gatewayOf func(domain.NetworkID) *Gateway) http.Handler {
	return p.serve(func(r *http.Request) ([]byte, error) { return decideForwarded(r, gatewayOf) })
}

// decideForwarded never forwards in turn, so no command goes round in circles.
func decideForwarded(r *http.Request, gatewayOf func(domain.NetworkID) *Gateway) ([]byte, error) {
	var p forwardRequest[json.RawMessage]
	if err := json.NewDecoder(r.Body).Decode(&p); err != nil {
		return nil, err
	}
	receive := receivers[p.Type]
	if receive == nil {
		return nil, fmt.Errorf("it runs a version that does not know the command %s", p.Type)
	}
	if g := gatewayOf(p.Network); g != nil {
		if owner := g.direction.Load().local; owner != nil {
			return receive(r.Context(), owner, p)
		}
	}
	return nil, errNotTaken
}

// forward stops waiting for an owner as soon as another has taken its place.
func forward[R any](
	ctx context.Context, g *Gateway, to *direction, giveUp time.Time, request domain.Request, command domain.Command[R],
) (none R, _ error) {
	body, err := encode(forwardRequest[domain.Command[R]]{
		Network: g.network, Request: request, Type: domain.CommandName(command), Command: command,
	})
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithDeadline(ctx, giveUp)
	defer cancel()
	defer context.AfterFunc(to.current, cancel)()
	answer, err := g.peers.post(ctx, to.url+ForwardPath, body)
	if _, known := statusOf[err]; known {
		return none, err
	}
	var reply forwardReply[R]
	if err == nil {
		err = json.Unmarshal(answer, &reply)
	}
	if err != nil {
		//nolint:errorlint // wrapped, a deadline of ours would pass for the caller's
		return none, fmt.Errorf("%w: its owner %s did not answer: %v", ErrUnavailable, to.name, err)
	}
	g.follower.Expect(reply.Position)
	if reply.Refusal != nil {
		return reply.Result, reply.Refusal
	}
	return reply.Result, nil
}
