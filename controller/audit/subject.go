package audit

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"spawner/controller/players"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

// Subjects lists the kinds of thing that can be asked about.
var Subjects = []domain.Kind{
	domain.KindPlayer, domain.KindTicket, domain.KindSession, domain.KindInstance, domain.KindGroup, domain.KindHost, domain.KindIncident,
}

// kindByAlias has the words that sentences and tables use for some kinds.
var kindByAlias = map[string]domain.Kind{"server": domain.KindInstance, "match": domain.KindSession}

var serverName = regexp.MustCompile(`^[a-z0-9-]{2,63}-[0-9]{1,9}$`)

// Identify finds what an ID or a name stands for, which may begin with its kind and a colon. A party stands for its latest ticket.
func (h History) Identify(ctx context.Context, text string) (domain.Ref, error) {
	kinds, id := Subjects, text
	word, rest, qualified := strings.Cut(text, ":")
	if kind := cmp.Or(kindByAlias[word], domain.Kind(word)); qualified && slices.Contains(Subjects, kind) {
		kinds, id = []domain.Kind{kind}, rest
	}
	// Many names look like a short ID. A ticket's has no index, so it is tried last.
	shortTicket := len(kinds) > 1 && domain.IsShortID(id)
	if shortTicket {
		kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind domain.Kind) bool { return kind == domain.KindTicket })
	}
	ref, err := h.identifyAmong(ctx, kinds, id)
	if lower := strings.ToLower(id); ref.ID == "" && err == nil && lower != id {
		ref, err = h.identifyAmong(ctx, kinds, lower)
	}
	if ref.ID == "" && err == nil && shortTicket {
		ref, err = h.identifyAmong(ctx, []domain.Kind{domain.KindTicket}, id)
	}
	// A party is often named after its leader, who is then the better answer. Any other UUID passes for a player too.
	if err == nil && len(kinds) > 1 && (ref.ID == "" || ref.Kind == domain.KindPlayer && ref.ID == id) {
		ref, err = h.partyInstead(ctx, ref, domain.PartyID(text))
	}
	switch {
	case ref.ID != "" || err != nil:
		return ref, err
	case qualified && len(kinds) > 1:
		return ref, refuse(domain.Invalid, "%.80q is no kind of thing to ask about; there are %s", word, list(Subjects))
	default:
		return ref, refuse(domain.NotFound,
			"the log knows nothing called %.80q: give a player's name or UUID, a name such as lobby-1, "+
				"or the ID of a group, host, server, match, party, ticket or incident", text)
	}
}

// identifyAmong returns the zero value if nothing of those kinds is called so.
func (h History) identifyAmong(ctx context.Context, kinds []domain.Kind, id string) (domain.Ref, error) {
	var found []domain.Ref
	var player domain.Ref // it comes last, so that no player's name hides a group or a host
	for _, kind := range kinds {
		ref, err := h.normalise(ctx, domain.Ref{Kind: kind, ID: id})
		if _, malformed := errors.AsType[*domain.Refusal](err); malformed && len(kinds) > 1 || errors.Is(err, projections.ErrNotFound) {
			continue
		} else if err != nil {
			return ref, err
		} else if kind == domain.KindPlayer {
			player = ref
			continue
		}
		if known, err := h.knows(ctx, ref); err != nil {
			return ref, err
		} else if known {
			found = append(found, ref)
		}
	}
	if len(found) > 1 {
		return domain.Ref{}, refuse(domain.Conflict, "%q names several things: ask about %s or %s", id, found[0], found[1])
	}
	return append(found, player)[0], nil
}

// partyInstead returns the party's ticket if it has one, unless the log knows the player.
func (h History) partyInstead(ctx context.Context, player domain.Ref, party domain.PartyID) (domain.Ref, error) {
	if player.ID != "" {
		if known, err := h.knows(ctx, player); known || err != nil {
			return player, err
		}
	}
	ticket, err := h.ticketOfParty(ctx, party)
	return cmp.Or(ticket, player), err
}

func (h History) knows(ctx context.Context, ref domain.Ref) (bool, error) {
	latest, err := h.Log.Search(ctx, eventstore.Query{UpTo: h.Follower.Position(), Concerns: []domain.Ref{ref}, Limit: 1, Latest: true})
	return len(latest) > 0 || h.holds(ref), err
}

// normalise returns a reference as the log spells it.
func (h History) normalise(ctx context.Context, ref domain.Ref) (_ domain.Ref, err error) {
	models, short := h.Follower.ReadModels, domain.IsShortID(ref.ID)
	switch {
	case ref.Kind == domain.KindPlayer:
		return h.findPlayer(ctx, ref)
	case ref.Kind == domain.KindGroup, ref.Kind == domain.KindHost:
		err = domain.CheckConfigID(ref.ID)
	case ref.Kind == domain.KindInstance && (short || serverName.MatchString(strings.ToLower(ref.ID))):
		instance, err := models.Instances.Find(ctx, cmp.Or(when(short, ref.ID), strings.ToLower(ref.ID)))
		return domain.Ref{Kind: ref.Kind, ID: string(instance.ID)}, err
	case ref.Kind == domain.KindSession && short:
		session, err := models.Sessions.Find(ctx, ref.ID)
		return domain.Ref{Kind: ref.Kind, ID: string(session.ID)}, err
	case ref.Kind == domain.KindIncident && short:
		incident, err := models.Incidents.Find(ctx, ref.ID)
		return domain.Ref{Kind: ref.Kind, ID: string(incident.ID)}, err
	case ref.Kind == domain.KindTicket && short:
		return h.completeID(ctx, ref)
	default:
		err = domain.CheckGeneratedID(ref.ID)
	}
	if err != nil {
		return ref, refuse(domain.Invalid, "%s: %v", ref.Kind, err)
	}
	return ref, nil
}

func (h History) findPlayer(ctx context.Context, ref domain.Ref) (domain.Ref, error) {
	player, err := h.Names.Find(ctx, ref.ID)
	if _, unnamed := errors.AsType[*domain.Refusal](err); unnamed && players.IsShortUUID(ref.ID) {
		return h.completeID(ctx, ref)
	}
	return domain.Ref{Kind: ref.Kind, ID: player.ID.String()}, err
}

// holds reports whether the state has the entity. That finds one whose events have all been pruned.
func (h History) holds(ref domain.Ref) bool {
	held, _ := projections.Read(h.Follower, func(state *domain.State) (bool, error) {
		return (&currentStatus{state: state}).describe(ref), nil
	})
	return held
}
