package api

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/domain"
	"spawner/internal/backoff"
)

// contentionTimeout bounds the attempts at a write that other writes keep overtaking.
const contentionTimeout = 20 * time.Second

const (
	tagV0Groups     tag = "v0: server groups"
	tagV0Servers    tag = "v0: servers"
	tagV0Persistent tag = "v0: persistent servers"
	tagV0Blueprints tag = "v0: blueprints"
	tagV0Plugins    tag = "v0: plugins"
	tagV0Hosts      tag = "v0: serverhosts"
	tagV0Networks   tag = "v0: networks"
)

func (s *service) addV0Routes() {
	s.addV0GroupRoutes()
	s.addV0ServerRoutes()
	s.addV0PersistentRoutes()
	s.addV0BlueprintRoutes()
	s.addV0PluginRoutes()
	s.addV0HostRoutes()
	s.addV0NetworkRoutes()
}

// handleV0 is [handle] for a path below [v0.Prefix].
func handleV0[In, Out any](s *service, r route, handler func(*call, In) (Out, error)) {
	r.prefix, r.name = v0.Prefix, "v0"+r.name
	handle(s, r, handler)
}

func isV0(path string) bool { return path == v0.Prefix || strings.HasPrefix(path, v0.Prefix+"/") }

// writes has the methods that change a whole resource.
var writes = [...]struct {
	method, verb, omitted string
	write                 v0.Write
}{
	{http.MethodPut, "Replace", "Fields that are left out get their defaults.", v0.Replace},
	{http.MethodPatch, "Patch", "Fields that are left out stay, and objects are merged.", v0.Patch},
}

const longestContentionPause = 250 * time.Millisecond

// submit makes a command from the state and runs it, and does both again if another write came between them.
func submit[C domain.Command[R], R any](c *call, translate func(*domain.State) (C, error)) (R, error) {
	retrying, cancel := context.WithTimeout(c.context(), contentionTimeout)
	defer cancel()
	for pauses := backoff.Between(time.Millisecond, longestContentionPause); ; {
		result, err := submitOnce(c, translate)
		if !isRefusal(err, domain.Stale) || retrying.Err() != nil {
			return result, err
		}
		time.Sleep(rand.N(pauses.Next())) // so that competing writes do not all retry at once
	}
}

func submitOnce[C domain.Command[R], R any](c *call, translate func(*domain.State) (C, error)) (result R, _ error) {
	command, err := view(c, translate)
	if err != nil {
		return result, err
	}
	return decide(c, domain.Command[R](command))
}

// define is [submit] for a definition, whose reply is read from the state that it leaves.
func define[T any](
	c *call, translate func(*domain.State) (domain.Define, error), read func(*domain.State, domain.Define) (T, error),
) (reply T, _ error) {
	var command domain.Define
	_, err := submit(c, func(state *domain.State) (_ domain.Define, err error) {
		command, err = translate(state)
		return command, err
	})
	if err != nil {
		return reply, err
	}
	return view(c, func(state *domain.State) (T, error) { return read(state, command) })
}

// submitWithReply is [submit] for a write whose reply is known beforehand.
func submitWithReply[C domain.Command[domain.Done], T any](c *call, translate func(*domain.State) (C, T, error)) (reply T, _ error) {
	_, err := submit(c, func(state *domain.State) (command C, err error) {
		command, reply, err = translate(state)
		return command, err
	})
	return reply, err
}

// idsFor derives new IDs from the request, so that a retry gets the same IDs and creates nothing twice.
func idsFor[In any](c *call, body In) v0.IDs {
	request := c.Request()
	id := request.Header.Get(wire.HeaderRequest)
	if id == "" {
		return v0.RandomIDs()
	}
	identity, _ := json.Marshal(struct { // the body came from JSON
		Caller []string
		Body   In
	}{[]string{string(c.network.ID), string(c.actor), id, request.Method, request.URL.RequestURI()}, body})
	return v0.IDsOf(identity)
}

// addPropertyRoutes adds those below the path of r, whose name is that of the resource.
func addPropertyRoutes(s *service, r route, edit func(*call, v0.PropertyEdit) (v0.Properties, error)) {
	routeOf := func(method, verb, summary string) route {
		sub := r
		sub.pattern, sub.name, sub.summary = method+" "+r.pattern+"/properties", verb+r.name+"Properties", summary
		return sub
	}
	apply := func(c *call, change v0.PropertyEdit, err error) (v0.Properties, error) {
		if err != nil {
			return v0.Properties{}, err
		}
		return edit(c, change)
	}
	summaries := map[v0.Write]string{v0.Replace: "Replace its properties.", v0.Patch: "Merge into its properties, at every depth."}
	for _, w := range writes {
		handleV0(s, routeOf(w.method, w.verb, summaries[w.write]), func(c *call, body v0.PropertiesInput) (v0.Properties, error) {
			change, err := body.Edit(w.write)
			return apply(c, change, err)
		})
	}
	deletion := routeOf(http.MethodDelete, "Delete", "Delete some of its properties.")
	handleV0(s, deletion, func(c *call, body v0.PropertyKeys) (v0.Properties, error) {
		change, err := body.Edit()
		return apply(c, change, err)
	})
}

// addWorkflowRoute adds the one below the path of r, whose name is that of the resource.
func addWorkflowRoute(s *service, r route, find func(*call, *domain.State) error) {
	r.pattern, r.name = "POST "+r.pattern+"/workflows/manual", "Run"+r.name+"Workflow"
	r.summary = "Refused with 400: Spawner runs no workflows."
	handleV0(s, r, func(c *call, body v0.WorkflowRun) (none, error) {
		return view(c, func(state *domain.State) (none, error) {
			if err := find(c, state); err != nil {
				return none{}, err
			}
			return none{}, body.Refusal()
		})
	})
}

const alternativesNote = " Commas separate alternatives."

var (
	commonFilters = []parameter{
		{"name", "Only those of this name." + alternativesNote},
		{"type", "SERVER, PROXY or LOBBY." + alternativesNote},
		{"tags", "Only those with this tag." + alternativesNote},
	}
	pageParameters = []parameter{
		{"limit", "The size of a page, from 1 to 500. Without it the list is whole."},
		{"offset", "How many to skip. It needs a limit."},
	}
	hostFilter     = parameter{"serverhost_id", "Only those on this host." + alternativesNote}
	forceParameter = parameter{"force", "With true, a match in progress is ended too."}
)

func groupFilter(owner v0.GroupKind) parameter {
	return parameter{owner.Parameter, "The ID or name of a " + owner.Noun + "." + alternativesNote}
}

func target(name, description string) []parameter {
	return []parameter{{name, "Required: " + description}}
}
