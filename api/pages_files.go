package api

import (
	"math"
	"slices"
	"strings"

	"spawner/api/dashboard"
	"spawner/api/wire"
	"spawner/domain"
)

// The editor keeps its changes in the browser. It says which versions it saw, so these routes build on the latest apply.
func (s *service) addEditorRoutes() {
	handle(s, route{
		pattern: "POST /dashboard/files/check", name: "checkEdit", tag: tagConfiguration, bodyLimit: editLimit, builders: ownFiles,
		summary: "Find the mistakes in an edit of the latest apply, by file and line.",
	}, func(c *call, edit wire.FileEdit) (_ wire.FileCheck, err error) {
		if edit.Basis, err = view(c, latestApply); err != nil {
			return wire.FileCheck{}, err
		}
		return c.network.Applies.Check(c.context(), c.author(), edit)
	})
	handle(s, route{
		pattern: "POST /dashboard/files/review", name: "reviewEdit", tag: tagConfiguration, bodyLimit: editLimit, builders: ownFiles,
		summary: "Draw the plan of an edit of the latest apply, for the dashboard.",
	}, reviewEdit)
}

func latestApply(s *domain.State) (domain.ApplyNumber, error) { return s.LatestApply().Number, nil }

func reviewEdit(c *call, edit wire.FileEdit) (_ wire.Review, err error) {
	if edit.Basis, err = view(c, latestApply); err != nil {
		return wire.Review{}, err
	}
	review := dashboard.Review{Edit: edit}
	if review.FileCheck, err = c.network.Applies.Check(c.context(), c.author(), edit); err == nil && len(review.Problems) == 0 {
		review.Plan, err = c.network.Applies.Plan(c.context(), c.author(), wire.PlanRequest{FileEdit: edit})
	}
	if review.Refusal, err = refusalIn(err); err != nil {
		return wire.Review{}, err
	}
	content, err := dashboard.RenderContent(review, c.rights())
	return wire.Review{HTML: string(content.HTML)}, err
}

// filesPage shows the history to those who edit nothing.
func filesPage(c *call) (dashboard.View, error) {
	if !c.rights().Edits() {
		return appliesPage(c)
	}
	place, err := c.network.Applies.Browse(c.context(), c.author(), strings.Trim(c.QueryParam("path"), "/"))
	return dashboard.Files{Place: place}, err
}

func changesPage(c *call) (dashboard.View, error) {
	if !c.rights().Edits() {
		return nil, forbidden("a key with the role %s changes no files", c.rights().Role)
	}
	restore, err := c.number("restore", 0, 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	revert, err := c.number("revert", 0, 1, math.MaxInt32)
	return dashboard.Changes{Restore: domain.ApplyNumber(restore), Revert: domain.ApplyNumber(revert)}, err
}

func appliesPage(c *call) (dashboard.View, error) {
	kept, err := c.network.Applies.List(c.context())
	return dashboard.Applies{Kept: kept}, err
}

func applyPage(c *call) (dashboard.View, error) {
	number, err := parseNumber("the apply's number", c.param("number"), 1, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	record, err := c.network.Applies.Recall(c.context(), c.author(), domain.ApplyNumber(number))
	if err != nil {
		return nil, err
	}
	rollouts := c.network.Follower.Rollouts()
	isBrought := func(layer domain.Layer) bool { return slices.Contains(record.Layers, layer.Checksum) }
	return view(c, func(s *domain.State) (dashboard.View, error) {
		return dashboard.Apply{Record: record, Rollouts: slices.DeleteFunc(rollouts, func(r wire.RolloutStatus) bool {
			target := s.Variant(r.Target.Checksum)
			return target == nil || !slices.ContainsFunc(target.Layers, isBrought)
		})}, nil
	})
}
