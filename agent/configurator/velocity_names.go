package configurator

import (
	"maps"
	"slices"

	"spawner/domain"
)

// listNamedServers gives a stand-in address to each name that try or a forced host uses and [servers] lacks. Velocity
// would not start without one. The bridge replaces it once it knows the group or server of that name.
func listNamedServers(document *tomlDocument) {
	var names []string
	for _, list := range append(slices.Collect(maps.Values(document.table("forced-hosts"))), document.table("servers")["try"]) {
		items, _ := list.([]any)
		for _, item := range items {
			if name, _ := item.(string); name != "try" && domain.CheckConfigID(name) == nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		document.ensureEntry("servers", name, `"127.0.0.1:0"`)
	}
}
