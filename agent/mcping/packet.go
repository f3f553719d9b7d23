package mcping

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// Packet IDs. The handshake and the status share one, in different phases.
const (
	handshakePacket = 0x00
	statusPacket    = 0x00
	latencyPacket   = 0x01
)

const (
	// statusIntent ends a handshake that asks for the status rather than a login.
	statusIntent = 1
	// anyProtocol is -1, which clients send when they do not know the server's version.
	anyProtocol = 1<<32 - 1
	// replySizeLimit fits the protocol's longest string, 32,767 characters.
	replySizeLimit   = 128 << 10
	requestSizeLimit = 1 << 10
)

// The protocol's VarInt is encoding/binary's Uvarint of the value's 32 bits.
func appendSized(to, data []byte) []byte {
	return append(binary.AppendUvarint(to, uint64(len(data))), data...)
}

func appendPacket(to []byte, id byte, body []byte) []byte {
	return appendSized(to, append([]byte{id}, body...))
}

// readPacket returns the body of the next packet, which must have the given ID.
func readPacket(from *bufio.Reader, id byte, sizeLimit uint64) ([]byte, error) {
	size, err := binary.ReadUvarint(from)
	if err != nil {
		return nil, err
	}
	if size == 0 || size > sizeLimit {
		return nil, fmt.Errorf("a packet of %d bytes is outside 1 to %d", size, sizeLimit)
	}
	packet := make([]byte, size)
	if _, err := io.ReadFull(from, packet); err != nil {
		return nil, err
	}
	if packet[0] != id {
		return nil, fmt.Errorf("expected packet %#x, got %#x", id, packet[0])
	}
	return packet[1:], nil
}

func readSized(body []byte) ([]byte, error) {
	size, header := binary.Uvarint(body)
	if header <= 0 || size > uint64(len(body[header:])) {
		return nil, errors.New("a string is longer than its packet")
	}
	return body[header:][:size], nil
}
