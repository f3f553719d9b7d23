package mcping

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"sync"
	"time"
)

// Serve answers status pings until ctx ends, then closes the listener and returns
// nil. It hangs up on logins. It may call status from several goroutines at once.
func Serve(ctx context.Context, listener net.Listener, status func() Status) error {
	var answering sync.WaitGroup
	defer answering.Wait()
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		conn, err := listener.Accept()
		if err != nil {
			select {
			case <-ctx.Done():
				return nil
			default:
				return err
			}
		}
		answering.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			_ = answer(conn, status) // A client that errs or leaves early harms only itself.
		})
	}
}

func answer(conn net.Conn, status func() Status) error {
	if err := conn.SetDeadline(time.Now().Add(Timeout)); err != nil {
		return err
	}
	requests := bufio.NewReader(conn)
	handshake, err := readPacket(requests, handshakePacket, requestSizeLimit)
	if err != nil {
		return err
	}
	if !bytes.HasSuffix(handshake, []byte{statusIntent}) {
		return errors.New("not a status ping")
	}
	if _, err := readPacket(requests, statusPacket, requestSizeLimit); err != nil {
		return err
	}
	text, err := json.Marshal(status())
	if err != nil {
		return err
	}
	if _, err := conn.Write(appendPacket(nil, statusPacket, appendSized(nil, text))); err != nil {
		return err
	}
	echo, err := readPacket(requests, latencyPacket, requestSizeLimit)
	if err != nil {
		return err
	}
	_, err = conn.Write(appendPacket(nil, latencyPacket, echo))
	return err
}
