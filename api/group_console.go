package api

import (
	"cmp"
	"slices"

	"golang.org/x/sync/errgroup"

	"spawner/api/wire"
	"spawner/domain"
)

const consolesAtOnce = 64

func typeIntoGroup(c *call, body wire.GroupCommand) ([]wire.Typing, error) {
	if len(c.Request().Header[wire.HeaderRetry]) > 0 {
		return nil, conflict("an earlier attempt went unanswered and may have been typed, so the line is not typed again")
	}
	type console struct {
		name   string
		number int
		host   domain.HostID
		id     domain.InstanceID
	}
	group := domain.GroupID(c.param("groupId"))
	consoles, err := view(c, func(state *domain.State) (consoles []console, _ error) {
		g := state.Group(group)
		if g == nil || g.Deleted {
			return nil, notFound("no group has the ID %.80q", group)
		}
		for i := range g.Members() {
			if i.State == domain.InstanceStateRunning || i.State == domain.InstanceStateDraining {
				consoles = append(consoles, console{state.ProxyName(i), i.Number, i.Host, i.ID})
			}
		}
		if consoles == nil {
			return nil, conflict("no server of %s is running", group)
		}
		return consoles, nil
	})
	if err == nil {
		ids := make([]domain.InstanceID, len(consoles))
		for n, server := range consoles {
			ids[n] = server.id
		}
		err = c.recordLine(body.Line, ids...)
	}
	if err == nil {
		_, err = decide(c, domain.NoteStaffAct{Act: domain.ActCommand, Group: group, By: body.By})
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(consoles, func(a, b console) int { return cmp.Compare(a.number, b.number) })
	typings := make([]wire.Typing, len(consoles))
	var typists errgroup.Group
	typists.SetLimit(consolesAtOnce)
	for n, server := range consoles {
		typings[n].Server = server.name
		typists.Go(func() error {
			if err := c.network.Fleet.Console(c.context(), server.host, server.id, body.Line); err != nil {
				typings[n].Error = err.Error()
			}
			return nil
		})
	}
	return typings, typists.Wait()
}
