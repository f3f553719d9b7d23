package api

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"net/http"
	"strconv"

	"github.com/labstack/echo/v4"

	"spawner/api/wire"
	"spawner/controller/backups"
	"spawner/domain"
	"spawner/internal/restic"
	"spawner/projections"
)

func (s *service) addBackupRoutes() {
	handle(s, route{
		pattern: "POST /recovery-key", name: "readRecoveryKey", tag: tagAdministration, access: administrators,
		summary: "Read the password that opens the installation's backups with restic, and learn where they are.",
	}, func(c *call, _ none) (wire.Recovery, error) {
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		c.service.Logger.Info("the recovery key was asked for", "from", c.Request().RemoteAddr)
		return c.service.Replica.Backups.Recovery(c.context())
	})
	handle(s, route{
		pattern: "POST /backup-repositories/{groupId}", name: "openBackups", tag: tagWorlds, access: agents,
		summary: "For agents: learn the place and the key of a world's backups.",
	}, openBackups)
	handle(s, route{
		pattern: "GET /backup-repositories/{groupId}", name: "traceWorld", tag: tagWorlds, access: agents,
		summary: "For agents: learn whether any place has backups of a world of this name, before a new one is made.",
	}, func(c *call, _ none) (wire.WorldTrace, error) {
		if _, err := c.checkBackupAccess(c.world(), false); err != nil {
			return wire.WorldTrace{}, err
		}
		return c.network.Backups.Trace(c.context(), c.world())
	})
	s.addStoreRoutes(route{pattern: "/backup-repositories/{groupId}/{placeId}", access: agents}, func(c *call) (restic.Store, error) {
		group := domain.GroupID(c.param("groupId"))
		if _, err := c.checkBackupAccess(group, c.Request().Method != http.MethodGet); err != nil {
			return nil, err
		}
		return c.network.Backups.HostFiles(c.context(), group, wire.PlaceID(c.param("placeId")))
	})

	peer := route{prefix: wire.PeerBackupsPath, pattern: "GET ", name: "listBackupPlaces", access: controllers}
	handle(s, peer, func(c *call, _ none) ([]wire.BackupPlace, error) { return c.service.Replica.Backups.OwnPlaces(), nil })
	peer.pattern, peer.name = "GET /trace", "traceWorldHere"
	handle(s, peer, func(c *call, _ none) (wire.WorldTrace, error) {
		network, world := domain.NetworkID(c.QueryParam("network")), domain.GroupID(c.QueryParam("group"))
		if err := domain.CheckConfigID(world); err != nil {
			return wire.WorldTrace{}, invalid("%v", err)
		}
		return c.service.Replica.Backups.OwnTrace(c.context(), network, world), nil
	})
	peer.pattern = "/{placeId}"
	s.addStoreRoutes(peer, func(c *call) (restic.Store, error) {
		return c.service.Replica.Backups.OwnFiles(wire.PlaceID(c.param("placeId")))
	})
}

// checkBackupAccess returns the calling host, if it may reach a world's backups.
func (c *call) checkBackupAccess(group domain.GroupID, write bool) (domain.HostID, error) {
	host, _ := c.actor.Host()
	check := func(state *domain.State) (domain.HostID, error) {
		return host, state.CheckBackupAccess(host, group, write)
	}
	if _, err := projections.Read(c.network.Follower, check); err == nil {
		return host, nil
	}
	host, err := view(c, check)           // this replica may have yet to hear of the job
	if isRefusal(err, domain.Forbidden) { // the credential is right, and the world is elsewhere
		err = conflict("%v", err)
	}
	return host, err
}

func openBackups(c *call, wanted wire.BackupRequest) (wire.BackupAccess, error) {
	group := domain.GroupID(c.param("groupId"))
	host, err := c.checkBackupAccess(group, wanted.Backup == "")
	if err != nil {
		return wire.BackupAccess{}, err
	}
	return c.network.Backups.Open(c.context(), group, host, wanted)
}

