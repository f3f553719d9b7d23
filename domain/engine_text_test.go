package domain

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHostThatTakesNoWorkIsNamedWithItsReason(t *testing.T) {
	for want, takeOut := range map[string]func(*scene){
		"no host takes work: host-a is in MAINTENANCE": func(n *scene) { do(n, DrainHost{"host-a"}) },
		"no host takes work: host-a is deactivated": func(n *scene) {
			do(n, ConfigureHost{Host: "host-a", HostEdit: HostEdit{Deactivated: new(true)}})
		},
	} {
		n := newScene(t)
		takeOut(n)
		n.configure(lobby())
		assert.Equal(t, want, n.GroupBlocker(n.Group("lobby"), n.now).Message)
	}
}

func TestARefusalNamesAGroupsTypeAndMaximumInGoodEnglish(t *testing.T) {
	n := newScene(t, survival(""), with(lobby(), Capacity{1, 1, 1, 1})).bootAll()
	refused(n, Enqueue{Group: "survival", Party: "p", Players: playerIDs(1)}, Conflict, "group survival is of type persistent, and only")
	_, err := attempt(n, Request{Actor: Operator}, StartInstance{Group: "lobby"})
	assert.Regexp(t, `at its maximum of 1 server\b`, err)
}
