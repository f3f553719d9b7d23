package manual

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"spawner/domain"
)

var repository = os.DirFS("../../..")

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	assert.Empty(t, brokenLinks(t, repository))
}

func TestBrokenLinksAreFound(t *testing.T) {
	tree := fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#javas-heap-1) [b](docs/a.md#host_disk_low) [c](docs) [d](https://example.com/x.md)\n" +
			"`[code](no.md)` [gone](docs/gone.md) ![picture](gone.png) [by name][n]\n\n[n]: docs/a.md#nowhere\n")},
		"docs/a.md": {Data: []byte("# Java's heap\n# Java's heap\n# `HOST_DISK_LOW`\n```sh\n# comment\n```\n" +
			"| A |\n|---|\n| [up](../README.md) [here](#javas-heap) [no heading](#comment) |\n")},
		"main.go":        {Data: []byte("// docs/a.md#javas-heap, docs/a.md#gone, docs/old.md. https://example.com/docs/theirs.md")},
		"target/copy.md": {Data: []byte("[built](gone.md)")},
	}
	assert.ElementsMatch(t, []string{
		"README.md: docs/gone.md", "README.md: gone.png", "README.md: docs/a.md#nowhere", "docs/a.md: #comment",
		"main.go: docs/a.md#gone", "main.go: docs/old.md",
	}, brokenLinks(t, tree))
}

func TestTheIndexListsEveryPage(t *testing.T) {
	pages := pagesByPath(t, repository)
	for name := range pages {
		if link, inManual := strings.CutPrefix(name, "docs/"); inManual && link != "README.md" {
			assert.True(t, slices.Contains(pages["docs/README.md"].Links, link), "docs/README.md lacks %s", link)
		}
	}
}

func TestEveryKindOfIncidentHasItsRemedy(t *testing.T) {
	page := pagesByPath(t, repository)["docs/troubleshooting.md"]
	for _, kind := range domain.IncidentKinds() {
		assert.Contains(t, page.Anchors, strings.ToLower(string(kind)))
	}
}

// namedPage finds a page of the manual in code, in a message or in a comment.
var namedPage = regexp.MustCompile(`(?:^|[^\w/]|\.\./)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)

// brokenLinks checks the links of all Markdown files, and the pages that any source file names.
func brokenLinks(t *testing.T, tree fs.FS) []string {
	pages := pagesByPath(t, tree)
	var broken []string
	check := func(file, base, link string) {
		if !leadsSomewhere(tree, pages, base, link) {
			broken = append(broken, file+": "+link)
		}
	}
	findNamedPages := func(file, text string) {
		for _, match := range namedPage.FindAllStringSubmatch(text, -1) {
			check(file, ".", match[1])
		}
	}
	for name, page := range pages {
		for _, link := range page.Links {
			check(name, name, link)
		}
		findNamedPages(name, strings.Join(page.Code, "\n"))
	}
	sources := []string{"", ".go", ".java", ".js", ".html", ".json", ".yml", ".toml", ".xml", ".properties", ".service", ".sql", ".txt"}
	require.NoError(t, WalkSources(tree, sources, func(name string, content []byte) {
		if name != "internal/testkit/manual/links_test.go" { // its examples are broken on purpose
			findNamedPages(name, string(content))
		}
	}))
	return broken
}

func leadsSomewhere(tree fs.FS, pages map[string]Page, from, link string) bool {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err == nil // other sites are not ours to test
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if address.Fragment != "" {
		return slices.Contains(pages[target].Anchors, address.Fragment)
	}
	_, err = fs.Stat(tree, target)
	return err == nil
}

func pagesByPath(t *testing.T, tree fs.FS) map[string]Page {
	pages, err := Pages(tree)
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	byPath := map[string]Page{}
	for _, page := range pages {
		byPath[page.Path] = page
	}
	return byPath
}
