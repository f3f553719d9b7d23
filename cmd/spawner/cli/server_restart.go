package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"spawner/api/client"
	"spawner/api/wire"
	"spawner/domain"
)

func newRestartServerCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restart NAME", Short: "Stop a server, and wait until a new one is ready",
		Long:    "A persistent server keeps its world. Any other begins afresh from its template, perhaps under another name.",
		Example: "  spawner servers restart survival-1",
	}
	force := command.Flags().Bool("force", false, "wait for neither its players nor its match")
	return aboutOne(command, serverNames, func(r remote, name string) error {
		old, err := r.Instance(r.ctx, name)
		if err != nil {
			return err
		}
		before, err := r.Instances(r.ctx, client.Filter{Group: old.Group})
		if err == nil {
			err = r.StopInstance(r.ctx, old.ID, *force)
		}
		if err != nil {
			return err
		}
		fmt.Fprintf(command.ErrOrStderr(), "Server %s is being stopped. Ctrl-C ends only the wait.\n", old.Name)
		successor, err := r.awaitSuccessor(old, before)
		if err != nil {
			return err
		}
		return r.done("Server %s is ready.", successor.Name)
	})
}

// awaitSuccessor orders a server itself if the group has no need of one.
func (r remote) awaitSuccessor(old wire.Instance, before []wire.Instance) (none wire.Instance, _ error) {
	isNew := func(i wire.Instance) bool {
		return !slices.ContainsFunc(before, func(known wire.Instance) bool { return known.ID == i.ID })
	}
	var successor wire.Instance
	for ticks := time.Tick(250 * time.Millisecond); ; <-ticks {
		var err error
		if successor.ID != "" {
			successor, err = r.Instance(r.ctx, string(successor.ID))
		} else {
			successor, err = r.findSuccessor(old, isNew)
		}
		switch {
		case err != nil:
			return none, err
		case successor.ReadyAt != 0:
			return successor, nil
		case successor.ID != "" && !successor.State.Active():
			return none, fmt.Errorf("the new server did not become ready; `spawner why %s` says why", successor.ID)
		}
	}
}

func (r remote) findSuccessor(old wire.Instance, isNew func(wire.Instance) bool) (none wire.Instance, _ error) {
	servers, err := r.Instances(r.ctx, client.Filter{Group: old.Group})
	if at := slices.IndexFunc(servers, isNew); at >= 0 {
		return servers[at], nil
	}
	if err != nil || slices.ContainsFunc(servers, func(i wire.Instance) bool { return i.ID == old.ID }) {
		return none, err
	}
	groups, err := r.Groups(r.ctx)
	for _, g := range groups {
		if g.ID == old.Group && (g.Type == domain.Persistent || g.Blocker.Cause != "") {
			return none, fmt.Errorf("%s has stopped, and no new server is starting; `spawner why %s` says why", old.Name, g.ID)
		}
	}
	if err == nil {
		_, err = r.StartServer(r.ctx, old.Group, "")
	}
	return none, err
}
