package api

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/domain"
)

// tag groups routes in the document.
type tag string

const (
	tagQueue    tag = "Queue"
	tagGames    tag = "Game servers"
	tagProxies  tag = "Proxies"
	tagPlayers  tag = "Players"
	tagRatings  tag = "Ratings"
	tagOperator tag = "Network"
	tagHistory  tag = "History"
	tagHosts    tag = "Hosts"
	tagWorlds   tag = "Worlds"

	tagDashboard      tag = "Dashboard"
	tagConfiguration  tag = "Configuration"
	tagCredentials    tag = "Credentials"
	tagAdministration tag = "Administration"
)

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

// The types of these schemas live in packages that know nothing of OpenAPI.
type (
	timeSchema      struct{}
	playerSchema    struct{}
	eventTypeSchema struct{}
	objectSchema    struct{}
)

func (objectSchema) Schema(huma.Registry) *huma.Schema { return &huma.Schema{Type: huma.TypeObject} }

func (timeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "date-time"}
}

func (playerSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "uuid"}
}

func (eventTypeSchema) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, eventType := range wire.GameEventTypes {
		schema.Enum = append(schema.Enum, eventType)
	}
	return schema
}

// nameSchema keeps the shapes of /v0 apart from others of the same name.
func nameSchema(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.PkgPath() == reflect.TypeFor[v0.Error]().PkgPath() {
		return "V0" + t.Name()
	}
	return huma.DefaultSchemaNamer(t, hint)
}

func (s *service) describeRoutes() *huma.OpenAPI {
	document := newDocument(string(s.Settings.Version))
	for _, describe := range s.descriptions {
		describe(document)
	}
	return document
}

func newDocument(version string) *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", nameSchema)
	schemas.RegisterTypeAlias(reflect.TypeFor[domain.Time](), reflect.TypeFor[timeSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[domain.PlayerID](), reflect.TypeFor[playerSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[wire.GameEventType](), reflect.TypeFor[eventTypeSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[domain.Properties](), reflect.TypeFor[objectSchema]())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "Spawner", Version: version},
		Components: &huma.Components{
			Schemas: schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{
				"network":       {Type: "apiKey", In: "header", Name: wire.HeaderNetwork},
				"secret":        {Type: "apiKey", In: "header", Name: wire.HeaderSecret},
				"server":        {Type: "http", Scheme: "bearer", Description: "A server's SPAWNER_TOKEN."},
				"host":          {Type: "http", Scheme: "basic", Description: "An agent's network.host and secret."},
				"administrator": {Type: "http", Scheme: "bearer", Description: "The installation's SPAWNER_ADMIN_TOKEN."},
			},
		},
	}
}

// security has no default case, so that the linter misses no level of access.
func (a access) security() []map[string][]string {
	operator := map[string][]string{"network": {}, "secret": {}}
	switch a {
	case operators, operatorsOnly, viewers, proxies, networkSecretOnly:
		return []map[string][]string{operator}
	case anyServer, ownServer:
		return []map[string][]string{operator, {"server": {}}}
	case administrators:
		return []map[string][]string{{"administrator": {}}}
	case agents:
		return []map[string][]string{{"host": {}}}
	case anybody, controllers:
		return nil
	}
	panic("no security scheme for access level " + strconv.Itoa(int(a)))
}

func describe[In, Out any](document *huma.OpenAPI, method, path string, r route) {
	operation := &huma.Operation{
		Method: method, Path: path, OperationID: r.name, Summary: r.summary, Tags: []string{string(r.tag)}, Security: r.access.security(),
		Responses: map[string]*huma.Response{
			strconv.Itoa(r.status): {Description: http.StatusText(r.status), Content: content[Out](document)},
			"default":              {Description: "An error that names its cause.", Content: content[wire.Error](document)},
		},
	}
	if isV0(path) {
		operation.Responses["default"].Content = content[v0.Error](document)
	}
	if body := content[In](document); body != nil {
		operation.RequestBody = &huma.RequestBody{Required: true, Content: body}
	}
	text := &huma.Schema{Type: huma.TypeString}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: text})
	}
	for _, p := range r.query {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: p.name, In: "query", Description: p.description, Schema: text})
	}
	document.AddOperation(operation)
	for _, schema := range document.Components.Schemas.Map() {
		schema.AdditionalProperties = nil // both sides take fields that they do not know
	}
}

func content[T any](document *huma.OpenAPI) map[string]*huma.MediaType {
	media, t := echo.MIMEApplicationJSON, reflect.TypeFor[T]()
	switch body := any(*new(T)).(type) {
	case none:
		return nil
	case file:
		return map[string]*huma.MediaType{echo.MIMEOctetStream: {}}
	case preEncoded:
		t = body.documented()
	case interface{ documented() reflect.Type }:
		media, t = eventStream, body.documented()
	}
	return map[string]*huma.MediaType{media: {Schema: document.Components.Schemas.Schema(t, true, "")}}
}
