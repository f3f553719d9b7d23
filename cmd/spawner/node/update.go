package node

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"spawner/agent"
)

// newUpdater keeps the path by which this process was started, since an update may point a link there at another file.
func newUpdater(command string) (agent.Updater, error) {
	if command == "" {
		return agent.Updater{}, nil
	}
	binary, err := exec.LookPath(os.Args[0])
	if err == nil {
		binary, err = filepath.Abs(binary)
	} else {
		binary, err = os.Executable()
	}
	return agent.Updater{Command: command, Binary: binary}, err
}

// restartIfUpdated keeps the process ID, so that a supervisor sees no end and the servers keep their parent.
func restartIfUpdated(updater agent.Updater, ending error) error {
	if !errors.Is(ending, agent.ErrUpdated) {
		return ending
	}
	return fmt.Errorf("restart as the new %s: %w", updater.Binary, syscall.Exec(updater.Binary, os.Args, os.Environ()))
}
