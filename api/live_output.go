package api

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
)

const (
	outputLinesAtFirst  = 300
	outputRetryInterval = 2 * time.Second
)

// sharedStream carries a page's content and its server's output, since a browser opens only six connections to one address.
type sharedStream struct {
	mu     sync.Mutex
	stream stream[dashboard.Content]
}

func (s *sharedStream) send(events []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream.send(events)
}

func (s *sharedStream) sendOutput(piece dashboard.Output) error {
	encoded, err := json.Marshal(piece)
	if err != nil {
		return err
	}
	return s.send(fmt.Appendf(nil, "data: {\"output\":%s}\n\n", encoded))
}

// outputSource is a server, which has no host while it is queued.
type outputSource struct {
	instance domain.InstanceID
	host     domain.HostID
}

func (c *call) outputOf(view dashboard.View) outputSource {
	if server, shown := view.(dashboard.Server); shown && c.rights().Operates() {
		return outputSource{server.ID, server.Host}
	}
	return outputSource{}
}

// push sends the output until ctx ends, and says so whenever it cannot be read.
func (o outputSource) push(ctx context.Context, fleet *bus.Fleet, to *sharedStream) {
	for {
		err := o.follow(ctx, fleet, to)
		if err == nil || ctx.Err() != nil || to.sendOutput(dashboard.Output{Trouble: bus.ErrAway.Error()}) != nil {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(outputRetryInterval):
		}
	}
}

func (o outputSource) follow(ctx context.Context, fleet *bus.Fleet, to *sharedStream) error {
	if o.host == "" {
		return to.sendOutput(dashboard.Output{Begins: true})
	}
	// A read that follows is silent both while it hangs and while the server is, so one that ends comes first.
	for _, err := range fleet.Logs(ctx, o.host, o.instance, bus.LogOptions{Tail: 1}) {
		if err != nil {
			return err
		}
	}
	if err := to.sendOutput(dashboard.Output{Begins: true}); err != nil {
		return err
	}
	for line, err := range fleet.Logs(ctx, o.host, o.instance, bus.LogOptions{Tail: outputLinesAtFirst, Follow: true}) {
		if err == nil {
			err = to.sendOutput(dashboard.Output{Line: &wire.LogLine{Time: domain.TimeOf(line.Time), Text: line.Text}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
