package api

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"spawner/api/wire"
	"spawner/controller/logarchive"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/projections"
)

var errNoArchive = errors.New("the controller has no --clickhouse-url")

func (s *service) addLogSearchRoute() {
	handle(s, route{
		pattern: "GET /logs", name: "searchLogs", tag: tagOperator, access: operatorsOnly,
		summary: "Search the archived output of servers. Without an archive, search the recent output of one.",
		query: []parameter{
			{"search", "A text that lines must hold, in either case."},
			{"source", "A server's ID, a name that servers have had, or a group's ID; the whole network by default."},
			{"since", "The earliest time, in RFC 3339."},
			{"limit", "How many of the latest matches, from 1 to 5000; 200 by default."},
		},
	}, searchLogs)
}

func (c *call) logSearch() (search logarchive.Search, err error) {
	search.Text, search.Source = c.QueryParam("search"), c.QueryParam("source")
	if !utf8.ValidString(search.Text) || len(search.Text) > bus.LineLimit {
		return search, invalid("search must be UTF-8, and at most %d bytes", bus.LineLimit)
	}
	if !plainName.MatchString(search.Source) {
		return search, notFound("nothing can be called %.80q", search.Source)
	}
	limit, err := c.number("limit", 200, 1, 5000)
	if search.Limit = int(limit); err == nil {
		search.Since, err = parseTime("since", c.QueryParam("since"))
	}
	return search, err
}

func searchLogs(c *call, _ none) (found wire.LogSearch, _ error) {
	search, err := c.logSearch()
	if err != nil {
		return found, err
	}
	missing := errNoArchive
	if archive := c.network.LogArchive; archive != nil {
		if found.Lines, missing = archive.Search(c.context(), search); missing == nil {
			return found, nil
		}
	}
	var instance wire.Instance
	if search.Source != "" {
		instance, err = find(c, c.network.Follower.ReadModels.Instances, search.Source)
	}
	if search.Source == "" || errors.Is(err, projections.ErrNotFound) {
		return found, conflict("there is no archive to search (%v), so name one server to search its recent output", missing)
	} else if err != nil {
		return found, err
	}
	found.Caveat = fmt.Sprintf("there is no archive to search (%v), so this is only the recent output of server %s", missing, instance.ID)
	found.Lines, err = c.searchRecent(instance, search)
	return found, err
}

func (c *call) searchRecent(instance wire.Instance, search logarchive.Search) ([]wire.FoundLine, error) {
	lines, wanted := []wire.FoundLine{}, strings.ToLower(search.Text)
	for line, err := range c.network.Fleet.Logs(c.context(), instance.Host, instance.ID, bus.LogOptions{}) {
		if err != nil {
			return nil, err
		}
		if at := domain.TimeOf(line.Time); at >= search.Since && strings.Contains(strings.ToLower(line.Text), wanted) {
			lines = append(lines, wire.FoundLine{LogLine: wire.LogLine{Time: at, Text: line.Text}, Instance: instance.ID, Name: instance.Name})
			lines = lines[max(0, len(lines)-search.Limit):]
		}
	}
	return lines, nil
}
