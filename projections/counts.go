package projections

import (
	"cmp"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
)

const (
	// countsPerSecond bounds what all the lobbies of a network cost a controller: with more of them, each hears less often.
	countsPerSecond = 1000
	// longestCountsPause is how long a stream may be silent before its reader gives it up.
	longestCountsPause = 10 * time.Second
)

// Counts tallies players for lobbies. It costs nothing until somebody reads, and all readers share one tally.
type Counts struct {
	follower  *Follower
	followers atomic.Int64

	mu     sync.Mutex
	latest *tally
}

// tally is the counts at one mark of the log, with each part encoded once.
type tally struct {
	mark eventstore.Mark
	// checkedAt is when the mark was last seen to be the newest.
	checkedAt time.Time
	// head is the JSON up to the list of servers.
	head    []byte
	servers []wire.ServerCount
	// named has places in servers, under each server's name and its group's.
	named   map[string][]int
	encoded [][]byte
}

// Follow counts a reader who reads again after each [Counts.Pause], until it calls leave.
func (c *Counts) Follow() (leave func()) {
	c.followers.Add(1)
	return func() { c.followers.Add(-1) }
}

// Pause is a whole number of seconds.
func (c *Counts) Pause() time.Duration {
	return min(time.Duration(1+(c.followers.Load()-1)/countsPerSecond)*time.Second, longestCountsPause)
}

// Append adds a [wire.Counts] in JSON, which is at most so old. It lists the servers that have, or whose groups have, one of
// the names. Nil names them all.
func (c *Counts) Append(to []byte, names []string, age time.Duration) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil || time.Since(c.latest.checkedAt) >= age {
		c.refresh()
	}
	to = append(to, c.latest.head...)
	for n, place := range c.latest.choose(names) {
		if n > 0 {
			to = append(to, ',')
		}
		to = append(to, c.latest.encode(place)...)
	}
	return append(to, "]}"...)
}

func (c *Counts) refresh() {
	c.latest, _ = Read(c.follower, func(state *domain.State) (*tally, error) {
		if c.latest != nil && c.latest.mark == c.follower.mark {
			return c.latest, nil
		}
		return tallyOf(state, c.follower.mark), nil
	})
	c.latest.checkedAt = time.Now()
}

func tallyOf(state *domain.State, mark eventstore.Mark) *tally {
	t := &tally{mark: mark}
	counts := wire.Counts{Players: state.PlayersOnline(), Groups: []wire.GroupCount{}, Servers: []wire.ServerCount{}}
	for g := range state.Groups() {
		if !g.IsProxy() {
			counts.Groups = append(counts.Groups, t.addGroup(state, g))
		}
	}
	whole, _ := json.Marshal(counts) // it has only numbers and text
	t.head = whole[:len(whole)-len("]}")]
	return t
}

func (t *tally) addGroup(state *domain.State, g *domain.Group) wire.GroupCount {
	census := g.Census()
	group := wire.GroupCount{
		Group: g.ID, Type: g.Type, Enabled: g.Enabled, Players: census.Players, Queued: census.QueuedPlayers,
		Matches: map[domain.SessionState]int{},
	}
	for i := range g.Members() {
		if !state.Registered(i) {
			continue
		}
		server := wire.ServerCount{Name: state.ProxyName(i), Group: g.ID, Players: i.PlayerCount(), Places: state.Places(i)}
		if session := state.Session(i.Session); session != nil {
			server.Match = session.State
			group.Matches[session.State]++
		}
		group.Servers++
		group.Places += server.Places
		t.servers = append(t.servers, server)
	}
	return group
}

func (t *tally) choose(names []string) (places []int) {
	if t.named == nil && (names == nil || len(names) > 0) {
		t.index()
	}
	if names == nil {
		return t.named[""]
	}
	for _, name := range names {
		places = append(places, t.named[name]...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// index waits for a reader who wants servers, as most lobbies do not. It lists them all under the empty name.
func (t *tally) index() {
	slices.SortFunc(t.servers, func(a, b wire.ServerCount) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	t.named, t.encoded = make(map[string][]int, len(t.servers)), make([][]byte, len(t.servers))
	for place, server := range t.servers {
		for _, name := range []string{"", string(server.Group), server.Name} {
			t.named[name] = append(t.named[name], place)
		}
	}
}

func (t *tally) encode(place int) []byte {
	if t.encoded[place] == nil {
		t.encoded[place], _ = json.Marshal(t.servers[place])
	}
	return t.encoded[place]
}
