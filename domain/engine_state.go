package domain

import (
	"fmt"
	"iter"
	"slices"
)

// RetentionWindow is how long finished entities stay in the state, to answer repeats.
const RetentionWindow = Minute

// State is one network as its events leave it. It is not safe for concurrent
// use with [State.Apply], and the entities that it hands out are for reading.
type State struct {
	position         Position
	time             Time
	registryRevision int64

	variants    map[Checksum]*Variant
	downloads   map[DownloadKey]*DownloadRecord
	groups      map[GroupID]*Group
	hosts       map[HostID]*Host
	instances   map[InstanceID]*Instance
	sessions    map[SessionID]*Session
	tickets     map[TicketID]*Ticket
	transfers   map[TransferID]*Transfer          // pending ones only
	incidents   map[IncidentFingerprint]*Incident // unresolved ones only
	parties     map[PartyID]*Party
	invitations invitations
	receipts    receipts
	applies     []Apply
	gate        Gate
	catalog

	// The rest is derived, and rebuilt from a snapshot.
	ticketOf     map[PlayerID]*Ticket             // the one ticket that claims a player
	transferOf   map[PlayerID]*Transfer           // the one transfer that awaits a player
	whereabouts  sparseLists[PlayerID, *Instance] // usually one, and two during a move
	partyOf      map[PlayerID]*Party
	awayFrom     map[PlayerID]*Session           // the match that keeps a player's place
	hubs         ranking[*Instance]              // usable hubs, by load
	fallbackHubs ranking[*Instance]              // hubs that would be usable on a host that took work, by load
	placeable    ranking[*Host]                  // hosts that take work, by load
	unpinned     map[DownloadKey]*DownloadRecord // downloads in any state but pinned
	worlds       map[GroupID]*Group              // the persistent groups
	keepers      map[GroupID]*Group              // those for which a host keeps room
	retiring     []retirement                    // oldest first

	// decides says that it also keeps the indexes which only commands read.
	decides bool

	changes Changes
}

type retirement struct {
	since Time
	ref   Ref
}

// NewState returns the state of an empty log.
func NewState() *State {
	return &State{
		registryRevision: 1,
		variants:         map[Checksum]*Variant{},
		downloads:        map[DownloadKey]*DownloadRecord{},
		unpinned:         map[DownloadKey]*DownloadRecord{},
		groups:           map[GroupID]*Group{},
		hosts:            map[HostID]*Host{},
		instances:        map[InstanceID]*Instance{},
		sessions:         map[SessionID]*Session{},
		tickets:          map[TicketID]*Ticket{},
		transfers:        map[TransferID]*Transfer{},
		incidents:        map[IncidentFingerprint]*Incident{},
		catalog:          catalog{blueprints: map[BlueprintID]*Blueprint{}, plugins: map[PluginID]*Plugin{}},
		parties:          map[PartyID]*Party{},
		invitations:      invitations{of: map[PlayerID][]*Invitation{}},
		partyOf:          map[PlayerID]*Party{},
		awayFrom:         map[PlayerID]*Session{},
		worlds:           map[GroupID]*Group{},
		keepers:          map[GroupID]*Group{},
		ticketOf:         map[PlayerID]*Ticket{},
		transferOf:       map[PlayerID]*Transfer{},
		whereabouts:      newSparseLists[PlayerID, *Instance](),
	}
}

func (s *State) beginDeciding() {
	s.decides = true
	s.receipts.index()
	for _, g := range s.groups {
		g.queue.parties = newSparseLists[PartyID, *Ticket]()
	}
	for t := range s.Tickets() {
		if t.State != TicketStateLeft {
			s.groups[t.Group].queue.parties.set(enter, t.Party, t)
		}
	}
}

// Apply folds in the next event and reports what it changed; the report is
// valid until the next call. After an error the state must be dropped.
func (s *State) Apply(event *Event) (changes *Changes, err error) {
	if event.Position != s.position+1 {
		return nil, fmt.Errorf("expected position %d, found %d", s.position+1, event.Position)
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case contradiction:
			changes, err = nil, fmt.Errorf("event %d (%s) contradicts the state: %s", event.Position, event.Fact.Type(), cause)
		default:
			panic(cause)
		}
	}()
	s.position, s.time = event.Position, event.Time
	s.changes.reset()
	event.Fact.apply(s)
	s.receipts.record(event)
	if event.EndsStep {
		s.endStep()
	}
	return &s.changes, nil
}

