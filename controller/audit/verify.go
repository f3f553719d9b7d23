package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/projections"
)

const (
	progressInterval = 50_000
	// namedFaults bounds a report, however much is wrong.
	namedFaults = 10
	// reorderReach is how far a misplaced event is looked for.
	reorderReach = 100_000
)

// Heads are those of earlier verifications. The log must hold each that is not zero.
type Heads struct {
	Against eventstore.Mark
	// From is taken on trust, with all that lies before it.
	From eventstore.Mark
}

// ParseHeads reads what an operator gave.
func ParseHeads(given wire.Verification) (heads Heads, err error) {
	if given.Against != "" {
		heads.Against, err = eventstore.ParseMark(given.Against)
	}
	if given.From != "" && err == nil {
		heads.From, err = eventstore.ParseMark(given.From)
	}
	if err != nil {
		return heads, refuse(domain.Invalid, "%v", err)
	}
	return heads, nil
}

// Verify recomputes the hash chain, replays the log, and compares all that derives from it.
func (m *Maintenance) Verify(ctx context.Context, earlier Heads, progress func(wire.Progress)) (wire.Report, error) {
	return (&inspection{Maintenance: m, earlier: earlier, progress: progress}).run(ctx)
}

// Rebuild is [Maintenance.Verify] that also mends the snapshots, read models and index, while they are in use.
func (m *Maintenance) Rebuild(ctx context.Context, progress func(wire.Progress)) (wire.Report, error) {
	return (&inspection{Maintenance: m, mend: true, progress: progress}).run(ctx)
}

// inspection is one replay of the log.
type inspection struct {
	*Maintenance
	mend     bool
	earlier  Heads
	progress func(wire.Progress)

	start, head, checkpoint eventstore.Mark
	snapshots               []eventstore.Mark // those still ahead
	state                   *domain.State
	draft                   *projections.Rebuild
	report                  wire.Report
}

func (i *inspection) fault(kind wire.FaultKind, at domain.Position, format string, args ...any) {
	i.report.Faults = append(i.report.Faults, wire.Fault{
		Kind: kind, Position: at, Message: asSentence(fmt.Sprintf(format, args...)), Mended: i.mend && kind.Mendable(),
	})
}

func (i *inspection) run(ctx context.Context) (wire.Report, error) {
	i.report.Faults = []wire.Fault{}
	err := i.alone(ctx, func(conn *pgx.Conn) error {
		err := i.replay(ctx, conn)
		if damage, damaged := errors.AsType[*eventstore.DamageError](err); damaged {
			return i.diagnose(ctx, damage) // nothing after it can be judged
		} else if err != nil {
			return err
		}
		return errors.Join(i.checkEnd(ctx), i.checkMarks(ctx), i.checkIndex(ctx))
	})
	slices.SortStableFunc(i.report.Faults, func(a, b wire.Fault) int { return cmp.Compare(a.Position, b.Position) })
	return i.report, err
}

func (i *inspection) replay(ctx context.Context, conn *pgx.Conn) (err error) {
	// The head comes last, so that it lies at or after the others.
	if i.checkpoint, err = projections.Checkpoint(ctx, conn, i.network); err != nil {
		return err
	}
	if i.snapshots, err = i.log.Snapshots(ctx); err != nil {
		return err
	}
	if i.head, err = i.log.Head(ctx); err != nil {
		return err
	}
	i.report.Head = i.head.LogMark()
	if err = i.loadStart(ctx); err != nil {
		return err
	}
	if i.draft, err = projections.NewRebuild(ctx, conn, i.network, i.state); err != nil {
		return err
	}
	i.snapshots = slices.DeleteFunc(i.snapshots, func(at eventstore.Mark) bool { return at.Position < i.start.Position })
	if i.start.Position > 0 {
		if err := i.compare(ctx); err != nil {
			return err
		}
	}
	i.progress(wire.Progress{Position: i.start.Position, Head: i.head.Position})
	return i.log.Replay(ctx, i.state, i.start, i.head, func(event *domain.Event, changes *domain.Changes) error {
		if i.report.Events++; i.report.Events%progressInterval == 0 {
			i.progress(wire.Progress{Position: event.Position, Head: i.head.Position})
		}
		if event.Position <= i.checkpoint.Position {
			if err := i.draft.Add(ctx, event, changes); err != nil {
				return err
			}
		}
		return i.compare(ctx)
	})
}

// loadStart takes the state at the head that is trusted, or else at the log's base.
func (i *inspection) loadStart(ctx context.Context) error {
	base, err := i.log.Base(ctx)
	if err != nil {
		return err
	}
	held, err := i.log.Holds(ctx, i.earlier.From)
	if err != nil {
		return err
	}
	// The read models may not have reached that head when it was verified, and are compared only at their checkpoint.
	from := min(i.earlier.From.Position, cmp.Or(i.checkpoint.Position, i.head.Position))
	if held && from > base.Position {
		if i.start, err = i.log.LastStepEnd(ctx, from); err == nil {
			i.state, err = i.log.Load(ctx, i.start)
		}
		i.report.From = i.start.LogMark()
	} else {
		i.state, base, err = i.log.LoadBase(ctx)
		i.start = base
	}
	if base.Position > 0 {
		i.report.Base = base.LogMark()
	}
	return err
}

