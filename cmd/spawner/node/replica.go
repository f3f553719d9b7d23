package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"spawner/api"
	"spawner/controller"
	"spawner/controller/cluster"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/bus"
)

// loadPatience is how long a request waits for a network that is being loaded.
const loadPatience = 3 * time.Second

// replica keeps a tenant for each network that the cluster lists.
type replica struct {
	*peerWatch
	tenants sync.Map // *tenant by network
	// open is true from the end of the start until the controller begins to leave.
	open atomic.Bool
	// evicted tells that a deleted network is no longer served.
	evicted chan struct{}
}

func (r *replica) tenant(id domain.NetworkID) *tenant {
	if found, known := r.tenants.Load(id); known {
		return found.(*tenant)
	}
	return nil
}

func (r *replica) allTenants(yield func(*tenant) bool) {
	r.tenants.Range(func(_, t any) bool { return yield(t.(*tenant)) })
}

// loaded is nil unless the network can be served right now.
func (r *replica) loaded(id domain.NetworkID) *api.Network {
	if t := r.tenant(id); t != nil {
		return t.loaded.Load()
	}
	return nil
}

// Network implements [api.Replica].
func (r *replica) Network(ctx context.Context, id domain.NetworkID) (*api.Network, error) {
	if r.InTouch().Err() != nil {
		return nil, api.ErrCutOff
	}
	if network := r.loaded(id); network != nil {
		return network, nil
	}
	ctx, cancel := context.WithTimeout(ctx, loadPatience)
	defer cancel()
	view, err := r.member.Refresh(ctx)
	if _, listed := view.Network(id); !listed && err == nil && !view.Stale {
		return nil, fmt.Errorf("network %s %w", id, installation.ErrNotFound)
	}
	if _, err := r.member.Await(ctx, func(*cluster.View) bool { return r.loaded(id) != nil }); err != nil {
		return nil, api.ErrNotLoaded
	}
	return r.Network(ctx, id)
}

// Networks implements [api.Replica].
func (r *replica) Networks() (networks []*api.Network) {
	for t := range r.allTenants {
		if network := t.loaded.Load(); network != nil {
			networks = append(networks, network)
		}
	}
	return networks
}

// Ready implements [api.Replica]. The troubles of one tenant do not take a controller away from the others.
func (r *replica) Ready() bool {
	gateway := r.gateway(domain.DefaultNetwork)
	view, _ := r.member.View()
	placed, _ := view.Network(domain.DefaultNetwork)
	return r.open.Load() && gateway != nil && gateway.Ready() && !slices.Contains(r.unreached(), placed.Owner)
}

func (r *replica) gateway(id domain.NetworkID) *controller.Gateway {
	if network := r.loaded(id); network != nil {
		return network.Gateway
	}
	return nil
}

// report leaves out a network that this controller has failed to load, so that it goes to another.
func (r *replica) report() cluster.Report {
	standings := map[domain.NetworkID]cluster.NetworkStatus{}
	for t := range r.allTenants {
		if t.failure.Load() == nil {
			standings[t.id] = t.standing()
		}
	}
	return cluster.Report{Networks: standings, Unreachable: r.unreached()}
}

func (r *replica) run(ctx context.Context) error {
	defer func() {
		for t := range r.allTenants {
			t.stop()
		}
	}()
	view, next := r.member.View()
	r.sweepLayers(view)
	for {
		for t := range r.allTenants {
			if placed, _ := view.Network(t.id); !placed.CreatedAt.Equal(t.createdAt) {
				r.evict(ctx, t)
				r.sweepLayers(view)
			}
		}
		for _, placed := range view.Networks {
			if r.tenant(placed.ID) == nil {
				r.tenants.Store(placed.ID, r.startTenant(ctx, placed))
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-next:
			view, next = r.member.View()
		}
	}
}

// evict clears up after a network that was deleted. Every replica does, so the last leaves nothing behind.
func (r *replica) evict(ctx context.Context, t *tenant) {
	r.tenants.Delete(t.id)
	t.stop()
	r.installation.ForgetCredentials(t.id)
	select {
	case r.evicted <- struct{}{}:
	default:
	}
	if err := errors.Join(r.endpoints.broker.DisconnectNetwork(t.id), bus.DeleteStreams(ctx, r.conn, t.id)); err != nil && ctx.Err() == nil {
		t.logger.Warn("cannot clear the bus of a deleted network", "error", err)
	}
}

// layersOf keeps a network from the files of an earlier one that had its ID.
func layersOf(network cluster.Network) string {
	if network.ID == domain.DefaultNetwork {
		return string(network.ID)
	}
	return fmt.Sprintf("%s.%d", network.ID, network.CreatedAt.UnixMicro())
}

func (r *replica) sweepLayers(view *cluster.View) {
	root := r.config.DataDir.Layers()
	entries, _ := os.ReadDir(root) // there are none before the first start
	for _, entry := range entries {
		wanted := slices.ContainsFunc(view.Networks, func(n cluster.Network) bool { return layersOf(n) == entry.Name() })
		if !wanted && entry.Name() != string(domain.DefaultNetwork) {
			if err := os.RemoveAll(filepath.Join(root, entry.Name())); err != nil {
				r.logger.Warn("cannot remove the templates of a deleted network", "error", err)
			}
		}
	}
}
