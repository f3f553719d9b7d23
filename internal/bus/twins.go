package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"spawner/domain"
)

const (
	// twinTimeout is spent only on an agent that has vanished while NATS still counts its connection.
	twinTimeout = 2 * time.Second
	// twinMemory is how long keep-alives tell of a twin. It outlasts a service manager's pause between restarts.
	twinMemory = 5 * time.Minute
)

// ErrTwin means that another agent has this host's credential, and had it first.
var ErrTwin = errors.New("another agent is this host already")

// claimant is one run of an agent.
type claimant struct {
	Run     string      `json:"run"`
	Machine string      `json:"machine"`
	Since   domain.Time `json:"since"`
}

// twinWatch is what an agent knows of others that claim to be its host.
type twinWatch struct {
	self    claimant
	seniors chan claimant

	mu     sync.Mutex
	last   claimant
	seenAt time.Time
}

func (w *twinWatch) recent() (machine string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.seenAt) > twinMemory {
		return ""
	}
	return w.last.Machine
}

// Claim fails with [ErrTwin] if another agent answers for this host. Two would share its orders between them, and
// each would report the other's servers missing. It needs no controller.
func (l *HostLink) Claim(ctx context.Context, machine string) error {
	w := &l.twins
	w.self, w.seniors = claimant{rand.Text(), machine, domain.TimeOf(time.Now())}, make(chan claimant, 1)
	question, err := encode(l.names.twins(), w.self)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, twinTimeout)
	defer cancel()
	if answer, err := l.conn.RequestMsgWithContext(ctx, question); err == nil {
		if senior, err := decode[claimant](answer.Header, answer.Data); err == nil {
			return l.yieldTo(senior)
		}
	}
	_, err = l.conn.Subscribe(l.names.twins(), l.meetTwin)
	return err
}

// Guard follows [HostLink.Claim], for two agents of which one was cut off when the other came. It ends the later one.
func (l *HostLink) Guard(ctx context.Context) error {
	for rounds := time.Tick(time.Duration(domain.KeepAliveInterval)); ; {
		_ = publish(l.conn, l.names.twins(), l.twins.self) // the next round makes up for it
		select {
		case <-ctx.Done():
			return nil
		case senior := <-l.twins.seniors:
			_ = publish(l.conn, l.names.twins(), l.twins.self) // so that the other reports it
			return l.yieldTo(senior)
		case <-rounds:
		}
	}
}

func (l *HostLink) meetTwin(message *nats.Msg) {
	w := &l.twins
	other, err := decode[claimant](message.Header, message.Data)
	if err != nil || other.Run == w.self.Run {
		return
	}
	if message.Reply != "" {
		_ = publish(l.conn, message.Reply, w.self) // if it is lost, the two meet again
	} else if cmp.Or(cmp.Compare(other.Since, w.self.Since), cmp.Compare(other.Run, w.self.Run)) < 0 {
		select {
		case w.seniors <- other:
		default:
		}
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.last, w.seenAt = other, time.Now()
	l.reconnected.raise()
}

func (l *HostLink) yieldTo(senior claimant) error {
	return fmt.Errorf("%w: %s runs on the machine %.64q, so this data directory, or its host.json, is a copy; "+
		"give this machine a new --data-dir, and a token from `spawner host add`", ErrTwin, l.host, senior.Machine)
}