// endStep forgets what finished long enough ago. It uses the events' own
// time, so it needs no event and replays exactly.
func (s *State) endStep() {
	for len(s.retiring) > 0 && s.retiring[0].since.Add(RetentionWindow) <= s.time {
		switch ref := s.retiring[0].ref; ref.Kind {
		case KindInstance:
			s.forgetSession(s.instances[InstanceID(ref.ID)].Session)
			delete(s.instances, InstanceID(ref.ID))
		case KindSession:
			s.forgetSession(SessionID(ref.ID))
		default:
			delete(s.tickets, TicketID(ref.ID))
		}
		s.retiring = s.retiring[1:]
	}
	s.receipts.prune(s.time)
	s.invitations.prune(s.time)
}

func (s *State) forgetSession(id SessionID) {
	session := s.sessions[id]
	if session == nil {
		return
	}
	for _, ticket := range session.Tickets {
		if t := s.tickets[ticket]; t != nil && t.Session == id {
			delete(s.tickets, ticket)
		}
	}
	delete(s.sessions, id)
}

// contradiction is the panic by which an apply gives up; [State.Apply] turns it into an error.
type contradiction string

func contradict(format string, args ...any) { panic(contradiction(fmt.Sprintf(format, args...))) }

func existing[ID ~string, T any](entities map[ID]*T, id ID) *T {
	entity := entities[id]
	if entity == nil {
		contradict("no %T has the ID %q", entity, id)
	}
	return entity
}

func insert[ID ~string, T any](entities map[ID]*T, id ID, entity *T) {
	if entities[id] != nil {
		contradict("a %T already has the ID %q", entity, id)
	}
	entities[id] = entity
}

// Position is that of the last event applied.
func (s *State) Position() Position { return s.position }

// Size counts the entities that grow with the players.
func (s *State) Size() int {
	return len(s.instances) + len(s.sessions) + len(s.tickets) + len(s.whereabouts.first) + len(s.parties) + len(s.receipts.queue)
}

// Time is that of the last event applied.
func (s *State) Time() Time { return s.time }

// Group returns nil for an unknown ID. It finds a deleted group until that is forgotten.
func (s *State) Group(id GroupID) *Group { return s.groups[id] }

// Variant returns nil for an unknown checksum.
func (s *State) Variant(checksum Checksum) *Variant { return s.variants[checksum] }

// Host returns nil for an unknown ID.
func (s *State) Host(id HostID) *Host { return s.hosts[id] }

// Instance returns nil for an unknown or forgotten ID.
func (s *State) Instance(id InstanceID) *Instance { return s.instances[id] }

// Session returns nil for an unknown or forgotten ID.
func (s *State) Session(id SessionID) *Session { return s.sessions[id] }

// Ticket returns nil for an unknown or forgotten ID.
func (s *State) Ticket(id TicketID) *Ticket { return s.tickets[id] }

// TicketOf returns the ticket that claims the player now, or nil.
func (s *State) TicketOf(player PlayerID) *Ticket { return s.ticketOf[player] }

// Whereabouts lists the servers that a player is on: usually one, and two during a move.
func (s *State) Whereabouts(player PlayerID) []*Instance {
	return slices.Collect(s.whereabouts.of(player))
}

// TransferOf returns the transfer that awaits a player, or nil.
func (s *State) TransferOf(player PlayerID) *Transfer { return s.transferOf[player] }

// Groups yields every group that is not deleted, by ID.
func (s *State) Groups() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		byID(s.groups)(func(g *Group) bool { return g.Deleted || yield(g) })
	}
}

// Hosts yields every host, by ID.
func (s *State) Hosts() iter.Seq[*Host] { return byID(s.hosts) }

// Instances yields every remembered instance, by ID.
func (s *State) Instances() iter.Seq[*Instance] { return byID(s.instances) }

// Sessions yields every remembered session, by ID.
func (s *State) Sessions() iter.Seq[*Session] { return byID(s.sessions) }

// Tickets yields every remembered ticket, by ID.
func (s *State) Tickets() iter.Seq[*Ticket] { return byID(s.tickets) }

// Transfers yields every pending transfer, by ID.
func (s *State) Transfers() iter.Seq[*Transfer] { return byID(s.transfers) }

// Incidents yields every pending and active incident, by fingerprint.
func (s *State) Incidents() iter.Seq[*Incident] { return byID(s.incidents) }
