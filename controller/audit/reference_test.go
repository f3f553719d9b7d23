package audit

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"spawner/domain"
	"spawner/internal/testkit/golden"
)

func TestTheEventReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	fmt.Fprint(&page, "# Events\n\n<!-- Written by: go test ./controller/audit -run Reference -update -->\n\n",
		"`spawner events --json` and `GET /api/v1/events` give each event's body beside its position, time, actor and cause; ",
		"see [history](history.md#events). A field with `?` is left out when it is empty.\n\n| Type | It | Body |\n|---|---|---|\n")
	comments := typeComments(t)
	for _, eventType := range domain.EventTypes() {
		fact, _ := domain.NewFact(eventType)
		body := reflect.TypeOf(fact).Elem()
		meaning, documented := strings.CutPrefix(comments[body.Name()], body.Name()+" ")
		require.True(t, documented, "the comment of %s must begin with its name", body.Name())
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", eventType, meaning, strings.Join(fieldsOf(body), ", "))
	}
	golden.Assert(t, "../../docs/reference/events.md", page.String())
}

func TestAnEventsGoNameSpellsItsType(t *testing.T) {
	squeeze := strings.NewReplacer(".", "", "_", "")
	for _, eventType := range domain.EventTypes() {
		fact, _ := domain.NewFact(eventType)
		require.Equal(t, squeeze.Replace(string(eventType)), strings.ToLower(reflect.TypeOf(fact).Elem().Name()))
	}
}

func domainFiles(t *testing.T) (files []*ast.File) {
	paths, _ := filepath.Glob("../../domain/*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution|parser.ParseComments)
		require.NoError(t, err)
		files = append(files, file)
	}
	return files
}

func typeComments(t *testing.T) map[string]string {
	comments, unlink := map[string]string{}, strings.NewReplacer("[", "`", "]", "`")
	for _, file := range domainFiles(t) {
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				comments[group.Specs[0].(*ast.TypeSpec).Name.Name] = unlink.Replace(strings.Join(strings.Fields(group.Doc.Text()), " "))
			}
		}
	}
	return comments
}

func fieldsOf(body reflect.Type) (fields []string) {
	for _, field := range reflect.VisibleFields(body) {
		if name, options, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			fields = append(fields, "`"+name+when(options != "", "?")+"`")
		}
	}
	return fields
}
