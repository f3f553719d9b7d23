package api

import (
	"cmp"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"spawner/api/wire"
	"spawner/controller/audit"
	"spawner/domain"
	"spawner/domain/rehearsal"
)

const (
	eventsPerPage = 1000
	// followInterval lets the events of a busy network share a query.
	followInterval = 100 * time.Millisecond
	// replaysAtOnce limits concurrent replays, since each holds a whole copy of a network's state in memory.
	replaysAtOnce = 2
	// rehearsalsAtOnce is apart from that, since one takes a core for minutes, and the plans of actions wait among the replays.
	rehearsalsAtOnce = 1
)

func eventParameters(more ...parameter) []parameter {
	parameters := []parameter{
		{"type", "Types or families of event, with commas between them, such as ticket.closed,instance."},
		{"actor", "Who caused them: spawner, operator, files, key:NAME, host:ID or instance:ID."},
		{"about", "Only those that concern this, by any name or ID that /why takes."},
		{"since", "The earliest time, in RFC 3339."},
		{"until", "The latest time."},
		{"after", "The position after which to begin."},
		{"upTo", "The last position."},
	}
	for _, kind := range audit.Subjects {
		parameters = append(parameters, parameter{string(kind), "Only those that concern this " + string(kind) + "."})
	}
	return append(parameters, more...)
}

func (s *service) addHistoryRoutes() {
	handle(s, route{
		pattern: "GET /events", name: "listEvents", tag: tagHistory, summary: "Search the event log, oldest first.",
		query: eventParameters(
			parameter{"limit", "The size of a page: 1 to 1000, and 100 by default."},
			parameter{"latest", "With true, the last events that match instead of the first."}),
	}, listEvents)
	handle(s, route{
		pattern: "GET /events/stream", name: "followEvents", tag: tagHistory, query: eventParameters(),
		summary: "Follow the event log, from its head unless after or since is given.",
	}, followEvents)
	handle(s, route{
		pattern: "GET /why/{subject}", name: "explain", tag: tagHistory, access: proxies,
		summary: "Explain a player, ticket, session, instance, group, host or incident, by its ID or name, or as kind:id.",
		query:   []parameter{{"limit", "How many of its latest events to tell: 1 to 1000, and 30 by default."}},
	}, func(c *call, _ none) (wire.Explanation, error) {
		explanation, err := withSearchSlot(c, func() (wire.Explanation, error) { return c.explain(c.param("subject")) })
		if err == nil {
			err = c.network.History.NamePlayers(c.context(), &explanation)
		}
		return explanation, err
	})
	handle(s, route{
		pattern: "GET /replay/{at}", name: "replay", tag: tagHistory,
		summary: "Read the whole network as it stood at a position, or at a time in RFC 3339.",
	}, func(c *call, _ none) (wire.Moment, error) { return c.replay(c.param("at")) })
	handle(s, route{
		pattern: "POST /rehearsals", name: "rehearse", tag: tagHistory, bodyLimit: configurationLimit,
		summary: "Play past arrivals again with other groups, more players or fewer hosts, and change nothing.",
	}, rehearse)
}

func parseTime(name, text string) (t domain.Time, _ error) {
	if text != "" && (t.UnmarshalText([]byte(text)) != nil || t <= 0) {
		return 0, invalid("%s must be a time such as 2027-01-31T21:04:00Z, not %.80q", name, text)
	}
	return t, nil
}

func (c *call) position(name string) (domain.Position, error) {
	position, err := c.number(name, 0, 0, math.MaxInt64)
	return domain.Position(position), err
}

