package domain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// SettingChange is one changed key of a group's file, such as "capacity.maximum_instances", with its values.
type SettingChange struct {
	Field string `json:"field"`
	From  string `json:"from,omitempty"`
	To    string `json:"to,omitempty"`
}

func compareSettings(from, to GroupSpec) (changes []SettingChange) {
	old, current := from.Settings(), to.Settings()
	all := maps.Clone(old)
	maps.Copy(all, current)
	for _, field := range slices.Sorted(maps.Keys(all)) {
		if old[field] != current[field] {
			changes = append(changes, SettingChange{Field: field, From: old[field], To: current[field]})
		}
	}
	return changes
}

var (
	capital = regexp.MustCompile(`[A-Z]`)
	// fileKeys has the keys that are more than their JSON names in lower case. An empty one is in no file.
	fileKeys = map[string]string{
		"file": "", "host_id": "host", "scaling.idle_time": "scaling.scale_down.idle_time",
		"matchmaking.minimum_players_per_team": "matchmaking.team_balance.minimum_players_per_team",
		"matchmaking.maximum_team_spread":      "matchmaking.team_balance.maximum_team_spread",
	}
	scalingKeys = map[string]string{"capacity.minimum_instances": "scaling.min_servers", "capacity.maximum_instances": "scaling.max_servers"}
)

type settings map[string]string

// Settings lists a group under the keys of its file. It goes by the group's JSON, so that no new field can be forgotten.
func (g GroupSpec) Settings() map[string]string {
	all := settings{}
	for _, choice := range g.Variants {
		encoded, _ := json.Marshal(choice) // it holds nothing that can fail
		path := "variants." + string(choice.ID)
		all.add(path, encoded)
		delete(all, path+".id")
		delete(all, path+".checksum")
	}
	all.addPlacement(g.Placement)
	for n, entry := range g.Schedule {
		all[fmt.Sprintf("schedule[%d]", n)] = entry.String()
	}
	g.Variants, g.Placement, g.Schedule = nil, Placement{}, nil
	all.add("", encode(g))
	if delete(all, "no_daily_backup"); g.Type == Persistent {
		all["daily_backup"] = strconv.FormatBool(!g.NoDailyBackup)
	}
	for key, value := range all {
		if strings.HasPrefix(key, "capacity.") && (g.Scaling.Mode != "" || g.Type == Persistent) {
			if delete(all, key); g.Type != Persistent {
				all[scalingKeys[key]] = value
			}
		}
	}
	delete(all, "")
	return all
}

func (all settings) add(path string, value json.RawMessage) {
	var fields map[string]json.RawMessage
	if bytes.HasPrefix(value, []byte("{")) && json.Unmarshal(value, &fields) == nil {
		for name, field := range fields {
			if !strings.HasPrefix(path, "properties") { // those names are the operator's
				name = strings.ToLower(capital.ReplaceAllString(name, "_$0"))
			}
			all.add(strings.TrimPrefix(path+"."+name, "."), field)
		}
		return
	}
	if key, renamed := fileKeys[path]; renamed {
		path = key
	}
	text := string(value)
	_ = json.Unmarshal(value, &text) // only a string loses its quotes
	if string(value) != "null" {
		all[path] = text
	}
}

func (all settings) addPlacement(p Placement) {
	lists := map[string][]string{}
	byRank := slices.SortedStableFunc(slices.Values(p.Hosts), func(a, b HostRule) int { return cmp.Compare(a.Rank, b.Rank) })
	for _, rule := range byRank {
		if rule.Denied {
			lists["deny"] = append(lists["deny"], rule.Name)
			continue
		}
		if p.Exclusive {
			lists["allow"] = append(lists["allow"], rule.Name)
		}
		if !p.Exclusive || rule.Rank < byRank[len(byRank)-1].Rank {
			lists["prefer"] = append(lists["prefer"], rule.Name)
		}
	}
	for key, hosts := range lists {
		all["placement."+key] = "[" + strings.Join(hosts, ", ") + "]"
	}
}
