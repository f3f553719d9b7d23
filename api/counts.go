package api

import (
	"hash/maphash"
	"strings"
	"time"

	"spawner/api/wire"
)

// countedNamesLimit bounds the names in one request.
const countedNamesLimit = 256

func (s *service) addCountRoutes() {
	servers := []parameter{{"servers", "Groups and servers, with commas between them. Only those servers are listed. Without it, all are."}}
	handle(s, route{
		pattern: "GET /counts", name: "readCounts", tag: tagGames, access: anyServer, query: servers,
		summary: "Count players, places, queues and matches, by group and by server.",
	}, readCounts)
	handle(s, route{
		pattern: "GET /counts/events", name: "followCounts", tag: tagGames, access: anyServer, query: servers,
		summary: "Follow the counts. Each event has them whole.",
	}, followCounts)
}

// countedNames returns nil if the request wants every server.
func countedNames(c *call) ([]string, error) {
	if !c.QueryParams().Has("servers") {
		return nil, nil
	}
	names := append([]string{}, strings.FieldsFunc(c.QueryParam("servers"), func(r rune) bool { return r == ',' })...)
	if len(names) > countedNamesLimit {
		return nil, invalid("servers has %d names, and the limit is %d: name their groups instead", len(names), countedNamesLimit)
	}
	return names, nil
}

func readCounts(c *call, _ none) (encoded[wire.Counts], error) {
	names, err := countedNames(c)
	if err == nil {
		err = c.awaitOwnWrites()
	}
	if err != nil {
		return nil, err
	}
	return c.network.Follower.Counts.Append(nil, names, 0), nil
}

func followCounts(c *call, _ none) (events stream[wire.Counts], err error) {
	names, err := countedNames(c)
	if err != nil {
		return events, err
	}
	counts := c.network.Follower.Counts
	defer counts.Follow()()
	ctx, cancel := c.untilClosing()
	defer cancel()

	events = openStream[wire.Counts](c)
	var (
		event      []byte
		sent       uint64
		sentAt     time.Time
		seed, wake = maphash.MakeSeed(), time.NewTimer(0)
	)
	// A server whose token has died learns that when it calls again.
	for err == nil && c.checkToken(anyServer) == nil {
		event = append(counts.Append(append(event[:0], "data: "...), names, time.Second/2), "\n\n"...)
		now, pause := time.Now(), counts.Pause()
		if sum := maphash.Bytes(seed, event); sum != sent {
			sent, sentAt, err = sum, now, events.send(event)
		} else if now.Sub(sentAt)+pause > streamKeepAlive {
			sentAt, err = now, events.send(keepAliveComment)
		}
		// All streams wake together, which costs far less than a wake-up for each.
		wake.Reset(time.Until(now.Truncate(pause).Add(pause)))
		select {
		case <-ctx.Done():
			return events, nil
		case <-wake.C:
		}
	}
	return events, err
}
