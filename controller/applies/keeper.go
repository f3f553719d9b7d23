// Package applies keeps the history of a network's files, and plans and makes changes to them.
package applies

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/eventstore"
	"spawner/internal/bus"
	"spawner/internal/layers"
	"spawner/internal/yamlfile"
	"spawner/projections"
)

// Keeper is one network's history, as any controller has it.
type Keeper struct {
	Layers   *layers.Library
	Log      *eventstore.Log
	Follower *projections.Follower
	Fleet    *bus.Fleet
	Settings domain.Settings
	Recent   *RecentManifests
}

// List returns the applies that are kept, oldest first.
func (k Keeper) List(ctx context.Context) ([]domain.Apply, error) {
	past, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	return past.applies, nil
}

// Files lists the files of one apply.
func (k Keeper) Files(ctx context.Context, number domain.ApplyNumber) (layers.Manifest, error) {
	past, err := k.read(ctx)
	if err != nil {
		return nil, err
	}
	tree, err := past.keptTree(number)
	return tree.Entries(), err
}

// Plan changes nothing. It fails if the controller has no room for the files that it lacks.
func (k Keeper) Plan(ctx context.Context, by Author, request wire.PlanRequest) (plan wire.ApplyPlan, _ error) {
	if request.Configuration != nil && !by.Operates() {
		return plan, refuse(domain.Forbidden, "only an operator plans with a configuration of its own")
	}
	d, err := k.permitted(ctx, by, request.FileEdit)
	if err != nil {
		return plan, err
	}
	if err := d.latest.CheckBasis(request.Basis); err != nil {
		return plan, err
	}
	unsent := slices.DeleteFunc(d.entries.Hashes(), func(hash domain.Checksum) bool { _, sent := d.texts[hash]; return sent })
	if plan.Lacking, err = k.Layers.Lacking(ctx, unsent); err != nil {
		return plan, err
	}
	if err := k.Layers.CheckRoom(d.entries.Only(plan.Lacking).Size()); err != nil {
		return plan, err
	}
	configuration, err := d.resolve(request.Configuration)
	if err != nil {
		return plan, err
	}
	if plan.Groups, err = k.Preview(ctx, configuration); err != nil {
		return plan, err
	}
	d.compareWorlds(ctx, k, plan.Groups, configuration.Variants)
	if plan.Files, err = d.describeChanges(); err != nil {
		return plan, err
	}
	plan.Undoes, err = d.undone(by.Actor)
	return plan, err
}

// judge returns the draft of an edit, and what in it the author may not change.
func (k Keeper) judge(ctx context.Context, by Author, edit wire.FileEdit) (*draft, yamlfile.Problems, error) {
	d, err := k.draft(ctx, edit)
	if err != nil {
		return nil, nil, err
	}
	p, err := k.permitOf(d.history, by)
	if err != nil {
		return nil, nil, err
	}
	trespasses, err := d.trespasses(p)
	return d, trespasses, err
}

func (k Keeper) permitted(ctx context.Context, by Author, edit wire.FileEdit) (*draft, error) {
	d, trespasses, err := k.judge(ctx, by, edit)
	if trespasses != nil {
		return nil, refuse(domain.Forbidden, "%v", trespasses)
	}
	return d, err
}

// Preview tells what a configuration would do to each group.
func (k Keeper) Preview(ctx context.Context, configuration domain.Configuration) ([]domain.GroupPreview, error) {
	state, err := k.Follower.Draft(ctx)
	if err != nil {
		return nil, err
	}
	return domain.Preview(state, k.Settings, domain.TimeOf(time.Now()), configuration)
}

// Prepare stores the edited files, and returns the command that applies them.
func (k Keeper) Prepare(ctx context.Context, by Author, request wire.ApplyRequest) (domain.ApplyFiles, error) {
	d, err := k.permitted(ctx, by, request.FileEdit)
	if err != nil {
		return domain.ApplyFiles{}, err
	}
	if !request.Undo {
		undone, err := d.undone(by.Actor)
		if err != nil {
			return domain.ApplyFiles{}, err
		} else if undone != nil {
			return domain.ApplyFiles{}, refuse(domain.Unconfirmed, "%s", DescribeUndoing(undone))
		}
	}
	if err := k.store(ctx, d); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrInvalid) {
		return domain.ApplyFiles{}, refuse(domain.Invalid, "%v", err)
	} else if err != nil {
		return domain.ApplyFiles{}, err
	}
	configuration, err := d.resolve(nil)
	return domain.ApplyFiles{
		Configuration: configuration, Tree: d.tree.Checksum(), Changed: domain.NameFiles(pathsOf("", d.changes)),
		Basis: request.Basis, Restores: request.Restore, Remove: request.Remove, InPlace: d.seen != nil,
	}, err
}

