package spawner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Cross-compiling takes minutes for each platform, and checking our code's types takes seconds.
func TestTheProgramTypeChecksForEveryOtherPlatform(t *testing.T) {
	files := token.NewFileSet()
	for _, platform := range []string{"linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64"} {
		checked := map[string]*types.Package{"unsafe": types.Unsafe}
		for _, p := range listPackages(t, platform) {
			if checked[p.ImportPath] != nil {
				continue
			}
			ours := strings.HasPrefix(p.ImportPath+"/", "spawner/")
			config := types.Config{IgnoreFuncBodies: !ours, Importer: importer{checked, p.ImportMap}, Error: func(err error) {
				assert.False(t, ours, "%s: %v", platform, err)
			}}
			checked[p.ImportPath], _ = config.Check(p.ImportPath, files, p.parse(t, files), nil) // Error has seen it
		}
		require.Contains(t, checked, "spawner/cmd/spawner")
	}
}

type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
}

// listPackages puts each package after those that it imports.
func listPackages(t *testing.T, platform string) (listed []listedPackage) {
	t.Helper()
	system, processor, _ := strings.Cut(platform, "/")
	list := exec.CommandContext(t.Context(), "go", "list", "-race=false", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap", "./cmd/spawner")
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), t.Output()
	output, err := list.Output()
	require.NoError(t, err, platform)
	for packages := json.NewDecoder(bytes.NewReader(output)); packages.More(); {
		listed = append(listed, listedPackage{})
		require.NoError(t, packages.Decode(&listed[len(listed)-1]))
	}
	return listed
}

func (p listedPackage) parse(t *testing.T, files *token.FileSet) (parsed []*ast.File) {
	t.Helper()
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		parsed = append(parsed, file)
	}
	return parsed
}

type importer struct {
	checked  map[string]*types.Package
	vendored map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	return i.checked[cmp.Or(i.vendored[path], path)], nil
}
