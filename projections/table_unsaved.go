package projections

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"spawner/domain"
)

// query lays the rows that have yet to be saved over the stored ones, so that no read has to write. Its condition is
// for the stored rows, and selects must say the same of the others.
func (t *Table[E, D]) query(
	ctx context.Context, selects func(*row[D]) bool, condition string, limit int, arguments ...any,
) ([]row[D], error) {
	unsaved, err := t.unsavedRows() // first, since a row leaves these only once it is stored
	if err != nil {
		return nil, err
	}
	condition = fmt.Sprintf(`%s AND id <> ALL($%d)`, condition, len(arguments)+2)
	found, err := t.readSaved(ctx, condition, limit, append(arguments, slices.AppendSeq([]string{}, maps.Keys(unsaved)))...)
	if err != nil {
		return nil, err
	}
	for _, r := range unsaved {
		if selects(r) {
			found = append(found, *r)
		}
	}
	slices.SortFunc(found, newestFirst)
	found = found[:min(limit, len(found))]
	if t.present != nil {
		documents := make([]*D, len(found))
		for n := range found {
			documents[n] = &found[n].document
		}
		t.present(documents)
	}
	return found, nil
}

func (t *Table[E, D]) unsavedRows() (map[string]*row[D], error) {
	f := t.models.follower
	return Read(f, func(state *domain.State) (map[string]*row[D], error) {
		if f.mustRestart.Load() {
			return nil, ErrBehind
		}
		t.unsavedMu.Lock()
		defer t.unsavedMu.Unlock()
		rows := maps.Clone(t.unsaved)
		t.addChanged(rows, state.Position())
		return rows, nil
	})
}

func newestFirst[D any](a, b row[D]) int {
	return cmp.Or(cmp.Compare(b.beganAt, a.beganAt), cmp.Compare(b.id, a.id))
}
