package api

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/projections"
)

// listingTimeout keeps one frozen host from hiding the worlds of the others.
const listingTimeout = 6 * time.Second

func (s *service) addWorldRoutes() {
	const world, job = " /hosts/{hostId}/worlds/{groupId}", " /hosts/{hostId}/world-jobs/{jobId}"
	offset := []parameter{{"offset", "The byte to begin with, to go on after an interruption."}}
	handle(s, route{
		pattern: "GET /worlds", name: "listWorlds", tag: tagWorlds, access: operatorsOnly,
		summary: "List the persistent worlds that the hosts keep, also those whose groups are gone.",
	}, listWorlds)
	handleOnHost(s, route{
		pattern: "POST" + world + "/adopt", name: "adoptWorld", status: http.StatusNoContent,
		summary: "Let this event log start a world that another started last.",
	}, adoptWorld)
	handleOnHost(s, route{
		pattern: "DELETE" + world, name: "deleteWorld", status: http.StatusNoContent,
		summary: "Delete for good a world in which no server runs, and those that it replaced.",
		query:   []parameter{{"confirm", "Required: the group's ID once more."}, {"replaced", "Delete only the replaced world of this name."}},
	}, deleteWorld)

	handleOnHost(s, route{
		pattern: "PUT" + job, name: "beginWorldJob",
		summary: "Begin a backup or restore, under an ID of 16 letters and digits that the caller draws.",
	},
		func(c *call, worlds bus.Worlds, spec domain.WorldJobSpec) (domain.WorldJob, error) {
			if err := errors.Join(domain.CheckGeneratedID(c.worldJob()), domain.CheckConfigID(spec.Group)); err != nil {
				return domain.WorldJob{}, invalid("%v", err)
			}
			return worlds.Begin(c.context(), c.worldJob(), spec)
		})
	handleOnHost(s, route{pattern: "GET" + job, name: "readWorldJob", summary: "Learn how far a job has come, which also keeps it alive."},
		func(c *call, worlds bus.Worlds, _ none) (domain.WorldJob, error) {
			return worlds.Job(c.context(), c.worldJob())
		})
	handleOnHost(s, route{
		pattern: "GET" + job + "/archive", name: "downloadWorld", query: offset,
		summary: "Download a backup that is READY.",
	}, downloadWorld)
	handleOnHost(s, route{
		pattern: "PUT" + job + "/archive", name: "uploadWorld", query: offset, status: http.StatusNoContent,
		summary: "Upload the archive of a restore that is RECEIVING.",
	}, uploadWorld)
	handleOnHost(s, route{
		pattern: "POST" + job + "/finish", name: "finishWorldJob",
		summary: "End a job that is READY, and record it. For a restore this is the swap.",
	}, finishWorldJob)
	handleOnHost(s, route{pattern: "DELETE" + job, name: "dropWorldJob", status: http.StatusNoContent, summary: "Call a job off."},
		func(c *call, worlds bus.Worlds, _ none) (none, error) {
			return none{}, worlds.Drop(c.context(), c.worldJob())
		})
}

// handleOnHost adds a route about the worlds of the host that its path names.
func handleOnHost[In, Out any](s *service, r route, handler func(*call, bus.Worlds, In) (Out, error)) {
	r.tag, r.access = tagWorlds, operatorsOnly
	handle(s, r, func(c *call, in In) (out Out, _ error) {
		hosts, err := listHosts(c, none{})
		if err != nil {
			return out, err
		}
		if !slices.ContainsFunc(hosts, func(h wire.Host) bool { return h.ID == c.host() }) {
			return out, notFound("no host has the ID %.80q", c.host())
		}
		out, err = handler(c, c.network.Fleet.Worlds(c.host()), in)
		if errors.Is(err, bus.ErrHostAway) || errors.Is(err, bus.ErrNoAnswer) {
			err = unavailable("%v", err)
		}
		return out, err
	})
}

func (c *call) worldJob() domain.WorldJobID { return domain.WorldJobID(c.param("jobId")) }

// headMark returns the log's head, which a world stores when an operator adopts or restores it.
func (c *call) headMark() (domain.LogMark, error) {
	head, err := c.network.History.Log.Head(c.context())
	return head.LogMark(), err
}

// actOnWorld records what a host has done even if the caller hangs up meanwhile.
func (c *call) actOnWorld(id domain.RequestID, act func(context.Context) (domain.WorldHandled, error)) error {
	ctx := context.WithoutCancel(c.context())
	handled, err := act(ctx)
	if err == nil {
		_, err = controller.Do(ctx, c.network.Gateway, domain.Request{Actor: c.actor, ID: id}, domain.NoteWorld(handled))
	}
	return err
}

