package dashboard

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
	"spawner/eventstore"
)

// These keep every page small, however large the network.
const (
	hostsOnPage = 100
	// TicketsOnPage is shared among the queues that a page shows.
	TicketsOnPage = 200
)

// Groups lists the groups.
type Groups struct {
	Groups   []wire.Group
	Rollouts []wire.RolloutStatus
}

func (Groups) heading() heading {
	return heading{template: "groups", title: "Groups", section: "groups"}
}

// Rollout returns that of one variant.
func (g Groups) Rollout(group domain.GroupID, variant domain.VariantID) wire.RolloutStatus {
	return rolloutAmong(g.Rollouts, group, variant)
}

func rolloutAmong(rollouts []wire.RolloutStatus, group domain.GroupID, variant domain.VariantID) wire.RolloutStatus {
	if n := slices.IndexFunc(rollouts, func(r wire.RolloutStatus) bool { return r.Group == group && r.Variant == variant }); n >= 0 {
		return rollouts[n]
	}
	return wire.RolloutStatus{}
}

// Group shows one group.
type Group struct {
	wire.Group
	Details  []wire.GroupVariant
	Rollouts []wire.RolloutStatus
	Alerts   []wire.Alert
	Timeline wire.Explanation
	// Outputs has the last lines of the server that blocked a variant, or had its release taken back.
	Outputs map[domain.VariantID][]string
}

func (g Group) heading() heading {
	return heading{template: "group", title: string(g.ID), section: "groups"}
}

// Rollout returns that of one variant.
func (g Group) Rollout(variant domain.VariantID) wire.RolloutStatus {
	return rolloutAmong(g.Rollouts, g.ID, variant)
}

// Condition is that of a variant whose starts do not fail.
func (g Group) Condition(variant domain.VariantID) string {
	if r := g.Rollout(variant); r.State == domain.RolloutRolledBack || r.State == domain.RolloutUndone {
		return words(r.State)
	}
	return "healthy"
}

// Warnings lists what blocks it, and its alerts.
func (g Group) Warnings() (warnings []Warning) {
	if g.Blocker.Cause != "" {
		warnings = append(warnings, blocked(g.Group))
	}
	return append(warnings, alertWarnings(g.Alerts)...)
}

// RolloutButtons says which of a rollout's buttons are worth showing. The rules still judge each press.
type RolloutButtons struct{ Pause, Resume, Undo, Restart bool }

// RolloutButtons considers all of the group's rollouts, because each button acts on all of them.
func (g Group) RolloutButtons() RolloutButtons {
	s := RolloutButtons{Restart: g.Enabled && g.Type != domain.Persistent}
	for _, r := range g.Rollouts {
		s.Pause = s.Pause || r.State.UnderWay() && !r.Paused
		s.Resume = s.Resume || r.Paused || r.State == domain.RolloutRolledBack || r.State == domain.RolloutUndone
		s.Undo = s.Undo || r.State == domain.RolloutCanary || len(r.Earlier) > 0
		s.Restart = s.Restart && !r.State.UnderWay()
	}
	return s
}

// Hosts lists the hosts, by ID, from the one that the parameter "from" names.
type Hosts struct {
	Place
	All    []wire.Host
	Groups []wire.Group
}

func (Hosts) heading() heading { return heading{template: "hosts", title: "Hosts", section: "hosts"} }

// HasWorld reports whether a persistent server is at home on the host.
func (h Hosts) HasWorld(host domain.HostID) bool {
	return slices.ContainsFunc(h.Groups, func(g wire.Group) bool { return g.PinnedHost == host })
}

// Page is the part that is shown.
func (h Hosts) Page() wire.Page[wire.Host] {
	byID := func(host wire.Host, id string) int { return cmp.Compare(string(host.ID), id) }
	first, _ := slices.BinarySearchFunc(h.All, h.Query.Get("from"), byID)
	if rest := h.All[first:]; len(rest) > hostsOnPage {
		return wire.Page[wire.Host]{Items: rest[:hostsOnPage], Next: string(rest[hostsOnPage].ID)}
	}
	return wire.Page[wire.Host]{Items: h.All[first:]}
}

// Listing is a page of a read model, with its filters.
type Listing[D any] struct {
	Place
	wire.Page[D]
	Groups []wire.Group
}

