package client

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/domain/rehearsal"
)

func eventQuery(filter wire.EventFilter) url.Values {
	query := url.Values{"actor": {string(filter.Actor)}, "after": {formatPosition(filter.After)}, "upTo": {formatPosition(filter.UpTo)}}
	for _, eventType := range filter.Types {
		query.Add("type", string(eventType))
	}
	for _, ref := range filter.Concerns {
		query.Set(string(ref.Kind), ref.ID)
	}
	for name, t := range map[string]domain.Time{"since": filter.Since, "until": filter.Until} {
		if t != 0 {
			query.Set(name, t.String())
		}
	}
	return query
}

func formatPosition(position domain.Position) string { return strconv.FormatInt(int64(position), 10) }

// search is a GET with no timeout of its own, because the controller may have to read through a long log.
func search[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return exchange[Out](ctx, c, request{method: http.MethodGet, path: path})
}

// Events returns up to 1000 of the first events that the filter selects, or else of the latest.
func (c *Client) Events(ctx context.Context, filter wire.EventFilter, limit int, latest bool) (wire.Events, error) {
	query := eventQuery(filter)
	query.Set("limit", strconv.Itoa(limit))
	query.Set("latest", strconv.FormatBool(latest))
	return search[wire.Events](ctx, c, path("/events")+"?"+query.Encode())
}

// FollowEvents yields the events after the filter's position as they happen. When its controller
// goes, it carries on with another, missing none, and ends only if it reaches none.
func (c *Client) FollowEvents(ctx context.Context, filter wire.EventFilter) iter.Seq2[wire.Event, error] {
	return func(yield func(wire.Event, error) bool) {
		for {
			for event, err := range follow[wire.Event](ctx, c, path("/events/stream")+"?"+eventQuery(filter).Encode(), streamSilence) {
				if errors.Is(err, io.ErrUnexpectedEOF) && ctx.Err() == nil {
					break
				}
				if filter.After = event.Position; !yield(event, err) || err != nil {
					return
				}
			}
		}
	}
}

// Why explains something by its ID or name, or as kind:id, with up to so many of its latest events.
func (c *Client) Why(ctx context.Context, subject string, limit int) (wire.Explanation, error) {
	return search[wire.Explanation](ctx, c, path("/why/%v", subject)+"?limit="+strconv.Itoa(limit))
}

// ReplayAt reads the network as it stood at a time.
func (c *Client) ReplayAt(ctx context.Context, at domain.Time) (wire.Moment, error) {
	return search[wire.Moment](ctx, c, path("/replay/%v", at))
}

// ReplayTo reads the network as it stood at a position.
func (c *Client) ReplayTo(ctx context.Context, position domain.Position) (wire.Moment, error) {
	return search[wire.Moment](ctx, c, path("/replay/%v", position))
}

// Verify checks the whole log, and that it holds an earlier head, given as position:hash, unless that is empty.
func (c *Client) Verify(ctx context.Context, given wire.Verification, progress func(wire.Progress)) (wire.Report, error) {
	query := url.Values{"against": {given.Against}, "from": {given.From}}
	return c.inspect(ctx, http.MethodGet, path("/log/verification")+"?"+query.Encode(), progress)
}

// RebuildProjections mends all that derives from the log.
func (c *Client) RebuildProjections(ctx context.Context, progress func(wire.Progress)) (wire.Report, error) {
	return c.inspect(ctx, http.MethodPost, path("/projections/rebuild"), progress)
}

func (c *Client) inspect(ctx context.Context, method, path string, progress func(wire.Progress)) (wire.Report, error) {
	for message, err := range listen[wire.Progress](ctx, c, method, path, 0) {
		switch {
		case err != nil:
			return wire.Report{}, err
		case message.Error != "":
			return wire.Report{}, errors.New(message.Error)
		case message.Report != nil:
			return *message.Report, nil
		}
		progress(message)
	}
	return wire.Report{}, errors.New("the controller went away before its report")
}

// Prune moves the events from before a time to an archive on the controller that answers.
func (c *Client) Prune(ctx context.Context, before domain.Time) (wire.Pruning, error) {
	patient := *c
	patient.config.Timeout = 0
	return call[wire.Pruning](ctx, &patient, http.MethodPost, path("/log/prune"), wire.PruneRequest{Before: before})
}

// Backup writes the whole installation. It needs the administrator's token.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.sendWithRetries(ctx, request{method: http.MethodGet, path: path("/backup")}, func(response *http.Response) error {
		_, err := io.Copy(w, response.Body)
		return finalError{err}
	})
}

// Rehearse plays a stretch of the past again, with changes. It has no timeout, since a long stretch takes minutes.
func (c *Client) Rehearse(ctx context.Context, asked wire.RehearsalRequest) (rehearsal.Comparison, error) {
	encoded, err := json.Marshal(asked)
	if err != nil {
		return rehearsal.Comparison{}, err
	}
	return exchange[rehearsal.Comparison](ctx, c, request{method: http.MethodPost, path: path("/rehearsals"), encoded: encoded})
}
