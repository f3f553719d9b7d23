package api

import (
	"net/http"

	v0 "spawner/api/v0"
	"spawner/domain"
)

func (s *service) addV0BlueprintRoutes() {
	one := target("blueprint_id", "the ID of the blueprint.")
	find := func(c *call, state *domain.State) (*domain.Blueprint, error) {
		return v0.FindBlueprint(state, domain.BlueprintID(c.QueryParam("blueprint_id")))
	}
	handleV0(s, route{pattern: "GET /blueprints", name: "ListBlueprints", tag: tagV0Blueprints, summary: "List the blueprints, oldest first."},
		func(c *call, _ none) (v0.Blueprints, error) {
			return view(c, func(state *domain.State) (v0.Blueprints, error) { return v0.ListBlueprints(state), nil })
		})
	handleV0(s, route{
		pattern: "POST /blueprints", name: "CreateBlueprint", tag: tagV0Blueprints, status: http.StatusCreated,
		summary: "Create a blueprint. Only its name is required.",
	}, func(c *call, body v0.BlueprintInput) (v0.Blueprint, error) {
		return define(c, func(*domain.State) (domain.Define, error) { return body.Create(idsFor(c, body)) }, definedBlueprint)
	})
	for _, w := range writes {
		handleV0(s, route{
			pattern: w.method + " /blueprints", name: w.verb + "Blueprint", tag: tagV0Blueprints, query: one,
			summary: "Change a blueprint, and roll that out to the groups that use it. " + w.omitted,
		}, func(c *call, body v0.BlueprintInput) (v0.Blueprint, error) {
			return define(c, func(state *domain.State) (domain.Define, error) {
				b, err := find(c, state)
				if err != nil {
					return domain.Define{}, err
				}
				return body.Change(b, w.write)
			}, definedBlueprint)
		})
	}
	handleV0(s, route{
		pattern: "DELETE /blueprints", name: "DeleteBlueprint", tag: tagV0Blueprints, query: one,
		summary: "Delete a blueprint that nothing uses.",
	}, func(c *call, _ none) (v0.BlueprintDeleted, error) {
		return submitWithReply(c, func(state *domain.State) (domain.DeleteBlueprint, v0.BlueprintDeleted, error) {
			b, err := find(c, state)
			if err != nil {
				return domain.DeleteBlueprint{}, v0.BlueprintDeleted{}, err
			}
			note := v0.Notef("the blueprint was deleted")
			return domain.DeleteBlueprint{Blueprint: b.ID}, v0.BlueprintDeleted{ID: b.ID, Name: b.Name, Note: note}, nil
		})
	})
}

func definedBlueprint(state *domain.State, command domain.Define) (v0.Blueprint, error) {
	b, err := v0.FindBlueprint(state, command.Blueprints[0].Spec.ID)
	if err != nil {
		return v0.Blueprint{}, err
	}
	return v0.BlueprintOf(b), nil
}

func (s *service) addV0PluginRoutes() {
	one := target("plugin_id", "the ID of the plugin.")
	find := func(c *call, state *domain.State) (*domain.Plugin, error) {
		return v0.FindPlugin(state, domain.PluginID(c.QueryParam("plugin_id")))
	}
	handleV0(s, route{pattern: "GET /plugins", name: "ListPlugins", tag: tagV0Plugins, summary: "List the plugins, oldest first."},
		func(c *call, _ none) (v0.Plugins, error) {
			return view(c, func(state *domain.State) (v0.Plugins, error) { return v0.ListPlugins(state, c.network.ID), nil })
		})
	handleV0(s, route{
		pattern: "POST /plugins", name: "CreatePlugin", tag: tagV0Plugins, status: http.StatusCreated,
		summary: "Define a plugin. It is downloaded in the background, once it is assigned.",
	}, func(c *call, body v0.PluginInput) (v0.Plugin, error) {
		return define(c, func(*domain.State) (domain.Define, error) { return body.Create(idsFor(c, body)) }, c.definedPlugin)
	})
	handleV0(s, route{
		pattern: "PUT /plugins", name: "ReplacePlugin", tag: tagV0Plugins, query: one,
		summary: "Replace a plugin's definition.",
	},
		func(c *call, body v0.PluginInput) (v0.Plugin, error) {
			return define(c, func(state *domain.State) (domain.Define, error) {
				p, err := find(c, state)
				if err != nil {
					return domain.Define{}, err
				}
				return body.Replace(p)
			}, c.definedPlugin)
		})
	handleV0(s, route{
		pattern: "DELETE /plugins", name: "DeletePlugin", tag: tagV0Plugins, query: one,
		summary: "Delete a plugin and its assignments.",
	},
		func(c *call, _ none) (v0.PluginDeleted, error) {
			return submitWithReply(c, func(state *domain.State) (domain.DeletePlugin, v0.PluginDeleted, error) {
				p, err := find(c, state)
				if err != nil {
					return domain.DeletePlugin{}, v0.PluginDeleted{}, err
				}
				note := v0.Notef("the plugin and its assignments were deleted")
				return domain.DeletePlugin{Plugin: p.ID}, v0.PluginDeleted{ID: p.ID, Name: p.Name, Note: note}, nil
			})
		})
	s.addV0AssignmentRoutes()
}

