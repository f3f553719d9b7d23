package domain

import (
	"iter"
	"maps"
	"math/bits"
	"strings"
)

// Group is a [GroupSpec] with what has happened to it.
type Group struct {
	GroupSpec
	Tracked
	Edited
	// Deleted hides the group, which is forgotten once nothing refers to it.
	Deleted bool `json:"deleted,omitempty"`
	// Startup holds a policy for each variant that is failing to start.
	Startup map[VariantID]StartupPolicy `json:"startup,omitempty"`
	// Rollouts holds the latest rollout of each variant that has had one.
	Rollouts map[VariantID]*Rollout `json:"rollouts,omitempty"`
	// Replacement is the latest instance that was started to replace another.
	Replacement InstanceID     `json:"replacement,omitempty"`
	Failures    RecentFailures `json:"recentFailures,omitzero"`
	Crashes     CrashStreak    `json:"crashes,omitzero"`
	// Proven lists content that has been ready, for as long as the group may serve it.
	Proven  []Checksum     `json:"proven,omitempty"`
	Refused []RefusedStart `json:"refusedStarts,omitempty"`
	// Home is the host of a persistent server's world.
	Home  HostID      `json:"home,omitempty"`
	World WorldRecord `json:"world,omitzero"`
	// Jobs holds the latest jobs on that world, oldest first.
	Jobs   []*Job  `json:"jobs,omitempty"`
	Killed Killing `json:"killed,omitzero"`
	// Bookings holds the next run of each entry of the schedule.
	Bookings []Booking `json:"bookings,omitempty"`
	Forecast Forecast  `json:"forecast,omitzero"`
	KeptRoom KeptRoom  `json:"keptRoom,omitzero"`

	choices []VariantChoice // Variants, each with the checksum of the release that new servers get
	pool    pool
	queue   queue
}

// pool indexes a group's instances.
type pool struct {
	members map[InstanceID]*Instance // all but the stopped
	numbers numbers

	// Instances without a host yet, oldest first. No other count includes them, not even active.
	queued    ranking[*Instance] // for the group's own demand
	requested ranking[*Instance] // queued by an operator

	active, draining int
	passed           int               // proxies that have passed their port on, and count as neither
	silent           int               // open instances that run, and are not heard
	players          int               // on the active instances
	unnamed          int               // those of them who are known only from a count
	twice            int               // those of them whom a second server lists too
	warm             map[VariantID]int // open instances that run or boot
	behind           map[VariantID]int // active instances that are not of the serving release
	canary           *Instance         // counted in active, but not as warm, ready or booting

	// idleDraining holds, by ID, the instances that drain with no deadline.
	idleDraining ranking[*Instance]

	// What a scaling mode needs to know of the serving instances.
	full        int // those that take no more players
	extraPlaces int // the sum of their places, less the group's maximum of players for each

	// These hold open instances only.
	ready           ranking[*Instance] // usable, by the time they became ready
	idle            ranking[*Instance] // the ready ones that nobody is on or on the way to
	operatorStarted ranking[*Instance] // the ready ones that an operator started
	booting         ranking[*Instance] // by the time they were created
	renewals        ranking[*Instance] // running, by the end of their lifetime
	onOfflineHost   ranking[*Instance] // running on a host that is offline
	onDrainingHost  ranking[*Instance] // running on a host that is being drained
	outdated        ranking[*Instance] // running and behind, unless their rollout is paused

	// hubPlayers is a hub's demand: the players who are present or on their way.
	hubPlayers map[PlayerID]int
}

// Census counts what a group has now.
type Census struct {
	Active        int `json:"activeInstances"`
	WarmReady     int `json:"warmReady"`
	WarmPending   int `json:"warmPending"`
	Draining      int `json:"draining"`
	QueuedServers int `json:"queuedInstances"`
	Players       int `json:"players"`
	QueuedTickets int `json:"queuedTickets"`
	QueuedPlayers int `json:"queuedPlayers"`
}

// Census counts what the group has now.
func (g *Group) Census() Census {
	return Census{
		Active:        g.pool.active + g.pool.passed,
		WarmReady:     g.pool.ready.len(),
		WarmPending:   g.pool.booting.len(),
		Draining:      g.pool.draining + g.pool.passed,
		QueuedServers: g.pool.queued.len() + g.pool.requested.len(),
		Players:       g.pool.players - g.pool.twice,
		QueuedTickets: g.queue.tickets,
		QueuedPlayers: g.queue.players,
	}
}

// Members yields the group's instances that have not stopped, in no order.
func (g *Group) Members() iter.Seq[*Instance] { return maps.Values(g.pool.members) }

func (g *Group) inUse() bool { return len(g.pool.members)+g.queue.open > 0 }

func (g *Group) maximumPlayers() int {
	if g.Type == Minigame {
		return g.Matchmaking.MaximumPlayers + g.Matchmaking.Spectators
	}
	return g.Routing.MaximumPlayers
}

func (g *Group) choice(variant VariantID) (VariantChoice, bool) {
	return choiceAmong(g.choices, variant)
}

func choiceAmong(choices []VariantChoice, variant VariantID) (VariantChoice, bool) {
	for _, choice := range choices {
		if choice.ID == variant {
			return choice, true
		}
	}
	return VariantChoice{}, false
}

func (g *Group) countHubPlayer(player PlayerID, sign sign) {
	if g.Type != Hub {
		return
	}
	if g.pool.hubPlayers[player] += int(sign); g.pool.hubPlayers[player] == 0 {
		delete(g.pool.hubPlayers, player)
	}
}

func (s *State) addGroup(g *Group) {
	if g.Startup == nil {
		g.Startup = map[VariantID]StartupPolicy{}
	}
	if g.Rollouts == nil {
		g.Rollouts = map[VariantID]*Rollout{}
	}
	g.indexChoices()
	g.pool = pool{members: map[InstanceID]*Instance{}, warm: map[VariantID]int{}, behind: map[VariantID]int{}, hubPlayers: map[PlayerID]int{}}
	g.queue = newQueue()
	insert(s.groups, g.ID, g)
	s.indexWorld(g)
	s.indexKeptRoom(g)
}

func (s *State) indexWorld(g *Group) {
	if delete(s.worlds, g.ID); g.Type == Persistent {
		s.worlds[g.ID] = g
	}
}

// numbers is the set of the small numbers in a group's instance names.
type numbers []uint64

func (n *numbers) update(sign sign, number int) {
	word, bit := (number-1)/64, uint64(1)<<((number-1)%64)
	for len(*n) <= word {
		*n = append(*n, 0)
	}
	if sign == enter {
		(*n)[word] |= bit
	} else {
		(*n)[word] &^= bit
	}
}

func (n *numbers) has(number int) bool {
	word := (number - 1) / 64
	return word < len(*n) && (*n)[word]>>((number-1)%64)&1 != 0
}

func (n *numbers) lowestFree() int {
	for word, taken := range *n {
		if ^taken != 0 {
			return 64*word + bits.TrailingZeros64(^taken) + 1
		}
	}
	return 64*len(*n) + 1
}

func (s *State) knownGroup(id GroupID) (*Group, error) {
	if g := s.groups[id]; g != nil && !g.Deleted {
		return g, nil
	}
	return nil, refuse(NotFound, "no group has the ID %.80q", id)
}

// GroupNamed finds a group by its name, in any case, or else by its ID. It returns nil for a deleted one.
func (s *State) GroupNamed(name string) *Group {
	for _, g := range s.groups {
		if !g.Deleted && strings.EqualFold(g.DisplayName(), name) {
			return g
		}
	}
	g, _ := s.knownGroup(GroupID(name))
	return g
}
