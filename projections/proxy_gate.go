package projections

import (
	"crypto/rand"
	"reflect"

	"spawner/api/wire"
	"spawner/domain"
)

// gateView is what proxies were last told of the gate.
type gateView struct {
	told wire.Gate
	// stale says that the step may have changed the gate.
	stale bool
}

func gateOf(state *domain.State) wire.Gate {
	gate := wire.Gate{Gate: state.Gate(), Groups: []wire.Destination{}}
	for g := range state.Groups() {
		if g.Enabled && !g.IsProxy() {
			open := g.Open || g.Type == domain.Hub || g.Type == domain.Minigame
			gate.Groups = append(gate.Groups, wire.Destination{Group: g.ID, Type: g.Type, Open: open})
		}
	}
	return gate
}

func (v *gateView) apply(event *domain.Event) {
	switch event.Fact.(type) {
	case *domain.GroupConfigured, *domain.GroupDeleted, *domain.MaintenanceChanged, *domain.ExemptionChanged, *domain.ListingChanged:
		v.stale = true
	}
}

func (v *gateView) endStep(step *frames, state *domain.State) {
	if !v.stale {
		return
	}
	v.stale = false
	if gate := gateOf(state); !reflect.DeepEqual(gate, v.told) {
		v.told = gate
		addFrame(step, wire.Envelope[wire.Gate]{
			ID: envelopeID('D', state.Position()), Type: wire.GateChanged, OccurredAt: state.Time(), Payload: gate,
		})
	}
}

func (f *frames) addPlayerCount(state *domain.State) {
	addFrame(f, wire.Envelope[wire.PlayerCount]{
		ID: envelopeID('P', state.Position()), Type: wire.PlayersCounted, OccurredAt: state.Time(),
		Payload: wire.PlayerCount{Players: state.PlayersOnline()},
	})
}

// EncodeOrder makes a message of the proxy stream from words that are not in the log, for [Proxies.Pass].
func EncodeOrder(kind wire.EnvelopeType, order wire.StaffOrder) []byte {
	var message frames
	addFrame(&message, wire.Envelope[wire.StaffOrder]{ID: rand.Text()[:16], Type: kind, OccurredAt: now(), Payload: order})
	return message.Bytes()
}

// Pass hands an encoded order to the proxies that follow this replica now.
func (p *Proxies) Pass(order []byte) { p.broadcast(order) }