// Filtered reports whether an empty list may be the filters' doing.
func (l Listing[D]) Filtered() bool {
	return l.Query.Get("groupId")+l.Query.Get("state")+l.Query.Get("name")+l.Query.Get("cursor") != ""
}

// Ended reports whether it includes what is over.
func (l Listing[D]) Ended() bool {
	all, _ := strconv.ParseBool(l.Query.Get("all")) // the API has checked it
	return all
}

// Servers lists instances.
type Servers struct{ Listing[wire.Instance] }

func (Servers) heading() heading {
	return heading{template: "servers", title: "Servers", section: "servers"}
}

// States lists those to filter by.
func (Servers) States() []domain.InstanceState {
	return []domain.InstanceState{
		domain.InstanceStateCreating, domain.InstanceStateStarting, domain.InstanceStateRunning, domain.InstanceStateDraining,
		domain.InstanceStateStopping, domain.InstanceStateStopped, domain.InstanceStateFailed, domain.InstanceStateOrphaned,
	}
}

// Server shows one instance.
type Server struct {
	wire.Instance
	Timeline wire.Explanation
	// Crashed says that its crash is kept.
	Crashed bool
}

func (s Server) heading() heading {
	return heading{template: "server", title: s.Name, section: "servers"}
}

// Matches lists sessions.
type Matches struct {
	Listing[wire.Session]
	Servers map[domain.InstanceID]wire.Instance
}

func (Matches) heading() heading {
	return heading{template: "matches", title: "Matches", section: "matches"}
}

// States lists those to filter by.
func (Matches) States() []domain.SessionState {
	return []domain.SessionState{
		domain.SessionStateForming, domain.SessionStateWaitingForInstance,
		domain.SessionStateTransferring, domain.SessionStateWaiting, domain.SessionStateStarting,
		domain.SessionStateRunning, domain.SessionStateFinished, domain.SessionStateCancelled, domain.SessionStateFailed,
	}
}

// Connected counts the members who are on the server.
func (Matches) Connected(session wire.Session) (connected int) {
	for _, member := range session.Members {
		if member.State == domain.MemberConnected {
			connected++
		}
	}
	return connected
}

// Match shows one session.
type Match struct {
	wire.SessionDetail
	Server   wire.Instance
	Outcomes []wire.Outcome
	Timeline wire.Explanation
}

func (m Match) heading() heading {
	return heading{template: "match", title: "Match " + string(m.ID), section: "matches"}
}

// Played tells how it ended.
func (m Match) Played() Played { return Played{m.Session, m.Server} }

// Presence is a member's state, as far as that is still true.
func (m Match) Presence(member domain.Member) string {
	switch {
	case member.State == domain.MemberLeft, member.State == domain.MemberAway:
	case m.State.Terminal():
		return "in it to the end"
	case m.Server.HostOffline || m.Server.Hung || m.Server.Silent:
		return "unknown"
	}
	return words(member.State)
}

// Split words the recommended sizes of the teams, once anybody is there to be in one.
func (m Match) Split() string {
	sizes, total := make([]string, len(m.Teams)), 0
	for n, size := range m.Teams {
		sizes[n], total = strconv.Itoa(size), total+size
	}
	if total < 2 {
		return ""
	}
	return strings.Join(sizes, " v ")
}

// Tickets groups the members by the ticket with which they queued.
func (m Match) Tickets() (tickets [][]domain.Member) {
	for n, member := range m.Members {
		if n == 0 || m.Members[n-1].Ticket != member.Ticket {
			tickets = append(tickets, nil)
		}
		tickets[len(tickets)-1] = append(tickets[len(tickets)-1], member)
	}
	return tickets
}

// Queues lists the tickets at the head of each queue.
type Queues struct{ Queues []wire.Queue }

func (Queues) heading() heading {
	return heading{template: "queues", title: "Queues", section: "queues"}
}

// Head returns a queue's share of the page's tickets, by their place in it.
func (q Queues) Head(queue wire.Queue) map[int]wire.QueuedTicket {
	head := map[int]wire.QueuedTicket{}
	for n, ticket := range queue.Tickets[:min(len(queue.Tickets), max(1, TicketsOnPage/len(q.Queues)))] {
		head[n+1] = ticket
	}
	return head
}

