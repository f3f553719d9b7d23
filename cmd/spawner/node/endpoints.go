package node

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/certificate"
	"spawner/internal/datadir"
)

// Listening says where a controller listens.
type Listening struct {
	// API and NATS are host:port. NATS defaults to the port after the API's.
	API, NATS string
	// Advertise is the URL at which other machines reach the API, if it cannot be told from API.
	Advertise string
	// PeerURL is where other controllers reach this one, if not at its own address.
	PeerURL string
	// TLS is used on loopback too. On any other address it always is.
	TLS bool
	// CertFile and KeyFile are an operator's own certificate.
	CertFile, KeyFile string
}

// endpoints is a controller as the outside meets it.
type endpoints struct {
	Listening
	listener net.Listener
	bound    netip.AddrPort
	given    *tls.Certificate

	identity certificate.Identity
	broker   bus.Broker
	// Either the broker is embedded, or it has an external address, which may hold credentials.
	embedded *bus.Embedded
	external wire.Welcome
	// openNATS says that the external one has no secret, and so keeps no host from another.
	openNATS bool
}

// listen comes before anything slow, so that a taken port is reported at once.
func listen(config Listening) (*endpoints, error) {
	e := &endpoints{Listening: config}
	for flag, address := range map[string]string{"--advertise": config.Advertise, "--peer-url": config.PeerURL} {
		if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Host == "" || !strings.HasPrefix(parsed.Scheme, "http")) {
			return nil, fmt.Errorf("%s %.200q is not a URL such as https://spawner.example.com:1337", flag, address)
		}
	}
	e.Advertise, e.PeerURL = strings.TrimRight(e.Advertise, "/"), strings.TrimRight(e.PeerURL, "/")
	if config.CertFile != "" || config.KeyFile != "" {
		given, err := tls.LoadX509KeyPair(config.CertFile, config.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("load --tls-cert and --tls-key: %w", err)
		}
		e.given = &given
	}
	var err error
	if e.listener, err = net.Listen("tcp", config.API); err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	e.bound = e.listener.Addr().(*net.TCPAddr).AddrPort()
	e.NATS = e.natsAddress()
	return e, nil
}

func (e *endpoints) natsAddress() string {
	host, port, _ := net.SplitHostPort(e.API)
	if port != "0" {
		port = strconv.Itoa(int(e.bound.Port()) + 1)
	}
	return cmp.Or(e.NATS, net.JoinHostPort(host, port))
}

func (e *endpoints) apiUsesTLS() bool { return e.TLS || e.given != nil || !e.bound.Addr().IsLoopback() }

func (e *endpoints) natsUsesTLS() bool {
	host, _, _ := net.SplitHostPort(e.NATS)
	return e.TLS || !isLoopback(host)
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (e *endpoints) serverTLS(used bool) *tls.Config {
	if !used {
		return nil
	}
	return e.identity.ServerConfig(e.given)
}

func (e *endpoints) urlAt(host netip.Addr) string {
	hostPort := netip.AddrPortFrom(host.Unmap(), e.bound.Port()).String()
	if e.apiUsesTLS() {
		return "https://" + hostPort
	}
	return "http://" + hostPort
}

func (e *endpoints) addressAt(host netip.Addr) datadir.Address {
	address := datadir.Address{URL: e.urlAt(host)}
	if e.apiUsesTLS() {
		address.Pin = e.identity.Pin()
	}
	return address
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func (e *endpoints) localHost() netip.Addr {
	if e.bound.Addr().Unmap().IsUnspecified() {
		return loopback
	}
	return e.bound.Addr()
}

// local is where this machine reaches the API.
func (e *endpoints) local() datadir.Address { return e.addressAt(e.localHost()) }

// own is where other machines reach the API with nothing in between.
func (e *endpoints) own() datadir.Address {
	if e.bound.Addr().IsUnspecified() {
		if address, err := machineAddress(); err == nil {
			return e.addressAt(address)
		}
	}
	return e.local()
}

// Address implements [api.Endpoints].
func (e *endpoints) Address() (string, wire.Pin) {
	own := e.own()
	return cmp.Or(e.Advertise, own.URL), own.Pin
}

// machineAddress guesses where others reach this machine, and prefers a private network.
func machineAddress() (found netip.Addr, _ error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return found, err
	}
	for _, face := range interfaces {
		ofContainers := strings.HasPrefix(face.Name, "docker") || strings.HasPrefix(face.Name, "br-")
		addresses, _ := face.Addrs() // one that cannot be read offers nothing
		for _, address := range addresses {
			prefix, _ := netip.ParsePrefix(address.String())
			ip := prefix.Addr()
			usable := face.Flags&net.FlagUp != 0 && !ofContainers && ip.Is4() && ip.IsGlobalUnicast()
			if usable && (!found.IsValid() || ip.IsPrivate() && !found.IsPrivate()) {
				found = ip
			}
		}
	}
	if !found.IsValid() {
		return found, errors.New("this machine has no address but loopback")
	}
	return found, nil
}

// Welcome implements [api.Endpoints].
func (e *endpoints) Welcome(apiHost string) wire.Welcome {
	if e.embedded == nil {
		return wire.Welcome{NATSURL: withoutCredentials(e.external.NATSURL), NATSCA: e.external.NATSCA}
	}
	listening, _ := url.Parse(e.embedded.URL()) // the bus made it
	if ip, _ := netip.ParseAddr(listening.Hostname()); ip.IsUnspecified() {
		listening.Host = net.JoinHostPort((&url.URL{Host: apiHost}).Hostname(), listening.Port())
	}
	welcome := wire.Welcome{NATSURL: listening.String()}
	if e.natsUsesTLS() {
		welcome.NATSPin = e.identity.Pin()
	}
	return welcome
}

// CheckJoin implements [api.Endpoints].
func (e *endpoints) CheckJoin(from string) error {
	host, _, _ := net.SplitHostPort(from)
	address, _ := netip.ParseAddr(host)
	if !e.openNATS || address.IsLoopback() || address == e.bound.Addr().Unmap() {
		return nil
	}
	return errors.New("the controller has no --nats-secret, so it cannot keep hosts apart, " +
		"and takes none of another machine; on the controller, " + secureNATS)
}

func withoutCredentials(urls string) string {
	servers := strings.Split(urls, ",")
	for n, server := range servers {
		if at := strings.LastIndex(server, "@"); at >= 0 {
			scheme, _, found := strings.Cut(server[:at], "://")
			if servers[n] = server[at+1:]; found {
				servers[n] = scheme + "://" + servers[n]
			}
		}
	}
	return strings.Join(servers, ",")
}

// DisconnectHost implements [api.Endpoints].
func (e *endpoints) DisconnectHost(network domain.NetworkID, host domain.HostID) error {
	return e.broker.Disconnect(network, host)
}
