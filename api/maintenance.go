package api

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"spawner/api/wire"
	"spawner/controller/audit"
)

func (s *service) addMaintenanceRoutes() {
	handle(s, route{
		pattern: "GET /log/verification", name: "verifyLog", tag: tagHistory,
		summary: "Recompute the hash chain, and compare a replay with the snapshots and read models.",
		query: []parameter{
			{"against", "A head recorded earlier, as position:hash, which the log must hold."},
			{"from", "A head that was verified earlier. The log must hold it, and only what follows it is checked."},
		},
	}, verifyLog)
	handle(s, route{
		pattern: "POST /projections/rebuild", name: "rebuildProjections", tag: tagHistory,
		summary: "Rebuild the read models, snapshots and search index from the log, while they are served.",
	}, func(c *call, _ none) (stream[wire.Progress], error) { return inspect(c, c.network.Maintenance.Rebuild) })
	handle(s, route{
		pattern: "POST /log/prune", name: "pruneLog", tag: tagHistory, access: networkSecretOnly,
		summary: "Move old events to an archive on the controller that answers.",
	}, pruneLog)
	handle(s, route{
		pattern: "GET /backup", name: "backUp", tag: tagAdministration, access: administrators,
		summary: "Download the whole installation, keys included.",
	}, backUp)
}

func verifyLog(c *call, _ none) (progress stream[wire.Progress], err error) {
	earlier, err := audit.ParseHeads(wire.Verification{Against: c.QueryParam("against"), From: c.QueryParam("from")})
	if err != nil {
		return progress, err
	}
	return inspect(c, func(ctx context.Context, tell func(wire.Progress)) (wire.Report, error) {
		return c.network.Maintenance.Verify(ctx, earlier, tell)
	})
}

// inspect opens the stream only at the first progress message, so that an early refusal can still set the HTTP status.
func inspect(c *call, run func(context.Context, func(wire.Progress)) (wire.Report, error)) (messages stream[wire.Progress], _ error) {
	ctx, cancel := c.untilClosing()
	defer cancel()
	tell := func(progress wire.Progress) {
		if !c.Response().Committed {
			messages = openStream[wire.Progress](c)
		}
		if messages.sendOne(progress) != nil {
			cancel()
		}
	}
	switch report, err := run(ctx, tell); {
	case err == nil:
		tell(wire.Progress{Position: report.Head.Position, Head: report.Head.Position, Report: &report})
	case c.Response().Committed:
		c.service.Logger.Warn("a replay of the log was cut short", "network", c.network.ID, "error", err)
		tell(wire.Progress{Error: "the replay was cut short; the controller's log has the cause"})
	default:
		return messages, err
	}
	return messages, nil
}

func pruneLog(c *call, body wire.PruneRequest) (wire.Pruning, error) {
	if body.Before <= 0 {
		return wire.Pruning{}, invalid("before is required")
	}
	ctx, cancel := c.untilClosing()
	defer cancel()
	// Nothing is pruned that the stored read models lack. A full disk may refuse to store them, and needs the pruning all the same.
	if c.network.Follower.AwaitHead(ctx) == nil {
		_ = c.network.Follower.ReadModels.Save(ctx)
	}
	pruning, err := c.network.Maintenance.Prune(ctx, body.Before)
	if pruning.Events > 0 {
		c.service.Logger.Info("old events were archived and pruned",
			"network", c.network.ID, "events", pruning.Events, "archive", pruning.Archive, "by", c.actor)
	}
	return pruning, err
}

func backUp(c *call, _ none) (file, error) {
	ctx, cancel := c.untilClosing()
	defer cancel()
	c.Response().Header().Set(echo.HeaderContentType, echo.MIMEOctetStream)
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	c.service.Logger.Info("a backup was asked for", "from", c.Request().RemoteAddr)
	err := c.service.WriteBackup(ctx, deadlineWriter{c.Response()})
	if err != nil && c.Response().Committed {
		c.service.Logger.Warn("a backup was cut short", "error", err)
		panic(http.ErrAbortHandler) // if the reply ended normally, the client would take it for the whole file
	}
	c.Response().Header().Del(echo.HeaderContentType)
	return file{}, err
}

// deadlineWriter keeps a reader that has stalled from holding a transaction open.
type deadlineWriter struct{ response *echo.Response }

func (w deadlineWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.response.Writer).SetWriteDeadline(time.Now().Add(streamWriteTimeout)); err != nil {
		return 0, err
	}
	return w.response.Write(data)
}
