package docker

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"sync"
	"syscall"
	"time"
)

// acceptRetryDelay lets a shortage of file descriptors pass.
const acceptRetryDelay = 100 * time.Millisecond

// forwarder joins each TCP connection to one address with a new one to another.
type forwarder struct {
	address netip.AddrPort
	cancel  context.CancelFunc
	tasks   sync.WaitGroup
}

func listenAt(address netip.Addr, port uint16) (*net.TCPListener, error) {
	return net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(address, port)))
}

// listenFrom takes the first free port, so that a firewall's rule can name it.
func listenFrom(address netip.Addr, port uint16) (*net.TCPListener, error) {
	for ; ; port++ {
		if listener, err := listenAt(address, port); !errors.Is(err, syscall.EADDRINUSE) {
			return listener, err
		}
	}
}

func forward(listener *net.TCPListener, target string) *forwarder {
	ctx, cancel := context.WithCancel(context.Background())
	f := &forwarder{address: netip.MustParseAddrPort(listener.Addr().String()), cancel: cancel}
	f.tasks.Go(func() {
		<-ctx.Done()
		_ = listener.Close()
	})
	f.tasks.Go(func() {
		for ctx.Err() == nil {
			if caller, err := listener.AcceptTCP(); err == nil {
				f.tasks.Go(func() { join(ctx, caller, target) })
			} else if ctx.Err() == nil {
				time.Sleep(acceptRetryDelay)
			}
		}
	})
	return f
}

// close also ends the connections.
func (f *forwarder) close() {
	f.cancel()
	f.tasks.Wait()
}

func join(ctx context.Context, caller *net.TCPConn, target string) {
	defer caller.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	callee := conn.(*net.TCPConn)
	hangUp := func() { _, _ = caller.Close(), callee.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	relay := func(to, from *net.TCPConn) {
		if _, err := io.Copy(to, from); err != nil || to.CloseWrite() != nil {
			hangUp()
		}
	}
	var requests sync.WaitGroup
	requests.Go(func() { relay(callee, caller) })
	relay(caller, callee)
	requests.Wait()
}