func (c *call) backedUpInPlace() ([]domain.GroupID, error) {
	homes, err := projections.Read(c.network.Follower, func(state *domain.State) (map[domain.GroupID]domain.HostID, error) {
		homes := map[domain.GroupID]domain.HostID{}
		for g := range state.Groups() {
			if g.HasWorld() && !g.Deleted {
				homes[g.ID] = g.Home
			}
		}
		return homes, nil
	})
	if len(homes) == 0 {
		return nil, err
	}
	return c.network.Backups.OnOwnMachine(c.context(), homes)
}

// addStoreRoutes serves a [restic.Store] below the path that base has for its pattern.
func (s *service) addStoreRoutes(base route, find func(*call) (restic.Store, error)) {
	name := parameter{"name", "The file's path in the repository."}
	at := func(method, resource, operation, summary string, status int, query ...parameter) route {
		r := base
		r.pattern, r.name, r.tag, r.status, r.query = method+" "+base.pattern+resource, operation, tagWorlds, status, query
		r.summary = "For agents: " + summary
		return r
	}
	with := func(c *call, use func(restic.Store) error) error {
		store, err := find(c)
		if err == nil {
			err = explainStore(use(store))
		}
		return err
	}
	handle(s, at("GET", "/files", "listBackupFiles", "list a folder of a repository.", http.StatusOK, parameter{"dir", "The folder."}),
		func(c *call, _ none) (files []restic.File, err error) {
			err = with(c, func(store restic.Store) (err error) {
				files, err = store.List(c.context(), c.QueryParam("dir"))
				return err
			})
			return files, err
		})
	handle(s, at("GET", "/file", "readBackupFile", "read a file of a repository.", http.StatusOK,
		name, parameter{"offset", "The first byte of a part."}, parameter{"length", "The length of that part."}),
		func(c *call, _ none) (file, error) { return file{}, with(c, c.sendBackupFile) })
	handle(s, at("PUT", "/file", "addBackupFile", "add a file to a repository, under its SHA-256.", http.StatusNoContent, name),
		func(c *call, _ file) (none, error) { return none{}, with(c, c.receiveBackupFile) })
	handle(s, at("DELETE", "/file", "removeBackupFile", "remove a lock from a repository.", http.StatusNoContent, name),
		func(c *call, _ none) (none, error) {
			return none{}, with(c, func(store restic.Store) error { return store.Remove(c.context(), c.QueryParam("name")) })
		})
}

func (c *call) sendBackupFile(store restic.Store) error {
	offset, badOffset := c.number("offset", 0, 0, math.MaxUint32)
	length, badLength := c.number("length", 0, 0, restic.FileLimit)
	if err := errors.Join(badOffset, badLength); err != nil {
		return err
	}
	content, err := store.Get(c.context(), c.QueryParam("name"), restic.Span{Offset: offset, Length: length})
	if errors.Is(err, fs.ErrNotExist) {
		return wire.Errorf(http.StatusNotFound, wire.CodeNoFile, "the repository has no file %.200q", c.QueryParam("name"))
	} else if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderContentLength, strconv.Itoa(len(content)))
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, content)
}

func (c *call) receiveBackupFile(store restic.Store) error {
	var content bytes.Buffer
	content.Grow(int(min(c.Request().ContentLength, restic.UsualFileSize)) + bytes.MinRead)
	if _, err := content.ReadFrom(c.upload(restic.FileLimit)); err != nil {
		return err
	}
	return store.Put(c.context(), c.QueryParam("name"), content.Bytes())
}

// explainStore passes on what a disk or a bucket said, since that is what the operator must mend.
func explainStore(err error) error {
	_, explained := errors.AsType[*wire.Error](err)
	switch {
	case err == nil, explained, errors.Is(err, context.Canceled), errors.Is(err, backups.ErrAway):
		return err
	case errors.Is(err, fs.ErrInvalid):
		return invalid("%v", err)
	}
	return conflict("cannot use the place for backups: %v", err)
}
