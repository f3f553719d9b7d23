// Package mcping speaks both sides of Minecraft's status ping, the exchange
// behind the game's server list.
package mcping

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"
)

// Timeout bounds a whole exchange, on either side.
const Timeout = 3 * time.Second

// Status is what a server says of itself.
type Status struct {
	Version Version `json:"version"`
	Players Players `json:"players"`
	MOTD    MOTD    `json:"description,omitempty"`
}

// MOTD is the text of a server's description, which may have colour codes.
type MOTD string

// UnmarshalJSON joins the texts of a chat component: a string, a list of components, or an object with more of them.
// What is none of those has no text, and does not make the server count as silent.
func (m *MOTD) UnmarshalJSON(data []byte) error {
	var component any
	err := json.Unmarshal(data, &component)
	var text strings.Builder
	writeText(&text, component)
	*m = MOTD(text.String())
	return err
}

func writeText(text *strings.Builder, component any) {
	switch c := component.(type) {
	case string:
		text.WriteString(c)
	case []any:
		for _, part := range c {
			writeText(text, part)
		}
	case map[string]any:
		writeText(text, c["text"])
		writeText(text, c["extra"])
	}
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
func Ping(ctx context.Context, address string) (Status, error) { return PingWith(ctx, address, false) }

// ProxyHeader says whether a connection begins with the PROXY protocol's header, as a load balancer's does.
type ProxyHeader bool

// PingWith is [Ping] for a server that may expect a [ProxyHeader].
func PingWith(ctx context.Context, address string, header ProxyHeader) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	status, err := exchange(ctx, address, header)
	if err != nil {
		return Status{}, fmt.Errorf("ping %s: %w", address, err)
	}
	return status, nil
}

func exchange(ctx context.Context, address string, header ProxyHeader) (status Status, err error) {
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

	if header {
		request = append(proxyHeader(conn), request...)
	}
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
	if err = json.Unmarshal(text, &status); err == nil && status == (Status{}) {
		return status, errors.New("the status is empty, as that of a server that is still starting")
	}
	// Plugins can put any number here.
	status.Players.Online = max(status.Players.Online, 0)
	return status, err
}

func proxyHeader(conn net.Conn) []byte {
	from, to := conn.LocalAddr().(*net.TCPAddr), conn.RemoteAddr().(*net.TCPAddr)
	family := "TCP6"
	if to.IP.To4() != nil {
		family = "TCP4"
	}
	return fmt.Appendf(nil, "PROXY %s %s %s %d %d\r\n", family, from.IP, to.IP, from.Port, to.Port)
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