// store checks only the sizes of the files that change, since the others' were checked when they came.
func (k Keeper) store(ctx context.Context, d *draft) error {
	var brought layers.Manifest
	for _, change := range d.changes {
		if change.To.Hash != "" {
			brought = append(brought, change.To)
		}
	}
	if err := k.Layers.AddBatch(ctx, d.texts); err != nil {
		return err
	}
	if err := k.Layers.CheckSizes(ctx, brought); err != nil {
		return err
	}
	return k.Layers.AddTree(ctx, d.tree)
}

// DescribeUndoing says whose changes an edit would undo.
func DescribeUndoing(undone []domain.Provenance) string {
	var changes []string
	for _, apply := range undone {
		changes = append(changes, apply.String())
	}
	return "it would undo " + strings.Join(changes, ", and ")
}

// history is the applies at one moment, and reads what they refer to. It serves one request.
type history struct {
	ctx      context.Context
	library  *layers.Library
	log      *eventstore.Log
	position domain.Position
	recent   *RecentManifests
	applies  []domain.Apply
	latest   domain.Apply
	variants map[domain.VariantID]*domain.Variant
	// untraced holds the known variants that came without their files, and so may have been stored with litter.
	untraced  []*domain.Variant
	templates []domain.Layer
	manifests map[domain.Checksum]layers.Manifest
}

func (k Keeper) read(ctx context.Context) (*history, error) {
	if err := k.Follower.AwaitHead(ctx); err != nil {
		return nil, err
	}
	return projections.Read(k.Follower, func(s *domain.State) (*history, error) {
		return &history{
			ctx: ctx, library: k.Layers, log: k.Log, position: s.Position(), recent: k.Recent,
			manifests: map[domain.Checksum]layers.Manifest{},
			applies:   s.Applies(), latest: s.LatestApply(), variants: s.AppliedVariants(), templates: s.Templates(),
			untraced: slices.DeleteFunc(slices.Collect(s.Variants()), func(v *domain.Variant) bool { return v.Origin.Apply != 0 }),
		}, nil
	})
}

func (h *history) manifest(checksum domain.Checksum) (_ layers.Manifest, err error) {
	manifest, known := h.manifests[checksum]
	if !known {
		if manifest, err = h.recent.get(h.ctx, h.library, checksum); err == nil {
			h.manifests[checksum] = manifest
		}
	}
	return manifest, err
}

// appliesRecalled bounds the search for changes whose files are no longer kept.
const appliesRecalled = 10_000

// loggedUpTo reads applies from the log, oldest first.
func (h *history) loggedUpTo(last domain.ApplyNumber) (applies []domain.Apply, _ error) {
	types := []domain.EventType{new(domain.ConfigurationApplied).Type()}
	records, err := h.log.Search(h.ctx, eventstore.Query{UpTo: h.position, Types: types, Limit: appliesRecalled, Latest: true})
	if err != nil {
		return nil, err
	}
	for n := range records {
		fact, err := records[n].Fact()
		if err != nil {
			return nil, err
		}
		if applied, is := fact.(*domain.ConfigurationApplied); is && applied.Apply.Number <= last {
			applies = append(applies, applied.Apply)
		}
	}
	return applies, nil
}

func (h *history) index(number domain.ApplyNumber) int {
	return slices.IndexFunc(h.applies, func(a domain.Apply) bool { return a.Number == number })
}

func (h *history) keptTree(number domain.ApplyNumber) (layers.Tree, error) {
	switch n := h.index(number); {
	case len(h.applies) == 0:
		return layers.Tree{}, refuse(domain.NotFound, "no files are kept yet: the next `spawner apply` begins the history")
	case n < 0:
		return layers.Tree{}, refuse(domain.NotFound, "there is no apply %d: those from %d to %d are kept",
			number, h.applies[0].Number, h.latest.Number)
	case h.applies[n].Tree == "":
		return layers.Tree{}, refuse(domain.NotFound, "apply %d came without its files, through PUT /configuration", number)
	default:
		return layers.ReadTree(h.applies[n].Tree, h.manifest)
	}
}

func refuse(kind domain.RefusalKind, format string, args ...any) error {
	return &domain.Refusal{Kind: kind, Message: fmt.Sprintf(format, args...)}
}
