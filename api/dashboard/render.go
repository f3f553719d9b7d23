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

// parsed holds the templates by the rights whose buttons they draw. They are parsed on first use, so other commands start faster.
var parsed sync.Map

func templatesFor(rights wire.Rights) *template.Template {
	templates, known := parsed.Load(rights.String())
	if !known {
		functions := template.FuncMap{
			"mayAct": rights.Operates, "mayModerate": rights.Moderates, "mayBuild": rights.Builds, "mayEdit": rights.Edits,
		}
		templates = template.Must(template.New("").Funcs(templateFuncs).Funcs(functions).ParseFS(templateFiles, "templates/*.html"))
		parsed.Store(rights.String(), templates)
	}
	return templates.(*template.Template)
}

func execute[T any](rights wire.Rights, name string, data T) ([]byte, error) {
	var out bytes.Buffer
	if err := templatesFor(rights).ExecuteTemplate(&out, name, data); err != nil {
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

	section string
}

// RenderContent renders a view, with the buttons that the rights allow.
func RenderContent(view View, rights wire.Rights) (Content, error) {
	heading := view.heading()
	html, err := execute(rights, heading.template, view)
	return Content{heading.title + " · Spawner", template.HTML(html), heading.past, heading.section}, err
}

// Output is a piece of the output of the server that a page shows. It has one of its fields.
type Output struct {
	// Begins says that the lines which follow replace those so far.
	Begins  bool          `json:"begins,omitempty"`
	Line    *wire.LogLine `json:"line,omitempty"`
	Trouble string        `json:"trouble,omitempty"`
}

// Frame is what surrounds every view.
type Frame struct {
	Network domain.NetworkID
	Actor   domain.Actor
	Rights  wire.Rights
	CSRF    string
	// Search is what was searched for.
	Search string
}

type menuEntry struct{ Path, Label string }

var menu = []menuEntry{
	{"./", "Overview"},
	{"players", "Players"},
	{"groups", "Groups"},
	{"files", "Files"},
	{"servers", "Servers"},
	{"persistent", "Persistent"},
	{"matches", "Matches"},
	{"leaderboards", "Leaderboards"},
	{"queues", "Queues"},
	{"hosts", "Hosts"},
	{"incidents", "Incidents"},
	{"crashes", "Crashes"},
	{"schedules", "Schedules"},
	{"maintenance", "Maintenance"},
	{"charts", "Charts"},
	{"events", "Events"},
}

// Render returns a whole document.
func (f Frame) Render(content Content) ([]byte, error) {
	return execute(f.Rights, "frame", struct {
		Frame
		Content
		Base, Section string
		Menu          []menuEntry
		Now           domain.Time
	}{
		Frame: f, Content: content,
		Base: wire.DashboardPath(f.Network), Section: content.section, Menu: menu, Now: domain.TimeOf(time.Now()),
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
func (l Login) Render() ([]byte, error) { return execute(wire.Rights{}, "login", l) }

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
