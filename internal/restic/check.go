package restic

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
)

// Check finds out, without reading any file's content, whether a snapshot has a path and the repository all of its pieces.
func (r Repository) Check(ctx context.Context, snapshot Snapshot, only string) error {
	from, err := r.newReader(ctx)
	if err == nil {
		_, err = from.selectEntries(ctx, snapshot, only)
	}
	return err
}

// Incomplete returns those of the snapshots that lack a piece.
func (r Repository) Incomplete(ctx context.Context, snapshots []Snapshot) (incomplete []Snapshot, _ error) {
	from, err := r.newReader(ctx)
	if err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		if _, err := from.selectEntries(ctx, snapshot, ""); errors.Is(err, ErrDamaged) {
			incomplete = append(incomplete, snapshot)
		} else if err != nil {
			return nil, err
		}
	}
	return incomplete, nil
}

// Verify reads back and decrypts the packs that are due, and returns those that are not what was saved.
func (r Repository) Verify(ctx context.Context, due func(ID, File) bool) (damaged []ID, _ error) {
	x, err := r.loadIndex(ctx)
	if err != nil {
		return nil, err
	}
	buffer := make([]byte, chunkSize)
	for id, p := range x.packs {
		if !due(id, x.stored[id]) {
			continue
		}
		content, err := r.readPack(ctx, id, Span{})
		if err != nil && !errors.Is(err, ErrDamaged) {
			return nil, err
		}
		if sha256.Sum256(content) != id || slices.ContainsFunc(p.Blobs, func(b blob) bool {
			_, err := r.openBlob(&b, content, 0, buffer)
			return err != nil
		}) {
			damaged = append(damaged, id)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return damaged, nil
}

// Size is the room that the repository's content takes.
func (r Repository) Size(ctx context.Context) (size int64, _ error) {
	packs, err := r.list(ctx, packsDir)
	for _, file := range packs {
		size += file.Size
	}
	return size, err
}
