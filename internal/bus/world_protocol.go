package bus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"

	"github.com/nats-io/nats.go"

	"spawner/domain"
)

// WorldHandler is what a host does for [Worlds]. Calls overlap and may be repeated.
// An error that wraps [fs.ErrNotExist] says that there is no such world or job.
type WorldHandler interface {
	List(context.Context) ([]domain.World, error)
	// Compare lists the files of a world that a template would leave as they are.
	Compare(domain.GroupID, []domain.TemplateFile) ([]domain.LeftFile, error)
	Adopt(domain.GroupID, domain.LogMark) error
	Delete(ctx context.Context, group domain.GroupID, replaced string) error
	// Progress measures the step of a job that the host has for a world.
	Progress(domain.GroupID) domain.JobProgress

	Begin(context.Context, domain.WorldJobID, domain.WorldJobSpec) (domain.WorldJob, error)
	Job(domain.WorldJobID) (domain.WorldJob, error)
	// ReadArchive fills a piece, unless the archive ends first.
	ReadArchive(id domain.WorldJobID, offset int64, piece []byte) (int, error)
	WriteArchive(id domain.WorldJobID, offset int64, piece []byte) error
	// Finish ends a job that is ready. A restored world gets the mark.
	Finish(domain.WorldJobID, domain.LogMark) (domain.WorldJob, error)
	Drop(domain.WorldJobID) error
}

type worldVerb string

const (
	verbList     worldVerb = "list"
	verbAdopt    worldVerb = "adopt"
	verbDelete   worldVerb = "delete"
	verbProgress worldVerb = "progress"
	verbCompare  worldVerb = "compare"
	verbBegin    worldVerb = "begin"
	verbLook     worldVerb = "look"
	verbRead     worldVerb = "read"
	verbWrite    worldVerb = "write"
	verbFinish   worldVerb = "finish"
	verbDrop     worldVerb = "drop"
)

// pieceSize is well within the 1 MiB that NATS carries by default.
const pieceSize = 256 << 10

type worldRequest struct {
	Verb    worldVerb             `json:"verb"`
	Job     domain.WorldJobID     `json:"jobId,omitempty"`
	Spec    domain.WorldJobSpec   `json:"spec,omitzero"`
	Mark    domain.LogMark        `json:"mark,omitzero"`
	Offset  int64                 `json:"offset,omitempty"`
	Outline []domain.TemplateFile `json:"outline,omitempty"`
	piece   []byte
}

type worldReply struct {
	Worlds   []domain.World     `json:"worlds,omitempty"`
	Job      domain.WorldJob    `json:"job,omitzero"`
	Progress domain.JobProgress `json:"progress,omitzero"`
	Left     []domain.LeftFile  `json:"left,omitempty"`
	Problem  string             `json:"problem,omitempty"`
	Missing  bool               `json:"missing,omitempty"`
	piece    []byte
}

// encodeWithPiece puts a piece of an archive, as it is, after one line of JSON.
func encodeWithPiece[Body worldRequest | worldReply](subject string, body Body, piece []byte) (*nats.Msg, error) {
	line, err := json.Marshal(body)
	return newMessage(subject, append(append(line, '\n'), piece...)), err
}

func decodeWithPiece[Body worldRequest | worldReply](message *nats.Msg) (body Body, piece []byte, err error) {
	line, piece, _ := bytes.Cut(message.Data, []byte("\n"))
	body, err = decode[Body](message.Header, line)
	return body, piece, err
}

// ServeWorlds passes requests to a handler until stop is called, which waits for the calls under way.
func (l *HostLink) ServeWorlds(handler WorldHandler) (stop func(), err error) {
	return l.serve(l.names.worlds(), func(ctx context.Context, message *nats.Msg) error {
		request, piece, err := decodeWithPiece[worldRequest](message)
		if err != nil {
			return err
		}
		request.piece = piece
		reply, err := request.passTo(ctx, handler)
		if err != nil {
			reply = worldReply{Problem: err.Error(), Missing: errors.Is(err, fs.ErrNotExist)}
		}
		answer, err := encodeWithPiece(message.Reply, reply, reply.piece)
		if err != nil {
			return err
		}
		return l.conn.PublishMsg(answer)
	})
}

func (r worldRequest) passTo(ctx context.Context, handler WorldHandler) (reply worldReply, err error) {
	switch r.Verb {
	case verbList:
		reply.Worlds, err = handler.List(ctx)
	case verbCompare:
		reply.Left, err = handler.Compare(r.Spec.Group, r.Outline)
	case verbAdopt:
		err = handler.Adopt(r.Spec.Group, r.Mark)
	case verbDelete:
		err = handler.Delete(ctx, r.Spec.Group, r.Spec.Replaced)
	case verbProgress:
		reply.Progress = handler.Progress(r.Spec.Group)
	case verbBegin:
		reply.Job, err = handler.Begin(ctx, r.Job, r.Spec)
	case verbLook:
		reply.Job, err = handler.Job(r.Job)
	case verbRead:
		var n int
		reply.piece = make([]byte, pieceSize)
		n, err = handler.ReadArchive(r.Job, r.Offset, reply.piece)
		reply.piece = reply.piece[:n]
	case verbWrite:
		err = handler.WriteArchive(r.Job, r.Offset, r.piece)
	case verbFinish:
		reply.Job, err = handler.Finish(r.Job, r.Mark)
	case verbDrop:
		err = handler.Drop(r.Job)
	default:
		err = fmt.Errorf("this agent does not know the request %.20q; upgrade it", r.Verb)
	}
	return reply, err
}
