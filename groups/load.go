// Package groups loads and checks the group files of a network directory.
// The files beside this one are the groups of the example network.
package groups

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// Directory is where a network directory keeps its group files.
const Directory = "groups"

// Names that start otherwise are hidden, or are an editor's lock or backup.
var fileName = regexp.MustCompile(`(?i)^[^.#~].*\.ya?ml$`)

// Notepad adds an ending, which Windows then hides.
var savedAsText = regexp.MustCompile(`(?i)^[^.#~].*\.ya?ml\.txt$`)

// IsFile reports whether an entry of the [Directory] is a group's file.
func IsFile(entry fs.DirEntry) bool { return !entry.IsDir() && fileName.MatchString(entry.Name()) }

// Resolver returns the checksum of a variant that a group refers to. If there
// is no such variant, it fails the reference.
type Resolver func(id domain.VariantID, reference *yamlfile.Value) domain.Checksum

// Load reads every group of a network directory, in the order of their IDs.
// The result means something only if no problems were added.
func Load(network fs.FS, resolve Resolver, problems *yamlfile.Problems) []domain.GroupSpec {
	entries, err := fs.ReadDir(network, Directory)
	if err != nil {
		problems.Add(Directory, err)
	}
	specs := []domain.GroupSpec{}
	fileOf := make(map[domain.GroupID]string)
	for _, entry := range entries {
		if !IsFile(entry) {
			continue
		}
		file := yamlfile.Read(network, path.Join(Directory, entry.Name()), problems)
		spec, id := readFile(file, resolve)
		if other, taken := fileOf[spec.ID]; taken {
			id.Fail("%q is also the ID of the group in %s", spec.ID, other)
			continue
		}
		fileOf[spec.ID] = spec.File
		specs = append(specs, spec)
	}
	slices.SortFunc(specs, func(a, b domain.GroupSpec) int { return cmp.Compare(a.ID, b.ID) })
	return specs
}

// ReadFile reads one group, without resolving its variants.
func ReadFile(network fs.FS, name string) (domain.GroupSpec, error) {
	var problems yamlfile.Problems
	spec, _ := readFile(yamlfile.Read(network, name, &problems), resolveNothing)
	return spec, problems.Err()
}

func resolveNothing(domain.VariantID, *yamlfile.Value) domain.Checksum { return "" }

// Ignored names the files that look like a group's, and that [Load] does not read.
func Ignored(network fs.FS) (warnings []string) {
	_ = fs.WalkDir(network, Directory, func(name string, entry fs.DirEntry, err error) error { // Load tells what is unreadable
		switch {
		case err != nil:
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir():
		case path.Dir(name) != Directory && fileName.MatchString(entry.Name()):
			warnings = append(warnings, name+" is not loaded, since it is in a subfolder; move it to "+Directory+"/ to use it")
		case savedAsText.MatchString(entry.Name()):
			warnings = append(warnings, name+" is not loaded, since its name ends in .txt; rename it to use it")
		}
		return nil
	})
	return warnings
}

// Schema returns the JSON Schema of a group file.
func Schema() []byte {
	return yamlfile.Schema("Spawner group", func(file *yamlfile.Value) { readFile(file, resolveNothing) })
}
