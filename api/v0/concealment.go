package v0

import "spawner/domain"

// Conceal leaves out what may hold a password.
func (l Plugins) Conceal() {
	for n, plugin := range l.Plugins {
		l.Plugins[n].Location = domain.ConcealLocation(plugin.Site, plugin.Location)
	}
}

// Conceal leaves out what may hold a password.
func (l Assignments) Conceal() {
	for n, assignment := range l.Assignments {
		l.Assignments[n].Location = domain.ConcealLocation(assignment.Site, assignment.Location)
	}
}

// Conceal leaves out what may hold a password.
func (l Blueprints) Conceal() {
	for n := range l.Blueprints {
		l.Blueprints[n].conceal()
	}
}

// Conceal leaves out what may hold a password.
func (l Servers) Conceal() {
	for _, server := range l.Servers {
		if server.GroupInfo != nil && server.GroupInfo.Source.Blueprint != nil {
			server.GroupInfo.Source.Blueprint.conceal()
		}
	}
}

func (in *BlueprintInput) conceal() {
	in.JarURL, in.Runtime.With = new(domain.ConcealLocation(domain.SiteURL, *in.JarURL)), new(domain.Properties("{}"))
}
