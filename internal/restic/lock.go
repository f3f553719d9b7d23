package restic

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"spawner/internal/backoff"
)

const (
	// lockUser marks the locks that this package wrote.
	lockUser = "spawner"
	// A holder renews its lock often, and stops work well before the others take it for dead.
	lockRenewal  = 5 * time.Second
	lockPatience = 30 * time.Second
	lockLife     = 45 * time.Second
	// resticLockLife is how long the stock tool's locks last.
	resticLockLife = 30 * time.Minute
	lockPoll       = 250 * time.Millisecond
)

var (
	// ErrBusy means that pruning gave way to somebody else's work in the repository.
	ErrBusy = errors.New("the repository is in use")
	// ErrLockLost means that the store was out of reach for so long that the work may have been pruned.
	ErrLockLost = errors.New("the lock on the repository could not be renewed")
)

type lockFile struct {
	Time      time.Time `json:"time"`
	Exclusive bool      `json:"exclusive"`
	Hostname  string    `json:"hostname"`
	Username  string    `json:"username"`
	PID       int       `json:"pid"`
}

// lock keeps pruning, which is exclusive, apart from saves. A save waits with its lock in place,
// and pruning ends as soon as it sees that, since a server may be down until the save is done.
type lock struct {
	Repository
	exclusive bool
	id        ID
	renewed   time.Time
}

// whileLocked cancels the work if the lock is lost.
func (r Repository) whileLocked(ctx context.Context, exclusive bool, work func(context.Context) error) error {
	l := &lock{Repository: r, exclusive: exclusive}
	if err := l.renew(ctx); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lockRenewal)
		defer cancel()
		_ = r.Store.Remove(ctx, fileName(locksDir, l.id)) // If it stays, it expires.
	}()
	if err := l.await(ctx); err != nil {
		return err
	}
	var keeping sync.WaitGroup
	defer keeping.Wait()
	held, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	keeping.Go(func() { l.keep(held, lose) })
	if err := work(held); err != nil {
		return cmp.Or(context.Cause(held), err)
	}
	return nil
}

func (l *lock) await(ctx context.Context) error {
	for {
		if err := l.checkOthers(ctx); !errors.Is(err, ErrBusy) || l.exclusive {
			return err
		}
		if err := cmp.Or(sleep(ctx, lockPoll), l.renew(ctx)); err != nil {
			return err
		}
	}
}

func (l *lock) keep(held context.Context, lose context.CancelCauseFunc) {
	lapse := time.AfterFunc(lockPatience-time.Since(l.renewed), func() { lose(ErrLockLost) })
	defer lapse.Stop()
	for sleep(held, lockPoll) == nil {
		// A renewal that is cut short could leave a lock behind that nobody knows of.
		renewing, cancel := context.WithTimeout(context.WithoutCancel(held), lockPatience/3)
		if l.renew(renewing) == nil {
			lapse.Reset(lockPatience - time.Since(l.renewed))
		}
		cancel()
		if l.exclusive && errors.Is(l.checkOthers(held), ErrBusy) {
			lose(ErrBusy)
		}
	}
}

// renew does nothing until it is due.
func (l *lock) renew(ctx context.Context) error {
	now := time.Now()
	if now.Sub(l.renewed) < lockRenewal {
		return nil
	}
	machine, _ := os.Hostname() // It only helps restic to explain the lock.
	file := lockFile{Time: now, Exclusive: l.exclusive, Hostname: machine, Username: lockUser, PID: os.Getpid()}
	id, err := writeDocument(ctx, l.Repository, locksDir, file)
	if err != nil {
		return err
	}
	if l.id != (ID{}) {
		_ = l.Store.Remove(ctx, fileName(locksDir, l.id)) // If it stays, it expires.
	}
	l.id, l.renewed = id, now
	return nil
}

// checkOthers removes the locks that have expired. It takes their age from the store's clock alone.
func (l *lock) checkOthers(ctx context.Context) error {
	files, err := l.list(ctx, locksDir)
	if err != nil {
		return err
	}
	own, listed := files[l.id]
	if !listed {
		return ErrLockLost
	}
	delete(files, l.id)
	for id, file := range files {
		other, err := readDocument[lockFile](ctx, l.Repository, locksDir, id)
		age := own.Time.Sub(file.Time)
		switch {
		case errors.Is(err, fs.ErrNotExist): // It may have been renewed under another name.
			return l.checkOthers(ctx)
		case err != nil && !errors.Is(err, ErrDamaged):
			return err
		case age > resticLockLife, age > lockLife && other.Username == lockUser:
			_ = l.Store.Remove(ctx, file.Name) // The next one tries again.
		case l.exclusive || other.Exclusive:
			return ErrBusy
		}
	}
	return nil
}

func sleep(ctx context.Context, pause time.Duration) error {
	if pause > 0 {
		backoff.Sleep(ctx, pause)
	}
	return ctx.Err()
}
