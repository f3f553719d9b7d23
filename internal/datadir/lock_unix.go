//go:build unix

package datadir

import (
	"errors"
	"io"
	"os"
	"syscall"
)

// tryLock locks a whole file, or else names the process that has it.
func tryLock(file *os.File) (holder int, taken bool, _ error) {
	for {
		whole := syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart}
		err := syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &whole)
		if !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EACCES) {
			return 0, false, err
		}
		if holder, taken, err := holderOf(file); taken || err != nil { // or else its holder has just ended
			return holder, taken, err
		}
	}
}

func holderOf(file *os.File) (holder int, taken bool, err error) {
	whole := syscall.Flock_t{Type: syscall.F_WRLCK, Whence: io.SeekStart}
	err = syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &whole)
	return int(whole.Pid), err == nil && whole.Type != syscall.F_UNLCK, err
}

func ownerOf(path string) (user int, known bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return int(stat.Uid), err == nil
}

func kill(pid int, signal syscall.Signal) error { return syscall.Kill(pid, signal) }
