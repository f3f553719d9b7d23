package audit

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

const (
	// causeDepth bounds a chain of causes, which in a busy network reaches back to its first event.
	causeDepth = 4
	// foldFrom is the number of arrivals or departures in a row from which they share a sentence.
	foldFrom = 3
	// routineShare gives routine events a quarter of the limit, so that they do not crowd out a busy group's problems.
	routineShare = 4
)

type types = []domain.EventType

// eventQuota selects some types of event for a timeline. Each quota has a limit of its own.
type eventQuota struct {
	types, except types
	routine       bool
}

// eventQuotas leaves out players' joins and quits for the kinds whose other events they would crowd out.
var eventQuotas = map[domain.Kind][]eventQuota{
	domain.KindPlayer:   {{}},
	domain.KindTicket:   {{}},
	domain.KindIncident: {{}},
	domain.KindSession:  {{except: types{"session.acknowledged"}}},
	domain.KindInstance: {{types: types{"instance"}, except: types{"instance.counted", "instance.ended"}}},
	domain.KindGroup: {
		{types: types{"group", "world", "incident", "maintenance"}, except: types{"group.content_proven", "group.forecast_changed"}},
		{types: types{"instance.failed"}, routine: true},
		{types: types{"instance.created"}, routine: true},
	},
	domain.KindHost: {{types: types{"host", "world", "incident"}}, {types: types{"instance"}, except: types{"instance.ended"}, routine: true}},
}

// Why explains something by its ID or name, with up to so many of its own latest events.
func (h History) Why(ctx context.Context, subject string, limit int) (explanation wire.Explanation, err error) {
	ref, err := h.Identify(ctx, subject)
	if err != nil {
		return explanation, err
	}
	explanation = wire.Explanation{Kind: ref.Kind, ID: ref.ID}
	s := &timeline{History: h, subject: ref}
	failing, _ := projections.Read(h.Follower, func(state *domain.State) ([]failingGroup, error) {
		present := currentStatus{
			state: state, now: domain.TimeOf(time.Now()), trusted: h.Trusted, sentences: []string{}, obstacles: []wire.Obstacle{},
		}
		if !present.describe(ref) {
			present.say("%s", goneSentences[ref.Kind])
		}
		explanation.Now, explanation.Obstacles, s.upTo = present.sentences, present.obstacles, state.Position()
		return present.failing, nil
	})
	for _, f := range failing {
		if err := h.quoteCrash(ctx, &explanation.Obstacles[f.obstacle], f.group); err != nil {
			return explanation, err
		}
	}
	if explanation.Earlier, err = s.gather(ctx, limit); err != nil {
		return explanation, err
	}
	if explanation.History, err = s.tell(ctx); err != nil {
		return explanation, err
	}
	explanation.Name = s.servers[domain.InstanceID(ref.ID)].name
	if ref.Kind == domain.KindPlayer {
		player, err := h.Names.Find(ctx, ref.ID)
		if err != nil {
			return explanation, err
		}
		explanation.Name = player.Name
	}
	base, err := h.Log.Base(ctx)
	explanation.PrunedUpTo = base.Position
	return explanation, err
}

// timeline is the events that tell of one subject.
type timeline struct {
	History
	subject domain.Ref
	upTo    domain.Position

	events  []decodedEvent
	servers map[domain.InstanceID]server
}

func (s *timeline) search(ctx context.Context, query eventstore.Query) ([]decodedEvent, error) {
	query.UpTo = cmp.Or(query.UpTo, s.upTo)
	records, err := s.Log.Search(ctx, query)
	if err != nil {
		return nil, err
	}
	return decode(records)
}

func (s *timeline) add(decoded []decodedEvent) {
	s.events = append(s.events, decoded...)
	slices.SortFunc(s.events, func(a, b decodedEvent) int { return cmp.Compare(a.Position, b.Position) })
	s.events = slices.CompactFunc(s.events, func(a, b decodedEvent) bool { return a.Position == b.Position })
}

func (s *timeline) gather(ctx context.Context, limit int) (earlier bool, err error) {
	for _, c := range eventQuotas[s.subject.Kind] {
		wanted := limit
		if c.routine {
			wanted = max(1, limit/routineShare)
		}
		found, err := s.search(ctx, eventstore.Query{
			Concerns: []domain.Ref{s.subject}, Types: c.types, Except: c.except, Limit: wanted + 1, Latest: true,
		})
		if err != nil {
			return false, err
		}
		earlier = earlier || len(found) > wanted
		s.add(found[max(0, len(found)-wanted):])
	}
	switch s.subject.Kind {
	case domain.KindPlayer:
		err = s.addMatches(ctx, "instance.reserved", "session.advanced")
		if err == nil {
			err = s.addLostServers(ctx)
		}
	case domain.KindTicket:
		err = s.addMatches(ctx, "instance.reserved", "session.advanced", "session.ended")
	case domain.KindInstance:
		err = s.addMatches(ctx, "session.advanced", "session.ended")
	default:
	}
	return earlier, err
}

