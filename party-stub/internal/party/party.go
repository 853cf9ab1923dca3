// Package party holds the rules for people and for the provider users bound to them. It does no I/O.
package party

import (
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"
)

// The failures that a caller can act on.
var (
	ErrUnknownParty = errors.New("no such Party")
	ErrUnknownUser  = errors.New("no such provider user has been reported")
	ErrNotCurrent   = errors.New("the Party is not current at that auth version")
)

// ID is a Party's canonical UUID. The zero ID is nobody.
type ID [16]byte

func (id ID) String() string { return uuid.UUID(id).String() }

// Standing is what other services ask about a Party. One is held in memory for each Party in use, so it is small.
type Standing struct {
	Revision, AuthVersion, NameRevision uint32

	Eligible       bool
	PolicyAccepted bool
	// NameCurrent is false while the identity projection is pending or superseded.
	NameCurrent bool
	// Name is empty when the identity provider asserts none.
	Name string
	// Bindings are the established ones.
	Bindings []Binding
}

// ShowsName reports whether the name and its revision may be given out.
func (s *Standing) ShowsName() bool { return s.Eligible && s.NameCurrent }

// Record is a Party with the sign-in that it stands for.
type Record struct {
	ID ID
	Standing
	Login
	LastSignIn time.Time
}

// Login names an account at an identity provider.
type Login struct{ Issuer, Subject string }

// Identity is what one sign-in asserts.
type Identity struct {
	Login
	Name string
	// Username is the provider username that the Party lays claim to, or empty for none.
	Username string
}

// Projection is the state of what the identity provider has asserted about a Party.
type Projection string

// The states that an operator can set. A sign-in makes the projection current.
const (
	Pending    Projection = "pending"
	Superseded Projection = "superseded"
)

// SubjectClaim is the claim that names the account itself.
const SubjectClaim = "sub"

// Trust says whose word, in which claim, is taken for a provider username.
type Trust struct {
	// Issuer has no trailing slash.
	Issuer string
	Claim  string
}

// Identify reads the claims of a verified ID token.
func (t Trust) Identify(login Login, claims map[string]string) Identity {
	identity := Identity{Login: login, Name: strings.TrimSpace(strings.ReplaceAll(claims["name"], "\x00", ""))}
	username := claims[t.Claim]
	if t.Claim == SubjectClaim {
		username = login.Subject
	}
	// No provider username holds a NUL, and removing it would make the match inexact.
	if strings.TrimRight(login.Issuer, "/") == t.Issuer && !strings.Contains(username, "\x00") {
		identity.Username = username
	}
	return identity
}

// Summary shows how well provider usernames match sign-ins.
type Summary struct {
	Parties, PartiesWithBinding, PartiesOfOtherIssuers uint32

	Users map[State]uint32
}
