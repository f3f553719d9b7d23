package domain

import (
	"fmt"
	"iter"
	"strings"
)

// filesNamed bounds the names in [ChangedFiles].
const filesNamed = 20

// ChangedFiles names the first few, and counts the rest.
type ChangedFiles struct {
	Files     []string `json:"files,omitempty"`
	MoreFiles int      `json:"moreFiles,omitzero"`
}

// NameFiles keeps as many of the paths as an event has room for.
func NameFiles(paths []string) ChangedFiles {
	named := ChangedFiles{MoreFiles: max(0, len(paths)-filesNamed)}
	for _, path := range paths[:len(paths)-named.MoreFiles] {
		named.Files = append(named.Files, cleanText(path, 200))
	}
	return named
}

// Brief names the first three.
func (c ChangedFiles) Brief() string {
	shown := c.Files[:min(3, len(c.Files))]
	switch more := len(c.Files) - len(shown) + c.MoreFiles; {
	case len(shown) == 0:
		return "no file"
	case more == 0:
		return strings.Join(shown, ", ")
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
}

// Provenance is the apply that brought a variant's content, with what it changed in the variant's layers. It is zero
// if that apply came without its files.
type Provenance struct {
	Apply ApplyNumber `json:"apply"`
	By    Actor       `json:"by"`
	At    Time        `json:"at"`
	ChangedFiles
}

func (o Provenance) String() string {
	if o.By == Files {
		o.By = "a controller's files"
	}
	switch {
	case o.Apply == 0:
		return ""
	case len(o.Files) == 0:
		return fmt.Sprintf("apply %d by %s", o.Apply, o.By)
	default:
		return fmt.Sprintf("apply %d by %s, which changed %s", o.Apply, o.By, o.Brief())
	}
}

// AppliedVariants returns the content that the group files name, by ID.
func (s *State) AppliedVariants() map[VariantID]*Variant {
	applied := map[VariantID]*Variant{}
	for _, g := range s.groups {
		for _, choice := range g.Variants {
			if g.File != "" {
				applied[choice.ID] = s.variants[choice.Checksum]
			}
		}
	}
	return applied
}

// Variants returns every content that is known, by checksum.
func (s *State) Variants() iter.Seq[*Variant] { return byID(s.variants) }

// defineVariants credits an apply with the content that it changes, and gives each content a revision of its own, by
// which its servers are told from others. That is the file's revision if it is higher than all before, or else the next.
func (s *step) defineVariants(variants []Variant, apply Apply) {
	applied, highest := s.AppliedVariants(), s.highestRevisions()
	for _, v := range variants {
		known := s.variants[v.Checksum]
		if v.Revision = max(v.Revision, highest[v.ID]+1); known != nil {
			v.Revision = known.Revision
		}
		switch {
		case known != nil && (known == applied[v.ID] || apply.Number == 0):
			v.Origin = known.Origin
		case apply.Number == 0:
			v.Origin = Provenance{}
		default:
			v.Origin.Apply, v.Origin.By, v.Origin.At = apply.Number, apply.By, apply.At
		}
		s.defineVariant(v)
		highest[v.ID] = max(highest[v.ID], v.Revision)
	}
}

func (s *State) highestRevisions() map[VariantID]int {
	highest := map[VariantID]int{}
	for _, v := range s.variants {
		highest[v.ID] = max(highest[v.ID], v.Revision)
	}
	return highest
}
