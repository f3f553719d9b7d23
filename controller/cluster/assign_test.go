package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"spawner/domain"
)

type standings = map[domain.NetworkID]NetworkStatus

func follows(networks standings) Report { return Report{Networks: networks} }

func owned(id domain.NetworkID, by ControllerID) Network {
	return Network{ID: id, Assigned: by, Owner: by}
}

func TestThePlan(t *testing.T) {
	all := follows(standings{"large": {Instances: 100, HostsHeard: 4}, "small": {Instances: 10, HostsHeard: 1}, "tiny": {}})
	withoutA := Report{Networks: all.Networks, Unreachable: []ControllerID{"a"}}
	for name, test := range map[string]struct {
		controllers []Controller
		networks    []Network
		want        moves
	}{
		"leaves a lone network where it is": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: all}}, []Network{owned("large", "b")}, nil,
		},
		"shares out a dead controller's networks, the heaviest first": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: all}},
			[]Network{owned("tiny", "dead"), owned("small", "dead"), owned("large", "dead")},
			moves{"large": "a", "small": "b", "tiny": "b"},
		},
		"takes networks from a controller that is leaving": {
			[]Controller{{ID: "a", Report: all, Leaving: true}, {ID: "b", Report: all}}, []Network{owned("large", "a")}, moves{"large": "b"},
		},
		"takes networks from a silent controller": {
			[]Controller{{ID: "a", Report: all, Silent: true}, {ID: "b", Report: all}}, []Network{owned("large", "a")}, moves{"large": "b"},
		},
		"takes networks from a controller that no other reaches": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: withoutA}}, []Network{owned("large", "a")}, moves{"large": "b"},
		},
		"leaves them with one that some reach": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: withoutA}, {ID: "c", Report: all}}, []Network{owned("large", "a")}, nil,
		},
		"has nowhere to go if all are leaving": {
			[]Controller{{ID: "a", Report: all, Leaving: true}}, []Network{owned("large", "a")}, nil,
		},
		"prefers hearing the hosts to a light load": {
			[]Controller{{ID: "a", Report: follows(standings{"large": {HostsHeard: 1}})}, {ID: "b", Report: all}},
			[]Network{owned("large", "a"), owned("small", "b")},
			moves{"large": "b"},
		},
		"keeps every network with the older release while that stays": {
			[]Controller{{ID: "new", Format: 2, Report: all}, {ID: "old", Format: 1, Report: all}},
			[]Network{owned("large", "old"), owned("small", "old"), owned("tiny", "dead")},
			moves{"tiny": "old"},
		},
		"hands over to the newer release when the last of the older leaves": {
			[]Controller{{ID: "new", Format: 2, Report: all}, {ID: "old", Format: 1, Report: all, Leaving: true}},
			[]Network{owned("large", "old")},
			moves{"large": "new"},
		},
		"gives an older release no network that it can no longer read": {
			[]Controller{{ID: "new", Format: 2, Report: all}, {ID: "old", Format: 1}}, []Network{owned("large", "new")}, nil,
		},
		"avoids a controller that cannot load the network": {
			[]Controller{{ID: "a"}, {ID: "b", Report: all}}, []Network{owned("large", "b"), {ID: "tiny"}}, moves{"tiny": "b"},
		},
		"assigns a network that nobody has loaded yet": {
			[]Controller{{ID: "a", Report: all}, {ID: "b"}}, []Network{owned("large", "a"), {ID: "new"}}, moves{"new": "b"},
		},
		"moves one network to an idle controller": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: all}}, []Network{owned("large", "a"), owned("small", "a")}, moves{"small": "b"},
		},
		"moves none for a slight gain": {
			[]Controller{
				{ID: "a", Report: follows(standings{"large": {Instances: 10}, "small": {Instances: 10}, "tiny": {}})},
				{ID: "b", Report: follows(standings{"large": {}, "small": {}, "tiny": {}})},
			},
			[]Network{owned("large", "a"), owned("small", "b"), owned("tiny", "a")},
			nil,
		},
		"moves none while another changes hands": {
			[]Controller{{ID: "a", Report: all}, {ID: "b", Report: all}},
			[]Network{owned("large", "a"), owned("small", "a"), {ID: "tiny", Assigned: "b", Owner: "a"}},
			nil,
		},
	} {
		got := plan(&View{Controllers: test.controllers, Networks: test.networks})
		assert.Len(t, got, len(test.want), name)
		assert.Subset(t, got, test.want, name)
	}
}
