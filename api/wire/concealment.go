package wire

import "spawner/domain"

// Concealer is a reply with settings that may hold passwords.
type Concealer interface {
	// Conceal leaves those out. It changes nothing that the reply shares with the state.
	Conceal()
}

// Groups is a list of groups.
type Groups []Group

// Conceal implements [Concealer].
func (g *Group) Conceal() { g.GroupSpec = g.Concealed() }

// Conceal implements [Concealer].
func (l Groups) Conceal() { concealAll(l) }

// Conceal implements [Concealer].
func (i *Instance) Conceal() { i.Properties = i.Properties.Concealed() }

// Conceal implements [Concealer].
func (p *PersistentServer) Conceal() {
	p.Group.Conceal()
	p.Instance.Conceal()
}

// Conceal implements [Concealer].
func (p Page[T]) Conceal() { concealAll(p.Items) }

// Conceal implements [Concealer].
func (o Overview) Conceal() { concealAll(o.Groups) }

// Conceal implements [Concealer].
func (m Moment) Conceal() {
	concealAll(m.Groups)
	concealAll(m.Instances)
}

// Conceal implements [Concealer].
func (d *GroupDefinition) Conceal() {
	d.Properties = d.Properties.Concealed()
	for n, entry := range d.Schedule {
		if entry.Command != "" {
			d.Schedule[n].Command = domain.Hidden
		}
	}
}

func concealAll[T any](items []T) {
	for n := range items {
		if item, conceals := any(&items[n]).(Concealer); conceals {
			item.Conceal()
		}
	}
}
