// Package manual reads the project's Markdown files, for the tests that keep them true.
package manual

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

// Page is what can be checked of one Markdown file.
type Page struct {
	Path    string
	Anchors []string
	// Links are the destinations of links and images.
	Links []string
	// Code is the text of each code span and code block.
	Code []string
}

// Pages reads every Markdown file of a source tree.
func Pages(tree fs.FS) ([]Page, error) {
	var pages []Page
	err := WalkSources(tree, []string{".md"}, func(name string, content []byte) { pages = append(pages, parse(name, content)) })
	return pages, err
}

// generated names the directories that builds and runs leave in the tree.
var generated = []string{".git", ".spawner", "bin", "dist", "node_modules", "target"}

// WalkSources visits the files that have one of the extensions, where "" stands for none.
func WalkSources(tree fs.FS, extensions []string, visit func(name string, content []byte)) error {
	return fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(generated, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains(extensions, path.Ext(name)):
			return nil
		}
		content, err := fs.ReadFile(tree, name)
		if err == nil {
			visit(name, content)
		}
		return err
	})
}

func parse(name string, source []byte) Page {
	page := Page{Path: name}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // this visitor never fails
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Heading:
			page.addAnchor(textOf(node, source))
		case *ast.Link:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.Image:
			page.Links = append(page.Links, string(node.Destination))
		case *ast.CodeSpan:
			page.Code = append(page.Code, textOf(node, source))
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			page.Code = append(page.Code, string(node.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return page
}

func textOf(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	var whole strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		whole.WriteString(textOf(child, source))
	}
	return whole.String()
}

var punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)

// addAnchor names a heading as GitHub does, which unlike goldmark keeps underscores.
func (p *Page) addAnchor(heading string) {
	base := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := base
	for repeat := 1; slices.Contains(p.Anchors, anchor); repeat++ {
		anchor = fmt.Sprintf("%s-%d", base, repeat)
	}
	p.Anchors = append(p.Anchors, anchor)
}
