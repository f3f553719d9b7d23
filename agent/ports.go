package agent

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
)

// PortRange is the ports that an agent gives its servers, both ends included.
// A pointer to one is a command-line flag's value.
type PortRange struct{ First, Last uint16 }

// DefaultPorts lies below the ports that systems pick for outgoing connections.
var DefaultPorts = PortRange{First: 20000, Last: 21999}

// Size counts the ports.
func (r PortRange) Size() int { return int(r.Last) - int(r.First) + 1 }

func (r PortRange) String() string { return fmt.Sprintf("%d-%d", r.First, r.Last) }

// Set reads "20000-21999", or a single port.
func (r *PortRange) Set(text string) error {
	firstText, lastText, isRange := strings.Cut(text, "-")
	if !isRange {
		lastText = firstText
	}
	first, firstErr := strconv.ParseUint(firstText, 10, 16)
	last, lastErr := strconv.ParseUint(lastText, 10, 16)
	if firstErr != nil || lastErr != nil || first == 0 || first > last {
		return fmt.Errorf("%q is not a port range: write it like %s, lowest first, within 1-65535", text, DefaultPorts)
	}
	*r = PortRange{First: uint16(first), Last: uint16(last)}
	return nil
}

// Type names the value in a flag's help.
func (*PortRange) Type() string { return "range" }

// PortFree says whether a server could listen there.
func PortFree(endpoint netip.AddrPort) bool { return !held(endpoint) }

// portPool knows which ports belong to instances, whether or not they listen yet.
type portPool struct {
	address netip.Addr
	ports   PortRange

	mu sync.Mutex
	// holders is above one for a port that proxies hand over.
	holders [1 << 16]int16
}

func newPortPool(address netip.Addr, ports PortRange) *portPool {
	return &portPool{address: address, ports: ports}
}

// take reserves the lowest port that neither an instance nor anything else holds.
func (p *portPool) take() (netip.AddrPort, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for offset := range p.ports.Size() {
		endpoint := netip.AddrPortFrom(p.address, p.ports.First+uint16(offset))
		if p.holders[endpoint.Port()] == 0 && !held(endpoint) {
			p.holders[endpoint.Port()]++
			return endpoint, nil
		}
	}
	return netip.AddrPort{}, fmt.Errorf("%w: no port of %s is free", ErrHostFault, p.ports)
}

// claim reserves a proxy's public port, which may be shared with the host's other proxies.
func (p *portPool) claim(endpoint netip.AddrPort, shared bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ours := p.holders[endpoint.Port()] > 0; ours && !shared || !ours && held(endpoint) {
		return fmt.Errorf("%w: the public port %d is in use, or is not the agent's to take", ErrHostFault, endpoint.Port())
	}
	p.holders[endpoint.Port()]++
	return nil
}

// prefer reserves a port that a server's own settings name, or another if that one is not free.
func (p *portPool) prefer(wanted uint16) (uint16, error) {
	if p.claim(netip.AddrPortFrom(p.address, wanted), false) == nil {
		return wanted, nil
	}
	other, err := p.take()
	return other.Port(), err
}

func (p *portPool) keep(port uint16)    { p.count(port, 1) }
func (p *portPool) release(port uint16) { p.count(port, -1) }

func (p *portPool) count(port uint16, change int16) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holders[port] = max(0, p.holders[port]+change)
}
