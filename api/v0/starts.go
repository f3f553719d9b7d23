package v0

import (
	"cmp"
	"slices"

	"spawner/domain"
)

// GroupRef names a group by any of its fields.
type GroupRef struct {
	ID    string `json:"server_group_id,omitempty"`
	Name  string `json:"server_group_name,omitempty"`
	Alias string `json:"group_id,omitempty" doc:"A name, or else an ID."`
}

// Find refuses fields that name different groups.
func (in GroupRef) Find(s *domain.State) (found *domain.Group, err error) {
	if in.ID != "" || in == (GroupRef{}) {
		if found, err = ServerGroup.Find(s, in.ID); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{in.Name, in.Alias} {
		if name == "" {
			continue
		}
		g, err := ServerGroup.Named(s, name)
		if err != nil {
			return nil, err
		}
		if found = cmp.Or(found, g); found != g {
			return nil, invalid("the request names two groups, %s and %s", found.ID, g.ID)
		}
	}
	return found, nil
}

// NewServer asks for one more server of a group.
type NewServer struct {
	GroupRef
	Host       domain.HostID     `json:"serverhost_id,omitempty"`
	Properties domain.Properties `json:"properties,omitempty"`
}

// GroupNames is a group in the replies of the start queue.
type GroupNames struct {
	ID   domain.GroupID `json:"server_group_id"`
	Name string         `json:"server_group_name"`
}

// NamesOf returns a group's ID and name.
func NamesOf(g *domain.Group) GroupNames { return GroupNames{g.ID, g.DisplayName()} }

// StartQueued is the reply to a start.
type StartQueued struct {
	GroupNames
	Queued int `json:"queued_starts" doc:"Those that wait, and this one unless it failed."`
	Note
}

// QueuedOf takes the instance that a start made, which is empty if it was refused.
func QueuedOf(g *domain.Group, started domain.InstanceID) StartQueued {
	others := len(slices.DeleteFunc(g.RequestedStarts(), func(i *domain.Instance) bool { return i.ID == started }))
	if started != "" {
		return StartQueued{NamesOf(g), others + 1, Notef("server %s starts as soon as a host has room", started)}
	}
	note := Notef("the start failed")
	if len(g.Refused) > 0 {
		note.Message += ": " + g.Refused[len(g.Refused)-1].Reason
	}
	return StartQueued{NamesOf(g), others, note}
}

// StartsCleared is the reply to the emptying of a group's start queue.
type StartsCleared struct {
	GroupNames
	Note
}

// StartTotals counts starts.
type StartTotals struct {
	Queued int `json:"queued_starts"`
	Failed int `json:"failed_starts"`
	Total  int `json:"total_starts"`
}

func totalsOf(queued, failed int) StartTotals {
	return StartTotals{Queued: queued, Failed: failed, Total: queued + failed}
}

// StartQueue lists the groups that have starts waiting or failed.
type StartQueue struct {
	Count int `json:"count"`
	StartTotals
	Items []GroupStarts `json:"items"`
}

// GroupStarts is one group's part of the [StartQueue], oldest first.
type GroupStarts struct {
	GroupNames
	StartTotals
	Starts []Start `json:"starts"`
}

// Start is one that was asked for. While it is pending, its ID is that of a queued server.
type Start struct {
	ID        domain.InstanceID `json:"id"`
	Status    string            `json:"status" enum:"pending,failed"`
	Reason    string            `json:"failure_reason,omitempty"`
	CreatedAt domain.Time       `json:"created_at"`
}

// ListStarts returns the start queue.
func ListStarts(s *domain.State, now domain.Time) StartQueue {
	queue := StartQueue{Items: []GroupStarts{}}
	for g := range s.Groups() {
		pending, failed := g.RequestedStarts(), g.RefusedStarts(now)
		item := GroupStarts{GroupNames: NamesOf(g), StartTotals: totalsOf(len(pending), len(failed))}
		for _, i := range pending {
			item.Starts = append(item.Starts, Start{ID: i.ID, Status: "pending", Reason: "", CreatedAt: i.CreatedAt})
		}
		for _, refused := range failed {
			item.Starts = append(item.Starts, Start{ID: refused.ID, Status: "failed", Reason: refused.Reason, CreatedAt: refused.At})
		}
		if item.Total > 0 {
			slices.SortStableFunc(item.Starts, func(a, b Start) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
			queue = StartQueue{queue.Count + 1, totalsOf(queue.Queued+item.Queued, queue.Failed+item.Failed), append(queue.Items, item)}
		}
	}
	return queue
}