func (c *call) definedPlugin(state *domain.State, command domain.Define) (v0.Plugin, error) {
	p, err := v0.FindPlugin(state, command.Plugins[0].Spec.ID)
	if err != nil {
		return v0.Plugin{}, err
	}
	return v0.PluginOf(c.network.ID, p), nil
}

func (s *service) addV0AssignmentRoutes() {
	one := target("assignment_id", "the ID of the assignment.")
	handleV0(s, route{
		pattern: "GET /plugin-assignments", name: "ListAssignments", tag: tagV0Plugins,
		summary: "List which plugins each group and persistent server has.",
		query:   []parameter{groupFilter(v0.ServerGroup), groupFilter(v0.PersistentServer)},
	}, func(c *call, _ none) (v0.Assignments, error) {
		return view(c, func(state *domain.State) (v0.Assignments, error) {
			return v0.ListAssignments(state, c.network.ID, c.QueryParams()), nil
		})
	})
	handleV0(s, route{
		pattern: "POST /plugin-assignments", name: "CreateAssignment", tag: tagV0Plugins, status: http.StatusCreated,
		summary: "Give a plugin to a group or a persistent server.",
	}, createAssignment)
	handleV0(s, route{
		pattern: "PUT /plugin-assignments", name: "ReplaceAssignment", tag: tagV0Plugins, query: one,
		summary: "Change an assignment's plugin, version or need.",
	}, replaceAssignment)
	handleV0(s, route{
		pattern: "DELETE /plugin-assignments", name: "DeleteAssignment", tag: tagV0Plugins, query: one,
		summary: "Take a plugin away.",
	}, deleteAssignment)
	handleV0(s, route{
		pattern: "POST /plugin-assignments/bulk-create", name: "CreateAssignments", tag: tagV0Plugins, status: http.StatusCreated,
		summary: "Give each of some plugins to each of some owners, all or nothing.",
	}, func(c *call, body v0.NewAssignments) (v0.AssignmentsCreated, error) {
		ids := idsFor(c, body)
		return submitWithReply(c, func(state *domain.State) (domain.Define, v0.AssignmentsCreated, error) {
			return body.Create(state, ids)
		})
	})
	handleV0(s, route{
		pattern: "POST /plugin-assignments/bulk-delete", name: "DeleteAssignments", tag: tagV0Plugins,
		summary: "Delete those of some assignments that exist.",
	}, func(c *call, body v0.AssignmentIDs) (v0.AssignmentsDeleted, error) {
		deleted, err := submitWithReply(c, body.Delete)
		return v0.AssignmentsDeleted{Deleted: deleted, Note: v0.Notef("the assignments were deleted")}, err
	})
}

func (c *call) assignment() domain.AssignmentID {
	return domain.AssignmentID(c.QueryParam("assignment_id"))
}

func readAssignmentOfPlugin(c *call, id domain.AssignmentID, err error) (v0.Assignment, error) {
	if err != nil {
		return v0.Assignment{}, err
	}
	return view(c, func(state *domain.State) (v0.Assignment, error) { return v0.ReadAssignment(state, c.network.ID, id) })
}

func createAssignment(c *call, body v0.NewAssignment) (v0.Assignment, error) {
	ids := idsFor(c, body)
	id, err := submitWithReply(c, func(state *domain.State) (domain.Define, domain.AssignmentID, error) { return body.Create(state, ids) })
	return readAssignmentOfPlugin(c, id, err)
}

func replaceAssignment(c *call, body v0.PluginRef) (v0.Assignment, error) {
	ids := idsFor(c, body)
	_, err := submit(c, func(state *domain.State) (domain.Define, error) { return body.Replace(state, ids, c.assignment()) })
	return readAssignmentOfPlugin(c, c.assignment(), err)
}

func deleteAssignment(c *call, _ none) (v0.AssignmentDeleted, error) {
	_, err := submitWithReply(c, func(state *domain.State) (domain.Define, int, error) {
		if _, err := v0.ReadAssignment(state, c.network.ID, c.assignment()); err != nil {
			return domain.Define{}, 0, err
		}
		return v0.AssignmentIDs{IDs: []domain.AssignmentID{c.assignment()}}.Delete(state)
	})
	return v0.AssignmentDeleted{ID: c.assignment(), Note: v0.Notef("the assignment was deleted")}, err
}
