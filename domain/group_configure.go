package domain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// definitionLimit keeps the event of one group or variant well inside a message.
const definitionLimit = 256 << 10

// Configure brings the network in line with a directory's files, whole or not at
// all. A group whose file is gone is disabled and lets go of its variants, but is not deleted.
type Configure struct {
	Configuration
}

func (c Configure) decide(s *step) (Done, error) {
	files, before := c.withFileNames(), s.position
	if err := files.check(s); err != nil {
		return Done{}, err
	}
	s.configure(files, Apply{})
	if s.position > before && len(s.applies) > 0 { // or the history would pass the last kept files off as the current ones
		s.recordApply(Apply{})
	}
	return Done{}, nil
}

// withFileNames is needed since a group with an empty File would belong to the API.
func (c Configuration) withFileNames() Configuration {
	c.Groups = slices.Clone(c.Groups)
	for n, spec := range c.Groups {
		c.Groups[n].File = cmp.Or(spec.File, "groups/"+string(spec.ID)+".yml")
	}
	return c
}

// configure carries out a configuration that has been checked.
func (s *step) configure(c Configuration, apply Apply) {
	s.defineVariants(c.Variants, apply)
	for g := range s.Groups() {
		if c.lacks(g) {
			spec := g.GroupSpec
			spec.Enabled, spec.Variants = false, []VariantChoice{}
			s.configureGroup(spec)
		}
	}
	for _, spec := range c.Groups {
		s.configureGroup(spec)
	}
	s.followVariants(c.Variants)
	if !slices.Equal(s.templates, c.Templates) {
		s.apart()
		s.emit(&TemplatesListed{c.Templates})
		s.reviseRecipes()
	}
}

// followVariants gives the API's groups the new content of the variants that they list. One that the directory has lost stays as it is.
func (s *step) followVariants(variants []Variant) {
	for g := range s.Groups() {
		if g.File != "" || g.HasRecipe() {
			continue
		}
		spec := g.GroupSpec
		spec.Variants = slices.Clone(spec.Variants)
		for n, choice := range spec.Variants {
			if at := slices.IndexFunc(variants, func(v Variant) bool { return v.ID == choice.ID }); at >= 0 {
				spec.Variants[n].Checksum = variants[at].Checksum
			}
		}
		s.configureGroup(spec)
	}
}

func (s *step) defineVariant(variant Variant) {
	if known := s.variants[variant.Checksum]; known == nil || !sameJSON(*known, variant) {
		s.apart()
		s.emit(&VariantDefined{variant})
	}
}

func (c Configuration) lacks(g *Group) bool { return g.File != "" && !c.lists(g.ID) }

func (c Configuration) lists(group GroupID) bool {
	return slices.ContainsFunc(c.Groups, func(spec GroupSpec) bool { return spec.ID == group })
}

func (c Configuration) check(s *step) error {
	if err := s.checkGroupCount(c.Groups); err != nil {
		return err
	}
	for _, variant := range c.Variants {
		if err := cmp.Or(variant.check(), checkSize(variant)); err != nil {
			return refuse(Invalid, "variant %.80q: %v", variant.ID, err)
		}
	}
	if err := checkSize(c.Templates); err != nil {
		return refuse(Invalid, "the list of templates: %v", err)
	}
	if !slices.IsSortedFunc(c.Templates, func(a, b Layer) int { return cmp.Compare(a.ID, b.ID) }) {
		return refuse(Invalid, "the templates must be sorted by ID")
	}
	for n, spec := range c.Groups {
		if err := spec.check(); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Groups[:n], func(other GroupSpec) bool { return other.ID == spec.ID }) {
			return refuse(Invalid, "group %s is listed twice", spec.ID)
		}
		for _, choice := range spec.Variants {
			if !slices.ContainsFunc(c.Variants, func(v Variant) bool { return v.ID == choice.ID && v.Checksum == choice.Checksum }) {
				return refuse(Invalid, "group %s refers to variant %s, which the configuration lacks", spec.ID, choice.ID)
			}
		}
		if g := s.groups[spec.ID]; g != nil && g.File == "" && !g.Deleted {
			return refuse(Conflict, "%s describes group %s, which was made through the API: "+
				"delete that group first, or give this one another ID", spec.File, spec.ID)
		}
		if err := cmp.Or(s.checkRoomFor(spec), c.checkBridgeStays(s.State, spec), s.checkVersionsAmong(spec, c.Variants)); err != nil {
			return err
		}
	}
	return nil
}

