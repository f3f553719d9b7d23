package wire

import "spawner/domain"

// Counts is what a lobby shows of the network.
type Counts struct {
	Players int           `json:"players" doc:"Everybody on the network, each once."`
	Groups  []GroupCount  `json:"groups" doc:"Every group but the proxies, by ID."`
	Servers []ServerCount `json:"servers" doc:"The servers that players can be sent to."`
}

// GroupCount sums up a group.
type GroupCount struct {
	Group   domain.GroupID              `json:"groupId"`
	Type    domain.GroupType            `json:"groupType"`
	Enabled bool                        `json:"enabled"`
	Players int                         `json:"players" doc:"Those on draining servers count too."`
	Places  int                         `json:"places" doc:"Of its listed servers, taken or free. Zero if they have no limit."`
	Queued  int                         `json:"queued" doc:"The players in its queue."`
	Servers int                         `json:"servers" doc:"How many are listed."`
	Matches map[domain.SessionState]int `json:"matches" doc:"How many of those have a match in each state."`
}

// ServerCount is one server's part of the [Counts].
type ServerCount struct {
	Name    string              `json:"name"`
	Group   domain.GroupID      `json:"groupId"`
	Players int                 `json:"players"`
	Places  int                 `json:"places" doc:"Zero if it has no limit."`
	Match   domain.SessionState `json:"matchState,omitempty"`
}
