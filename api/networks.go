package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/controller/cluster"
	"spawner/domain"
	"spawner/projections"
)

// viewTimeout bounds the wait for a change to show in this replica's view. The change stands regardless.
const viewTimeout = 3 * time.Second

func (s *service) addNetworkRoutes() {
	handle(s, route{
		pattern: "GET /networks", name: "listNetworks", tag: tagAdministration, access: administrators,
		summary: "List the networks, and who owns each.",
	}, listNetworks)
	handle(s, route{
		pattern: "POST /networks", name: "createNetwork", tag: tagAdministration, access: administrators, status: http.StatusCreated,
		summary: "Register a network. Its secret is shown only now.",
	}, createNetwork)
	handle(s, route{
		pattern: "DELETE /networks/{networkId}", name: "deleteNetwork", tag: tagAdministration, access: administrators,
		status:  http.StatusNoContent,
		summary: "Erase a network that runs no server, with all its history, credentials and templates.",
	}, deleteNetwork)
	handle(s, route{
		pattern: "POST /networks/{networkId}/secret", name: "resetSecret", tag: tagAdministration, access: administrators,
		summary: "Replace the secret of any network, such as one that was lost.",
	}, func(c *call, _ none) (wire.Credentials, error) {
		id, err := c.networkID()
		if err != nil {
			return wire.Credentials{}, err
		}
		return rotateSecret(c, id)
	})
	handle(s, route{
		pattern: "GET /cluster", name: "readCluster", tag: tagOperator,
		summary: "List the living controllers: which leads, which owns this network, and how far each lags.",
	}, readCluster)
	handle(s, route{
		pattern: "GET /cluster/troubles", name: "listTroubles", tag: tagOperator,
		summary: "List what the controllers find wrong with themselves. It answers even while the database is away.",
	}, func(c *call, _ none) ([]domain.ControllerTrouble, error) {
		return c.service.Replica.Troubles(c.network.ID), nil
	})
}

func (c *call) networkID() (domain.NetworkID, error) {
	id := domain.NetworkID(c.param("networkId"))
	if err := domain.CheckConfigID(id); err != nil {
		return "", notFound("networkId: %v", err)
	}
	return id, nil
}

func describeNetwork(view *cluster.View, network cluster.Network) wire.Network {
	owner, _ := view.Controller(network.Owner)
	return wire.Network{ID: network.ID, CreatedAt: domain.TimeOf(network.CreatedAt), Owner: owner.Name, Head: network.Head}
}

// freshView returns a view that was taken after the call began.
func (c *call) freshView() (*cluster.View, error) {
	ctx, cancel := context.WithTimeout(c.context(), viewTimeout)
	defer cancel()
	view, err := c.service.Replica.Member.Refresh(ctx)
	if err != nil || view.Stale {
		return nil, unavailable("the database cannot be read just now")
	}
	return view, nil
}

func listNetworks(c *call, _ none) ([]wire.Network, error) {
	view, err := c.freshView()
	if err != nil {
		return nil, err
	}
	networks := make([]wire.Network, len(view.Networks))
	for n, network := range view.Networks {
		networks[n] = describeNetwork(view, network)
	}
	return networks, nil
}

func createNetwork(c *call, body wire.NewNetwork) (wire.Credentials, error) {
	if err := domain.CheckConfigID(body.ID); err != nil {
		return wire.Credentials{}, invalid("networkId: %v", err)
	}
	secret, err := c.registerNetwork(body.ID, "")
	return wire.Credentials{Network: body.ID, Secret: secret}, err
}

func (c *call) registerNetwork(id domain.NetworkID, name string) (secret string, err error) {
	if secret, err = c.service.Installation.CreateNetwork(c.context(), id, name); err == nil {
		c.service.Logger.Info("a network was registered", "network", id, "from", c.Request().RemoteAddr)
		c.service.Replica.Member.Announce()
	}
	return secret, err
}

func deleteNetwork(c *call, _ none) (none, error) {
	id, err := c.networkID()
	if err != nil {
		return none{}, err
	}
	return none{}, c.eraseNetwork(id)
}

func (c *call) eraseNetwork(id domain.NetworkID) error {
	if id == domain.DefaultNetwork {
		return conflict("the network %s cannot be deleted, since every controller's directory belongs to it", id)
	}
	err := c.actAs(id, domain.Operator)
	if err == nil {
		err = c.awaitHead()
	}
	if err != nil {
		return err
	}
	head, err := projections.Read(c.network.Follower, func(state *domain.State) (domain.Position, error) {
		return state.Position(), state.CheckIdle()
	})
	if err != nil {
		return err
	}
	if err := c.service.Installation.DeleteNetwork(c.context(), id, head); err != nil {
		return err
	}
	c.service.Logger.Info("a network was deleted", "network", id, "from", c.Request().RemoteAddr)
	_, _ = c.freshView() // it is deleted, whether or not this replica shows it yet
	return nil
}

func readCluster(c *call, _ none) (wire.Cluster, error) {
	view, err := c.freshView()
	if err != nil {
		return wire.Cluster{}, err
	}
	network, _ := view.Network(c.network.ID)
	described := wire.Cluster{Network: describeNetwork(view, network), Controllers: []wire.Controller{}}
	if !view.Stale {
		described.RecoveryKeyUnseen, _ = c.network.Backups.RecoveryKeyUnseen(c.context()) // a reminder can wait
		described.BackedUpInPlace, _ = c.backedUpInPlace()
	}
	for _, controller := range view.Controllers {
		standing, following := controller.Networks[network.ID]
		described.Controllers = append(described.Controllers, wire.Controller{
			Name: controller.Name, URL: controller.URL, Version: controller.Version, StartedAt: domain.TimeOf(controller.StartedAt),
			Leader: controller.ID == view.Leader, Owner: controller.ID == network.Owner, Leaving: controller.Leaving, Silent: controller.Silent,
			CannotReachOwner: slices.Contains(controller.Unreachable, network.Owner),
			Following:        following, HostsHeard: standing.HostsHeard, Lag: standing.Lag,
		})
	}
	return described, nil
}