// eventFilter returns once all that was committed before the request can be found.
func (c *call) eventFilter() (filter wire.EventFilter, err error) {
	filter.Actor = domain.Actor(c.QueryParam("actor"))
	if !utf8.ValidString(string(filter.Actor)) || strings.Contains(string(filter.Actor), "\x00") {
		return filter, invalid("actor must be text")
	}
	for name := range strings.FieldsFuncSeq(strings.Join(c.QueryParams()["type"], ","), func(r rune) bool { return r == ',' }) {
		filter.Types = append(filter.Types, domain.EventType(name))
	}
	for _, kind := range audit.Subjects {
		if id := cmp.Or(c.QueryParam(string(kind)), c.QueryParam(kind.Noun())); id != "" {
			filter.Concerns = append(filter.Concerns, domain.Ref{Kind: kind, ID: id})
		}
	}
	var failures [4]error
	filter.Since, failures[0] = parseTime("since", c.QueryParam("since"))
	filter.Until, failures[1] = parseTime("until", c.QueryParam("until"))
	filter.After, failures[2] = c.position("after")
	filter.UpTo, failures[3] = c.position("upTo")
	if err = cmp.Or(failures[:]...); err == nil {
		err = c.awaitHead()
	}
	if about := strings.TrimSpace(c.QueryParam("about")); about != "" && err == nil {
		var subject domain.Ref
		subject, err = c.network.History.Identify(c.context(), about)
		filter.Concerns = append(filter.Concerns, subject)
	}
	if err != nil {
		return filter, err
	}
	return c.network.History.Pin(c.context(), filter)
}

func listEvents(c *call, _ none) (wire.Events, error) {
	limit, badLimit := c.number("limit", 100, 1, eventsPerPage)
	latest, badFlag := c.flag("latest")
	filter, err := c.eventFilter()
	if err := cmp.Or(badLimit, badFlag, err); err != nil {
		return wire.Events{}, err
	}
	return c.chronicle().Events(c.context(), filter, int(limit), latest)
}

func followEvents(c *call, _ none) (events stream[wire.Event], _ error) {
	filter, err := withSearchSlot(c, c.eventFilter)
	if err != nil {
		return events, err
	}
	if c.QueryParam("after") == "" && filter.Since == 0 {
		filter.After = c.network.Follower.Position()
	}
	ctx, cancel := c.untilClosing()
	defer cancel()
	events = openStream[wire.Event](c)
	for err = events.send(keepAliveComment); err == nil && ctx.Err() == nil; err = events.send(keepAliveComment) {
		advanced := c.network.Follower.Advanced()
		page, err := withSearchSlot(c, func() (wire.Events, error) { return c.chronicle().Events(ctx, filter, eventsPerPage, false) })
		for n := 0; n < len(page.Items) && err == nil; n++ {
			err = events.sendOne(page.Items[n])
		}
		if filter.After = page.Position; err != nil {
			panic(http.ErrAbortHandler) // the reader goes on from the last event that it got
		} else if page.More {
			continue
		}
		select {
		case <-advanced:
			time.Sleep(followInterval)
		case <-time.After(streamKeepAlive):
		case <-ctx.Done():
		}
	}
	return events, err
}

func (c *call) explain(subject string) (wire.Explanation, error) {
	limit, err := c.number("limit", 30, 1, eventsPerPage)
	if err == nil {
		err = c.awaitHead()
	}
	if err != nil {
		return wire.Explanation{}, err
	}
	return c.chronicle().Why(c.context(), subject, int(limit))
}

func (c *call) replay(when string) (wire.Moment, error) {
	if err := c.service.replaySlots.Acquire(c.context(), 1); err != nil {
		return wire.Moment{}, err
	}
	defer c.service.replaySlots.Release(1)
	if err := c.awaitHead(); err != nil {
		return wire.Moment{}, err
	}
	if position, err := parseNumber("at", when, 0, math.MaxInt64); err == nil {
		return c.network.History.ReplayTo(c.context(), domain.Position(position))
	}
	at, err := parseTime("at, unless it is a position,", when)
	if err != nil {
		return wire.Moment{}, err
	}
	return c.network.History.ReplayAt(c.context(), at)
}

func rehearse(c *call, request wire.RehearsalRequest) (rehearsal.Comparison, error) {
	if err := c.service.rehearsalSlots.Acquire(c.context(), 1); err != nil {
		return rehearsal.Comparison{}, err
	}
	defer c.service.rehearsalSlots.Release(1)
	if err := c.awaitHead(); err != nil {
		return rehearsal.Comparison{}, err
	}
	return c.network.History.Rehearse(c.context(), request)
}