// addMatches adds what became of the subject's matches while it was part of them. Such events do not name it.
func (s *timeline) addMatches(ctx context.Context, told ...domain.EventType) error {
	const limit = 20
	spans, latest := map[string]eventstore.Query{}, ""
	for _, e := range s.events {
		for _, id := range e.ids(domain.KindSession) {
			spans[id], latest = eventstore.Query{After: cmp.Or(spans[id].After, e.Position), UpTo: e.Position}, id
		}
		if ends(e.fact) {
			latest = ""
		}
	}
	for id, query := range spans {
		if id == latest {
			query.UpTo = s.upTo
		}
		query.Concerns, query.Types, query.Limit = []domain.Ref{{Kind: domain.KindSession, ID: id}}, told, limit
		found, err := s.search(ctx, query)
		if err != nil {
			return err
		}
		s.add(found)
	}
	return nil
}

// ends says that the subject of an event has no further part in its match.
func ends(fact domain.Fact) bool {
	switch fact := fact.(type) {
	case *domain.SessionEnded, *domain.SessionMemberLeft, *domain.TicketClosed, *domain.TicketReturned, *domain.InstanceReleased:
		return true
	case *domain.PlayerLeft:
		return fact.Session != ""
	default:
		return false
	}
}

// addLostServers adds the end of each server that the player never chose to leave. That event names no player.
func (s *timeline) addLostServers(ctx context.Context) error {
	stays := map[domain.InstanceID]decodedEvent{}
	for _, e := range s.events {
		switch fact := e.fact.(type) {
		case *domain.PlayerJoined:
			stays[fact.Instance] = e
		case *domain.PlayerLeft:
			if fact.Reason == domain.LeftStale && (e.Cause != 0 || fact.Session != "") {
				stays[fact.Instance] = e // the server may have been going down under the player
			} else {
				delete(stays, fact.Instance)
			}
		}
	}
	servers, err := s.serversIn(ctx, slices.Collect(maps.Values(stays)))
	if err != nil {
		return err
	}
	for id, arrival := range stays {
		if !servers[id].lost {
			continue
		}
		ends := types{"instance.failed"}
		if _, stayed := arrival.fact.(*domain.PlayerJoined); stayed {
			ends = append(ends, "instance.stopping")
		}
		found, err := s.search(ctx, eventstore.Query{
			After: arrival.Position, Concerns: []domain.Ref{{Kind: domain.KindInstance, ID: string(id)}}, Types: ends, Limit: 1,
		})
		if err != nil {
			return err
		}
		s.add(found)
	}
	return nil
}

// causes fetches, by position, the events that led to those of the timeline and are not part of it.
func (s *timeline) causes(ctx context.Context) (map[domain.Position]decodedEvent, error) {
	causes, seen := map[domain.Position]decodedEvent{}, map[domain.Position]bool{0: true}
	for _, e := range s.events {
		seen[e.Position] = true
	}
	for depth, effects := 0, s.events; depth < causeDepth; depth++ {
		var wanted []domain.Position
		for _, e := range effects {
			if !seen[e.Cause] {
				seen[e.Cause], wanted = true, append(wanted, e.Cause)
			}
		}
		if wanted == nil {
			break
		}
		records, err := s.Log.At(ctx, wanted)
		if err != nil {
			return nil, err
		}
		if effects, err = decode(records); err != nil {
			return nil, err
		}
		for _, e := range effects {
			causes[e.Position] = e
		}
	}
	return causes, nil
}

// tell gives each cause once, with the first event that it led to.
func (s *timeline) tell(ctx context.Context) ([]wire.Episode, error) {
	causes, err := s.causes(ctx)
	if err != nil {
		return nil, err
	}
	all := slices.AppendSeq(slices.Clone(s.events), maps.Values(causes))
	if s.servers, err = s.serversIn(ctx, all); err != nil {
		return nil, err
	}
	texts, err := s.textsIn(ctx, all)
	if err != nil {
		return nil, err
	}
	teller, entries := narrator{servers: s.servers, texts: texts, subject: s.subject, trusted: s.Trusted}, []wire.Episode{}
	for _, e := range fold(s.events) {
		entry := wire.Episode{Line: teller.line(e)}
		if faulted, failed := e.fact.(*domain.InstanceFailed); failed && s.subject.Kind == domain.KindInstance {
			if entry.Output, err = s.LastOutput(ctx, faulted.Instance, faulted.Failure); err != nil {
				return nil, err
			}
		}
		_, configured := e.fact.(*domain.GroupConfigured) // in older logs its cause is merely an earlier event of the same command
		for cause, untold := causes[e.Cause]; untold && !configured; cause, untold = causes[cause.Cause] {
			aside := teller
			entry.Causes = append(entry.Causes, aside.line(cause))
			delete(causes, cause.Position)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// fold replaces a run of similar joins or quits by its first event, which counts the others.
func fold(decoded []decodedEvent) (folded []decodedEvent) {
	for len(decoded) > 0 {
		first, run := decoded[0], 1
		for run < len(decoded) && alike(first.fact, decoded[run].fact) {
			run++
		}
		if run < foldFrom {
			run = 1
		}
		first.alike = run - 1
		folded, decoded = append(folded, first), decoded[run:]
	}
	return folded
}

func alike(a, b domain.Fact) bool {
	switch a := a.(type) {
	case *domain.PlayerJoined:
		b, same := b.(*domain.PlayerJoined)
		return same && a.Instance == b.Instance && a.Player != b.Player
	case *domain.PlayerLeft:
		b, same := b.(*domain.PlayerLeft)
		return same && a.Instance == b.Instance && a.Player != b.Player && a.Reason == b.Reason
	default:
		return false
	}
}