// checkGroupCount counts the new groups together. A network that is past the limit can still change those it has.
func (s *State) checkGroupCount(specs []GroupSpec) error {
	count := len(s.groups)
	for _, spec := range specs {
		if s.groups[spec.ID] == nil {
			count++
		}
	}
	if count > max(catalogLimit, len(s.groups)) {
		return refuse(Conflict, "the network would have %d groups, disabled ones included, and the limit is %d", count, catalogLimit)
	}
	return nil
}

// checkRoomFor refuses a specification that is too large, takes another group's name, or changes the type of a group in use.
func (s *State) checkRoomFor(spec GroupSpec) error {
	if err := checkSize(spec); err != nil {
		return refuse(Invalid, "group %s: %v", spec.ID, err)
	}
	g := s.groups[spec.ID]
	if g != nil && g.Type != spec.Type && g.inUse() {
		return refuse(Conflict, "group %s is still in use as type %s, so it cannot change to type %s: "+
			"disable it until its servers have stopped, or give the new group another ID",
			spec.ID, g.Type, spec.Type)
	}
	for _, other := range s.groups {
		if other != g && !other.Deleted && other.clashesWith(spec) {
			return refuse(Conflict, "the name %s is taken by the %s group %s", spec.DisplayName(), other.Type, other.ID)
		}
	}
	return s.checkNamedHost(spec)
}

func (s *step) configureGroup(spec GroupSpec) {
	var before []VariantChoice
	if g := s.groups[spec.ID]; g != nil && !g.Deleted && sameJSON(g.GroupSpec, spec) {
		return
	} else if g != nil {
		before = g.Variants
	}
	s.apart()
	s.emit(&GroupConfigured{spec})
	s.followSpecification(s.groups[spec.ID], before)
}

// followSpecification applies a group's new specification to its rollouts, and has its servers, sessions and tickets
// settled again. It is given the variants that the group had before.
func (s *step) followSpecification(g *Group, before []VariantChoice) {
	s.reviseReleases(g, before)
	s.touchMembersAndTickets(g)
}

func (s *step) touchMembersAndTickets(g *Group) {
	delete(s.searches, g.ID)
	for i := range byID(g.pool.members) {
		s.touch(refTo(KindInstance, i.ID))
		s.touch(refTo(kindRoster, i.ID))
		ifPresent(s.sessions[i.Session], s.touchWithTickets)
	}
	for session := range g.queue.waiting.all {
		s.touchWithTickets(session)
	}
	for size := range g.queue.bySize {
		for t := range g.queue.bySize[size].all {
			if !g.Enabled || size > g.Matchmaking.LargestParty() || len(t.Absences)+len(t.Variants) > 0 || g.Matchmaking.Ranked() {
				s.touch(refTo(KindTicket, t.ID))
			}
		}
	}
}

func (s *step) touchWithTickets(session *Session) {
	s.touch(refTo(KindSession, session.ID))
	for _, m := range session.Members {
		s.touch(refTo(KindTicket, m.Ticket))
	}
}

// definition is what an event holds whole.
type definition interface {
	GroupSpec | Variant | BlueprintSpec | []Layer
}

func checkSize[T definition](value T) error {
	if size := len(encode(value)); size > definitionLimit {
		return fmt.Errorf("it takes %d bytes to describe, and the limit is %d", size, definitionLimit)
	}
	return nil
}

// sameJSON compares by JSON, as the log stores it, so a nil list can equal an empty one.
func sameJSON[T definition](a, b T) bool { return bytes.Equal(encode(a), encode(b)) }

func encode[T definition](value T) []byte {
	encoded, _ := json.Marshal(value) // these types hold nothing that can fail, once they are checked
	return encoded
}
