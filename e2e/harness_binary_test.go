package e2e

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// binaryVariable hands the binary to a copy of the tests that runs in namespaces.
const binaryVariable = "E2E_BINARY"

func TestMain(m *testing.M) {
	if path := os.Getenv(ledgerVariable); path != "" {
		if err := ledger(path).serve(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if os.Getenv(binaryVariable) != "" {
		os.Exit(m.Run())
	}
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	dir, err := os.MkdirTemp("", "spawner-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Races go to files, since tests kill processes and ignore their output. Some run as other users.
	races := filepath.Join(dir, "race")
	err = errors.Join(
		os.Chmod(dir, os.ModeSticky|0o777),
		os.Setenv("GORACE", "atexit_sleep_ms=0 log_path="+races),
		os.Setenv(binaryVariable, filepath.Join(dir, "spawner")))
	if err = errors.Join(err, build(binary())); err != nil {
		return err
	}
	if m.Run() != 0 {
		err = errors.New("tests failed")
	}
	reports, _ := filepath.Glob(races + ".*")
	for _, path := range reports {
		report, _ := os.ReadFile(path)
		err = errors.Join(err, fmt.Errorf("the spawner binary has a data race:\n%s", report))
	}
	return err
}

// binary is the path of spawner.
func binary() string { return os.Getenv(binaryVariable) }

// build links statically, so that the binary also runs in an empty image. It has the race detector if the tests do.
func build(path string, linkerFlags ...string) error {
	args, cgo := []string{"build", "-o", path}, "CGO_ENABLED=0"
	if raceDetector {
		args, cgo = append(args, "-race", "-tags=netgo,osusergo"), "CGO_ENABLED=1"
		linkerFlags = append(linkerFlags, "-linkmode=external", "-extldflags=-static")
	}
	command := exec.Command("go", append(args, "-ldflags=-w "+strings.Join(linkerFlags, " "), "spawner/cmd/spawner")...)
	command.Env = append(os.Environ(), cgo)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build spawner: %w\n%s", err, output)
	}
	return nil
}
