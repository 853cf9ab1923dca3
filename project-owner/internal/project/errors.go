package project

import (
	"errors"
	"fmt"
)

// Kind says why a request got no answer.
type Kind string

// The kinds. A denied capability check is an answer, not one of these.
const (
	Invalid Kind = "invalid_argument"
	// Unauthenticated means that the Party is not current at the auth version given.
	Unauthenticated Kind = "unauthenticated"
	// Denied means that the Party lacks the capability that a read needs.
	Denied   Kind = "denied"
	NotFound Kind = "not_found"
	Conflict Kind = "conflict"
	// Stale means that no evidence vouches for the Project now. It merits a retry.
	Stale Kind = "stale_authority"
	// Unavailable merits a retry.
	Unavailable Kind = "unavailable"
)

// Error is a failure that the caller may be told about. Any other error stays in the log.
type Error struct {
	Kind    Kind
	Message string
}

// Errorf makes an Error.
func Errorf(kind Kind, format string, args ...any) error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// KindOf gives the kind of err: none for nil, and Unavailable for an error that has no kind.
func KindOf(err error) Kind {
	if err == nil {
		return ""
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Kind
	}
	return Unavailable
}

// Failures that several packages report.
var (
	ErrUnknownProject = Errorf(NotFound, "no such Project")
	ErrUnknownSource  = Errorf(NotFound, "no such source is enrolled")
	ErrClaimLost      = Errorf(Conflict, "the claim has expired or been superseded")
)