// compare looks at whatever was stored as of the state's position.
func (i *inspection) compare(ctx context.Context) error {
	position := i.state.Position()
	for ; len(i.snapshots) > 0 && i.snapshots[0].Position <= position; i.snapshots = i.snapshots[1:] {
		if err := i.compareSnapshot(ctx, i.snapshots[0]); err != nil {
			return err
		}
	}
	if position != i.checkpoint.Position {
		return nil
	}
	total, first, err := i.draft.Compare(ctx, position, namedFaults)
	for _, row := range first {
		noun := strings.TrimSuffix(row.Table, "s")
		switch {
		case row.Missing:
			i.fault(wire.ReadModelDiffers, row.Position, "the read models lack %s %s", noun, row.ID)
		case row.Position == 0:
			i.fault(wire.ReadModelDiffers, position, "the read models hold %s %.80q, of which the log knows nothing", noun, row.ID)
		default:
			i.fault(wire.ReadModelDiffers, row.Position, "the read models do not show %s %s as event %d left it", noun, row.ID, row.Position)
		}
	}
	if total > len(first) {
		i.fault(wire.ReadModelDiffers, position, "%d more rows of the read models differ from the log", total-len(first))
	}
	if err == nil && total > 0 && i.mend {
		return i.draft.Repair(ctx)
	}
	return err
}

func (i *inspection) compareSnapshot(ctx context.Context, at eventstore.Mark) error {
	i.report.Snapshots++
	if agrees, err := i.log.SnapshotAgrees(ctx, at, i.state); agrees || err != nil {
		return err
	}
	i.fault(wire.SnapshotDiffers, at.Position,
		"the snapshot at position %d is not the state that the events lead to; a controller that loaded it needs a restart", at.Position)
	if !i.mend {
		return nil
	}
	if err := i.log.DropSnapshot(ctx, at); err != nil {
		return err
	}
	return i.log.SaveSnapshot(ctx, at)
}

// checkEnd finds events that the replay never reached, and that are in the way of the next append.
func (i *inspection) checkEnd(ctx context.Context) error {
	stray, err := i.log.PastHead(ctx)
	if stray != 0 {
		i.fault(wire.EventAltered, stray, "event %d lies past the log's head: it was slipped in, or the head was moved back", stray)
	}
	return err
}

// checkMarks is sound only after the chain has held, since it trusts the stored hashes.
func (i *inspection) checkMarks(ctx context.Context) error {
	for whose, mark := range map[string]eventstore.Mark{
		"the head that was recorded": i.earlier.Against, "the head that was verified": i.earlier.From,
		"the read models' checkpoint": i.checkpoint,
	} {
		switch held, err := i.log.Contains(ctx, mark); {
		case err != nil:
			return err
		case mark.Position > i.head.Position && !held:
			i.fault(wire.HeadUnknown, i.head.Position+1, "the log ends at position %d, before %s at %d: its end was cut off, or it is an older copy",
				i.head.Position, whose, mark.Position)
		case !held:
			i.fault(wire.HeadUnknown, mark.Position,
				"the hash at position %d is not that of %s: the log was rewritten at or before there, or is another one",
				mark.Position, whose)
		}
	}
	return nil
}

func (i *inspection) checkIndex(ctx context.Context) error {
	wrong, err := i.log.CheckIndex(ctx, i.start.Position, i.mend)
	if len(wrong) > 0 {
		i.fault(wire.IndexDiffers, wrong[0], "the search index is wrong in %s, the first from position %d, so searches may miss events",
			count(len(wrong), "place"), wrong[0])
	}
	return err
}

func (i *inspection) diagnose(ctx context.Context, damage *eventstore.DamageError) error {
	at := damage.Position
	i.report.Events = max(0, int64(at-1-i.start.Position))
	switch damage.Kind {
	case eventstore.Contradictory:
		i.fault(wire.EventContradictory, at, "%s", damage.Detail)
	case eventstore.TooNew:
		i.fault(wire.EventTooNew, at, "%s", damage.Detail)
	case eventstore.Missing, eventstore.Altered:
		switch found, err := i.seek(ctx, at); {
		case err != nil && !errors.Is(err, eventstore.ErrUnreadable): // a damaged pack cannot be searched
			return err
		case found != 0 && found != at:
			i.fault(wire.EventReordered, at, "event %d is out of order: it now stands at position %d", at, found)
		case damage.Kind == eventstore.Missing:
			i.fault(wire.EventMissing, at, "event %d is missing", at)
		default:
			i.fault(wire.EventAltered, at, "event %d was altered: %s", at, damage.Detail)
		}
	}
	return nil
}

// seek returns where the event that was sealed for a position now stands, or zero.
func (i *inspection) seek(ctx context.Context, position domain.Position) (domain.Position, error) {
	const page = 2000
	var before eventstore.Mark
	if records, err := i.log.At(ctx, []domain.Position{position - 1}); err != nil {
		return 0, err
	} else if len(records) > 0 {
		before = records[0].Mark()
	}
	for after := position - 1; after < position+reorderReach; after += page {
		records, err := i.log.Search(ctx, eventstore.Query{After: after, UpTo: after + page, Limit: page})
		if err != nil || len(records) == 0 {
			return 0, err
		}
		if n := slices.IndexFunc(records, func(r eventstore.Record) bool { return r.Follows(before) }); n >= 0 {
			return records[n].Position, nil
		}
	}
	return 0, nil
}
