package broker

import (
	"errors"
	"fmt"

	"roster.internal/contracts/brokerv1"
)

// Code says what kind of failure a reply reports.
type Code string

// The codes. Only StaleAuthority and Unavailable merit a retry.
const (
	InvalidArgument Code = "invalid_argument"
	// Forbidden means that the calling service is not granted the operation.
	Forbidden Code = "forbidden"
	// Unauthenticated means that the Party is no longer current.
	Unauthenticated Code = "unauthenticated"
	// Denied means that the Party lacks the capability that a read needs.
	Denied         Code = "denied"
	NotFound       Code = "not_found"
	Conflict       Code = "conflict"
	StaleAuthority Code = "stale_authority"
	Unavailable    Code = "unavailable"
)

// Error is a request that got no answer. It never means "no".
type Error struct {
	Code    Code
	Message string
	// cause is set when the failure arose on the caller's side.
	cause error
}

// Errorf makes an Error whose message is fit to be sent to a caller.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Proto is the error's body on the wire.
func (e *Error) Proto() *brokerv1.Error {
	return &brokerv1.Error{Code: string(e.Code), Message: e.Message, Retryable: e.Retryable()}
}

// Retryable reports whether the same request may succeed later.
func (e *Error) Retryable() bool { return e.Code == StaleAuthority || e.Code == Unavailable }

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

func (e *Error) Unwrap() error { return e.cause }

// CodeOf gives the code of err: none for nil, and Unavailable for an error that has no code.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return Unavailable
}
