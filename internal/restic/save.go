package restic

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/restic/chunker"

	"spawner/internal/moment"
)

// WriteStall is the longest that a write is taken to last. A write stamps its file as it begins, so a file that is read
// sooner than this after its stamp may yet change under that stamp, and is read again.
const WriteStall = time.Minute

// Label is what a snapshot says of itself.
type Label struct {
	// Name stands for the directory, whose own path differs from host to host.
	Name, Host string
	Tags       []string
	// Skew is added to this machine's time. Backups are chosen and thinned out by their times, so all must keep to one clock.
	Skew time.Duration
}

// SaveOptions say how to save a directory. Without Rough or Still, nothing may write to it, and a change is an error.
type SaveOptions struct {
	Label
	// Rough takes the files as they come, while they are being written.
	Rough bool
	// Still runs work while the directory's main writer pauses. Most content is stored before it is called.
	Still func(work func() error) error
	// Freeze goes with Still, and stops all other writers. Scratch gives an empty file, with that much room, for a copy
	// of one that never rests. It is to vanish when it is closed.
	Freeze  moment.Freeze
	Scratch func(size int64) (*os.File, error)
	// Stall is how long one write of a running program may take, with Rough or Still. See [WriteStall].
	Stall time.Duration
	// Vital says which files are worthless when torn.
	Vital func(name string) bool
	// Link returns the target to store. It defaults to the target as it is. No link is followed.
	Link     func(root *os.Root, name string) (string, error)
	Progress Progress
}

// Saved is a new snapshot, and the paths in which it falls short of its directory.
type Saved struct {
	Snapshot
	// Skipped are sockets, pipes and devices.
	Skipped []string
	// Restless is set if the snapshot is not of one moment. It is then marked as torn.
	Restless *moment.RestlessError
}

// Save stores a directory as a snapshot. It reads only the files that have changed since the host's last one,
// and stores only the pieces that the repository lacks. Cut short, it leaves no snapshot.
func (r Repository) Save(ctx context.Context, dir string, options SaveOptions) (saved Saved, _ error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return saved, err
	}
	defer root.Close()
	if options.Link == nil {
		options.Link = (*os.Root).Readlink
	}
	saved.Snapshot, err = r.save(ctx, options.Label, func(ctx context.Context, old *reader, w *writer, snapshot *Snapshot) error {
		s := &scanner{SaveOptions: options, root: root, writer: w, seen: map[string]*sighting{}, meter: meter{tell: options.Progress}}
		if err := s.recall(ctx, old); err != nil {
			return err
		}
		if err := s.scan(ctx); err != nil {
			return err
		}
		snapshot.Time = s.takenAt
		if saved.Skipped, saved.Restless = s.skipped(), s.restless; s.restless != nil {
			snapshot.Tags = append(slices.Clip(snapshot.Tags), tornTag)
		}
		snapshot.Tree, err = s.addTrees(ctx, &snapshot.Summary)
		return err
	})
	return saved, err
}

// SaveStream stores a snapshot that holds one file, named as the label. It is cut by content, since its parts shift as they grow.
// The reader must not fail with [io.ErrUnexpectedEOF], which is taken for its end.
func (r Repository) SaveStream(ctx context.Context, label Label, content io.Reader) (Snapshot, error) {
	return r.save(ctx, label, func(ctx context.Context, _ *reader, w *writer, snapshot *Snapshot) (err error) {
		file := entry{stamp: stamp{mode: 0o600, modified: snapshot.Time.UnixNano(), links: 1}}
		pieces := chunker.New(content, polynomial, chunker.WithBoundaries(chunkSize/8, chunkSize), chunker.WithAverageBits(17))
		buffer := make([]byte, chunkSize)
		for {
			piece, err := pieces.Next(buffer)
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			id, err := w.add(ctx, dataBlob, piece.Data)
			if err != nil {
				return err
			}
			file.content, file.size = append(file.content, id), file.size+int64(piece.Length)
		}
		snapshot.Summary.Files, snapshot.Summary.Size = 1, file.size
		snapshot.Tree, err = w.addTree(ctx, []node{file.node(label.Name)})
		return err
	})
}

// filler adds the content of a snapshot, and sets its tree.
type filler func(context.Context, *reader, *writer, *Snapshot) error

// save writes the snapshot last, once all that fill has added is durable.
func (r Repository) save(ctx context.Context, label Label, fill filler) (Snapshot, error) {
	now := time.Now()
	snapshot := Snapshot{Time: now, Paths: []string{"/" + label.Name}, Hostname: label.Host, Tags: label.Tags, Summary: Summary{Began: now}}
	err := r.whileLocked(ctx, false, func(ctx context.Context) error {
		old, err := r.newReader(ctx)
		if err != nil {
			return err
		}
		w := r.newWriter(func(name blobName) bool { return old.blobs[name].blob != nil })
		if err := fill(ctx, old, w, &snapshot); err != nil {
			_ = r.writeIndex(ctx, w.unindexed) // If it works, the next attempt need not send those packs again.
			return err
		}
		if err := errors.Join(w.flush(ctx), ctx.Err()); err != nil {
			return err
		}
		snapshot.Time = snapshot.Time.Add(label.Skew)
		snapshot.Summary.Ended, snapshot.Summary.Stored = time.Now(), w.stored.Load()
		snapshot.ID, err = writeDocument(ctx, r, snapshotsDir, snapshot)
		return err
	})
	return snapshot, err
}

// recall begins with the files of the host's last snapshot. What is damaged there is read anew.
func (s *scanner) recall(ctx context.Context, old *reader) error {
	snapshots, err := old.Snapshots(ctx)
	snapshots = slices.DeleteFunc(snapshots, func(other Snapshot) bool { return other.Hostname != s.Host })
	if len(snapshots) > 0 {
		err = old.walk(ctx, ".", snapshots[len(snapshots)-1].Tree, func(name string, e *entry) bool {
			if e.mode.IsRegular() && old.hasAll(e.content) {
				s.seen[name] = &sighting{entry: *e}
			}
			return true
		})
	}
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

func (s *scanner) addTrees(ctx context.Context, summary *Summary) (ID, error) {
	children := map[string][]string{}
	for name := range s.kept {
		children[path.Dir(name)] = append(children[path.Dir(name)], name)
	}
	var add func(dir string) (ID, error)
	add = func(dir string) (ID, error) {
		var nodes []node
		for _, name := range children[dir] {
			e := s.seen[name].entry
			if s.seen[name].racy {
				e.changed = 0 // No later save may trust it.
			}
			switch {
			case name == "." || special(e.mode):
				continue
			case e.mode.IsDir():
				id, err := add(name)
				if err != nil {
					return id, err
				}
				e.subtree = &id
			case e.mode.IsRegular():
				summary.Files++
				summary.Size += e.size
			}
			nodes = append(nodes, e.node(path.Base(name)))
		}
		return s.writer.addTree(ctx, nodes)
	}
	return add(".")
}
