package docker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/network"
)

// gateway gives a site's containers a bridge network of their own, and a way to
// each controller. Their loopback is not the machine's, so a controller that
// listens only there is forwarded from the machine's address on that network.
type gateway struct {
	runtime *Runtime

	mu    sync.Mutex
	paths []*controllerPath
}

// controllerPath is how containers reach one controller. Each has its own, so that a server can
// turn from a controller that accepts connections but does not answer.
type controllerPath struct {
	controller *url.URL
	// portFile keeps the port that running containers have in their environment.
	portFile  string
	forwarder *forwarder
}

func newGateway(runtime *Runtime) (*gateway, error) {
	g := &gateway{runtime: runtime}
	for n, address := range runtime.site.ControllerURLs {
		controller, err := url.Parse(address)
		if err != nil {
			return nil, fmt.Errorf("the controller's URL: %w", err)
		}
		portFile := filepath.Join(runtime.site.Dir, "gateway-port-"+strconv.Itoa(n))
		g.paths = append(g.paths, &controllerPath{controller: controller, portFile: portFile})
	}
	return g, nil
}

// open readies the network and returns the controllers' URLs as containers need them.
// It asks the engine each time, since an idle network may have been pruned.
func (g *gateway) open(ctx context.Context) (urls []string, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	address, err := g.ensureNetwork(ctx)
	if err != nil {
		return nil, err
	}
	for _, r := range g.paths {
		inside := *r.controller
		switch {
		case !r.isLocal():
		case g.runtime.desktop:
			inside.Host = net.JoinHostPort("host.docker.internal", r.controllerPort())
		default:
			if err := g.ensureForwarder(ctx, r, address); err != nil {
				return nil, fmt.Errorf("forward containers to the controller: %w", err)
			}
			inside.Host = r.forwarder.address.String()
		}
		urls = append(urls, inside.String())
	}
	return urls, nil
}

// reopen restores the forwarders of an earlier run, if there were any.
func (g *gateway) reopen(ctx context.Context) error {
	if !slices.ContainsFunc(g.paths, func(r *controllerPath) bool { return r.isLocal() && r.savedPort() != 0 }) {
		return nil
	}
	_, err := g.open(ctx)
	return err
}

func (g *gateway) close() {
	for _, r := range g.paths {
		r.close()
	}
}

// ensureNetwork returns the machine's address on the site's network.
func (g *gateway) ensureNetwork(ctx context.Context) (netip.Addr, error) {
	engine, name := g.runtime.engine, g.runtime.networkName()
	bridge, err := engine.NetworkInspect(ctx, name, network.InspectOptions{})
	if errdefs.IsNotFound(err) {
		// An abandoned request could yet add a second network of this name.
		creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
		defer cancel()
		if _, err = engine.NetworkCreate(creating, name, network.CreateOptions{Driver: "bridge", Labels: g.runtime.siteLabels()}); err == nil {
			bridge, err = engine.NetworkInspect(ctx, name, network.InspectOptions{})
		}
	}
	if err != nil {
		return netip.Addr{}, failed("set up network "+name, err)
	}
	for _, subnet := range bridge.IPAM.Config {
		if address, err := netip.ParseAddr(subnet.Gateway); err == nil && address.Is4() {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("network %s has no IPv4 gateway", name)
}

func (g *gateway) ensureForwarder(ctx context.Context, r *controllerPath, address netip.Addr) error {
	if r.forwarder != nil && r.forwarder.address.Addr() == address {
		return nil
	}
	r.close()
	target := net.JoinHostPort(r.controller.Hostname(), r.controllerPort())
	opened, err := forward(netip.AddrPortFrom(address, r.savedPort()), target)
	if errors.Is(err, syscall.EADDRINUSE) {
		// The port may change once no container knows it.
		if containers, listErr := g.runtime.List(ctx); listErr == nil && len(containers) == 0 {
			opened, err = forward(netip.AddrPortFrom(address, 0), target)
		}
	}
	if err != nil {
		return err
	}
	if port := opened.address.Port(); port != r.savedPort() {
		if err := os.WriteFile(r.portFile, []byte(strconv.Itoa(int(port))), 0o600); err != nil {
			opened.close()
			return err
		}
	}
	r.forwarder = opened
	return nil
}

func (r *controllerPath) close() {
	if r.forwarder != nil {
		r.forwarder.close()
		r.forwarder = nil
	}
}

// savedPort is zero, which lets the system choose, until one has been saved.
func (r *controllerPath) savedPort() uint16 {
	text, _ := os.ReadFile(r.portFile)
	port, _ := strconv.ParseUint(string(text), 10, 16)
	return uint16(port)
}

func (r *controllerPath) controllerPort() string {
	switch {
	case r.controller.Port() != "":
		return r.controller.Port()
	case r.controller.Scheme == "https":
		return "443"
	default:
		return "80"
	}
}

// isLocal says whether the controller's host means another machine inside a container than outside.
func (r *controllerPath) isLocal() bool {
	host := r.controller.Hostname()
	address := net.ParseIP(host)
	return host == "localhost" || address.IsLoopback() || address.IsUnspecified()
}
