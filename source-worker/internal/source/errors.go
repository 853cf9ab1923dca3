package source

import "errors"

// The ways in which a provider fails a read. An error that wraps one is in our words, never the provider's.
var (
	// ErrUnavailable is no answer or a passing one, even after a few tries.
	ErrUnavailable = errors.New("the provider gave no usable answer")
	// ErrRejected means that the token is not accepted at all.
	ErrRejected = errors.New("the provider rejects the token")
	// ErrWeakened means that the token is accepted, but its answers may leave things out.
	ErrWeakened = errors.New("the token does not reach the whole scope")
	// ErrNotFound may also mean hidden, unless the token's reach is proved afterwards.
	ErrNotFound = errors.New("not found at the provider")
	// ErrDenied is an explicit refusal.
	ErrDenied = errors.New("denied by the provider")
	// ErrMalformed is an answer that breaks the provider's own contract or one of our limits.
	ErrMalformed = errors.New("the provider's answer is malformed")
	// ErrUnstable means that the data changed while it was read. Reading again may succeed.
	ErrUnstable = errors.New("the data changed during the read")
	// ErrTooMany is a list that is longer than the caller can use.
	ErrTooMany = errors.New("the list is too long")
	// ErrForeign means that something belongs to a scope other than the one it was read for.
	ErrForeign = errors.New("it belongs to another scope")
)

// Absent reports whether err says that the thing asked for is missing or refused.
func Absent(err error) bool { return errors.Is(err, ErrNotFound) || errors.Is(err, ErrDenied) }
