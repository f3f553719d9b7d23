package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"reflect"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/labstack/echo/v4"

	v0 "spawner/api/v0"
	"spawner/api/wire"
	"spawner/controller"
	"spawner/controller/backups"
	"spawner/controller/fair"
	"spawner/controller/installation"
	"spawner/domain"
	"spawner/internal/bus"
	"spawner/internal/disk"
	"spawner/projections"
)

func invalid(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusBadRequest, wire.CodeValidation, format, args...)
}

func unauthorized(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusUnauthorized, wire.CodeUnauthorized, format, args...)
}

func forbidden(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusForbidden, wire.CodeForbidden, format, args...)
}

func notFound(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusNotFound, wire.CodeNotFound, format, args...)
}

func conflict(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusConflict, wire.CodeConflict, format, args...)
}

func late(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusRequestTimeout, wire.CodeLate, format, args...)
}

func unavailable(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusServiceUnavailable, wire.CodeUnavailable, format, args...)
}

func stale(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusConflict, wire.CodeStale, format, args...)
}

func unconfirmed(format string, args ...any) *wire.Error {
	return wire.Errorf(http.StatusConflict, wire.CodeUnconfirmed, format, args...)
}

var replyToRefusal = map[domain.RefusalKind]func(string, ...any) *wire.Error{
	domain.Invalid: invalid, domain.Conflict: conflict, domain.NotFound: notFound, domain.Forbidden: forbidden,
	domain.Stale: stale, domain.Unconfirmed: unconfirmed, domain.Late: late,
}

func isRefusal(err error, kind domain.RefusalKind) bool {
	refusal, refused := errors.AsType[*domain.Refusal](err)
	return refused && refusal.Kind == kind
}

func (s *service) replyWithError(err error, c echo.Context) {
	if c.Response().Committed {
		return
	}
	if isWrongAddress(err, c.Request()) && s.serveWrongAddress(c) == nil {
		return
	}
	reply := s.explainError(err, c)
	if isV0(c.Request().URL.Path) {
		_ = c.JSON(reply.Status, v0.Error{Error: reply.Message})
		return
	}
	_ = c.JSON(reply.Status, reply) // it fails only if the caller has gone
}

// explainError is [service.explain] for an HTTP request.
func (s *service) explainError(err error, c echo.Context) *wire.Error {
	id := c.Response().Header().Get(wire.HeaderRequest)
	switch request := c.Request(); {
	case errors.Is(err, echo.ErrNotFound):
		err = notFound("no route has the path %.200q; /swagger/index.html lists them", request.URL.Path)
	case errors.Is(err, echo.ErrMethodNotAllowed):
		err = wire.Errorf(http.StatusMethodNotAllowed, wire.CodeInvalid, "%.200q does not take %.20s", request.URL.Path, request.Method)
	}
	reply := s.explain(err, id, c.Path())
	if reply.Status == http.StatusServiceUnavailable || reply.Status == http.StatusTooManyRequests {
		c.Response().Header().Set(echo.HeaderRetryAfter, "1")
	}
	return reply
}

// explain counts an error, logs it if it is ours, and returns what the caller is told.
func (s *service) explain(err error, id, route string) *wire.Error {
	reply := translate(err)
	if reply == nil {
		s.Logger.Error("a request failed", "request", id, "route", route, "error", err)
		reply = wire.Errorf(http.StatusInternalServerError, wire.CodeInternal,
			"something went wrong; the controller's log has the cause under this request's ID")
	}
	reply.RequestID = id
	s.requests.errors.WithLabelValues(string(reply.Code)).Inc()
	return reply
}

// translate returns nil for an error that the caller can do nothing about.
func translate(err error) *wire.Error {
	if reply, ok := errors.AsType[*wire.Error](err); ok {
		return reply
	}
	if refusal, ok := errors.AsType[*domain.Refusal](err); ok {
		reply := replyToRefusal[refusal.Kind]("%s", refusal.Message)
		reply.Denial = refusal.Denial
		return reply
	}
	switch {
	case errors.Is(err, projections.ErrNoAssignment):
		return wire.Errorf(http.StatusNotFound, wire.CodeNoAssignment, "%v", err)
	case errors.Is(err, projections.ErrNotFound), errors.Is(err, installation.ErrNotFound):
		return notFound("%v", err)
	case errors.Is(err, installation.ErrExists), errors.Is(err, installation.ErrLogGrew), errors.Is(err, installation.ErrHostID):
		return conflict("%v", err)
	case errors.Is(err, installation.ErrUnknownHost), errors.Is(err, installation.ErrInvitation),
		errors.Is(err, installation.ErrUnknownSecret), errors.Is(err, installation.ErrExpired),
		errors.Is(err, installation.ErrLoggedOut), errors.Is(err, installation.ErrLoginLink):
		return unauthorized("%v", err)
	case errors.Is(err, controller.ErrNotLoaded), errors.Is(err, controller.ErrCutOff), errors.Is(err, backups.ErrAway),
		errors.Is(err, controller.ErrDiskFull), errors.Is(err, fair.ErrOverShare):
		return unavailable("%v", err)
	case errors.Is(err, disk.ErrFull): // no 5xx, which a client would try again
		return wire.Errorf(http.StatusConflict, wire.CodeDiskFull, "on the controller, %v", err)
	case errors.Is(err, projections.ErrBadCursor):
		return invalid("%v", err)
	case errors.Is(err, controller.ErrBusy), errors.Is(err, controller.ErrUnavailable), errors.Is(err, context.Canceled):
		return unavailable("%v; retry with the same X-Request-ID, and the request takes effect once", err)
	case errors.Is(err, bus.ErrAway):
		return unavailable("%v", bus.ErrAway)
	case databaseIsFull(err):
		return unavailable("the database's disk is full")
	case errors.Is(err, projections.ErrBehind), databaseIsAway(err):
		return unavailable("the database cannot be read just now")
	}
	return nil
}

func databaseIsFull(err error) bool {
	const diskFull = "53100"
	said, answered := errors.AsType[*pgconn.PgError](err)
	return answered && said.Code == diskFull
}

func databaseIsAway(err error) bool {
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[net.Error](err)
	said, answered := errors.AsType[*pgconn.PgError](err)
	const operatorIntervention = "57"
	return refused || broken || errors.Is(err, io.ErrUnexpectedEOF) || answered && strings.HasPrefix(said.Code, operatorIntervention)
}

func explainBody(err error) error {
	if excess, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return wire.Errorf(http.StatusRequestEntityTooLarge, wire.CodeInvalid, "the body is larger than %d bytes", excess.Limit)
	}
	return wire.Errorf(http.StatusBadRequest, wire.CodeInvalid, "the body did not arrive whole: %v", err)
}

// embeddedName matches the names of Go's embedded structs in a field's path, which the JSON does not have.
var embeddedName = regexp.MustCompile(`\b[A-Z]\w*\.`)

// explainJSON words a decoder's error for someone who does not read Go.
func explainJSON(err error) error {
	if err == nil {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return wire.Errorf(http.StatusBadRequest, wire.CodeInvalid, "the body is not JSON: %v at byte %d", syntax, syntax.Offset)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return invalid("%v", err)
	}
	if mismatch.Field == "" {
		return invalid("the body must be a JSON object, not %.80s", mismatch.Value)
	}
	return invalid("%s must be %s, not %.80s", embeddedName.ReplaceAllString(mismatch.Field, ""), describeJSON(mismatch.Type), mismatch.Value)
}

func describeJSON(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeJSON(t.Elem())
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.String, reflect.Array: // an array is a UUID
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
