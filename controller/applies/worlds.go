package applies

import (
	"context"
	"slices"
	"sync"
	"time"

	"spawner/domain"
	"spawner/internal/layers"
)

// comparisonTimeout keeps a frozen host from holding up a plan.
const comparisonTimeout = 6 * time.Second

// compareWorlds asks the hosts which files of their worlds would not follow a release.
func (d *draft) compareWorlds(ctx context.Context, k Keeper, groups []domain.GroupPreview, variants []domain.Variant) {
	ctx, cancel := context.WithTimeout(ctx, comparisonTimeout)
	defer cancel()
	var asking sync.WaitGroup
	for _, g := range groups {
		for n := range g.Releases {
			release := &g.Releases[n]
			at := slices.IndexFunc(variants, func(v domain.Variant) bool { return v.ID == release.Variant })
			if release.WorldOn == "" || at < 0 {
				continue
			}
			asking.Go(func() {
				left, err := k.Fleet.Worlds(release.WorldOn).Compare(ctx, g.Group, d.outlineOf(variants[at]))
				if release.Left = variants[at].WithoutFilledIn(left); err != nil {
					release.Uncompared = err.Error()
				}
			})
		}
	}
	asking.Wait()
}

func (d *draft) outlineOf(variant domain.Variant) []domain.TemplateFile {
	var stack []layers.Content
	for _, layer := range variant.Layers {
		stack = append(stack, layers.Content{ID: layer.ID, Manifest: d.tree.Layer(d.tree.DirectoryOf(layer.Checksum))})
	}
	merged, _ := layers.Merge(stack) // A variant with conflicts does not load.
	return layers.Outline(merged)
}
