package wire

import "spawner/domain"

// DiffedFiles is how many of the changed files that are small enough get a diff in a plan.
const DiffedFiles = 100

// AppliedFile is a file or directory of a network.
type AppliedFile struct {
	Directory  bool            `json:"directory,omitempty"`
	Checksum   domain.Checksum `json:"checksum,omitempty"`
	Size       int64           `json:"size,omitempty"`
	Executable bool            `json:"executable,omitempty"`
	// Text, in a request, is the content of a small file, and stands for its checksum, its size and its upload.
	Text *string `json:"text,omitempty"`
}

// AppliedFiles maps paths, such as groups/lobby.yml, to what is there. In a [FileEdit], null deletes, and a folder with all in it.
type AppliedFiles map[string]*AppliedFile

// FileEdit changes a network's files.
type FileEdit struct {
	// Basis is the latest apply that the caller knows of, or zero if there is none.
	Basis domain.ApplyNumber `json:"basis"`
	// Restore, if set, is the earlier apply whose files take the place of the basis's.
	Restore domain.ApplyNumber `json:"restore,omitempty"`
	// Revert, if set, is the apply whose changes are taken back. Those of later ones stay.
	Revert domain.ApplyNumber `json:"revert,omitempty"`
	Files  AppliedFiles       `json:"files,omitempty"`
	// Seen is given by an editor. A change to a path that no longer has this version would undo somebody's work.
	Seen Versions `json:"seen,omitzero"`
	// Origin is the tree of the apply that the edited copy was taken from. The edit may build on others' changes up to that one.
	Origin domain.Checksum `json:"origin,omitzero"`
}

// Versions has the checksum of each file or folder, which is empty for one that does not exist.
type Versions map[string]domain.Checksum

// FileCheck is what is wrong with an edit. Warnings do not keep it from being applied.
type FileCheck struct {
	Problems []FileProblem `json:"problems"`
	Warnings []FileProblem `json:"warnings,omitempty"`
}

// FileProblem is a mistake. It has a file and a line, if it lies in one.
type FileProblem struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

// Review is the dashboard's own drawing of an edit's plan.
type Review struct {
	HTML string `json:"html"`
}

// PlanRequest asks what an edit would do.
type PlanRequest struct {
	FileEdit
	// Configuration is what the files resolve to. A caller who gives it need not upload anything first.
	Configuration *domain.Configuration `json:"configuration,omitempty"`
}

// ApplyRequest is an edit, with the harm that its caller agrees to.
type ApplyRequest struct {
	FileEdit
	// Undo lets it undo the changes of other credentials.
	Undo bool `json:"undo,omitempty"`
	// Remove lists the groups that it may disable although they have servers.
	Remove []domain.GroupID `json:"remove,omitempty"`
}

// ApplyPlan is what an edit would do.
type ApplyPlan struct {
	Files  []FileChange          `json:"files"`
	Groups []domain.GroupPreview `json:"groups"`
	// Undoes lists the applies of other credentials, each with those of its changes that the edit would undo.
	Undoes []domain.Provenance `json:"undoes,omitempty"`
	// Lacking lists the contents to upload first.
	Lacking []domain.Checksum `json:"lacking,omitempty"`
}

// FileChange is one file that differs from the latest apply's.
type FileChange struct {
	Path   string         `json:"path"`
	Change FileChangeKind `json:"change" enum:"ADDED,EDITED,REMOVED"`
	// Diff has the hunks of a unified diff, if the file is small and text.
	Diff string `json:"diff,omitempty"`
}

// FileChangeKind says what becomes of a file.
type FileChangeKind string

// The changes to a file.
const (
	FileAdded   FileChangeKind = "ADDED"
	FileEdited  FileChangeKind = "EDITED"
	FileRemoved FileChangeKind = "REMOVED"
)
