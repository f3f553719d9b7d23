package backups

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"spawner/api/wire"
	"spawner/internal/disk"
	"spawner/internal/restic"
)

const (
	// idFile tells a directory that controllers share from two that only have the same path.
	idFile      = "place-id"
	peerTimeout = 5 * time.Second
)

// ErrAway means that no living controller reaches a place.
var ErrAway = errors.New("no controller reaches that place for backups just now")

// Target is a directory or a bucket. The zero Target is neither.
type Target struct {
	dir    string
	bucket *bucket
}

// ParseTarget reads a path, or s3: and a URL. It takes a bucket's credentials from the variables that restic reads.
func ParseTarget(text string, getenv func(string) string) (t Target, err error) {
	scheme, rest, hasScheme := strings.Cut(text, ":")
	switch {
	case text == "":
	case hasScheme && scheme == "s3":
		t.bucket, err = parseBucket(rest, getenv)
	case hasScheme && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\`): // One letter is a drive.
		err = errors.New("must be a directory, or a bucket such as s3:https://s3.example.com/bucket")
	default:
		t.dir, err = filepath.Abs(text)
	}
	return t, err
}

// place has the installation's folder for its files.
type place struct {
	wire.BackupPlace
	files restic.Store
	// shelf is set for one that this controller reaches itself.
	shelf shelf
}

// OwnPlaces lists those that this controller reaches itself. Its own disk stays among them, for the backups that it may hold.
func (s *Service) OwnPlaces() (described []wire.BackupPlace) {
	for _, p := range s.ownPlaces() {
		described = append(described, p.BackupPlace)
	}
	return described
}

func (s *Service) ownPlaces() []place {
	c := s.config
	_ = os.Mkdir(c.Disk.Dir, 0o700) // If it is not there afterwards, that is the place's problem.
	own := s.directory(c.Disk.Dir)
	own.Machine, own.Host = c.Disk.Machine, c.Disk.Host()
	var chosen place
	switch to := c.To; {
	case to.bucket != nil:
		chosen.ID, chosen.Location = to.bucket.id(), to.bucket.location+"/"+c.Installation
		chosen.files, chosen.shelf = restic.Below(to.bucket, c.Installation), to.bucket
	case to.dir != "":
		if chosen = s.directory(to.dir); disk.Same(to.dir, c.Disk.Dir) {
			chosen.Machine, chosen.Host = own.Machine, own.Host
		}
	default:
		return []place{own}
	}
	if chosen.Chosen = true; chosen.ID == own.ID { // It began as a copy of the disk's.
		return []place{chosen}
	}
	return []place{chosen, own}
}

func (s *Service) directory(path string) place {
	dir := restic.Dir{Path: path, Headroom: max(s.config.Headroom, disk.Floor)}
	p := place{files: restic.Below(dir, s.config.Installation), shelf: dir}
	p.Location, p.Controller = filepath.Join(path, s.config.Installation), s.config.Controller
	free, err := disk.Free(path)
	if err == nil {
		p.Spare = new(max(free-dir.Headroom, 0))
		p.ID, err = s.identify(dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		p.Problem = fmt.Sprintf("the directory %s is not there: mount its disk, or create it", path)
	} else if err != nil {
		p.Problem = err.Error()
	}
	return p
}

func (s *Service) identify(dir restic.Dir) (wire.PlaceID, error) {
	s.marking.Lock()
	defer s.marking.Unlock()
	ctx, name := context.Background(), s.config.Installation+"/"+idFile
	id, err := dir.Get(ctx, name, restic.Span{})
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(id) == 0 {
		id = []byte(rand.Text())
		err = dir.Put(ctx, name, id)
	}
	if err != nil {
		return "", err
	}
	return wire.PlaceID(strings.TrimSpace(string(id))), nil
}

// OwnFiles fails with [ErrAway] unless this controller reaches the place itself.
func (s *Service) OwnFiles(id wire.PlaceID) (restic.Store, error) { return filesOf(s.ownPlaces(), id) }

func filesOf(places []place, id wire.PlaceID) (restic.Store, error) {
	for _, p := range places {
		if p.ID == id && p.Problem == "" {
			return p.files, nil
		}
	}
	return nil, ErrAway
}

// places lists those of all controllers that answer, each once.
func (s *Service) places(ctx context.Context) []place {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	peers := s.config.Peers()
	answers := make([][]wire.BackupPlace, len(peers))
	var asking sync.WaitGroup
	for n, peer := range peers {
		asking.Go(func() { answers[n], _ = peer.BackupPlaces(ctx) }) // The places of one that is silent are away.
	}
	all := s.ownPlaces()
	asking.Wait()
	for n, answer := range answers {
		for _, p := range answer {
			if p.ID == "" || !slices.ContainsFunc(all, func(known place) bool { return known.ID == p.ID }) {
				all = append(all, place{BackupPlace: p, files: peerFiles{peers[n].PlaceFiles(p.ID), s, p.ID}})
				s.holders.Store(p.ID, all[len(all)-1].files)
			}
		}
	}
	return all
}

// files asks the other controllers only if it does not know which one has the place.
func (s *Service) files(ctx context.Context, id wire.PlaceID) (restic.Store, error) {
	if own, err := s.OwnFiles(id); err == nil {
		return own, nil
	} else if known, found := s.holders.Load(id); found {
		return known.(restic.Store), nil
	}
	return filesOf(s.places(ctx), id)
}

// peerFiles is a place on another controller. If that gives no answer, the place is looked for anew.
type peerFiles struct {
	store   restic.Store
	service *Service
	place   wire.PlaceID
}

func (p peerFiles) judge(err error) error {
	if reply, answered := errors.AsType[*wire.Error](err); err == nil || answered && reply.Code != wire.CodeUnavailable {
		return err
	}
	p.service.holders.Delete(p.place)
	return fmt.Errorf("%w: %w", ErrAway, err)
}

func (p peerFiles) Put(ctx context.Context, name string, content []byte) error {
	return p.judge(p.store.Put(ctx, name, content))
}

func (p peerFiles) Get(ctx context.Context, name string, span restic.Span) ([]byte, error) {
	content, err := p.store.Get(ctx, name, span)
	return content, p.judge(err)
}

func (p peerFiles) List(ctx context.Context, dir string) ([]restic.File, error) {
	files, err := p.store.List(ctx, dir)
	return files, p.judge(err)
}

func (p peerFiles) Remove(ctx context.Context, name string) error {
	return p.judge(p.store.Remove(ctx, name))
}