// Incidents lists incidents.
type Incidents struct{ Listing[wire.Incident] }

func (Incidents) heading() heading {
	return heading{template: "incidents", title: "Incidents", section: "incidents"}
}

// States lists those to filter by.
func (Incidents) States() []domain.IncidentState {
	return []domain.IncidentState{domain.IncidentStateActive, domain.IncidentStateResolved}
}

// Link leads to an incident's subject.
func (Incidents) Link(i wire.Incident) string { return linkTo(i) }

// Events is the explorer of the log.
type Events struct {
	Place
	wire.Events
	// Full says that there may be older ones.
	Full bool
	// Refusal says what is wrong with the filters.
	Refusal string
}

func (Events) heading() heading {
	return heading{template: "events", title: "Events", section: "events"}
}

// Newest lists them, newest first.
func (e Events) Newest() []wire.Event { return newestFirst(e.Items) }

// Older is the page before. It has no path if there is none.
func (e Events) Older() Place {
	if !e.Full || e.Items[0].Position == 1 {
		return Place{}
	}
	return e.With("upTo", strconv.FormatInt(int64(e.Items[0].Position-1), 10))
}

// Types lists each family of event, and after it its types.
func (Events) Types() []domain.EventType {
	types := map[domain.EventType]bool{}
	for _, t := range domain.EventTypes() {
		types[t], types[eventstore.Family(t)] = true, true
	}
	return slices.Sorted(maps.Keys(types))
}

// LinkFilters holds the filters that came from links, and have no field in the form.
func (e Events) LinkFilters() map[string]string {
	filters := map[string]string{}
	for name := range e.Query {
		if value := e.Query.Get(name); value != "" && e.FilterName(name) != "" {
			filters[name] = value
		}
	}
	return filters
}

// FilterName words a parameter of the links. It is empty for any that filters nothing, or has a field.
func (Events) FilterName(parameter string) string {
	for _, kind := range audit.Subjects {
		if parameter == string(kind) || parameter == kind.Noun() {
			return kind.Noun()
		}
	}
	return map[string]string{"since": "since", "until": "until", "after": "after event", "upTo": "up to event"}[parameter]
}

// subjectsOfEvent limits the links shown for an event that concerns many entities.
const subjectsOfEvent = 6

// Subjects lists what the log can be narrowed to, of all that an event concerns.
func (Events) Subjects(event wire.Event) (subjects []domain.Ref) {
	for _, ref := range event.Concerns {
		if kind, id, _ := strings.Cut(ref, ":"); domain.Kind(kind) != domain.KindTransfer && len(subjects) < subjectsOfEvent {
			subjects = append(subjects, domain.Ref{Kind: domain.Kind(kind), ID: id})
		}
	}
	return subjects
}

// Why is the timeline of whatever was searched for.
type Why struct {
	Place
	wire.Explanation
	// Refusal says why nothing was found, and Similar lists the players whose names begin with the search.
	Refusal string
	Similar []domain.PlayerID
}

func (w Why) heading() heading {
	return heading{template: "why", title: cmp.Or(w.Name, w.ID, "Search")}
}

// Noun is the dashboard's word for the subject.
func (w Why) Noun() string { return w.Kind.Noun() }

// Home is the subject's own page, if it has one.
func (w Why) Home() string {
	lists := map[domain.Kind]string{
		domain.KindInstance: "servers/", domain.KindSession: "matches/",
		domain.KindGroup: "groups/", domain.KindHost: "hosts?from=",
	}
	if list := lists[w.Kind]; list != "" {
		return list + w.ID
	}
	return ""
}

// Problem stands in for a page that cannot be shown.
type Problem struct{ *wire.Error }

// A problem that asking again would not mend gets no updates.
func (p Problem) heading() heading {
	lasting := p.Status < http.StatusInternalServerError && p.Status != http.StatusTooManyRequests
	return heading{template: "problem", title: p.Title(), past: lasting}
}

// Title says what kind of problem it is.
func (p Problem) Title() string {
	switch p.Status {
	case http.StatusNotFound:
		return "Nothing found"
	case http.StatusServiceUnavailable:
		return "Not available just now"
	case http.StatusInternalServerError:
		return "Something went wrong"
	default:
		return "That did not work"
	}
}
