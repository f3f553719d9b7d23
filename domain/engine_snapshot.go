package domain

import (
	"cmp"
	"slices"
)

// Snapshot is a state without its indexes, in a fixed order. It shares its
// entities with the state that it came from or goes to.
type Snapshot struct {
	Position         Position          `json:"position"`
	Time             Time              `json:"time"`
	RegistryRevision int64             `json:"registryRevision"`
	Variants         []*Variant        `json:"variants"`
	Downloads        []*DownloadRecord `json:"downloads"`
	Groups           []*Group          `json:"groups"`
	Hosts            []*Host           `json:"hosts"`
	Instances        []*Instance       `json:"instances"`
	Sessions         []*Session        `json:"sessions"`
	Tickets          []*Ticket         `json:"tickets"`
	Transfers        []*Transfer       `json:"transfers"`
	Incidents        []*Incident       `json:"incidents"`
	Blueprints       []*Blueprint      `json:"blueprints"`
	Plugins          []*Plugin         `json:"plugins"`
	Templates        []Layer           `json:"templates"`
	Applies          []Apply           `json:"applies,omitzero"`
	Receipts         []Receipt         `json:"receipts"`
	Gate             Gate              `json:"gate,omitzero"`
	Parties          []*Party          `json:"parties,omitzero"`
	Invitations      []*Invitation     `json:"invitations,omitzero"`
}

// Snapshot lists the state, which must be at the end of a step.
func (s *State) Snapshot() Snapshot {
	return Snapshot{
		Position:         s.position,
		Time:             s.time,
		RegistryRevision: s.registryRevision,
		Variants:         slices.Collect(byID(s.variants)),
		Downloads:        s.Downloads(),
		Groups:           slices.Collect(byID(s.groups)),
		Blueprints:       slices.Collect(s.Blueprints()),
		Plugins:          slices.Collect(s.Plugins()),
		Templates:        s.templates,
		Applies:          s.applies,
		Hosts:            slices.Collect(s.Hosts()),
		Instances:        slices.Collect(s.Instances()),
		Sessions:         slices.Collect(s.Sessions()),
		Tickets:          slices.Collect(s.Tickets()),
		Transfers:        slices.Collect(s.Transfers()),
		Incidents:        slices.Collect(s.Incidents()),
		Receipts:         s.receipts.list(),
		Gate:             s.gate,
		Parties:          slices.Collect(s.Parties()),
		Invitations:      slices.Concat(s.invitations.queue),
	}
}

// Restore builds a state from a snapshot that was just decoded or copied.
func Restore(snapshot Snapshot) *State {
	s := NewState()
	s.position, s.time, s.registryRevision = snapshot.Position, snapshot.Time, snapshot.RegistryRevision
	for _, v := range snapshot.Variants {
		s.variants[v.Checksum] = v
	}
	for _, r := range snapshot.Downloads {
		s.putDownload(r)
	}
	s.templates, s.applies = snapshot.Templates, snapshot.Applies
	s.gate = snapshot.Gate
	for _, b := range snapshot.Blueprints {
		s.blueprints[b.ID] = b
	}
	for _, p := range snapshot.Plugins {
		s.plugins[p.ID] = p
	}
	for _, g := range snapshot.Groups {
		s.addGroup(g)
	}
	for _, h := range snapshot.Hosts {
		s.addHost(h)
	}
	for _, i := range snapshot.Instances {
		s.addInstance(i)
	}
	for _, t := range snapshot.Tickets {
		s.addTicket(t)
	}
	for _, session := range snapshot.Sessions {
		s.addSession(session)
	}
	for _, t := range snapshot.Transfers {
		s.addTransfer(t)
	}
	for _, incident := range snapshot.Incidents {
		s.incidents[incident.Fingerprint] = incident
	}
	for _, p := range snapshot.Parties {
		s.addParty(p)
	}
	for _, invitation := range snapshot.Invitations {
		s.invitations.add(invitation)
	}
	for _, receipt := range snapshot.Receipts {
		s.receipts.add(receipt)
	}
	slices.SortFunc(s.retiring, func(a, b retirement) int { return cmp.Compare(a.since, b.since) })
	return s
}
