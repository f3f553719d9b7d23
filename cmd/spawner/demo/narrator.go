package demo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/plaintext"
)

const (
	lookInterval    = 200 * time.Millisecond
	summaryInterval = 10 * time.Second
	remarkLimit     = 300
	warmStartsTold  = 2
)

// Remark is one line of narration.
type Remark struct {
	Seconds float64 `json:"seconds"`
	// Subject is a server's name, a group's, or "network".
	Subject string `json:"subject"`
	Text    string `json:"text"`
}

func (r Remark) String() string {
	return fmt.Sprintf("%2d:%02d  %-10s  %s", int(r.Seconds)/60, int(r.Seconds)%60, r.Subject, r.Text)
}

// narrator tells how the operator's API changes from one look to the next, so
// that a step which passes in an instant takes no line.
type narrator struct {
	api     *client.Client
	tell    func(Remark)
	group   domain.GroupID
	began   time.Time
	players int

	tally       Tally
	servers     map[domain.InstanceID]wire.Instance
	matches     map[domain.SessionID]*match
	open        []*match
	incidents   map[domain.IncidentID]wire.Incident
	warmed      map[domain.GroupID]int
	unreachable bool

	mu      sync.Mutex
	tickets map[domain.PartyID]domain.TicketStatus
	// unread are the tickets that have a new session or have closed since the last look.
	unread []domain.TicketStatus
}

func newNarrator(play Play) *narrator {
	n := &narrator{
		api: play.Crowd.API, tell: play.Tell, group: play.Group, began: time.Now(), servers: map[domain.InstanceID]wire.Instance{},
		matches: map[domain.SessionID]*match{}, tickets: map[domain.PartyID]domain.TicketStatus{}, warmed: map[domain.GroupID]int{},
	}
	for _, party := range play.Crowd.Parties {
		n.players += party.Size
	}
	return n
}

// say cleans the text, parts of which come from game servers.
func (n *narrator) say(subject, format string, args ...any) {
	text := plaintext.OneLine(fmt.Sprintf(format, args...))
	n.tell(Remark{Seconds: time.Since(n.began).Round(time.Millisecond).Seconds(), Subject: subject, Text: plaintext.Head(text, remarkLimit)})
}

func (n *narrator) noteTicket(ticket domain.TicketStatus) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if ticket.Session != n.tickets[ticket.Party].Session || ticket.State == domain.TicketStateLeft {
		n.unread = append(n.unread, ticket)
	}
	n.tickets[ticket.Party] = ticket
}

func (n *narrator) run(ctx context.Context) {
	looks, summaries := time.Tick(lookInterval), time.Tick(summaryInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-summaries:
			n.summarise()
		case <-looks:
			err := n.look(ctx)
			if unreachable := err != nil; unreachable != n.unreachable && ctx.Err() == nil {
				if n.unreachable = unreachable; unreachable {
					n.say("network", "the controller does not answer: %v", err)
				} else {
					n.say("network", "the controller answers again")
				}
			}
		}
	}
}

