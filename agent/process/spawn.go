//go:build unix

package process

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"

	"spawner/agent"
)

// spawn starts a server with the console as descriptor 0, the output file as 1
// and 2, the lock on dir as 3, and that on its world, if it has one, as 4. They are
// taken before the fork, so there is no moment at which the server exists without them.
func spawn(launch agent.Launch, dir string) (pid int, err error) {
	command := launch.Variant.Command
	program, err := agent.FindProgram(launch.Variant, launch.Environment)
	if err != nil {
		return 0, err
	}
	descriptors, err := openDescriptors(dir)
	if err == nil && launch.Persistent {
		descriptors, err = appendLock(descriptors, launch.Dir)
	}
	defer func() {
		for _, descriptor := range descriptors {
			_ = syscall.Close(int(descriptor))
		}
	}()
	if err != nil {
		return 0, fmt.Errorf("%w: %w", agent.ErrHostFault, err)
	}
	attributes := &syscall.ProcAttr{
		Dir:   launch.Dir,
		Env:   launch.Environment,
		Files: descriptors,
		Sys:   &syscall.SysProcAttr{Setsid: true},
	}
	// A program that was just laid out is busy for as long as another launch's fork
	// holds a copy of the descriptor that wrote it.
	for delay := time.Millisecond; ; delay *= 2 {
		pid, err = syscall.ForkExec(program, command, attributes)
		if !errors.Is(err, syscall.ETXTBSY) || delay > time.Second {
			break
		}
		time.Sleep(delay)
	}
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", command[0], err)
	}
	return pid, nil
}

// openDescriptors avoids package os, which would make the FIFO non-blocking. The
// caller closes whatever it returns.
func openDescriptors(dir string) (descriptors []uintptr, err error) {
	console, output := filepath.Join(dir, consoleFile), filepath.Join(dir, outputFile)
	if err := syscall.Mkfifo(console, 0o600); err != nil {
		return nil, &fs.PathError{Op: "mkfifo", Path: console, Err: err}
	}
	const appending = syscall.O_WRONLY | syscall.O_CREAT | syscall.O_APPEND
	for _, file := range []struct {
		path  string
		flags int
	}{
		{console, syscall.O_RDWR}, // Being a writer itself, the server never reads EOF.
		{output, appending},
		{output, appending},
	} {
		descriptor, err := syscall.Open(file.path, file.flags|syscall.O_CLOEXEC, 0o600)
		if err != nil {
			return descriptors, &fs.PathError{Op: "open", Path: file.path, Err: err}
		}
		descriptors = append(descriptors, uintptr(descriptor))
	}
	return appendLock(descriptors, dir)
}

func appendLock(descriptors []uintptr, dir string) ([]uintptr, error) {
	descriptor, err := openDirectory(dir)
	if err != nil {
		return descriptors, err
	}
	if err = syscall.Flock(descriptor, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		err = &fs.PathError{Op: "lock", Path: dir, Err: err}
	}
	return append(descriptors, uintptr(descriptor)), err
}

func openDirectory(dir string) (int, error) {
	descriptor, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return 0, &fs.PathError{Op: "open", Path: dir, Err: err}
	}
	return descriptor, nil
}

// locked says whether any process still holds the lock that [spawn] took.
func locked(dir string) (bool, error) {
	descriptor, err := openDirectory(dir)
	if err != nil {
		return false, err
	}
	defer syscall.Close(descriptor)
	err = syscall.Flock(descriptor, syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	// Closing would not free it while another launch's fork has a copy of the descriptor.
	return false, errors.Join(err, syscall.Flock(descriptor, syscall.LOCK_UN))
}
