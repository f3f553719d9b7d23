package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"
	"github.com/prometheus/client_golang/prometheus"

	"spawner/api/wire"
	"spawner/controller"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/fastjson"
	"spawner/projections"
)

const bodyLimit = 1 << 20

// route describes an operation, for both the router and the OpenAPI document.
type route struct {
	// pattern is a method and a path below the prefix, with {parameters}.
	pattern string
	prefix  string // empty means [wire.Prefix]
	name    string
	tag     tag
	summary string
	access  access
	// Moderators and builders read what viewers do. These open a route to them beyond that.
	moderators bool
	builders   scope
	status     int // of success; zero means 200
	query      []parameter
	// bodyLimit replaces the usual one.
	bodyLimit int64
}

// parameter is an optional part of a query string.
type parameter struct{ name, description string }

// none is the body of a request or reply that has none.
type none struct{}

// encoded is a T that is JSON already, or that its handler reads itself.
type encoded[T any] json.RawMessage

func (e encoded[T]) bytes() []byte          { return e }
func (encoded[T]) documented() reflect.Type { return reflect.TypeFor[T]() }

func (e *encoded[T]) UnmarshalJSON(body []byte) error {
	*e = bytes.Clone(body)
	return nil
}

type preEncoded interface {
	bytes() []byte
	documented() reflect.Type
}

// file is a body of bytes, which the handler itself reads or writes.
type file struct{}

// handle adds a route whose request and reply have the types In and Out.
func handle[In, Out any](s *service, r route, handler func(*call, In) (Out, error)) {
	method, path, _ := strings.Cut(r.pattern, " ")
	r.status, r.bodyLimit = cmp.Or(r.status, http.StatusOK), cmp.Or(r.bodyLimit, bodyLimit)
	path = cmp.Or(r.prefix, wire.Prefix) + path
	if r.access != controllers {
		s.descriptions = append(s.descriptions, func(document *huma.OpenAPI) { describe[In, Out](document, method, path, r) })
	}
	takesJSON := reflect.TypeFor[In]() != reflect.TypeFor[none]() && reflect.TypeFor[In]() != reflect.TypeFor[file]()
	if _, streams := any(*new(Out)).(streamed); !streams && (r.access == operators || r.access == viewers) {
		read := handler
		handler = func(c *call, in In) (Out, error) {
			return withSearchSlot(c, func() (Out, error) { return read(c, in) })
		}
	}
	handler = concealing(handler)
	seconds := s.requests.seconds.WithLabelValues(r.name)
	s.echo.Add(method, strings.NewReplacer("{", ":", "}", "").Replace(path), func(context echo.Context) error {
		c := &call{Context: context, service: s, route: &r, status: r.status, began: time.Now(), seconds: seconds}
		defer c.end()
		if err := r.access.admit(c); err != nil {
			return err
		}
		if err := c.takeShare(); err != nil {
			return err
		}
		if err := c.countRequest(); err != nil {
			return err
		}
		var in In
		if takesJSON {
			if err := c.readBody(&in, r.bodyLimit); err != nil {
				return err
			}
		}
		out, err := handler(c, in)
		if err != nil || c.upgraded {
			return err
		}
		return c.reply(out)
	})
}

// call is one admitted request.
type call struct {
	echo.Context
	service *service
	route   *route
	network *controller.Network
	actor   domain.Actor
	// credential is set for a network's secret or key.
	credential *installation.Credential
	// login is set for a browser.
	login  string
	status int

	began   time.Time
	seconds prometheus.Observer
	// counted says that it counts among its caller's open requests, and upgraded that its connection outlasts its handler.
	counted, upgraded bool
	// planning says that its command is only to be tried out.
	planning bool
}

func (c *call) end() {
	if !c.upgraded {
		c.uncountRequest()
	}
	c.seconds.Observe(time.Since(c.began).Seconds())
}

func (c *call) context() context.Context { return c.Request().Context() }

// untilClosing returns the context for a request that may wait long. It also ends when [call.whenClosing] says so.
func (c *call) untilClosing() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(c.context())
	stop := c.whenClosing(cancel)
	if c.login != "" {
		go func() {
			defer cancel()
			c.service.awaitLogout(ctx, c.network.ID, c.login)
		}()
	}
	return ctx, func() {
		stop()
		cancel()
	}
}

// whenClosing calls end when the controller stops or is cut off, when the network is no longer served, and when the
// request's credential is revoked.
func (c *call) whenClosing(end func()) (stop func()) {
	stops := []func() bool{context.AfterFunc(c.service.closing, end)}
	if c.network != nil {
		stops = append(stops, context.AfterFunc(c.network.Served, end), context.AfterFunc(c.service.Replica.InTouch(), end))
	}
	if c.credential != nil {
		stops = append(stops, context.AfterFunc(c.credential.Valid, end))
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
	}
}

