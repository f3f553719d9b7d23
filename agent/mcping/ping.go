// Package mcping speaks both sides of Minecraft's status ping, the exchange
// behind the game's server list.
package mcping

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"strconv"
	"time"
)

// Timeout bounds a whole exchange, on either side.
const Timeout = 3 * time.Second

// Status is what a server says of itself.
type Status struct {
	Version Version `json:"version"`
	Players Players `json:"players"`
}

// Version names the game release that a server runs.
type Version struct {
	Name     string `json:"name"`
	Protocol int    `json:"protocol"`
}

// Players counts a server's players.
type Players struct {
	Online int `json:"online"`
	Max    int `json:"max"`
}

// Ping asks the server at host:port for its status. It gives up after [Timeout],
// or when ctx ends.
func Ping(ctx context.Context, address string) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	status, err := exchange(ctx, address)
	if err != nil {
		return Status{}, fmt.Errorf("ping %s: %w", address, err)
	}
	return status, nil
}

func exchange(ctx context.Context, address string) (status Status, err error) {
	request, err := statusRequest(address)
	if err != nil {
		return status, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return status, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()

	if _, err := conn.Write(request); err != nil {
		return status, err
	}
	body, err := readPacket(bufio.NewReader(conn), statusPacket, replySizeLimit)
	if err != nil {
		return status, err
	}
	text, err := readSized(body)
	if err != nil {
		return status, err
	}
	err = json.Unmarshal(text, &status)
	// Plugins can put any number here.
	status.Players.Online = max(status.Players.Online, 0)
	return status, err
}

func statusRequest(address string) ([]byte, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	handshake := binary.AppendUvarint(nil, anyProtocol)
	handshake = appendSized(handshake, []byte(host))
	handshake = binary.BigEndian.AppendUint16(handshake, uint16(port))
	handshake = append(handshake, statusIntent)
	return appendPacket(appendPacket(nil, handshakePacket, handshake), statusPacket, nil), nil
}
