package bus

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"spawner/domain"
	"spawner/internal/bus/natsconf"
)

// Broker is NATS as a controller holds it: an embedded [Embedded] or an external
// [Cluster]. Until it is closed, it admits each host to its own subjects only.
type Broker interface {
	// Connect opens a controller's connection, which has every right and renews
	// itself for ever. Close it before the broker.
	Connect() (*nats.Conn, error)
	// Disconnect ends a host's connections, those being admitted included. Call it
	// once [Admit] refuses the host, or it will be back in a moment.
	Disconnect(domain.NetworkID, domain.HostID) error
	// DisconnectNetwork does so for every host and subscriber of a network.
	DisconnectNetwork(domain.NetworkID) error
	// DisconnectSubscribers has a network's subscribers show their passwords again.
	DisconnectSubscribers(domain.NetworkID) error
	// MayBeHeard is false only if nobody has subscribed to the subject.
	MayBeHeard(subject string) bool
	Close()
}

// client is one connection to one server.
type client struct {
	server string
	id     uint64
}

// connectionAdmin finds connections and ends them.
type connectionAdmin interface {
	list(server.ConnzOptions) ([]*server.Connz, error)
	// closeConnection closes a connection without refusing its password, so
	// the client retries. One that has ended is no error.
	closeConnection(client) error
}

// evictor is the part of a [Broker] that disconnects hosts.
type evictor struct{ connections connectionAdmin }

// Disconnect implements [Broker].
func (e evictor) Disconnect(network domain.NetworkID, host domain.HostID) error {
	return e.evict(network, namesOf(network, host).user())
}

// DisconnectNetwork implements [Broker].
func (e evictor) DisconnectNetwork(network domain.NetworkID) error { return e.evict(network, "") }

// DisconnectSubscribers implements [Broker].
func (e evictor) DisconnectSubscribers(network domain.NetworkID) error {
	return e.evict(network, token(network))
}

func (e evictor) evict(network domain.NetworkID, onlyUser string) error {
	servers, err := e.connections.list(server.ConnzOptions{User: onlyUser, Username: true, Limit: math.MaxInt32})
	for _, found := range servers {
		for _, conn := range found.Conns {
			// A network may have the name of one of the controller's own users.
			user := conn.AuthorizedUser
			if strings.HasPrefix(user+".", token(network)+".") && user != natsconf.ControllerUser && user != natsconf.SystemUser {
				err = errors.Join(err, e.connections.closeConnection(client{found.ID, conn.Cid}))
			}
		}
	}
	if err != nil {
		return fmt.Errorf("disconnect from NATS those who lost their credential: %w: %w", ErrAway, err)
	}
	return nil
}
