package logarchive

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime/multipart"
	"net/url"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/backoff"
	"spawner/internal/bus"
)

const retryPause = 2 * time.Second

// NetworkLogs is one network's part of an [Archive].
type NetworkLogs struct {
	archive *Archive
	scope   string
}

// ForNetwork takes a scope of lowercase letters, digits, dots and dashes that no other network has had.
func (a *Archive) ForNetwork(scope string) *NetworkLogs { return &NetworkLogs{a, scope} }

type row struct {
	Scope    string            `json:"scope"`
	Day      string            `json:"day"`
	Time     int64             `json:"time_ms"`
	Instance domain.InstanceID `json:"instance_id"`
	Name     string            `json:"name"`
	Group    domain.GroupID    `json:"group_id"`
	Host     domain.HostID     `json:"host_id"`
	Place    bus.Cursor        `json:"place"`
	Line     string            `json:"line"`
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// Feed is a network's output; see [bus.LogFeed].
type Feed interface {
	Take(context.Context) ([]bus.Output, error)
	Done()
}

// Identify describes a server. It returns the zero value for one that nothing remembers.
type Identify func(context.Context, domain.InstanceID) (wire.Instance, error)

// Fill copies the feed until ctx ends, and reports each outcome. While ClickHouse
// is away it holds on to one take, and leaves the rest to the feed.
func (s *NetworkLogs) Fill(ctx context.Context, feed Feed, identify Identify, report func(error)) {
	for output := []bus.Output(nil); ctx.Err() == nil; {
		var err error
		if output == nil {
			output, err = feed.Take(ctx)
		}
		if err == nil {
			err = s.store(ctx, output, identify)
		}
		if report(err); err == nil {
			output = nil
			feed.Done()
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(retryPause):
		}
	}
}

func (s *NetworkLogs) store(ctx context.Context, output []bus.Output, identify Identify) error {
	var rows bytes.Buffer
	encoder, servers := json.NewEncoder(&rows), map[domain.InstanceID]wire.Instance{}
	encoder.SetEscapeHTML(false)
	for _, batch := range output {
		server, known := servers[batch.Instance]
		if !known {
			var err error
			if server, err = identify(ctx, batch.Instance); err != nil {
				return err
			}
			servers[batch.Instance] = server
		}
		if server.ID != "" && server.Host != batch.Host {
			continue // a host can name any server
		}
		for _, line := range batch.Lines {
			_ = encoder.Encode(row{ // it holds only strings and numbers
				Scope: s.scope, Day: dayOf(batch.Time), Time: batch.Time.UnixMilli(),
				Instance: batch.Instance, Name: server.Name, Group: server.Group, Host: batch.Host,
				Place: line.Cursor, Line: line.Text,
			})
		}
	}
	if rows.Len() == 0 && s.archive.prepared.Load() {
		return nil
	}
	insert := statement{sql: "INSERT INTO spawner_logs FORMAT JSONEachRow", data: rows.Bytes()}
	if rows.Len() == 0 { // so that a wrong address shows before there is output
		insert.sql = "SELECT 1"
	}
	_, err := s.archive.run(ctx, insert)
	return err
}

// Search selects lines.
type Search struct {
	// Text is found anywhere in a line, in either case.
	Text string
	// Source, if set, is a server's ID, a name that servers have had, or a group's ID.
	Source string
	Since  domain.Time
	// Limit is how many of the latest matches are wanted.
	Limit int
}

const searchLines = `SELECT time_ms, instance_id, name, host_id, place, line FROM spawner_logs
WHERE scope = (SELECT wanted_scope FROM given) AND day >= (SELECT toDate(first_day) FROM given) AND time_ms >= (SELECT since FROM given)
	AND ((SELECT source FROM given) = '' OR has([instance_id, name, group_id], (SELECT source FROM given)))
	AND positionCaseInsensitiveUTF8(line, (SELECT needle FROM given)) > 0
ORDER BY time_ms DESC, instance_id DESC, place DESC LIMIT %d`

// Search returns the latest matches, oldest first.
func (s *NetworkLogs) Search(ctx context.Context, search Search) ([]wire.FoundLine, error) {
	since := max(search.Since, domain.TimeOf(time.Now().Add(-s.archive.Retention)), 0)
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	given, _ := form.CreateFormFile("given", "given") // it writes to memory
	if err := errors.Join(json.NewEncoder(given).Encode(struct {
		Scope    string `json:"wanted_scope"`
		FirstDay string `json:"first_day"`
		Since    int64  `json:"since"`
		Source   string `json:"source"`
		Needle   string `json:"needle"`
	}{
		Scope: s.scope, FirstDay: dayOf(since.UTC()), Since: int64(since), Source: search.Source, Needle: search.Text,
	}), form.Close()); err != nil {
		return nil, err
	}
	rows, err := selectRows[row](ctx, s.archive, statement{
		sql:         fmt.Sprintf(searchLines, 2*search.Limit), // some may be repeats
		contentType: form.FormDataContentType(), data: data.Bytes(), settings: url.Values{
			"given_format": {"JSONEachRow"}, "given_structure": {"wanted_scope String, first_day String, since Int64, source String, needle String"},
			"max_execution_time": {fmt.Sprint(requestTimeout.Seconds())},
		},
	})
	lines, seen := []wire.FoundLine{}, map[row]bool{}
	for _, r := range rows {
		if key := (row{Instance: r.Instance, Host: r.Host, Place: r.Place}); !seen[key] && len(lines) < search.Limit {
			seen[key] = true
			lines = append(lines, wire.FoundLine{LogLine: wire.LogLine{Time: domain.Time(r.Time), Text: r.Line}, Instance: r.Instance, Name: r.Name})
		}
	}
	slices.Reverse(lines)
	return lines, err
}

const (
	eraseLines       = `ALTER TABLE spawner_logs DELETE WHERE scope = unhex('%x') AND match(lowerUTF8(line), unhex('%x'))`
	pendingDeletions = `SELECT mutation_id FROM system.mutations WHERE database = currentDatabase() AND table = 'spawner_logs' AND NOT is_done`
	deletionPoll     = 250 * time.Millisecond
)

// Erase deletes the lines that match an RE2 pattern once they are in lower case, and returns when they are gone.
func (s *NetworkLogs) Erase(ctx context.Context, pattern string) error {
	if _, err := s.archive.run(ctx, statement{sql: fmt.Sprintf(eraseLines, s.scope, pattern)}); err != nil {
		return err
	}
	// ClickHouse deletes in the background, which may take longer than one request may.
	for backoff.Sleep(ctx, deletionPoll) {
		if pending, err := selectRows[struct{}](ctx, s.archive, statement{sql: pendingDeletions}); err != nil || len(pending) == 0 {
			return err
		}
	}
	return ctx.Err()
}
