package domain

import (
	"fmt"
	"slices"
)

// TemplateFile is a file that a stack of layers gives a world, or all the terrain of one level.
type TemplateFile struct {
	Path       string   `json:"path"`
	Hash       Checksum `json:"hash"`
	Executable bool     `json:"executable,omitempty"`
	Terrain    bool     `json:"terrain,omitempty"`
	Downloaded bool     `json:"downloaded,omitempty"`
}

// LeftFile is a path in which a world does not follow its template.
type LeftFile struct {
	Path   string     `json:"path"`
	Reason LeftReason `json:"reason"`
}

// LeftReason says why a world keeps what it has.
type LeftReason string

// The reasons to leave a file.
const (
	LeftChanged      LeftReason = "CHANGED"
	LeftUnknown      LeftReason = "UNKNOWN_ORIGIN"
	LeftDropped      LeftReason = "DROPPED" // the template no longer has it, and the server has changed it
	LeftTerrain      LeftReason = "TERRAIN"
	LeftOtherVersion LeftReason = "OTHER_VERSION"
)

func (f LeftFile) String() string {
	switch f.Reason {
	case LeftChanged:
		return f.Path + " stays, since the server has changed it"
	case LeftDropped:
		return f.Path + " is not removed, since the server has changed it"
	case LeftTerrain:
		return f.Path + " keeps its own terrain"
	case LeftOtherVersion:
		return f.Path + " is not added, since the world has its own version of that jar"
	default:
		return f.Path + " stays, since it did not come from the template"
	}
}

// WithoutFilledIn drops the files that are written anew at each start, whoever has changed them.
func (v Variant) WithoutFilledIn(left []LeftFile) []LeftFile {
	return slices.DeleteFunc(left, func(file LeftFile) bool { return slices.Contains(v.FillIn, file.Path) })
}

// LeftFiles is the first of the paths in which a running server's world does not follow its template.
type LeftFiles struct {
	Files []LeftFile `json:"files"`
	More  int        `json:"more,omitempty"`
}

const (
	leftFilesLimit = 20
	leftPathLimit  = 200
)

// ListLeft bounds a list for reports and for the log. It is nil if no file is left.
func ListLeft(files []LeftFile, more int) *LeftFiles {
	if len(files) == 0 {
		return nil
	}
	listed := &LeftFiles{More: max(more, 0) + max(len(files)-leftFilesLimit, 0)}
	for _, file := range files[:min(len(files), leftFilesLimit)] {
		listed.Files = append(listed.Files, LeftFile{cleanText(file.Path, leftPathLimit), LeftReason(cleanText(string(file.Reason), 32))})
	}
	return listed
}

// Clauses tells of each file.
func (l *LeftFiles) Clauses() (clauses []string) {
	if l == nil {
		return nil
	}
	for _, file := range l.Files {
		clauses = append(clauses, file.String())
	}
	if l.More > 0 {
		clauses = append(clauses, fmt.Sprintf("%d more are left as they are", l.More))
	}
	return clauses
}

func (l *LeftFiles) bounded() *LeftFiles {
	if l == nil {
		return nil
	}
	return ListLeft(l.Files, l.More)
}
