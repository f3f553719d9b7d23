package api

import (
	"spawner/api/wire"
	"spawner/domain"
)

// scope refuses a builder's request unless it concerns one of the key's groups.
type scope func(*call) error

func ownGroup(c *call) error { return c.checkBuilds(c.group()) }

// ownFiles leaves it to package applies, which judges each change.
func ownFiles(*call) error { return nil }

func ownInstance(c *call) error {
	instance, err := find(c, c.network.Follower.ReadModels.Instances, c.param("instanceId"))
	if err != nil {
		return err
	}
	return c.checkBuilds(instance.Group)
}

func ownSession(c *call) error {
	session, err := find(c, c.network.Follower.ReadModels.Sessions, c.param("sessionId"))
	if err != nil {
		return err
	}
	return c.checkBuilds(session.Group)
}

func (c *call) checkBuilds(group domain.GroupID) error {
	if !c.rights().Builds(group) {
		return forbidden("this key is a %s, and not of %.80q", c.rights(), group)
	}
	return nil
}

// names reports whether a route opens to a role beyond its access. A page has no route.
func (r *route) names(role wire.Role) bool {
	return r != nil && (role == wire.Moderator && r.moderators || role == wire.Builder && r.builders != nil)
}

// rights are zero for a caller that has no key.
func (c *call) rights() wire.Rights {
	if c.credential == nil {
		return wire.Rights{}
	}
	return c.credential.Rights
}

// concealing keeps the settings in a reply that may hold passwords from all but operators.
func concealing[In, Out any](handler func(*call, In) (Out, error)) func(*call, In) (Out, error) {
	if _, conceals := any(new(Out)).(wire.Concealer); !conceals {
		return handler
	}
	return func(c *call, in In) (Out, error) {
		out, err := handler(c, in)
		if err == nil && !c.rights().Operates() {
			any(&out).(wire.Concealer).Conceal()
		}
		return out, err
	}
}
