package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"spawner/domain"
	"spawner/internal/moment"
)

// frozenFile is in an instance's directory while its server is frozen. If the agent dies meanwhile, the next one thaws it.
const frozenFile = "frozen"

// defaultFreezeLimit is a lag that players sit out: no client, proxy or watchdog gives up on a server so soon.
const defaultFreezeLimit = 3 * time.Second

// freezer freezes whichever server has a world. It thaws it whatever happens, for as long as running lasts.
func (w *worlds) freezer(running context.Context, hosted *hostedWorld) moment.Freeze {
	return func(ctx context.Context, work func(context.Context) error) (err error) {
		a, id := w.agent, hosted.instance()
		if id == "" {
			return errors.New("no server should write to it")
		}
		if err := os.WriteFile(a.dir.frozenPath(id), nil, 0o600); err != nil {
			return err
		}
		defer func() { err = cmp.Or(err, a.thaw(running, id)) }()
		// An engine may finish a cancelled request after the thaw that follows it.
		asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), checkTimeout)
		defer cancel()
		if err := a.runtime.Freeze(asking, id); err != nil {
			return fmt.Errorf("the server cannot be frozen: %w", err)
		}
		frozen, cancel := context.WithTimeout(ctx, a.freezeLimit)
		defer cancel()
		if err = work(frozen); errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("a freeze of %s was too short to copy it: back up the stopped server", a.freezeLimit)
		}
		return err
	}
}

// thaw keeps trying for as long as the agent runs, and tries once even as it ends.
func (a *Agent) thaw(running context.Context, id domain.InstanceID) error {
	return retry(running, a.log.With("instance", id), always, func() error {
		return a.dir.thaw(context.WithoutCancel(running), a.runtime, id)
	})
}

func (d *directory) thaw(ctx context.Context, runtime Runtime, id domain.InstanceID) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	err := runtime.Thaw(ctx, id)
	if err == nil {
		_ = os.Remove(d.frozenPath(id)) // If it stays, the next agent thaws the server once more.
	}
	return err
}

func (d *directory) frozenPath(id domain.InstanceID) string {
	return filepath.Join(d.InstanceDir(id), frozenFile)
}

func (d *directory) isFrozen(id domain.InstanceID) bool {
	_, err := os.Stat(d.frozenPath(id))
	return !errors.Is(err, fs.ErrNotExist)
}
