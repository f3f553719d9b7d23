package projections

import (
	"slices"

	"spawner/api/wire"
	"spawner/domain"
)

// addPartyNews tells everybody whom an event concerns, whichever proxy they are on. It names nobody, since the log does not.
func (f *frames) addPartyNews(event *domain.Event, changes *domain.Changes) {
	tell := func(series byte, news wire.PartyNews) {
		addFrame(f, wire.Envelope[wire.PartyNews]{
			ID: envelopeID(series, event.Position), Type: wire.PartyChanged, OccurredAt: event.Time, Payload: news,
		})
	}
	switch fact := event.Fact.(type) {
	case *domain.PlayerInvited:
		news := wire.PartyNews{Kind: wire.NewsInvited, Player: fact.From, Players: []domain.PlayerID{fact.To}, Group: fact.Duel}
		if fact.Duel != "" {
			news.Kind = wire.NewsChallenged
		}
		tell('P', news)
	case *domain.PartyJoined:
		tell('P', wire.PartyNews{Kind: wire.NewsJoined, Player: fact.Player, Players: changes.Players})
	case *domain.PartyWarped:
		tell('P', wire.PartyNews{Kind: wire.NewsWarped, Player: fact.Leader, Players: fact.Players})
	case *domain.PartyLeft:
		tell('P', wire.PartyNews{Kind: wire.PartyNewsKind(fact.Reason), Player: fact.Player, Players: changes.Players})
		rest := slices.DeleteFunc(slices.Clone(changes.Players), func(member domain.PlayerID) bool { return member == fact.Player })
		if fact.Ends {
			tell('Q', wire.PartyNews{Kind: wire.NewsEnded, Player: rest[0], Players: rest})
		} else if fact.Successor != (domain.PlayerID{}) {
			tell('Q', wire.PartyNews{Kind: wire.NewsLeads, Player: fact.Successor, Players: rest})
		}
	}
}
