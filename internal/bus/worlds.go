package bus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"

	"spawner/domain"
	"spawner/internal/plaintext"
)

const (
	// piecesInFlight hides a link's delay, and leaves room on it for keep-alives.
	piecesInFlight = 4
	worldTimeout   = 20 * time.Second
)

// ErrNoAnswer means that a host may or may not have acted on a request about its worlds.
var ErrNoAnswer = errors.New("the host did not answer")

// Worlds is the persistent worlds of one host, as any replica reaches them. Nothing is stored
// on the way. A call fails with a [*domain.Refusal], [ErrHostAway] or [ErrNoAnswer].
type Worlds struct {
	terminals *Terminals
	host      domain.HostID
}

// Worlds sends nothing.
func (t *Terminals) Worlds(host domain.HostID) Worlds { return Worlds{t, host} }

func (w Worlds) ask(ctx context.Context, request worldRequest) (reply worldReply, _ error) {
	message, err := encodeWithPiece(namesOf(w.terminals.network, w.host).worlds(), request, request.piece)
	if err != nil {
		return reply, err
	}
	ctx, cancel := context.WithTimeout(ctx, worldTimeout)
	defer cancel()
	var piece []byte
	if message, err = w.terminals.ask(ctx, w.host, message); err == nil {
		reply, piece, err = decodeWithPiece[worldReply](message)
	}
	switch {
	case errors.Is(err, ErrHostAway):
		return reply, err
	case err != nil:
		return reply, fmt.Errorf("%s: %w: %w", w.host, ErrNoAnswer, err)
	case reply.Missing:
		return reply, &domain.Refusal{Kind: domain.NotFound, Message: cleanHostText(reply.Problem)}
	case reply.Problem != "":
		return reply, &domain.Refusal{Kind: domain.Conflict, Message: cleanHostText(reply.Problem)}
	}
	reply.piece = piece
	return reply, nil
}

// cleanHostText makes what a host says safe to show.
func cleanHostText(text string) string { return plaintext.Head(plaintext.Clean(text), LineLimit) }

func (w Worlds) tell(ctx context.Context, request worldRequest) error {
	_, err := w.ask(ctx, request)
	return err
}

func (w Worlds) askForJob(ctx context.Context, request worldRequest) (domain.WorldJob, error) {
	reply, err := w.ask(ctx, request)
	reply.Job.Host, reply.Job.Problem = w.host, cleanHostText(reply.Job.Problem)
	return reply.Job, err
}

// List includes the worlds whose groups are gone.
func (w Worlds) List(ctx context.Context) ([]domain.World, error) {
	reply, err := w.ask(ctx, worldRequest{Verb: verbList})
	for n := range reply.Worlds {
		reply.Worlds[n].Host = w.host
	}
	return reply.Worlds, err
}

// Compare lists the files of a world that a template would leave as they are.
func (w Worlds) Compare(ctx context.Context, group domain.GroupID, outline []domain.TemplateFile) ([]domain.LeftFile, error) {
	reply, err := w.ask(ctx, worldRequest{Verb: verbCompare, Spec: domain.WorldJobSpec{Group: group}, Outline: outline})
	return reply.Left, err
}

// Adopt has a world remember a mark, so that the log which holds it may start the world.
func (w Worlds) Adopt(ctx context.Context, group domain.GroupID, mark domain.LogMark) error {
	return w.tell(ctx, worldRequest{Verb: verbAdopt, Spec: domain.WorldJobSpec{Group: group}, Mark: mark})
}

// Delete removes a world and all that it replaced, or only the replaced one that is named.
func (w Worlds) Delete(ctx context.Context, group domain.GroupID, replaced string) error {
	return w.tell(ctx, worldRequest{Verb: verbDelete, Spec: domain.WorldJobSpec{Group: group, Replaced: replaced}})
}

// Progress measures the step of a job that the host has for a world.
func (w Worlds) Progress(ctx context.Context, group domain.GroupID) (domain.JobProgress, error) {
	reply, err := w.ask(ctx, worldRequest{Verb: verbProgress, Spec: domain.WorldJobSpec{Group: group}})
	return reply.Progress, err
}

// Begin starts a job, unless the host has it already.
func (w Worlds) Begin(ctx context.Context, id domain.WorldJobID, spec domain.WorldJobSpec) (domain.WorldJob, error) {
	return w.askForJob(ctx, worldRequest{Verb: verbBegin, Job: id, Spec: spec})
}

// Job tells how far one has come.
func (w Worlds) Job(ctx context.Context, id domain.WorldJobID) (domain.WorldJob, error) {
	return w.askForJob(ctx, worldRequest{Verb: verbLook, Job: id})
}

// Finish ends a job that is ready. For a restore that is the swap, and the world gets the mark.
func (w Worlds) Finish(ctx context.Context, id domain.WorldJobID, mark domain.LogMark) (domain.WorldJob, error) {
	return w.askForJob(ctx, worldRequest{Verb: verbFinish, Job: id, Mark: mark})
}

// Drop calls a job off.
func (w Worlds) Drop(ctx context.Context, id domain.WorldJobID) error {
	return w.tell(ctx, worldRequest{Verb: verbDrop, Job: id})
}

// Download writes a backup's archive from an offset to its end.
func (w Worlds) Download(ctx context.Context, id domain.WorldJobID, offset int64, to io.Writer) error {
	type outcome struct {
		piece []byte
		err   error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for asked := []chan outcome{}; ; asked = asked[1:] {
		for ; len(asked) < piecesInFlight; offset += pieceSize {
			answer, request := make(chan outcome, 1), worldRequest{Verb: verbRead, Job: id, Offset: offset}
			asked = append(asked, answer)
			go func() {
				reply, err := w.ask(ctx, request)
				answer <- outcome{reply.piece, err}
			}()
		}
		next := <-asked[0]
		if next.err != nil {
			return next.err
		}
		if _, err := to.Write(next.piece); err != nil || len(next.piece) < pieceSize {
			return err
		}
	}
}

// Upload passes on a restore's archive from an offset. After a failure, the job says how much has arrived.
func (w Worlds) Upload(ctx context.Context, id domain.WorldJobID, offset int64, from io.Reader) error {
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(piecesInFlight)
	for ; writing.Err() == nil; offset += pieceSize {
		piece := make([]byte, pieceSize)
		n, err := io.ReadFull(from, piece)
		if request := (worldRequest{Verb: verbWrite, Job: id, Offset: offset, piece: piece[:n]}); n > 0 {
			writes.Go(func() error { return w.tell(writing, request) })
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return errors.Join(err, writes.Wait())
		}
	}
	return errors.Join(writes.Wait(), ctx.Err())
}
