package projections

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
)

// notices records the changes of an incident that a person should hear of. A rising count is not one of them, so a
// lasting trouble does not fill a chat channel.
type notices struct {
	models *ReadModels

	told           map[domain.IncidentID]domain.Severity
	noted, unsaved []wire.Notice
}

func (*notices) name() string { return "notices" }

func (n *notices) reset(state *domain.State) {
	n.told, n.noted, n.unsaved = map[domain.IncidentID]domain.Severity{}, nil, nil
	for incident := range state.Incidents() {
		if incident.State == domain.IncidentStateActive && incident.Kind != domain.ControllerUnhealthy {
			n.told[incident.ID] = incident.Severity
		}
	}
}

func (n *notices) note(changes *domain.Changes) {
	for _, incident := range activatedIncidents(changes) {
		if incident.Kind == domain.ControllerUnhealthy { // each controller tells of its own, since the log may be out of reach
			continue
		}
		before, known := n.told[incident.ID]
		n.told[incident.ID] = incident.Severity
		notice := wire.Notice{Network: n.models.follower.config.Network, Position: incident.ChangedAt, Incident: incidentRow(incident).document}
		switch {
		case incident.State == domain.IncidentStateResolved:
			notice.Type = wire.IncidentResolved
			delete(n.told, incident.ID)
		case !known:
			notice.Type = wire.IncidentActivated
		case before != domain.Critical && incident.Severity == domain.Critical:
			notice.Type = wire.IncidentEscalated
		default:
			continue
		}
		n.noted = append(n.noted, notice)
	}
}

func (n *notices) collect(domain.Position) { n.unsaved, n.noted = append(n.unsaved, n.noted...), nil }

func (n *notices) stored(upTo domain.Position) {
	n.unsaved = slices.DeleteFunc(n.unsaved, func(notice wire.Notice) bool { return notice.Position <= upTo })
}

func (n *notices) write(ctx context.Context, tx pgx.Tx) error {
	for _, notice := range n.unsaved {
		document, err := json.Marshal(notice)
		if err != nil {
			return err
		}
		const insert = `INSERT INTO notices VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
		if _, err := tx.Exec(ctx, insert, notice.Network, notice.Position, document); err != nil {
			return err
		}
	}
	return nil
}

// NoticeReader reads notices in order, and keeps its place across restarts and rebuilds.
type NoticeReader struct {
	config Config
	name   string
}

// ReadNotices returns the reader of that name. A new one begins with what happens next.
func (m *ReadModels) ReadNotices(ctx context.Context, name string) (*NoticeReader, error) {
	config := m.follower.config
	_, err := config.Pool.Exec(ctx, `INSERT INTO notice_cursors VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		config.Network, name, m.follower.Position())
	return &NoticeReader{config, name}, err
}

// Next returns the same notice until [NoticeReader.Done] is called, or false if there is none.
func (r *NoticeReader) Next(ctx context.Context) (notice wire.Notice, found bool, err error) {
	var document []byte
	err = r.config.Pool.QueryRow(ctx, `
		SELECT document FROM notices
		WHERE network = $1 AND position > (SELECT position FROM notice_cursors WHERE network = $1 AND reader = $2)
		ORDER BY position LIMIT 1`, r.config.Network, r.name).Scan(&document)
	if errors.Is(err, pgx.ErrNoRows) {
		return notice, false, nil
	} else if err != nil {
		return notice, false, err
	}
	return notice, true, json.Unmarshal(document, &notice)
}

// Done moves past a notice.
func (r *NoticeReader) Done(ctx context.Context, notice wire.Notice) error {
	_, err := r.config.Pool.Exec(ctx, `UPDATE notice_cursors SET position = greatest(position, $3) WHERE network = $1 AND reader = $2`,
		r.config.Network, r.name, notice.Position)
	return err
}
