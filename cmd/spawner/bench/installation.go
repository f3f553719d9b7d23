package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"spawner/cmd/spawner/node"
	"spawner/groups"
	"spawner/internal/datadir"
)

// Installation is how to reach the controllers that are measured.
type Installation struct {
	datadir.Address
	AdminToken string
	// throwaway means that the whole installation is removed afterwards, so the network need not be deleted.
	throwaway bool
}

// WithThrowaway runs a controller in a temporary directory for as long as use takes. It is
// a process of its own, so that its figures hold nothing of the load's. Its warnings go to logs.
func WithThrowaway(ctx context.Context, logs io.Writer, use func(Installation) error) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "spawner-bench-")
	if err != nil {
		return err
	}
	data := datadir.Dir(filepath.Join(dir, "data"))
	defer func() {
		err = errors.Join(err, node.Discard(context.WithoutCancel(ctx), dir, data, slog.New(slog.DiscardHandler)))
	}()
	if err := os.Mkdir(filepath.Join(dir, groups.Directory), 0o700); err != nil {
		return err
	}

	serving, stop := context.WithCancel(ctx)
	defer stop()
	controller := exec.CommandContext(serving, self, "controller", "--json", "--log-level", "warn",
		"--dir", dir, "--data-dir", string(data), "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
	// A variable could point it at the user's own database.
	controller.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "SPAWNER_") })
	controller.Stderr, controller.Cancel = logs, func() error { return controller.Process.Signal(syscall.SIGTERM) }
	announcement, err := controller.StdoutPipe()
	if err != nil {
		return err
	}
	if err := controller.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		_ = controller.Wait() // it has logged why it failed, if it did
	}()

	installation := Installation{throwaway: true}
	if err := json.NewDecoder(announcement).Decode(&installation.Address); ctx.Err() != nil {
		return ErrInterrupted
	} else if err != nil {
		return fmt.Errorf("the throwaway controller did not start: %w", err)
	}
	if installation.AdminToken, err = data.AdminToken().Read(); err != nil {
		return err
	}
	return use(installation)
}
