// Package announce tells a network's subscribers on NATS of its servers, groups and
// blueprints. It follows the committed log beside the owner, so no command waits
// for it, and nothing of Spawner's own depends on its messages.
package announce

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/fastjson"
	"spawner/projections"
)

// outboxSize bounds the messages that wait for NATS. It holds those of a whole large network that starts at once.
const outboxSize = 32_768

// Config is what an announcer needs.
type Config struct {
	Network  domain.NetworkID
	Follower *projections.Follower
	// Owning says whether this replica owns the network. Only the owner publishes; the others just track the state.
	Owning  func() bool
	Publish func(subject string, body []byte) error
	// MayBeHeard spares the messages that nobody has subscribed to.
	MayBeHeard func(subject string) bool
	Logger     *slog.Logger
}

// Announcer turns events into messages.
type Announcer struct {
	config  Config
	outbox  chan *message
	dropped atomic.Int64
	stop    func()

	// The follower's lock guards these.
	servers    map[domain.InstanceID]serverStatus // all but the stopped
	persistent map[domain.GroupID]bool            // all but the deleted
	// seen is the time of the latest event. Earlier ones are repeats.
	seen domain.Time
}

// message is encoded once for all its subjects, and away from the follower's lock.
type message struct {
	subjects []string
	body     any
}

// New misses no event from now on. It must be [Announcer.Run].
func New(config Config) *Announcer {
	a := &Announcer{
		config: config, outbox: make(chan *message, outboxSize),
		servers: map[domain.InstanceID]serverStatus{}, persistent: map[domain.GroupID]bool{},
	}
	a.stop, _ = projections.Read(config.Follower, func(state *domain.State) (func(), error) {
		for i := range state.Instances() {
			a.remember(i)
		}
		for g := range state.Groups() {
			if !g.Deleted {
				a.persistent[g.ID] = g.Type == domain.Persistent
			}
		}
		return config.Follower.Watch(a.hear), nil
	})
	return a
}

// Run publishes until ctx ends.
func (a *Announcer) Run(ctx context.Context) {
	defer a.stop()
	for {
		select {
		case <-ctx.Done():
			return
		case next := <-a.outbox:
			body, err := fastjson.Marshal(next.body)
			if err != nil {
				a.config.Logger.Error("cannot encode a message to subscribers", "error", err)
				continue
			}
			for _, subject := range next.subjects {
				_ = a.config.Publish(subject, body) // the connection logs its own troubles
			}
		}
		if len(a.outbox) == 0 && a.dropped.Load() > 0 {
			a.config.Logger.Warn("subscribers missed messages, which came faster than NATS took them", "count", a.dropped.Swap(0))
		}
	}
}

func (a *Announcer) hear(event *domain.Event, changes *domain.Changes) {
	a.seen = max(a.seen, event.Time)
	a.hearCatalog(event)
	for _, i := range changes.Instances {
		a.hearServer(event, i)
	}
}

// shouldAnnounce says whether the event's messages are worth making.
func (a *Announcer) shouldAnnounce(event *domain.Event) bool {
	return event.Time == a.seen && a.config.Owning()
}

func (a *Announcer) heading(event *domain.Event) wire.Announcement {
	return wire.Announcement{Network: a.config.Network, Position: event.Position, Time: event.Time}
}

func (a *Announcer) send(body any, subjects ...string) {
	if !slices.ContainsFunc(subjects, a.config.MayBeHeard) {
		return
	}
	select {
	case a.outbox <- &message{subjects, body}:
	default:
		a.dropped.Add(1)
	}
}
