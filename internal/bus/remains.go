package bus

import (
	"context"
	"fmt"

	"spawner/domain"
)

// What [Remains] may hold. It fits in a message even if JSON spends six bytes on each byte.
const (
	ReportsLimit    = 2
	ReportSizeLimit = 64 << 10
)

// Remains is what a server left behind that tells why it ended.
type Remains struct {
	Instance domain.InstanceID `json:"instanceId"`
	// Failure ends with the server's last output.
	Failure domain.Failure `json:"failure"`
	Orderly bool           `json:"orderly,omitzero"`
	Reports []CrashReport  `json:"reports,omitzero"`
}

// CrashReport is the beginning of a file that a server or its JVM wrote as it crashed.
type CrashReport struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// SendRemains offers them to the owner, once. The error wraps [ErrUnavailable].
func (l *HostLink) SendRemains(ctx context.Context, remains Remains) error {
	if _, err := askOwner[bool](ctx, l, topicRemains, remains); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return nil
}

// ServeRemains answers [HostLink.SendRemains] as [Fleet.ServeMarks] answers its requests.
func (f *Fleet) ServeRemains(ctx context.Context, keep func(context.Context, domain.HostID, Remains) error) {
	serveRequests(ctx, f, topicRemains, func(host domain.HostID, remains Remains) (bool, error) { return true, keep(ctx, host, remains) })
}
