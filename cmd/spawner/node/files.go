package node

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"spawner/api/wire"
	"spawner/cmd/spawner/netdir"
	"spawner/controller"
	"spawner/controller/applies"
	"spawner/domain"
	"spawner/internal/disk"
	"spawner/internal/layers"
	"spawner/projections"
)

// syncFiles applies the directory if it has changed since the last start. Where `apply` would ask, nobody is there to
// answer, so the network goes on as it is.
func (c *controllerNode) syncFiles(network *controller.Network) error {
	if c.files == nil {
		return nil
	}
	present := c.files.Tree.Checksum()
	noted, err := c.installation.NotedFiles(c.ctx, network.ID, c.name, present)
	if err == nil && noted != present {
		err = c.applyPatiently(noted)
	}
	// Groups need their controller. The obstacle may pass, so the next start tries again.
	later := (errors.Is(err, disk.ErrFull) || isRefusal(err, domain.Conflict)) && len(network.Follower.Groups()) > 0
	if later || isRefusal(err, domain.Unconfirmed) {
		c.logger.Warn("the directory is not applied, and the network goes on as it was; `spawner apply --dry-run` shows what differs",
			"dir", c.config.Dir, "reason", err)
		err = nil
	}
	if err == nil && !later {
		err = c.installation.NoteFiles(c.ctx, network.ID, c.name, present)
	}
	if err != nil {
		return fmt.Errorf("apply the files of %s: %w", c.config.Dir, err)
	}
	return nil
}

func isRefusal(err error, kind domain.RefusalKind) bool {
	refusal, refused := errors.AsType[*domain.Refusal](err)
	return refused && refusal.Kind == kind
}

// applyPatiently waits for as long as the owner is away, and plans again if another apply comes first.
func (c *controllerNode) applyPatiently(noted domain.Checksum) error {
	for {
		network, err := c.replica.AwaitNetwork(c.ctx, domain.DefaultNetwork)
		if err != nil {
			return err
		}
		switch err := c.apply(network, noted); {
		case isRefusal(err, domain.Stale):
		case errors.Is(err, controller.ErrUnavailable), errors.Is(err, controller.ErrBusy), errors.Is(err, projections.ErrBehind):
			c.logger.Warn("cannot apply the files yet", "error", err)
			time.Sleep(time.Second)
		default:
			return err
		}
	}
}

func (c *controllerNode) apply(network *controller.Network, noted domain.Checksum) error {
	history, err := network.Applies.List(c.ctx)
	if err != nil {
		return err
	}
	var applied layers.Manifest
	basis := domain.LatestOf(history)
	if basis.Tree != "" {
		if applied, err = network.Applies.Files(c.ctx, basis.Number); err != nil {
			return err
		}
	}
	request, err := c.files.PlanRequest(basis.Number, applied)
	if err != nil {
		return err
	}
	plan, err := network.Applies.Plan(c.ctx, applies.Controller, request)
	if err != nil {
		return err
	}
	// Only a history that reaches back to the directory's earlier state can show what the directory would undo.
	traced := slices.ContainsFunc(history, func(a domain.Apply) bool { return a.Tree != "" && (a.Tree == noted || a.By == domain.Files) })
	switch {
	case plan.Undoes != nil:
		return &domain.Refusal{Kind: domain.Unconfirmed, Message: applies.DescribeUndoing(plan.Undoes)}
	case !traced && changesGroupsThatExist(plan):
		return &domain.Refusal{Kind: domain.Unconfirmed, Message: "it differs from what was applied, and nothing shows that it is the newer"}
	}
	lacking := c.files.Tree.Entries().Only(plan.Lacking)
	if err := layers.SendFiles(c.ctx, network.Layers, c.files.Path, lacking, func(layers.Entry) {}); err != nil {
		return err
	}
	command, err := network.Applies.Prepare(c.ctx, applies.Controller, wire.ApplyRequest{FileEdit: request.FileEdit})
	if err == nil {
		_, err = controller.Do(c.ctx, network.Gateway, domain.Request{Actor: domain.Files}, command)
	}
	if err == nil {
		_ = netdir.NoteOrigin(c.files.Path, command.Tree) // a controller's directory is often read-only, and then an apply asks more
	}
	return err
}

func changesGroupsThatExist(plan wire.ApplyPlan) bool {
	return slices.ContainsFunc(plan.Groups, func(g domain.GroupPreview) bool {
		return g.Change == domain.GroupEdited || g.Change == domain.GroupRemoved
	})
}
