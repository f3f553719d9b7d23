package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"time"

	"spawner/domain"
	"spawner/internal/fastjson"
)

// forwardRequest is a command on its way to the owner.
type forwardRequest struct {
	Network domain.NetworkID `json:"network"`
	Request domain.Request   `json:"request"`
	Type    string           `json:"type"`
	Command json.RawMessage  `json:"command"`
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
	receive[domain.InviteToParty], receive[domain.JoinParty], receive[domain.LeaveParty], receive[domain.KickFromParty],
	receive[domain.WarpParty], receive[domain.Challenge], receive[domain.StartPrivateMatch], receive[domain.WatchMatch],
	receive[domain.SetMaintenance], receive[domain.SetExemption], receive[domain.SetListing],
	receive[domain.ServerReady], receive[domain.Heartbeat], receive[domain.Acknowledge], receive[domain.SendToHub],
	receive[domain.ReportJoin], receive[domain.ReportQuit], receive[domain.ReportHang], receive[domain.PlayerEliminated],
	receive[domain.OfferPort], receive[domain.ReadVitals],
	receive[domain.GameStarting], receive[domain.GameStarted], receive[domain.GameFinished], receive[domain.GameCancelled],
	receive[domain.Configure], receive[domain.ApplyFiles], receive[domain.RetryStartup], receive[domain.NoteSecret],
	receive[domain.StopInstance], receive[domain.CancelSession], receive[domain.UseConsole], receive[domain.VoidResults],
	receive[domain.DrainHost], receive[domain.ActivateHost], receive[domain.RemoveHost], receive[domain.SweepHost],
	receive[domain.ConfigureHost], receive[domain.UpdateHost],
	receive[domain.PauseRollout], receive[domain.ResumeRollout], receive[domain.UndoRollout], receive[domain.CancelRollout],
	receive[domain.Define], receive[domain.DeleteGroup], receive[domain.DeleteBlueprint], receive[domain.DeletePlugin],
	receive[domain.StartInstance], receive[domain.ClearStarts], receive[domain.AdjustInstance], receive[domain.ForgetInstance],
	receive[domain.StopMembers], receive[domain.RestartGroup], receive[domain.CollectVariants], receive[domain.NoteWorld],
	receive[domain.StartJob], receive[domain.CancelJob], receive[domain.DrainHostAndWorlds],
	receive[domain.PinDownload], receive[domain.FailDownload], receive[domain.RetryDownload], receive[domain.UpdateDownload],
)

// receiver takes the commands of one type.
type receiver struct {
	command, result reflect.Type
	// decide returns an encoded forwardReply.
	decide func(context.Context, *Owner, forwardRequest) ([]byte, error)
}

func index(makers ...func() (string, receiver)) map[string]receiver {
	byType := map[string]receiver{}
	for _, maker := range makers {
		name, receive := maker()
		byType[name] = receive
	}
	return byType
}

func receive[C domain.Command[R], R any]() (string, receiver) {
	r := receiver{command: reflect.TypeFor[C](), result: reflect.TypeFor[R]()}
	r.decide = func(ctx context.Context, o *Owner, p forwardRequest) ([]byte, error) {
		var command C
		if err := fastjson.UnmarshalExactly(p.Command, &command); err != nil {
			return refuseNewer(err)
		}
		if !startsPlay(command) {
			o.gateway.Share.Count()
		} else if o.gateway.Share.Admit(ctx, p.Request.Actor) != nil {
			return nil, ErrBusy
		}
		result, err := decide(o, p.Request, domain.Command[R](command))
		refusal, refused := errors.AsType[*domain.Refusal](err)
		if err != nil && !refused {
			return nil, err
		}
		return fastjson.MarshalSparse(forwardReply[R]{result, refusal, o.position()})
	}
	return domain.CommandName[R](*new(C)), r
}

// refuseNewer answers a command that this release would understand only in part.
func refuseNewer(cause error) ([]byte, error) {
	message := fmt.Sprintf("the controller that owns the network runs an older release, which cannot do this yet; "+
		"upgrade the other controllers first (%v)", cause)
	return fastjson.MarshalSparse(forwardReply[domain.Done]{Refusal: &domain.Refusal{Kind: domain.Conflict, Message: message}})
}

// ForwardHandler serves [ForwardPath].
func (r *Replica) ForwardHandler() http.Handler { return r.config.Peers.forwardHandler(r.gateway) }

func (p *Peers) forwardHandler(gatewayOf func(domain.NetworkID) *Gateway) http.Handler {
	return p.serve(func(r *http.Request) ([]byte, error) { return decideForwarded(r, gatewayOf) })
}

// decideForwarded never forwards in turn, so no command goes round in circles.
func decideForwarded(r *http.Request, gatewayOf func(domain.NetworkID) *Gateway) ([]byte, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	var p forwardRequest
	if err := fastjson.UnmarshalExactly(body, &p); err != nil {
		return refuseNewer(err)
	}
	receiver, known := receivers[p.Type]
	if !known {
		return refuseNewer(fmt.Errorf("it does not know the command %.80q", p.Type))
	}
	if g := gatewayOf(p.Network); g != nil {
		if owner := g.direction.Load().local; owner != nil {
			return receiver.decide(r.Context(), owner, p)
		}
	}
	return nil, errNotTaken
}

// encodeForwarded leaves out the fields that are zero, so that an older owner takes a command which uses nothing new.
func encodeForwarded[R any](network domain.NetworkID, request domain.Request, command domain.Command[R]) ([]byte, error) {
	encoded, err := fastjson.MarshalSparse(command)
	if err != nil {
		return nil, err
	}
	return fastjson.MarshalSparse(forwardRequest{Network: network, Request: request, Type: domain.CommandName(command), Command: encoded})
}

// forward stops waiting for an owner as soon as another has taken its place.
func forward[R any](
	ctx context.Context, g *Gateway, to *direction, giveUp time.Time, request domain.Request, command domain.Command[R],
) (none R, _ error) {
	body, err := encodeForwarded(g.network, request, command)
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
