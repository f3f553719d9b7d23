// Package wire holds the shapes of the HTTP API, which the server, its OpenAPI
// document and the Go client share.
package wire

import (
	"fmt"

	"spawner/domain"
)

// Prefix begins the path of every route that needs credentials.
const Prefix = "/api/v1"

// LayersPath is where agents read template files.
const LayersPath = Prefix + "/layers"

// The headers of the API.
const (
	HeaderNetwork = "X-Network-Id"
	HeaderSecret  = "X-Network-Secret"
	// HeaderRequest names a request, so that a retry of it takes effect once.
	HeaderRequest = "X-Request-Id"
	// HeaderRetry marks every attempt but the first, so that no earlier one can take effect after it.
	HeaderRetry = "X-Request-Retry"
	// HeaderAge says how many milliseconds late a report is.
	HeaderAge = "X-Request-Age"
	// HeaderDeadline is the time, in milliseconds since 1970, after which a write must not take effect.
	HeaderDeadline = "X-Request-Deadline"
)

// ErrorCode classifies an [Error].
type ErrorCode string

// The codes of errors.
const (
	CodeValidation   ErrorCode = "VALIDATION_ERROR"
	CodeInvalid      ErrorCode = "INVALID_REQUEST"
	CodeUnauthorized ErrorCode = "UNAUTHORIZED"
	CodeForbidden    ErrorCode = "FORBIDDEN"
	CodeNotFound     ErrorCode = "NOT_FOUND"
	CodeNoAssignment ErrorCode = "NO_ASSIGNMENT"
	CodeNoFile       ErrorCode = "NO_FILE"
	CodeConflict     ErrorCode = "CONFLICT"
	CodeLate         ErrorCode = "DEADLINE_PASSED"
	CodeStale        ErrorCode = "STALE"
	CodeUnconfirmed  ErrorCode = "UNCONFIRMED"
	CodeDiskFull     ErrorCode = "DISK_FULL"
	CodeTooMany      ErrorCode = "TOO_MANY_REQUESTS"
	CodeUnavailable  ErrorCode = "UNAVAILABLE"
	CodeInternal     ErrorCode = "INTERNAL_ERROR"
)

// Error is the body of every reply that is no success.
type Error struct {
	Status    int       `json:"-"`
	Code      ErrorCode `json:"error"`
	Message   string    `json:"message"`
	RequestID string    `json:"requestId"`
	// Denial names what a player has run into, for a plugin that words it itself.
	Denial domain.Denial `json:"denial,omitempty"`
	// Accepted is false if a host's state refuses a drain or an activation, and otherwise absent.
	Accepted *bool `json:"accepted,omitempty"`
}

// Errorf returns an error with a formatted message.
func Errorf(status int, code ErrorCode, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Health is the reply of the health routes.
type Health struct {
	Status string `json:"status" enum:"UP,READY,NOT_READY"`
	// Troubles names what the controller finds wrong with itself, whether or not that keeps it from being ready.
	Troubles []domain.TroubleCause `json:"troubles,omitempty"`
}

// Accepted says that a request has been applied.
type Accepted struct {
	Accepted bool `json:"accepted"`
}
