package bus

import (
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"spawner/domain"
)

// Terminals reads the output of one network's servers and writes to their
// consoles. A [Fleet] includes them, but they work on any replica. The caller
// names each instance's host, since hosts are not trusted to claim one.
type Terminals struct {
	conn         *nats.Conn
	js           jetstream.JetStream
	network      domain.NetworkID
	ingestPrefix ingestPrefix
}

// NewTerminals sends nothing and needs no closing.
func NewTerminals(conn *nats.Conn, network domain.NetworkID) (*Terminals, error) {
	js, err := jetstream.New(conn)
	return &Terminals{conn: conn, js: js, network: network, ingestPrefix: ingestPrefixOf(conn, network)}, err
}
