package restic

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	// wasteLimit is the share of a pack, in percent, that may be unused before the rest moves to a new one.
	wasteLimit = 20
	// repackBatch bounds the space that pruning needs before it frees any.
	repackBatch = 32
	// draftLife is the age at which a file that a store never finished writing is removed.
	draftLife = time.Hour
)

// Prune frees the space that no snapshot uses, and replaces damaged packs by what is sound in them, so that the next
// save stores the rest anew. It can be cut at any point.
func (r Repository) Prune(ctx context.Context, damaged []ID) error {
	return r.whileLocked(ctx, true, func(ctx context.Context) error {
		for {
			from, err := r.newReader(ctx)
			if err != nil {
				return err
			}
			p := pruner{reader: from, used: map[blobName]bool{}}
			if again, err := p.round(ctx, damaged); err != nil || !again {
				return err
			}
		}
	})
}

type pruner struct {
	*reader
	used map[blobName]bool
	// incomplete says that a snapshot lacks a piece, and blind that it is not even known what one uses.
	incomplete, blind bool
}

// round either drops what is unused or repacks one batch, and says whether there may be more to do.
func (p *pruner) round(ctx context.Context, damaged []ID) (again bool, _ error) {
	if err := cmp.Or(p.damage, p.markUsed(ctx)); err != nil {
		return false, err
	}
	var unused, wasteful []ID
	for id, file := range p.stored {
		held := p.packs[id]
		switch used := p.usedBytes(held); {
		case slices.Contains(damaged, id):
			wasteful = append(wasteful, id)
		case p.blind, held == nil && p.incomplete: // It may hold what is missing.
		case used == 0:
			unused = append(unused, id)
		case used*100 < file.Size*(100-wasteLimit) && slices.ContainsFunc(held.Blobs, func(b blob) bool { return !p.keeps(held, b) }):
			wasteful = append(wasteful, id)
		}
	}
	if len(unused) > 0 || p.stale {
		return true, p.drop(ctx, unused)
	}
	if len(wasteful) == 0 {
		return false, p.removeDrafts(ctx)
	}
	batch := wasteful[:min(len(wasteful), max(repackBatch, len(p.packs)/50))]
	if err := p.repack(ctx, batch); err != nil {
		return false, err
	}
	return true, p.drop(ctx, batch)
}

func (p *pruner) markUsed(ctx context.Context) error {
	snapshots, err := p.Snapshots(ctx)
	if err != nil {
		return err
	}
	for _, snapshot := range snapshots {
		p.used[blobName{snapshot.Tree, treeBlob}] = true
		err := p.walk(ctx, ".", snapshot.Tree, func(_ string, e *entry) bool {
			for _, id := range e.content {
				p.used[blobName{id, dataBlob}] = true
			}
			p.incomplete = p.incomplete || !p.hasAll(e.content)
			if e.subtree == nil || p.used[blobName{*e.subtree, treeBlob}] {
				return false
			}
			p.used[blobName{*e.subtree, treeBlob}] = true
			return true
		})
		if err != nil && !errors.Is(err, ErrDamaged) {
			return err
		}
		p.blind = p.blind || err != nil
	}
	return nil
}

// keeps says whether this is the one copy of a blob that must stay.
func (p *pruner) keeps(in *pack, b blob) bool {
	at := p.blobs[b.blobName]
	return (p.blind || p.used[b.blobName]) && at.pack == in && at.Offset == b.Offset
}

func (p *pruner) usedBytes(in *pack) (used int64) {
	if in != nil {
		for _, b := range in.Blobs {
			if p.keeps(in, b) {
				used += int64(b.Length)
			}
		}
	}
	return used
}

func (p *pruner) repack(ctx context.Context, batch []ID) error {
	w := p.newWriter(func(blobName) bool { return false })
	for _, id := range batch {
		old := p.packs[id]
		if old == nil {
			continue
		}
		content, err := p.readPack(ctx, id, Span{})
		if err != nil {
			return err
		}
		for _, b := range old.Blobs {
			if !p.keeps(old, b) {
				continue
			}
			if plain, damage := p.openBlob(&b, content, 0, nil); damage == nil {
				if _, err := w.add(ctx, b.Kind, plain); err != nil {
					return err
				}
			}
		}
	}
	return w.flush(ctx)
}

// drop takes packs out of the index before it removes them, so that no save can come to rely on one that is going.
func (p *pruner) drop(ctx context.Context, packs []ID) error {
	for _, id := range packs {
		delete(p.packs, id)
	}
	if err := p.writeIndex(ctx, slices.Collect(maps.Values(p.packs))); err != nil {
		return err
	}
	remove := func(dir string, ids []ID) error {
		return each(ctx, workers, ids, func(ctx context.Context, id ID) error { return p.Store.Remove(ctx, fileName(dir, id)) })
	}
	if err := remove(indexDir, slices.Collect(maps.Keys(p.files))); err != nil {
		return err
	}
	return remove(packsDir, packs)
}

func (p *pruner) removeDrafts(ctx context.Context) error {
	files, err := p.Store.List(ctx, packsDir)
	for _, file := range files {
		if strings.HasPrefix(path.Base(file.Name), ".draft-") && time.Since(file.Time) > draftLife {
			err = cmp.Or(err, p.Store.Remove(ctx, file.Name))
		}
	}
	return err
}