func listWorlds(c *call, _ none) (wire.Worlds, error) {
	hosts, err := listHosts(c, none{})
	if err != nil {
		return wire.Worlds{}, err
	}
	ctx, cancel := context.WithTimeout(c.context(), listingTimeout)
	defer cancel()
	found, failures := make([][]domain.World, len(hosts)), make([]error, len(hosts))
	var asking sync.WaitGroup
	for n, host := range hosts {
		asking.Go(func() { found[n], failures[n] = c.network.Fleet.Worlds(host.ID).List(ctx) })
	}
	asking.Wait()

	list := wire.Worlds{Worlds: []wire.World{}, Unreached: []domain.HostID{}}
	for n, host := range hosts {
		if failures[n] != nil {
			list.Unreached = append(list.Unreached, host.ID)
		}
	}
	for _, world := range slices.Concat(found...) {
		held, err := c.network.History.Log.ContainsLogMark(c.context(), world.Mark)
		if err != nil {
			return wire.Worlds{}, err
		}
		list.Worlds = append(list.Worlds, wire.World{World: world, Foreign: !held && world.Mark != domain.LogMark{}})
	}
	list.Pins, err = projections.Read(c.network.Follower, pinsOf)
	return list, err
}

func pinsOf(state *domain.State) (map[domain.GroupID]domain.HostID, error) {
	pins := map[domain.GroupID]domain.HostID{}
	for g := range state.Groups() {
		if host := g.PinnedHost(); host != "" && !g.Deleted {
			pins[g.ID] = host
		}
	}
	return pins, nil
}

func adoptWorld(c *call, worlds bus.Worlds, _ none) (none, error) {
	mark, err := c.headMark()
	if err != nil {
		return none{}, err
	}
	adopted := domain.WorldHandled{Act: domain.WorldAdopted, Group: domain.GroupID(c.param("groupId")), Host: c.host()}
	return none{}, c.actOnWorld("", func(ctx context.Context) (domain.WorldHandled, error) {
		return adopted, worlds.Adopt(ctx, adopted.Group, mark)
	})
}

func deleteWorld(c *call, worlds bus.Worlds, _ none) (none, error) {
	deleted := domain.WorldHandled{
		Act: domain.WorldDeleted, Group: domain.GroupID(c.param("groupId")), Host: c.host(),
		Replaced: c.QueryParam("replaced"),
	}
	switch {
	case c.QueryParam("confirm") != string(deleted.Group):
		return none{}, invalid("nothing brings a deleted world back, so confirm must repeat the group's ID")
	case deleted.Replaced == "" && c.QueryParams().Has("replaced"):
		return none{}, invalid("replaced is empty: name a replaced world, or leave it out to delete the world itself")
	}
	return none{}, c.actOnWorld("", func(ctx context.Context) (domain.WorldHandled, error) {
		return deleted, worlds.Delete(ctx, deleted.Group, deleted.Replaced)
	})
}

func finishWorldJob(c *call, worlds bus.Worlds, _ none) (job domain.WorldJob, _ error) {
	mark, err := c.headMark()
	if err != nil {
		return job, err
	}
	err = c.actOnWorld(domain.RequestID("world-job-"+c.worldJob()), func(ctx context.Context) (_ domain.WorldHandled, err error) {
		job, err = worlds.Finish(ctx, c.worldJob(), mark)
		return job.WorldHandled, err
	})
	return job, err
}

func downloadWorld(c *call, worlds bus.Worlds, _ none) (file, error) {
	ctx, cancel := c.untilClosing()
	defer cancel()
	job, err := worlds.Job(ctx, c.worldJob())
	if err != nil {
		return file{}, err
	}
	offset, err := c.number("offset", 0, 0, int64(job.Size))
	if err != nil {
		return file{}, err
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentType, echo.MIMEOctetStream)
	header.Set(echo.HeaderCacheControl, "no-store")
	// lets the client detect a download that was cut short
	header.Set(echo.HeaderContentLength, strconv.FormatInt(int64(job.Size)-offset, 10))
	if err = worlds.Download(ctx, c.worldJob(), offset, deadlineWriter{c.Response()}); !c.Response().Committed {
		header.Del(echo.HeaderContentType)
		header.Del(echo.HeaderContentLength)
	}
	return file{}, err
}

func uploadWorld(c *call, worlds bus.Worlds, _ file) (none, error) {
	offset, err := c.number("offset", 0, 0, math.MaxInt64/2)
	if err != nil {
		return none{}, err
	}
	ctx, cancel := c.untilClosing()
	defer cancel()
	return none{}, worlds.Upload(ctx, c.worldJob(), offset, c.upload(math.MaxInt64/2)) // the host knows the size
}
