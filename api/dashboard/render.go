// Package dashboard draws the operator's pages from the API's own documents. It
// reads nothing and decides nothing: its buttons call the API.
//
// Every page is whole HTML. A small script keeps it current, by merging in the
// content that the server pushes.
package dashboard

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"sync"
	"time"

	"spawner/api/wire"
	"spawner/domain"
)

//go:embed templates
var templateFiles embed.FS

// templatesFor holds the templates with and without buttons. They are parsed on first use, so other commands start faster.
var templatesFor = map[bool]func() *template.Template{true: parse(true), false: parse(false)}

func parse(mayAct bool) func() *template.Template {
	return sync.OnceValue(func() *template.Template {
		functions := template.FuncMap{"mayAct": func() bool { return mayAct }}
		return template.Must(template.New("").Funcs(templateFuncs).Funcs(functions).ParseFS(templateFiles, "templates/*.html"))
	})
}

func execute[T any](mayAct bool, name string, data T) ([]byte, error) {
	var out bytes.Buffer
	if err := templatesFor[mayAct]().ExecuteTemplate(&out, name, data); err != nil {
		return nil, fmt.Errorf("draw the page: %w", err)
	}
	return out.Bytes(), nil
}

// View is what one page shows.
type View interface{ heading() heading }

type heading struct {
	template, title string
	// section is the path of the entry in the menu that leads to it.
	section string
	past    bool
}

// Content is the part of a page that changes.
type Content struct {
	Title string        `json:"title"`
	HTML  template.HTML `json:"html"`
	// Still says that it shows the past, and so needs no updates.
	Still bool `json:"still,omitempty"`
}

// RenderContent renders a view, with its buttons if mayAct.
func RenderContent(view View, mayAct bool) (Content, error) {
	html, err := execute(mayAct, view.heading().template, view)
	return Content{view.heading().title + " · Spawner", template.HTML(html), view.heading().past}, err
}

// Frame is what surrounds every view.
type Frame struct {
	Network domain.NetworkID
	Actor   domain.Actor
	MayAct  bool
	CSRF    string
}

type menuEntry struct{ Path, Label string }

var menu = []menuEntry{
	{"./", "Overview"},
	{"groups", "Groups"},
	{"servers", "Servers"},
	{"persistent", "Persistent"},
	{"matches", "Matches"},
	{"queues", "Queues"},
	{"hosts", "Hosts"},
	{"incidents", "Incidents"},
	{"charts", "Charts"},
	{"events", "Events"},
}

// Render returns a whole document.
func (f Frame) Render(view View) ([]byte, error) {
	content, err := RenderContent(view, f.MayAct)
	if err != nil {
		return nil, err
	}
	return execute(f.MayAct, "frame", struct {
		Frame
		Content
		Base, Section string
		Menu          []menuEntry
		Now           domain.Time
	}{
		Frame: f, Content: content,
		Base: wire.DashboardPath(f.Network), Section: view.heading().section, Menu: menu, Now: domain.TimeOf(time.Now()),
	})
}

// Login is the form that takes a key.
type Login struct {
	Network domain.NetworkID
	// Next is the page that was asked for.
	Next    string
	Problem string
}

// Render returns a whole document.
func (l Login) Render() ([]byte, error) { return execute(false, "login", l) }

// Place is a page's address, below its network's. All that a page shows follows from it, so it can be shared.
type Place struct {
	Path  string
	Query url.Values
}

func (p Place) String() string {
	if len(p.Query) == 0 {
		return "./" + p.Path
	}
	return "./" + p.Path + "?" + p.Query.Encode()
}

// With returns the same place with one parameter changed, or left out if its value is empty.
func (p Place) With(name, value string) Place {
	query := url.Values{}
	maps.Copy(query, p.Query)
	if query.Del(name); value != "" {
		query.Set(name, value)
	}
	return Place{p.Path, query}
}
