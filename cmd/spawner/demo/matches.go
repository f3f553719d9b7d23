package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"spawner/api/wire"
	"spawner/cmd/spawner/standin"
	"spawner/domain"
)

// noticeableWait is how long a match must take to begin before that is worth a line.
const noticeableWait = 1500 * time.Millisecond

// match is a session that holds simulated players.
type match struct {
	id domain.SessionID
	// number is its name in the narration.
	number int
	server string
	told   string
	over   bool
}

func (n *narrator) lookAtMatches(ctx context.Context) error {
	n.mu.Lock()
	unread := n.unread
	n.unread = nil
	n.mu.Unlock()
	for _, ticket := range unread {
		if ticket.Session != "" && n.matches[ticket.Session] == nil {
			n.matches[ticket.Session] = &match{id: ticket.Session, number: len(n.matches) + 1}
			n.open = append(n.open, n.matches[ticket.Session])
		}
		if !slices.Contains(unremarkableClosings, ticket.CloseReason) {
			n.say(string(ticket.Group), "a party of %d lost its ticket (%s)", len(ticket.Players), words(ticket.CloseReason))
		}
	}
	defer func() { n.open = slices.DeleteFunc(n.open, func(m *match) bool { return m.over }) }()
	for _, m := range n.open {
		if err := n.lookAt(ctx, m); err != nil {
			return err
		}
	}
	return nil
}

// The match's own line covers a game that was called off.
var unremarkableClosings = []domain.CloseReason{"", domain.ClosedPlayed, domain.ClosedGameCancelled}

func (n *narrator) lookAt(ctx context.Context, m *match) error {
	session, err := n.api.Session(ctx, m.id)
	if err != nil {
		return err
	}
	if session.Instance != "" && m.server == "" {
		server, err := n.api.Instance(ctx, string(session.Instance))
		if err != nil {
			return err
		}
		m.server = server.Name
	}
	brief := session.State.Open() && time.Since(session.FormedAt.UTC()) < noticeableWait
	if stage := describeStage(session); stage != m.told && !brief {
		m.told = stage
		n.say(cmp.Or(m.server, string(session.Group)), "match %d %s%s", m.number, stage, n.describeRatings(ctx, session))
	}
	if m.over = session.State.Terminal(); session.State == domain.SessionStateFinished {
		n.tally.Finished++
	} else if m.over {
		n.tally.Broken++
	}
	return nil
}

// describeRatings says what a finished duel did to its players' ratings, if it counted and is counted by now.
func (n *narrator) describeRatings(ctx context.Context, session wire.Session) (text string) {
	if session.State != domain.SessionStateFinished || len(session.Members) != 2 {
		return ""
	}
	outcomes, _ := n.api.Outcomes(ctx, session.ID) // the line stands without them
	for _, outcome := range outcomes {
		if outcome.Rating != nil && outcome.Name != "" {
			text += fmt.Sprintf(", %s %d → %d", outcome.Name, outcome.Rating.Before, outcome.Rating.After)
		}
	}
	return text
}

func describeStage(session wire.Session) string {
	switch session.State {
	case domain.SessionStateForming, domain.SessionStateWaitingForInstance:
		return "waits for its server to start"
	case domain.SessionStateTransferring, domain.SessionStateWaiting:
		return fmt.Sprintf("waits for its game to start, with %s", count(arrivals(session.Members), "player there", "players there"))
	case domain.SessionStateStarting, domain.SessionStateRunning:
		return "begins with " + describePlayers(session.Members)
	case domain.SessionStateFinished:
		return fmt.Sprintf("ends after %s%s", between(session.StartedAt, session.EndedAt), describeResults(session.Results))
	case domain.SessionStateCancelled:
		return strings.TrimSuffix(fmt.Sprintf("is called off (%s): %s", words(session.EndReason), session.EndDetail), ": ")
	default:
		return fmt.Sprintf("fails (%s)", words(session.EndReason))
	}
}

func arrivals(members []domain.Member) (connected int) {
	for _, member := range members {
		if member.State == domain.MemberConnected {
			connected++
		}
	}
	return connected
}

// describePlayers counts those who have left as well, so that it stays the same through a game.
func describePlayers(members []domain.Member) string {
	tickets := map[domain.TicketID]int{}
	for _, member := range members {
		tickets[member.Ticket]++
	}
	players := count(len(members), "player", "players")
	if len(tickets) == len(members) {
		return players
	}
	sizes := slices.Sorted(maps.Values(tickets))
	slices.Reverse(sizes)
	return players + ", in parties of " + join(sizes, "+")
}

func describeResults(results json.RawMessage) string {
	var known standin.Results
	switch {
	case len(results) == 0:
		return ""
	case json.Unmarshal(results, &known) == nil && known.Winner != "" && len(known.Teams) > 0:
		return fmt.Sprintf(": %s wins the %s", known.Winner, join(known.Teams, "v"))
	default:
		return ": " + string(results)
	}
}

func join(numbers []int, separator string) string {
	texts := make([]string, len(numbers))
	for n, number := range numbers {
		texts[n] = strconv.Itoa(number)
	}
	return strings.Join(texts, separator)
}
