// Package api is Spawner's HTTP interface. It translates requests into commands
// and queries, and decides nothing itself.
package api

import (
	"context"
	"io"
	"log/slog"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"spawner/api/journal"
	"spawner/controller"
	"spawner/controller/installation"
	"spawner/controller/secrets"
	"spawner/domain"
)

// Config holds what the API depends on.
type Config struct {
	Installation *installation.Installation
	Secrets      *secrets.Store
	Replica      *controller.Replica
	Endpoints    Endpoints
	// Settings are those that the owner decides by, for a dry run.
	Settings domain.Settings
	// WriteBackup writes the whole installation.
	WriteBackup func(context.Context, io.Writer) error
	Journal     *journal.Journal
	Metrics     *prometheus.Registry
	Logger      *slog.Logger
}

type service struct {
	Config
	echo       *echo.Echo
	requests   requestMetrics
	pageCaches pageCaches

	replaySlots, rehearsalSlots *semaphore.Weighted

	// descriptions add the routes to the OpenAPI document.
	descriptions []func(*huma.OpenAPI)

	openRequests openRequests
	idle         *idleWatch
	stacks       *stacks
	failedAuths  failedAuths
	// searchSlots is shared by viewers, and failedAuthSlots by the addresses that have shown a wrong credential.
	searchSlots, failedAuthSlots *semaphore.Weighted

	// closing ends the requests that would otherwise wait for ever.
	closing context.Context
}

// New returns the handler of every route. Streams and waiting reads end with ctx.
func New(ctx context.Context, config Config) http.Handler {
	s := &service{
		Config: config, echo: echo.New(), requests: newRequestMetrics(config.Metrics), closing: ctx,
		idle: watchIdle(ctx), stacks: newStacks(ctx),
	}
	s.replaySlots, s.rehearsalSlots = semaphore.NewWeighted(replaysAtOnce), semaphore.NewWeighted(rehearsalsAtOnce)
	s.searchSlots, s.failedAuthSlots, s.openRequests.open = semaphore.NewWeighted(searchesAtOnce), semaphore.NewWeighted(1), map[caller]int{}
	s.echo.HTTPErrorHandler = s.replyWithError
	s.echo.Pre(identifyRequest)
	s.addQueueRoutes()
	s.addGameRoutes()
	s.addProxyRoutes()
	s.addCountRoutes()
	s.addPlayerRoutes()
	s.addPartyRoutes()
	s.addRatingRoutes()
	s.addGateRoutes()
	s.addOperatorRoutes()
	s.addGroupRoutes()
	s.addInterventionRoutes()
	s.addHistoryRoutes()
	s.addMaintenanceRoutes()
	s.addTerminalRoutes()
	s.addCrashRoutes()
	s.addHostRoutes()
	s.addWorldRoutes()
	s.addBackupRoutes()
	s.addJobRoutes()
	s.addConfigurationRoutes()
	s.addSecretRoutes()
	s.addRolloutRoutes()
	s.addDownloadRoutes()
	s.addKeyRoutes()
	s.addNetworkRoutes()
	s.addMonitoringRoutes()
	s.addV0Routes()
	s.addPages()
	s.addSystemRoutes()
	return s.echo
}