func (n *narrator) look(ctx context.Context) error {
	for _, look := range []func(context.Context) error{n.lookAtServers, n.lookAtMatches, n.lookAtIncidents} {
		if err := look(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *narrator) lookAtServers(ctx context.Context) error {
	servers, err := n.api.Instances(ctx, client.Filter{Group: n.group})
	if err != nil {
		return err
	}
	gone := maps.Clone(n.servers)
	for _, server := range servers {
		delete(gone, server.ID)
	}
	for id := range gone {
		server, err := n.api.Instance(ctx, string(id))
		if err != nil {
			return err
		}
		servers = append(servers, server)
	}
	for _, server := range slices.Backward(servers) {
		n.describeServer(n.servers[server.ID], server)
		if n.servers[server.ID] = server; server.State == domain.InstanceStateStopped {
			delete(n.servers, server.ID)
		}
	}
	return nil
}

var (
	startReasons = map[domain.StartReason]string{
		domain.StartForMinimum:     "to keep the group's minimum",
		domain.StartForWarmPool:    "to wait for the next match",
		domain.StartForForecast:    "for the players who are expected",
		domain.StartForPlayers:     "because the servers are filling up",
		domain.StartByOperator:     "as an operator asked",
		domain.StartForHubDemand:   "because the hubs are filling up",
		domain.StartForSession:     "for a match that is waiting",
		domain.StartForRenewal:     "to replace an old hub",
		domain.StartForCanary:      "to try a new release",
		domain.StartForRollout:     "to replace one of an older release",
		domain.StartForMaintenance: "to replace one on a host that drains",
	}
	// It is normal for a server to stop after its game, so these get no line.
	unremarkableDrains = []domain.DrainReason{"", domain.DrainGameOver, domain.DrainSessionCancelled}
)

func (n *narrator) describeServer(before, now wire.Instance) {
	if before.ReadyAt == 0 && now.ReadyAt != 0 {
		n.describeStart(now)
	}
	if before.Failure.Reason == "" && now.Failure.Reason != "" {
		n.say(now.Name, "failed (%s): %s", words(now.Failure.Reason), now.Failure.Detail)
	}
	if before.DrainReason == "" && !slices.Contains(unremarkableDrains, now.DrainReason) {
		n.say(now.Name, "will stop once it is empty (%s)", words(now.DrainReason))
	}
}

// describeStart leaves out the routine: every match has the warm pool refilled.
func (n *narrator) describeStart(server wire.Instance) {
	if server.ReadyAt < domain.TimeOf(n.began) {
		return
	}
	if server.StartReason == domain.StartForWarmPool || server.StartReason == domain.StartForForecast {
		if n.warmed[server.Group]++; n.warmed[server.Group] > warmStartsTold {
			return
		}
	}
	n.say(server.Name, "started in %s, %s", between(server.CreatedAt, server.ReadyAt), startReasons[server.StartReason])
}

func (n *narrator) lookAtIncidents(ctx context.Context) error {
	listed, err := n.api.Incidents(ctx, client.Filter{State: string(domain.IncidentStateActive)})
	if err != nil {
		return err
	}
	active := map[domain.IncidentID]wire.Incident{}
	for _, incident := range listed {
		if _, known := n.incidents[incident.ID]; !known {
			n.say("network", "incident: %s", incident.Summary)
		}
		active[incident.ID] = incident
		delete(n.incidents, incident.ID)
	}
	for _, resolved := range n.incidents {
		n.say("network", "resolved: %s (%s)", words(resolved.Kind), resolved.ScopeID)
	}
	n.incidents = active
	return nil
}

func (n *narrator) summarise() {
	n.mu.Lock()
	players, waits := map[domain.TicketState]int{}, map[string]bool{}
	for _, ticket := range n.tickets {
		if players[ticket.State] += len(ticket.Players); ticket.State == domain.TicketStateQueued {
			waits[fmt.Sprintf("%s: %s", ticket.Group, ticket.WaitingFor.Message)] = true
		}
	}
	n.mu.Unlock()
	var why string
	if len(waits) > 0 {
		why = " (" + strings.Join(slices.Sorted(maps.Keys(waits)), "; ") + ")"
	}
	playing, queued := players[domain.TicketStateSelected], players[domain.TicketStateQueued]
	n.say("network", "%s, %d playing, %d resting, %d queued%s",
		count(len(n.servers), "server", "servers"), playing, n.players-playing-queued, queued, why)
}

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// words turns a code such as LOBBY_TIMEOUT into prose.
func words[Code ~string](code Code) string {
	return strings.ToLower(strings.ReplaceAll(string(code), "_", " "))
}

func between(from, to domain.Time) time.Duration {
	length := to.UTC().Sub(from.UTC())
	if length > time.Second {
		return length.Round(100 * time.Millisecond)
	}
	return length
}
