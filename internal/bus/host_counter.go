package bus

import (
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"spawner/domain"
)

// heardWindow is how long a host counts as heard. It is long enough that one lost keep-alive makes no difference.
const heardWindow = time.Duration(5 * domain.KeepAliveInterval / 2)

// HostCounter counts the hosts of a network whose keep-alives reach a controller, owner or not.
type HostCounter struct {
	conn         *nats.Conn
	subscription *nats.Subscription

	mu    sync.Mutex
	heard map[string]time.Time // by subject
}

// NewHostCounter listens until [HostCounter.Close].
func NewHostCounter(conn *nats.Conn, network domain.NetworkID) (e *HostCounter, err error) {
	e = &HostCounter{conn: conn, heard: map[string]time.Time{}}
	e.subscription, err = conn.Subscribe(namesOfAnyHost(network).topicSubject(topicKeepAlive), func(message *nats.Msg) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.heard[message.Subject] = time.Now()
	})
	return e, err
}

// Hosts is how many have been heard lately.
func (e *HostCounter) Hosts() int {
	if !e.conn.IsConnected() {
		return 0
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.heard, func(_ string, at time.Time) bool { return time.Since(at) > heardWindow })
	return len(e.heard)
}

// Close stops listening.
func (e *HostCounter) Close() { _ = e.subscription.Unsubscribe() } // it fails only if it has ended already
