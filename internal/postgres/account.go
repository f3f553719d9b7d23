package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is who runs PostgreSQL's programs: ourselves, unless we are root,
// whom they refuse.
type account struct {
	credential *syscall.Credential // nil for ourselves
}

// accountFor keeps to the owner of existing data, so that a run with sudo does
// not take it from its user.
func accountFor(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS != "linux" {
		return account{}, errors.New("PostgreSQL refuses to run as root: run Spawner as an ordinary user, or pass --database-url")
	}
	if owner, err := ownerOf(data); err == nil && owner.Uid != 0 {
		return account{credential: &owner}, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		return account{credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
	}
	return account{}, errors.New("PostgreSQL refuses to run as root: add a user named postgres, or pass --database-url")
}

func ownerOf(path string) (syscall.Credential, error) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, err
}

func (a account) isOtherUser() bool { return a.credential != nil }

// takeOwnership gives the account a tree that root owns, such as a restored copy. The top
// changes hands last, so an interruption is made good next time.
func (a account) takeOwnership(top string) error {
	if !a.isOtherUser() {
		return nil
	}
	if owner, err := ownerOf(top); err != nil || owner.Uid == a.credential.Uid {
		return err
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err := fs.WalkDir(os.DirFS(top), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return os.Lchown(filepath.Join(top, name), uid, gid)
	})
	if err == nil {
		err = os.Chown(top, uid, gid)
	}
	if err != nil {
		return fmt.Errorf("give the database to user %d, since PostgreSQL refuses to run as root: %w", uid, err)
	}
	return nil
}

// command prepares a program that sees none of our environment. It gets its own
// session, so that Ctrl-C reaches only us, and we stop it last.
func (a account) command(ctx context.Context, path string, args ...string) *exec.Cmd {
	program := exec.CommandContext(ctx, path, args...)
	program.Dir = "/"
	program.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "TZ=UTC"}
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGKILL) }
	return program
}
