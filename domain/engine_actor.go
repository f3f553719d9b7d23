package domain

import "strings"

// Actor says who caused an event.
type Actor string

// The actors that have no ID.
const (
	Spawner  Actor = "spawner" // the rules themselves
	Operator Actor = "operator"
	Files    Actor = "files"
)

const instanceActorPrefix = "instance:"

// InstanceActor is a server that presented its token.
func InstanceActor(id InstanceID) Actor { return instanceActorPrefix + Actor(id) }

// HostActor is a host's agent.
func HostActor(id HostID) Actor { return "host:" + Actor(id) }

// Host returns the host that the actor is, if it is one.
func (a Actor) Host() (HostID, bool) {
	id, ok := strings.CutPrefix(string(a), string(HostActor("")))
	return HostID(id), ok
}

// Instance returns the server that the actor is, if it is one.
func (a Actor) Instance() (InstanceID, bool) {
	id, ok := strings.CutPrefix(string(a), instanceActorPrefix)
	return InstanceID(id), ok
}