// decide runs a command in the caller's name.
func decide[R any](c *call, command domain.Command[R]) (R, error) {
	if c.planning {
		return *new(R), foresee(c, command)
	}
	header := c.Request().Header
	request := domain.Request{Actor: c.actor, ID: domain.RequestID(header.Get(wire.HeaderRequest)), Retry: len(header[wire.HeaderRetry]) > 0}
	if text := header.Get(wire.HeaderAge); text != "" {
		age, err := parseNumber(wire.HeaderAge, text, 0, math.MaxInt64/int64(domain.Millisecond))
		if err != nil {
			return *new(R), err
		}
		request.Age = domain.Duration(age) * domain.Millisecond
	}
	if text := header.Get(wire.HeaderDeadline); text != "" {
		deadline, err := parseNumber(wire.HeaderDeadline, text, 1, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli())
		if err != nil {
			return *new(R), err
		}
		request.Deadline = domain.Time(deadline)
	}
	return controller.Do(c.context(), c.network.Gateway, request, command)
}

// view reads the state once it has every committed write.
func view[T any](c *call, read func(*domain.State) (T, error)) (result T, err error) {
	if err := c.awaitHead(); err != nil {
		return result, err
	}
	return projections.Read(c.network.Follower, read)
}

// awaitOwnWrites keeps a bridge from reading anything older than a reply that it has had from this replica.
func (c *call) awaitOwnWrites() error { return c.network.Follower.AwaitExpected(c.context()) }

// subject returns a path parameter, or on a /v0 route the query parameter that stands in its place.
func (c *call) subject(inPath, inQuery string) string {
	if isV0(c.Path()) {
		return c.QueryParam(inQuery)
	}
	return c.param(inPath)
}

// param returns a path parameter. Echo leaves it escaped only where that matters to routing.
func (c *call) param(name string) string {
	value := c.Param(name)
	if c.Request().URL.RawPath != "" {
		value, _ = url.PathUnescape(value) // net/http has refused what would fail
	}
	return value
}

func (c *call) player() (domain.PlayerID, error) {
	player, err := domain.ParsePlayerID(c.param("playerId"))
	if err != nil {
		return player, invalid("playerId: %v", err)
	}
	return player, nil
}

// number reads an optional query parameter.
func (c *call) number(name string, fallback, least, most int64) (int64, error) {
	text := c.QueryParam(name)
	if text == "" {
		return fallback, nil
	}
	return parseNumber(name, text, least, most)
}

func parseNumber(name, text string, least, most int64) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < least || number > most {
		return 0, invalid("%s must be a whole number from %d to %d, not %.80q", name, least, most, text)
	}
	return number, nil
}

func (c *call) flag(name string) (bool, error) {
	text := c.QueryParam(name)
	set, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		return false, invalid("%s must be true or false, not %.80q", name, text)
	}
	return set, nil
}

func (c *call) readBody(into any, limit int64) error {
	buffer := bodies.Get().(*bytes.Buffer)
	defer recycle(buffer)
	if _, err := buffer.ReadFrom(c.body(limit)); err != nil {
		return explainBody(err)
	}
	if err := decodeBody(buffer.Bytes(), into); err != nil {
		return err
	}
	if c.route != nil && c.route.prefix == "" && c.service.Replica.Outdated() {
		return checkUnderstood(buffer.Bytes(), into)
	}
	return nil
}

// checkUnderstood sends a request on to the next controller, if this one would drop a field that a newer one may know.
func checkUnderstood(body []byte, like any) error {
	err := fastjson.UnmarshalStrictly(body, reflect.New(reflect.TypeOf(like).Elem()).Interface())
	if !errors.Is(err, fastjson.ErrUnknownName) {
		return nil
	}
	return unavailable("this controller runs an older release, and does not know every field of the request; ask a newer one")
}

// decodeBody takes unknown fields, so that a newer bridge works with an older controller.
func decodeBody(body []byte, into any) error {
	body = bytes.TrimPrefix(body, []byte("\ufeff")) // as files saved on Windows begin
	if !utf8.Valid(body) {
		// The decoder replaces invalid UTF-8, which could make two different party IDs equal.
		return wire.Errorf(http.StatusBadRequest, wire.CodeInvalid, "the body is not UTF-8")
	}
	if err := checkListItems(body); err != nil {
		return err
	}
	return explainJSON(fastjson.UnmarshalAnyCase(body, into))
}

var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func recycle(body *bytes.Buffer) {
	const usualSize = 128 << 10 // the roster of a proxy with 2,000 players fits
	if body.Cap() <= usualSize {
		body.Reset()
		bodies.Put(body)
	}
}

var jsonContent = []string{echo.MIMEApplicationJSON}

func (c *call) reply(out any) error {
	switch out := out.(type) {
	case none:
		return c.NoContent(c.status)
	case preEncoded:
		return c.JSONBlob(c.status, out.bytes())
	}
	if c.Response().Committed {
		return nil
	}
	c.Response().Header()[echo.HeaderContentType] = jsonContent
	c.Response().WriteHeader(c.status)
	return json.NewEncoder(c.Response()).Encode(out)
}

// identifyRequest gives every reply a request ID. An ID that is generated here is not
// passed to the owner, because the client cannot send it with a retry.
func identifyRequest(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		id := c.Request().Header[wire.HeaderRequest]
		if len(id) == 0 {
			id = []string{strconv.FormatUint(rand.Uint64(), 36)}
		}
		c.Response().Header()[wire.HeaderRequest] = id[:1]
		// Forwarding to the owner replaces invalid UTF-8, which could make two different values equal.
		if !utf8.ValidString(c.Request().URL.Path) || !utf8.ValidString(id[0]) {
			return invalid("the path and the request ID must be UTF-8")
		}
		return next(c)
	}
}
