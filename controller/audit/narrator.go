package audit

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/plaintext"
)

// narrator turns events into sentences. With a subject it also remembers the match and the ticket
// that it named last, and from then on calls them "the match" and "the ticket".
type narrator struct {
	servers map[domain.InstanceID]server
	texts   map[string]string
	subject domain.Ref
	trusted bool

	lastMatch  domain.SessionID
	lastTicket domain.TicketID
}

func (n *narrator) line(e decodedEvent) wire.Line {
	text := n.sentence(e)
	if who, named := actorName(e); named {
		text += " (by " + who + ")"
	}
	return wire.Line{Position: e.Position, Time: e.Time, Type: e.Type, Actor: e.Actor, Cause: e.Cause, Text: asSentence(text)}
}

// proxyEventTypes lists the types and families of event that proxies cause. A proxy without a key of its
// own acts as the operator, so these events are not attributed to the operator.
var proxyEventTypes = types{
	"ticket", "player", "party", "transfer", "request", "session.member_left", "session.member_away", "session.spectator_seated",
}

// actorName names who caused an event. named is false if that is obvious from the sentence.
func actorName(e decodedEvent) (_ string, named bool) {
	switch kind, name, _ := strings.Cut(string(e.Actor), ":"); domain.Actor(kind) {
	case domain.Spawner, domain.Actor(domain.KindInstance), domain.Actor(domain.KindHost):
		return "", false
	case domain.Operator:
		return "the operator", !slices.Contains(proxyEventTypes, e.Type) && !slices.Contains(proxyEventTypes, eventstore.Family(e.Type))
	case domain.Files:
		return "a controller's files", true
	default:
		return strings.TrimSpace(kind + " " + name), true
	}
}

// actorCalled takes an actor as the log spells it, or as [actorName] does.
func actorCalled(name domain.Actor) domain.Actor {
	words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(string(name)), "by "))
	switch phrase := strings.ToLower(strings.Join(words, " ")); {
	case phrase == "the operator":
		return domain.Operator
	case phrase == "a controller's files":
		return domain.Files
	case strings.Contains(phrase, ":"):
		return domain.Actor(strings.Join(words, " "))
	default:
		return domain.Actor(strings.ReplaceAll(phrase, " ", ":"))
	}
}

// asSentence makes a clause one sentence on one line, whatever it quotes.
func asSentence(clause string) string {
	clause = plaintext.OneLine(clause)
	first, size := utf8.DecodeRuneInString(clause)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(clause[size:], ".") + "."
}

func (n *narrator) is(kind domain.Kind, id string) bool {
	return n.subject == domain.Ref{Kind: kind, ID: id}
}

func (n *narrator) server(id domain.InstanceID) string {
	if known, found := n.servers[id]; found {
		return known.name
	}
	return string(id)
}

// serverInFull adds the ID to the name, for events that somebody may look up after another server has taken the name.
func (n *narrator) serverInFull(id domain.InstanceID) string {
	if name := n.server(id); name == string(id) || n.is(domain.KindInstance, string(id)) {
		return name
	}
	return fmt.Sprintf("%s (%s)", n.server(id), id)
}

func (n *narrator) match(id domain.SessionID) string {
	return mention(n, "match", domain.KindSession, id, &n.lastMatch)
}

func (n *narrator) ticket(id domain.TicketID) string {
	return mention(n, "ticket", domain.KindTicket, id, &n.lastTicket)
}

func mention[ID ~string](n *narrator, noun string, kind domain.Kind, id ID, last *ID) string {
	if n.is(kind, string(id)) || id == *last {
		return "the " + noun
	}
	if n.subject.Kind != kind && n.subject != (domain.Ref{}) {
		*last = id
	}
	return noun + " " + string(id)
}

func (n *narrator) player(id domain.PlayerID) string { return n.players([]string{id.String()}) }

func (n *narrator) party(players []domain.PlayerID) string {
	ids := make([]string, len(players))
	for at, player := range players {
		ids[at] = player.String()
	}
	return n.players(ids)
}

func (n *narrator) players(ids []string) string {
	among := n.subject.Kind == domain.KindPlayer && slices.Contains(ids, n.subject.ID)
	switch {
	case among && len(ids) == 1:
		return "the player"
	case among:
		return "the player and " + count(len(ids)-1, "other")
	case len(ids) == 1:
		return "player " + ids[0]
	default:
		return count(len(ids), "player")
	}
}

// crowd names the player who joined or left, or counts the players if several such events were folded into one.
func (n *narrator) crowd(e decodedEvent, first domain.PlayerID) string {
	if e.alike > 0 {
		return count(e.alike+1, "player")
	}
	return n.player(first)
}

func count(number int, noun string) string { return domain.Count(number, noun) }

func wasOrWere(number int) string {
	if number == 1 {
		return "was"
	}
	return "were"
}

func list[S ~string](items []S) string {
	var text strings.Builder
	for n, item := range items {
		switch n {
		case 0:
		case len(items) - 1:
			text.WriteString(" and ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(item))
	}
	return text.String()
}

// span words the time from one instant to another, without the zeros of "5m0s".
func span(from, to domain.Time) string { return from.Until(to).Brief() }

// detail adds somebody's own words, if there are any.
func detail(text string) string { return firstLine(text, 300) }

// summary adds what a trouble says. That ends in its remedy, so it gets more room than a detail.
func summary(text string) string { return firstLine(text, 1000) }

func firstLine(text string, limit int) string {
	line, _, _ := strings.Cut(text, "\n")
	if line = strings.TrimSpace(plaintext.Head(line, limit)); line == "" {
		return ""
	}
	return ": " + line
}
