package api

import (
	"cmp"
	"errors"
	"net/http"
	"reflect"
	"strings"

	"spawner/api/wire"
	"spawner/domain"
	"spawner/groups"
	"spawner/internal/yamlfile"
)

func (s *service) addGroupRoutes() {
	handle(s, route{
		pattern: "GET /groups/{groupId}", name: "readGroup", tag: tagConfiguration,
		summary: "Read a group's definition, in the form in which it is written.",
	}, func(c *call, _ none) (wire.GroupDefinition, error) {
		return view(c, func(state *domain.State) (wire.GroupDefinition, error) { return readDefinition(state, c.group()) })
	})
	handle(s, route{
		pattern: "POST /groups", name: "createGroup", tag: tagConfiguration, status: http.StatusCreated,
		summary: "Create a group of any type that has no file. The body has the keys of a group file.",
	}, createGroup)
	handle(s, route{
		pattern: "PUT /groups/{groupId}", name: "defineGroup", tag: tagConfiguration,
		summary: "Create a group that has no file, or replace the edition that the body names. What is left out gets its default.",
		query:   []parameter{{"force", "With true, whichever edition there is gets replaced."}},
	}, defineGroup)
	handle(s, route{
		pattern: "DELETE /groups/{groupId}", name: "deleteGroup", tag: tagConfiguration, status: http.StatusNoContent,
		summary: "Delete a group that has no file, and stop its servers. No world is deleted.",
	}, func(c *call, _ none) (none, error) {
		_, err := decide(c, domain.DeleteGroup{Group: c.group()})
		return none{}, err
	})
	handle(s, route{
		pattern: "POST /groups/{groupId}/instances", name: "startInstance", tag: tagOperator, status: http.StatusCreated,
		builders: ownGroup, summary: "Start one more server in a group, within its maximum.",
	}, func(c *call, body wire.StartRequest) (wire.Instance, error) {
		id, err := decide(c, domain.StartInstance{Group: c.group(), Host: body.Host})
		if err != nil {
			return wire.Instance{}, err
		}
		return find(c, c.network.Follower.ReadModels.Instances, string(id))
	})
}

func (c *call) group() domain.GroupID { return domain.GroupID(c.param("groupId")) }

func readDefinition(state *domain.State, id domain.GroupID) (wire.GroupDefinition, error) {
	g := state.Group(id)
	if g == nil || g.Deleted {
		return wire.GroupDefinition{}, notFound("no group has the ID %.80q", id)
	}
	return definitionOf(g.GroupSpec, g.Edition), nil
}

func createGroup(c *call, body encoded[wire.GroupDefinition]) (wire.GroupDefinition, error) {
	change, err := readChange(body)
	if err != nil {
		return wire.GroupDefinition{}, err
	}
	if change.Spec.ID == "" && change.Spec.Name == "" {
		return wire.GroupDefinition{}, invalid("id is required, or else name")
	}
	change.Basis = 0 // the body may be a copy of another group's
	return c.submitGroup(change, false)
}

func defineGroup(c *call, body encoded[wire.GroupDefinition]) (wire.GroupDefinition, error) {
	force, badFlag := c.flag("force")
	change, err := readChange(body)
	if err = cmp.Or(badFlag, err); err != nil {
		return wire.GroupDefinition{}, err
	}
	if change.Spec.ID = cmp.Or(change.Spec.ID, c.group()); change.Spec.ID != c.group() {
		return wire.GroupDefinition{}, invalid("id is %s, but the path names %.80q; an ID cannot change", change.Spec.ID, c.group())
	}
	return c.submitGroup(change, force)
}

func readChange(body encoded[wire.GroupDefinition]) (domain.Change[domain.GroupSpec], error) {
	const shown = 20
	change, err := groups.ReadRequest(body)
	problems, wrong := errors.AsType[yamlfile.Problems](err)
	if !wrong {
		return change, err
	}
	var messages []string
	for _, problem := range problems[:min(len(problems), shown)] {
		messages = append(messages, problem.Message)
	}
	return change, invalid("%s", strings.Join(messages, "\n"))
}

// submitGroup leaves it to the owner to judge the edition, since only the owner can tell a retry from a rival.
func (c *call) submitGroup(asked domain.Change[domain.GroupSpec], force bool) (reply wire.GroupDefinition, err error) {
	var replaces bool
	translate := func(state *domain.State) (domain.Define, error) {
		change, known := asked, state.Group(asked.Spec.ID)
		if known == nil || known.Deleted {
			known = &domain.Group{}
		}
		if replaces = known.ID != "" && known.File == ""; force {
			change.Basis = known.Edition
		}
		err := completeSpec(&change.Spec, known, state)
		return domain.Define{Groups: []domain.Change[domain.GroupSpec]{change}}, err
	}
	if force {
		_, err = submit(c, translate)
	} else {
		_, err = submitOnce(c, translate)
	}
	if isRefusal(err, domain.Conflict) && replaces && asked.Basis == 0 && !force {
		err = conflict("group %s exists already: to change it, PUT it with the edition that you have read, or with force=true", asked.Spec.ID)
	}
	if err != nil {
		return reply, err
	}
	return view(c, func(state *domain.State) (wire.GroupDefinition, error) {
		id := asked.Spec.ID
		if id == "" {
			id = cmp.Or(state.GroupNamed(asked.Spec.Name), &domain.Group{}).ID
		}
		return readDefinition(state, id)
	})
}

// completeSpec resolves the names in a request, and keeps what the group has that a definition cannot say.
func completeSpec(spec *domain.GroupSpec, known *domain.Group, state *domain.State) (err error) {
	if spec.Host != "" && spec.Host != known.PinnedHost() && state.Host(spec.Host) == nil { // a typo would stop a running world
		return notFound("no host has the ID %.80q", spec.Host)
	}
	spec.Recipe.Plugins = known.Recipe.Plugins
	if reflect.DeepEqual(placementOf(spec.Placement), placementOf(known.Placement)) {
		spec.Placement = known.Placement // /v0 can give hosts any ranks
	}
	if spec.Scaling.Mode != "" {
		spec.Scaling.IgnorePlayers = known.Scaling.IgnorePlayers
	}
	spec.Recipe.Blueprint, err = findBlueprint(state, spec.Recipe.Blueprint)
	return err
}

func findBlueprint(state *domain.State, idOrName domain.BlueprintID) (domain.BlueprintID, error) {
	if idOrName == "" || state.Blueprint(idOrName) != nil {
		return idOrName, nil
	}
	var named []domain.BlueprintID
	for b := range state.Blueprints() {
		if strings.EqualFold(b.Name, string(idOrName)) {
			named = append(named, b.ID)
		}
	}
	switch len(named) {
	case 0:
		return "", notFound("no blueprint has the name or ID %.80q", idOrName)
	case 1:
		return named[0], nil
	default:
		return "", conflict("%d blueprints are named %.80q: give the ID of one", len(named), idOrName)
	}
}
