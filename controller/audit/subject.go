package audit

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

// Subjects lists the kinds of thing that can be asked about.
var Subjects = []domain.Kind{
	domain.KindPlayer, domain.KindTicket, domain.KindSession, domain.KindInstance, domain.KindGroup, domain.KindHost, domain.KindIncident,
}

// kindByAlias has the words that sentences and tables use.
var kindByAlias = map[string]domain.Kind{"server": domain.KindInstance, "match": domain.KindSession}

var serverName = regexp.MustCompile(`^[a-z0-9-]{2,63}-[0-9]{1,9}$`)

// identify finds what an ID or name stands for, which may begin with its kind and a colon.
func (h History) identify(ctx context.Context, text string) (domain.Ref, error) {
	kinds, id := Subjects, text
	if word, rest, qualified := strings.Cut(text, ":"); qualified {
		kind, aliased := kindByAlias[word]
		if !aliased {
			kind = domain.Kind(word)
		}
		if !slices.Contains(Subjects, kind) {
			return domain.Ref{}, refuse(domain.Invalid, "%.80q is no kind of thing to ask about; there are %s", word, list(Subjects))
		}
		kinds, id = []domain.Kind{kind}, rest
	}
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
		latest, err := h.Log.Search(ctx, eventstore.Query{UpTo: h.Follower.Position(), Concerns: []domain.Ref{ref}, Limit: 1, Latest: true})
		if err != nil {
			return ref, err
		}
		if len(latest) > 0 || h.holds(ref) {
			found = append(found, ref)
		}
	}
	switch len(found) {
	case 0:
		if player.ID != "" {
			return player, nil
		}
		return domain.Ref{}, refuse(domain.NotFound,
			"the log knows nothing called %.80q: give a player's name or UUID, a name such as lobby-1, "+
				"or the ID of a group, host, server, match, ticket or incident", text)
	case 1:
		return found[0], nil
	default:
		return domain.Ref{}, refuse(domain.Conflict, "%q names several things: ask about %s or %s", text, found[0], found[1])
	}
}

// holds reports whether the state has the entity. That finds one whose events have all been pruned.
func (h History) holds(ref domain.Ref) bool {
	held, _ := projections.Read(h.Follower, func(state *domain.State) (bool, error) {
		return (&currentStatus{state: state}).describe(ref), nil
	})
	return held
}
