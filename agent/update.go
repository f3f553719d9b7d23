package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/plaintext"
)

const (
	updateFile    = "update.json"
	updateLogFile = "update.log"

	updateTimeout  = 15 * time.Minute
	versionTimeout = time.Minute
)

// ErrUpdated ends [Agent.Run] once a new binary is in place. The caller should run it in this one's stead.
var ErrUpdated = errors.New("a new version is installed")

// Updater is how an operator has the agent replace its binary. The zero value never does.
type Updater struct {
	// Command is a line for sh. It learns the version from its environment, never from its text.
	Command string
	// Binary is the path that the command replaces.
	Binary string
}

// updates takes one request at a time, and none twice.
type updates struct {
	Updater
	installed signal

	mu   sync.Mutex
	last domain.UpdateAttempt
}

func newUpdates(updater Updater, dir string) *updates {
	u := &updates{Updater: updater, installed: newSignal()}
	u.last, _ = readJSON[domain.UpdateAttempt](filepath.Join(dir, updateFile)) // most agents have made none
	return u
}

func (u *updates) attempt() domain.UpdateAttempt {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.last
}

func (u *updates) begin(command domain.CommandID) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if running := u.last.Command != "" && u.last.Failure == ""; running || u.last.Command == command {
		return false
	}
	u.last = domain.UpdateAttempt{Command: command}
	return true
}

func (u *updates) fail(cause error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.last.Failure = plaintext.Head(cause.Error(), domain.FailureDetailLimit)
}

func (u *updates) await(ctx context.Context, end context.CancelCauseFunc) {
	select {
	case <-ctx.Done():
	case <-u.installed:
		end(ErrUpdated)
	}
}

// update does not block. If the agent is told to end, it leaves the command running, since a half-installed binary is worse.
func (a *Agent) update(request domain.UpdateRequest) {
	if a.updates.Command == "" || request.MetBy(a.offer.Version) || !a.updates.begin(request.Command) {
		return
	}
	log := a.log.With("version", request.Version, "command", request.Command)
	log.Info("running the update command")
	go func() {
		if err := a.updates.install(request, a.dir.Dir); err != nil {
			log.Error("the update failed", "error", err)
			a.updates.fail(err)
			a.reporter.keepAliveWanted.raise() // which sends a keep-alive
			return
		}
		log.Info("restarting as the new version; the servers go on")
		a.updates.installed.raise()
	}()
}

func (u Updater) install(request domain.UpdateRequest, dir string) error {
	// The next agent reports this failure if it turns out not to be the requested version.
	interrupted := domain.UpdateAttempt{Command: request.Command, Failure: "the agent restarted as another version than the one asked for"}
	if err := writeJSON(filepath.Join(dir, updateFile), interrupted, (*os.File).Sync); err != nil {
		return fmt.Errorf("cannot note the attempt: %w", err)
	}
	if err := u.run(request.Version, filepath.Join(dir, updateLogFile)); err != nil {
		return err
	}
	installed, err := versionOf(u.Binary)
	switch {
	case err != nil:
		return fmt.Errorf("after the update command, %s does not run: %w", u.Binary, err)
	case !request.MetBy(installed):
		return fmt.Errorf("after the update command, %s is version %.100s", u.Binary, installed)
	}
	return nil
}

// run gives the command a file for its output, which unlike a pipe outlives the agent.
// That may hold a token, so none of it goes into the error, which viewers read in the event log.
func (u Updater) run(version domain.Version, logPath string) error {
	output, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeoutCause(context.Background(), updateTimeout, fmt.Errorf("it was killed after %s", updateTimeout))
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-c", u.Command)
	command.Env = append(os.Environ(), "SPAWNER_UPDATE_VERSION="+string(version), "SPAWNER_UPDATE_BINARY="+u.Binary)
	command.Stdout, command.Stderr = output, output
	runAsGroup(command)
	if err := command.Run(); err != nil {
		return fmt.Errorf("the update command failed: %w; its output is in %s", cmp.Or(context.Cause(ctx), err), logPath)
	}
	return nil
}

func versionOf(binary string) (domain.Version, error) {
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, binary, "version", "--json")
	command.WaitDelay = time.Second
	printed, err := command.Output()
	if err != nil {
		return "", err
	}
	var build struct {
		Version domain.Version `json:"version"`
	}
	err = json.Unmarshal(printed, &build)
	return build.Version, err
}
