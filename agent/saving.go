package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/plaintext"
)

// savingOffFile is created in an instance's directory before its saving is turned off, and removed once that is on
// again. If the agent dies in between, the next one turns saving back on.
const savingOffFile = "saving-off"

// The lines for the console.
const (
	saveOff = "save-off"
	saveAll = "save-all flush"
	saveOn  = "save-on"
)

// lockRetryInterval paces a backup that finds a server starting or stopping.
const lockRetryInterval = 100 * time.Millisecond

// retypeInterval paces the first line, which Paper throws away while it boots.
const retypeInterval = 3 * time.Second

// What a server says of its saving. The first words of each are those of Minecraft 1.13 and later.
const (
	turnedOff  = `Automatic saving is now disabled|Turned off world auto-saving`
	alreadyOff = `Saving is already turned off`
	turnedOn   = `Automatic saving is now enabled|Turned on world auto-saving`
	didSave    = `Saved the game|Saved the world`
	notSaved   = `Unable to save the game.*|Saving failed: .*`
	// byAnother is how the command of an op, a command block or RCON is logged: "[Steve: Saved the game]".
	byAnother = `\[(\[[^\]]*\] ?)*[^\]]+: (` + turnedOff + `|` + turnedOn + `|` + didSave + `)\]`
)

var (
	saidOff        = serverSays(turnedOff, alreadyOff)
	saidAlreadyOff = serverSays(alreadyOff)
	saidSaved      = serverSays(didSave)
	saidNotSaved   = serverSays(notSaved)
	saidOfSaving   = serverSays(turnedOff, alreadyOff, turnedOn, didSave, notSaved, byAnother)
)

// serverSays matches the words after a log's prefix, and not after a player's name in chat.
func serverSays(words ...string) *regexp.Regexp {
	const logPrefix = `^[>\d\s:./-]*(\[[^\]]*\]\s*|\(Minecraft\) )*(\[[^\]]*\]:\s*)?(System chat: )?`
	return regexp.MustCompile(logPrefix + `(` + strings.Join(words, "|") + `)$`)
}

var errServerEnded = errors.New("the server ended during the backup")

// whileUnwritten does work while nothing writes to the world: with its server's saving off, or with no server.
func (w *worlds) whileUnwritten(ctx, running context.Context, hosted *hostedWorld, work func() error) error {
	if err := hosted.console.Acquire(ctx, 1); err != nil {
		return err
	}
	defer hosted.console.Release(1)
	for a := w.agent; ; {
		if hosted.lock.TryAcquire(1) {
			defer hosted.lock.Release(1)
			if err := w.checkVacant(ctx, hosted); err != nil {
				return err
			}
			return work()
		}
		if server := hosted.server.Load(); server != nil && server.wanted.Err() == nil {
			if status, err := a.runtime.Inspect(ctx, server.id); err == nil && status.Phase == Running {
				return a.whileSavingIsOff(ctx, running, server, work)
			}
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(lockRetryInterval):
		}
	}
}

// whileSavingIsOff has a running server write out its world and leave it alone during
// work. It turns saving on again whatever happens, for as long as running lasts.
func (a *Agent) whileSavingIsOff(ctx, running context.Context, server *worldServer, work func() error) error {
	after, err := a.runtime.OutputEnd(ctx, server.id)
	if err != nil {
		return err
	}
	var following sync.WaitGroup
	defer following.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	c := &saveDialogue{agent: a, server: server, answers: make(chan string)}
	following.Go(func() { cancel(cmp.Or(c.listen(ctx, after), errServerEnded)) })

	if err := os.WriteFile(a.dir.savingOffPath(server.id), nil, 0o600); err != nil {
		return err
	}
	return cmp.Or(c.pauseSaving(ctx, work), a.resumeSaving(running, server.id))
}

// saveDialogue types saving commands into a server's console, and reads its answers.
type saveDialogue struct {
	agent   *Agent
	server  *worldServer
	answers chan string
	// savingOff is set once saving is off. From then on, a saving command by anyone else fails the backup.
	savingOff bool
}

func (c *saveDialogue) listen(ctx context.Context, after bus.Cursor) error {
	return c.agent.runtime.Follow(ctx, c.server.id, after, func(line OutputLine) error {
		text := strings.TrimSpace(plaintext.Clean(line.Text))
		if saidOfSaving.MatchString(text) {
			select {
			case c.answers <- text:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
}

func (c *saveDialogue) pauseSaving(ctx context.Context, work func() error) error {
	if err := c.ask(ctx, saveOff, saidOff); err != nil {
		return err
	}
	c.savingOff = true
	if err := c.ask(ctx, saveAll, saidSaved); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	// Answers come in order, so this one proves that saving stayed off. A server that has begun to stop gives none.
	return c.ask(ctx, saveOff, saidAlreadyOff)
}

func (c *saveDialogue) ask(ctx context.Context, line string, confirmation *regexp.Regexp) error {
	if err := typeLine(ctx, c.agent.runtime, c.server.id, line); err != nil {
		return err
	}
	var retype <-chan time.Time
	if !c.savingOff { // Typing it twice is safe: those answers all come before the next command's.
		retype = time.Tick(retypeInterval)
	}
	for timeout := time.After(c.server.grace); ; {
		select {
		case <-retype:
			if err := typeLine(ctx, c.agent.runtime, c.server.id, line); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-timeout:
			return fmt.Errorf("the server did not confirm %q within its grace of %s; one that never does can be backed up while it is stopped",
				line, c.server.grace)
		case text := <-c.answers:
			switch {
			case confirmation.MatchString(text):
				return nil
			case !c.savingOff, saidAlreadyOff.MatchString(text):
			case saidNotSaved.MatchString(text):
				return fmt.Errorf("the server could not save its world: it said %.200q", text)
			default:
				return fmt.Errorf("the server was stopped or told to save during the backup: it said %.200q", text)
			}
		}
	}
}

// resumeSaving keeps trying for as long as the server and the agent run, and tries once even as the agent ends.
func (a *Agent) resumeSaving(running context.Context, id domain.InstanceID) error {
	transient := func(err error) bool { return !errors.Is(err, ErrNotRunning) }
	err := retry(running, a.log.With("instance", id), transient, func() error {
		return typeLine(context.WithoutCancel(running), a.runtime, id, saveOn)
	})
	if errors.Is(err, ErrNotRunning) {
		return errServerEnded
	}
	if err == nil {
		_ = os.Remove(a.dir.savingOffPath(id)) // If it stays, the next agent types the line once more.
	}
	return err
}

func typeLine(ctx context.Context, runtime Runtime, id domain.InstanceID, line string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	return runtime.Console(ctx, id, line)
}

func (d *directory) savingOffPath(id domain.InstanceID) string {
	return filepath.Join(d.InstanceDir(id), savingOffFile)
}

func (d *directory) savingIsOff(id domain.InstanceID) bool {
	_, err := os.Stat(d.savingOffPath(id))
	return !errors.Is(err, fs.ErrNotExist)
}
