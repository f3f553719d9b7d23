package api

import (
	"net/http"
	"net/url"
	"slices"

	v0 "spawner/api/v0"
	"spawner/domain"
)

// groupKindRoutes is what differs between the routes of groups and those of persistent servers.
type groupKindRoutes[One, List any] struct {
	v0.GroupKind
	path, name string
	tag        tag
	filters    []parameter
	describe   func(*domain.State, *domain.Group) One
	list       func(*domain.State, url.Values) (List, error)
}

type groupCreation interface {
	Create(*domain.State, v0.IDs) (domain.Define, error)
}

type groupChange interface {
	Change(*domain.State, *domain.Group, v0.Write) (domain.Define, error)
}

func groupTarget(owner v0.GroupKind) []parameter {
	return target(owner.Parameter, "the ID or name of the "+owner.Noun+".")
}

func addGroupKindRoutes[New groupCreation, Change groupChange, One, List any](s *service, o groupKindRoutes[One, List]) {
	find := func(c *call, state *domain.State) (*domain.Group, error) {
		return o.Find(state, c.QueryParam(o.Parameter))
	}
	defined := func(state *domain.State, command domain.Define) (one One, _ error) {
		spec := command.Groups[0].Spec
		g, err := o.Find(state, string(spec.ID))
		if spec.ID == "" {
			g, err = o.Named(state, spec.Name)
		}
		if err != nil {
			return one, err
		}
		return o.describe(state, g), nil
	}

	handleV0(s, route{
		pattern: "GET " + o.path, name: "List" + o.name + "s", tag: o.tag, summary: "List " + o.Noun + "s, by ID.",
		query: slices.Concat([]parameter{groupFilter(o.GroupKind)}, commonFilters, []parameter{
			{"active", "true or false."},
			{"source_type", "blueprint or image."},
			{"blueprint_id", "Only those that run this blueprint." + alternativesNote},
		}, o.filters, pageParameters),
	}, func(c *call, _ none) (List, error) {
		return view(c, func(state *domain.State) (List, error) { return o.list(state, c.QueryParams()) })
	})

	handleV0(s, route{
		pattern: "POST " + o.path, name: "Create" + o.name, tag: o.tag, status: http.StatusCreated,
		summary: "Create a " + o.Noun + ". Only its name is required, and its ID is made from that.",
	}, func(c *call, body New) (One, error) {
		ids := idsFor(c, body)
		return define(c, func(state *domain.State) (domain.Define, error) { return body.Create(state, ids) }, defined)
	})

	for _, w := range writes {
		handleV0(s, route{
			pattern: w.method + " " + o.path, name: w.verb + o.name, tag: o.tag, query: groupTarget(o.GroupKind),
			summary: "Change a " + o.Noun + ". " + w.omitted,
		}, func(c *call, body Change) (One, error) {
			return define(c, func(state *domain.State) (domain.Define, error) {
				g, err := find(c, state)
				if err != nil {
					return domain.Define{}, err
				}
				return body.Change(state, g, w.write)
			}, defined)
		})
	}

	handleV0(s, route{
		pattern: "DELETE " + o.path, name: "Delete" + o.name, tag: o.tag, query: groupTarget(o.GroupKind),
		summary: "Delete a " + o.Noun + ", and stop what it runs. No world is deleted.",
	}, func(c *call, _ none) (v0.OwnerDeleted, error) {
		return submitWithReply(c, func(state *domain.State) (domain.DeleteGroup, v0.OwnerDeleted, error) {
			return o.Delete(state, c.QueryParam(o.Parameter))
		})
	})

	one := route{pattern: o.path, name: o.name, tag: o.tag, query: groupTarget(o.GroupKind)}
	addPropertyRoutes(s, one, func(c *call, edit v0.PropertyEdit) (v0.Properties, error) {
		return submitWithReply(c, func(state *domain.State) (domain.Define, v0.Properties, error) {
			g, err := find(c, state)
			if err != nil {
				return domain.Define{}, v0.Properties{}, err
			}
			return edit.OfGroup(g)
		})
	})
	addWorkflowRoute(s, one, func(c *call, state *domain.State) error {
		_, err := find(c, state)
		return err
	})
}

func (s *service) addV0PersistentRoutes() {
	addGroupKindRoutes[v0.NewPersistent, v0.PersistentInput](s, groupKindRoutes[v0.Persistent, v0.Persistents]{
		GroupKind: v0.PersistentServer, path: "/persistent-servers", name: "PersistentServer", tag: tagV0Persistent,
		filters: []parameter{hostFilter}, describe: v0.PersistentOf, list: v0.ListPersistents,
	})
}
