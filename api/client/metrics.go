package client

import (
	"bufio"
	"context"
	"net/http"
	"strconv"
	"strings"
)

// Metrics reads those of the answering controller's metrics that have no labels.
func (c *Client) Metrics(ctx context.Context) (map[string]float64, error) {
	metrics := map[string]float64{}
	scrape := request{method: http.MethodGet, path: "/metrics", timeout: c.config.Timeout}
	return metrics, c.sendWithRetries(ctx, scrape, func(response *http.Response) error {
		lines := bufio.NewScanner(response.Body)
		for lines.Scan() {
			name, text, _ := strings.Cut(lines.Text(), " ")
			if value, err := strconv.ParseFloat(text, 64); err == nil && !strings.Contains(name, "{") {
				metrics[name] = value
			}
		}
		return lines.Err()
	})
}
