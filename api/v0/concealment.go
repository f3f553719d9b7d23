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
		server.Properties = server.Properties.Concealed()
		if server.PersistentInfo != nil {
			server.PersistentInfo.conceal()
		}
		if group := server.GroupInfo; group != nil {
			if group.Properties = group.Properties.Concealed(); group.Source.Blueprint != nil {
				group.Source.Blueprint.conceal()
			}
		}
	}
}

// Conceal leaves out what may hold a password.
func (l Groups) Conceal() {
	for n := range l.Groups {
		l.Groups[n].conceal()
	}
}

// Conceal leaves out what may hold a password.
func (l Persistents) Conceal() {
	for n := range l.Servers {
		l.Servers[n].conceal()
	}
}

func (s *Settings) conceal() { s.Properties = new(s.Properties.Concealed()) }

func (in *BlueprintInput) conceal() {
	in.JarURL, in.Runtime.With = new(domain.ConcealLocation(domain.SiteURL, *in.JarURL)), new(domain.Properties("{}"))
}
