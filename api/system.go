package api

import (
	"net/http"
	"sync"

	"github.com/labstack/echo/v4"
	swagger "github.com/swaggo/files/v2"

	"spawner/api/wire"
	"spawner/controller"
)

// swaggerSettings keeps the page from calling any other server.
const swaggerSettings = `window.onload = () => SwaggerUIBundle({url: "../openapi.json", dom_id: "#swagger-ui", ` +
	`deepLinking: true, validatorUrl: null});`

// addSystemRoutes adds the routes outside the documented API. Without credentials they tell nothing of any network.
func (s *service) addSystemRoutes() {
	s.echo.GET("/health/live", func(c echo.Context) error { return c.JSON(http.StatusOK, wire.Health{Status: "UP"}) })
	s.echo.GET("/health/ready", func(c echo.Context) error {
		if !s.Replica.Ready() {
			return c.JSON(http.StatusServiceUnavailable, wire.Health{Status: "NOT_READY", Troubles: s.Replica.OwnTroubles()})
		}
		return c.JSON(http.StatusOK, wire.Health{Status: "READY", Troubles: s.Replica.OwnTroubles()})
	})
	s.echo.GET("/metrics", s.serveMetrics)
	s.echo.POST(controller.ForwardPath, echo.WrapHandler(s.Replica.ForwardHandler()))
	s.echo.POST(controller.ProbePath, echo.WrapHandler(s.Replica.ProbeHandler()))

	document := sync.OnceValue(s.describeRoutes) // it takes some megabytes, and most controllers are never asked for it
	for _, path := range []string{"/openapi.json", "/swagger/doc.json"} {
		s.echo.GET(path, func(c echo.Context) error { return c.JSON(http.StatusOK, document()) })
	}
	s.echo.GET("/swagger/swagger-initializer.js", func(c echo.Context) error {
		return c.Blob(http.StatusOK, echo.MIMEApplicationJavaScript, []byte(swaggerSettings))
	})
	s.echo.StaticFS("/swagger/", swagger.FS)
}
