package doctor

import (
	"context"
	"net/http"
	"strings"
	"time"

	"spawner/api/client"
)

const answerTimeout = 5 * time.Second

func (m Machine) controllers(ctx context.Context) (findings []Finding) {
	if m.Controller != nil && !m.Controller.Running {
		return nil
	}
	for _, url := range m.controllerURLs() {
		switch status, _, err := m.askHealth(ctx, url); {
		case err != nil:
			findings = append(findings, OfController.found(Failure, "%v", err).
				mendedBy("spawner doctor  # on the controller's machine, whose firewall must let this one in"))
		case status != http.StatusOK:
			findings = append(findings, OfController.found(Warning, "%s answers, but is not ready", url).mendedBy("spawner logs controller"))
		default:
			findings = append(findings, OfController.found(OK, "%s is ready", url))
		}
	}
	return findings
}

// askHealth also returns the controller's time, which is zero if it gave none.
func (m Machine) askHealth(ctx context.Context, url string) (status int, clock time.Time, _ error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(url, "/")+"/health/ready", nil)
	if err != nil {
		return 0, clock, err
	}
	request.Close = true
	response, err := client.NewHTTPClient(m.Controllers.Pin).Do(request)
	if err != nil {
		return 0, clock, err
	}
	defer response.Body.Close()
	clock, _ = http.ParseTime(response.Header.Get("Date"))
	return response.StatusCode, clock, nil
}
