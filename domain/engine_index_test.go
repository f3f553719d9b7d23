package domain

import (
	"hash/maphash"
	"maps"
	"reflect"
	"slices"
)

// differingIndexes names the indexes that are not what [Restore] builds from the same entities.
func differingIndexes(s *State) (names []string) {
	snapshot := s.Snapshot()
	detach(snapshot.Groups, func(*Group) {})
	detach(snapshot.Hosts, func(h *Host) { h.reserved = Resources{} })
	detach(snapshot.Instances, func(i *Instance) { i.inbound, i.awaited = nil, 0 })
	detach(snapshot.Transfers, func(t *Transfer) { t.pending = 0 })
	snapshot.Receipts = nil
	restored := Restore(snapshot)
	if s.decides {
		restored.beginDeciding()
	}
	if !reflect.ValueOf(noDetails).IsZero() {
		names = append(names, "the details that tickets share")
	}
	kept, rebuilt := digestIndexes(s), digestIndexes(restored)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(kept)), slices.Collect(maps.Keys(rebuilt))) {
		if kept[name] != rebuilt[name] && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// detach replaces entities by copies without derived fields, which is much cheaper than JSON.
func detach[T any](entities []*T, strip func(*T)) {
	for n, entity := range entities {
		entities[n] = new(*entity)
		strip(entities[n])
	}
}

// digest sums a hash of each index's entries, so that their order does not matter.
type digest map[string]uint64

var digestSeed = maphash.MakeSeed()

func sum[K, V comparable](d digest, name string, key K, value V) {
	d[name] += maphash.Comparable(digestSeed, key) * (maphash.Comparable(digestSeed, value) | 1)
}

func sumRanking[T rankable, K, ID comparable](d digest, name string, key K, r *ranking[T], id func(T) ID) {
	type entry struct {
		rank int64
		id   ID
	}
	if r.tree != nil {
		r.tree.Scan(func(item ranked[T]) bool {
			sum(d, name, key, entry{item.rank, id(item.value)})
			return true
		})
	}
}

func digestIndexes(s *State) digest {
	d := make(digest, 32)
	for key, r := range s.unpinned {
		sum(d, "unpinned", key, r)
	}
	for player, t := range s.ticketOf {
		sum(d, "holders", player, t.ID)
	}
	for player, p := range s.partyOf {
		sum(d, "parties' members", player, p.ID)
	}
	for player, session := range s.awayFrom {
		sum(d, "away", player, session.ID)
	}
	for player, invitations := range s.invitations.of {
		for _, invitation := range invitations {
			sum(d, "invitations", player, invitation)
		}
	}
	for player, t := range s.transferOf {
		sum(d, "moving", player, t.ID)
	}
	for player := range s.whereabouts.first {
		for i := range s.whereabouts.of(player) {
			sum(d, "whereabouts", player, i.ID)
		}
	}
	for _, r := range s.retiring {
		sum(d, "retiring", r.ref, r.since)
	}
	sumRanking(d, "hubs", 0, &s.hubs, func(i *Instance) InstanceID { return i.ID })
	sumRanking(d, "lesser hubs", 0, &s.fallbackHubs, func(i *Instance) InstanceID { return i.ID })
	sumRanking(d, "placeable", 0, &s.placeable, func(h *Host) HostID { return h.ID })
	for _, h := range s.hosts {
		sum(d, "reserved", h.ID, h.reserved)
		for id := range h.instances {
			sum(d, "host's instances", h.ID, id)
		}
		for _, proxy := range h.proxies {
			sum(d, "host's proxies", h.ID, proxy.ID)
		}
	}
	for _, i := range s.instances {
		sum(d, "awaited", i.ID, i.awaited)
		for id := range i.inbound {
			sum(d, "inbound", i.ID, id)
		}
	}
	for _, t := range s.transfers {
		sum(d, "pending", t.ID, t.pending)
	}
	for _, g := range s.groups {
		for _, choice := range g.choices {
			sum(d, "choices", g.ID, choice)
		}
		d.addPool(g.ID, &g.pool)
		d.addQueue(g.ID, &g.queue)
		for key, tickets := range g.queue.lanes {
			if g.queue.choosy > 0 || g.Matchmaking.Ranked() { // otherwise they are only kept in case
				sumRanking(d, "lanes", key, tickets, func(t *Ticket) TicketID { return t.ID })
			}
		}
	}
	return d
}

func (d digest) addPool(group GroupID, p *pool) {
	counts := [...]int{p.active, p.draining, p.silent, p.players, p.full, p.extraPlaces, p.unnamed, p.twice, p.numbers.lowestFree()}
	sum(d, "pool's counts", group, counts)
	for id := range p.members {
		sum(d, "members", group, id)
	}
	for variant, count := range p.warm {
		for range count {
			sum(d, "warm", group, variant)
		}
	}
	for variant, count := range p.behind {
		for range count {
			sum(d, "behind", group, variant)
		}
	}
	if p.canary != nil {
		sum(d, "canary", group, p.canary.ID)
	}
	for player, count := range p.hubPlayers {
		sum(d, "audience", player, count)
	}
	for name, r := range map[string]*ranking[*Instance]{
		"ready": &p.ready, "idle": &p.idle, "booting": &p.booting, "renewals": &p.renewals,
		"onDrainingHost": &p.onDrainingHost, "outdated": &p.outdated,
		"queued": &p.queued, "requested": &p.requested, "ordered": &p.operatorStarted, "marooned": &p.onOfflineHost, "lingering": &p.idleDraining,
	} {
		sumRanking(d, name, group, r, func(i *Instance) InstanceID { return i.ID })
	}
}

func (d digest) addQueue(group GroupID, q *queue) {
	sum(d, "queue's counts", group, [...]int{q.tickets, q.players, q.choosy, q.open})
	for size := range q.bySize {
		sumRanking(d, "bySize", size, &q.bySize[size], func(t *Ticket) TicketID { return t.ID })
	}
	for party := range q.parties.first {
		for t := range q.parties.of(party) {
			sum(d, "parties", party, t.ID)
		}
	}
	sessionID := func(session *Session) SessionID { return session.ID }
	sumRanking(d, "waiting", group, &q.waiting, sessionID)
	sumRanking(d, "unserved", group, &q.unserved, sessionID)
	for shape, sessions := range q.lobbies {
		sumRanking(d, "lobbies", shape, sessions, sessionID)
	}
}
