package docker

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/containerd/errdefs"
	"github.com/docker/docker/api/types/network"
	"github.com/docker/docker/client"

	"spawner/agent"
	"spawner/internal/remedy"
)

// The bridge's name and the forwarder's port are predictable, so that one firewall rule serves for good.
const (
	bridgeNameOption = "com.docker.network.bridge.name"
	bridgePrefix     = "br-spawner"
	firstGatewayPort = 1339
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
	paths, err := pathsOf(runtime.site)
	return &gateway{runtime: runtime, paths: paths}, err
}

func pathsOf(site agent.Site) (paths []*controllerPath, _ error) {
	for n, address := range site.ControllerURLs {
		controller, err := url.Parse(address)
		if err != nil {
			return nil, fmt.Errorf("the controller's URL: %w", err)
		}
		portFile := filepath.Join(site.Dir, "gateway-port-"+strconv.Itoa(n))
		paths = append(paths, &controllerPath{controller: controller, portFile: portFile})
	}
	return paths, nil
}

// CheckControllers refuses controllers to which this engine's containers have no way.
func (r *Runtime) CheckControllers(urls []string) error {
	paths, err := pathsOf(agent.Site{ControllerURLs: urls})
	if r.rootless && !r.desktop && slices.ContainsFunc(paths, (*controllerPath).isLocal) {
		return remedy.For(errors.New("containers of rootless Docker cannot reach a controller on this machine's loopback: "+
			"use the system's Docker, or give --listen and --game-address a private address of this machine"),
			"export DOCKER_HOST=unix:///var/run/docker.sock")
	}
	return err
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

// reopen restores the forwarders of an earlier run. Containers that started then
// need theirs, even if the controller has left loopback since.
func (g *gateway) reopen(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, r := range g.paths {
		if r.savedPort() == 0 {
			continue
		}
		if containers, err := g.runtime.List(ctx); err != nil || len(containers) == 0 {
			return err
		}
		address, err := g.ensureNetwork(ctx)
		if err == nil {
			err = g.ensureForwarder(ctx, r, address)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *gateway) close() {
	for _, r := range g.paths {
		r.close()
	}
}

// ensureNetwork returns the machine's address on the site's network.
func (g *gateway) ensureNetwork(ctx context.Context) (netip.Addr, error) {
	engine, name := g.runtime.engine, networkName(g.runtime.site.ID)
	bridge, err := engine.NetworkInspect(ctx, name, network.InspectOptions{})
	if errdefs.IsNotFound(err) {
		// An abandoned request could yet add a second network of this name.
		creating, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalTimeout)
		defer cancel()
		bridge, err = createNetwork(creating, engine, name, g.runtime.siteLabels())
	}
	if err != nil {
		return netip.Addr{}, failed("set up network "+name, err)
	}
	return machineAddressOn(bridge)
}

func createNetwork(ctx context.Context, engine *client.Client, name string, labels map[string]string) (network.Inspect, error) {
	const longestInterfaceName = 15
	options := map[string]string{bridgeNameOption: (bridgePrefix + strings.ToLower(rand.Text()))[:longestInterfaceName]}
	if _, err := engine.NetworkCreate(ctx, name, network.CreateOptions{Driver: "bridge", Options: options, Labels: labels}); err != nil {
		return network.Inspect{}, err
	}
	return engine.NetworkInspect(ctx, name, network.InspectOptions{})
}

func machineAddressOn(bridge network.Inspect) (netip.Addr, error) {
	for _, subnet := range bridge.IPAM.Config {
		if address, err := netip.ParseAddr(subnet.Gateway); err == nil && address.Is4() {
			return address, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("network %s has no IPv4 gateway", bridge.Name)
}

func (g *gateway) ensureForwarder(ctx context.Context, r *controllerPath, address netip.Addr) error {
	if r.forwarder != nil && r.forwarder.address.Addr() == address {
		return nil
	}
	r.close()
	saved := r.savedPort()
	containers, err := g.runtime.List(ctx)
	if err != nil {
		return err
	}
	listen := listenFrom
	if saved != 0 && len(containers) > 0 {
		listen = listenAt // The port may change only once no container knows it.
	}
	listener, err := listen(address, cmp.Or(saved, firstGatewayPort))
	if err != nil {
		return err
	}
	opened := forward(listener, r.target())
	if port := opened.address.Port(); port != saved {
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

// savedPort is zero until one has been saved.
func (r *controllerPath) savedPort() uint16 {
	text, _ := os.ReadFile(r.portFile)
	port, _ := strconv.ParseUint(string(text), 10, 16)
	return uint16(port)
}

func (r *controllerPath) target() string {
	return net.JoinHostPort(r.controller.Hostname(), r.controllerPort())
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
