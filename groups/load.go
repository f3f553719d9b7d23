// Package groups loads and checks the group files of a network directory.
// The files beside this one are the groups of the example network.
package groups

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"slices"

	"spawner/domain"
	"spawner/internal/yamlfile"
)

// Directory is where a network directory keeps its group files.
const Directory = "groups"

// Names that start otherwise are hidden, or are an editor's lock or backup.
var fileName = regexp.MustCompile(`(?i)^[^.#~].*\.ya?ml$`)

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
		if entry.IsDir() || !fileName.MatchString(entry.Name()) {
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

// Schema returns the JSON Schema of a group file.
func Schema() []byte {
	return yamlfile.Schema("Spawner group", func(file *yamlfile.Value) {
		readFile(file, func(domain.VariantID, *yamlfile.Value) domain.Checksum { return "" })
	})
}
