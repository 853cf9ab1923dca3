// Package source holds the plain values that a provider's adapter and the rest of the worker exchange.
package source

import (
	"bytes"
	"encoding/hex"
	"errors"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
)

// ID is a provider's identifier of a scope, Project, user or role. The zero ID names nothing.
type ID [16]byte

var errID = errors.New("not a UUID")

// ParseID takes a UUID in either letter case, with or without hyphens. Its error leaves the text out.
func ParseID(text string) (ID, error) {
	var id ID
	err := id.UnmarshalText([]byte(text))
	return id, err
}

// String is 32 lower-case hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Compare orders IDs as their text sorts.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// IsZero reports whether the ID is absent.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText gives what String does.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText takes what ParseID does.
func (id *ID) UnmarshalText(text []byte) error {
	parsed, err := uuid.ParseBytes(text)
	if err != nil || len(text) > 36 {
		return errID
	}
	*id = ID(parsed)
	return nil
}

// Instance names one installation of a provider.
type Instance struct {
	Provider, Name string
}

// Roster's roles.
const (
	Administrator = "project-administrator"
	Developer     = "developer"
)

// Role is one of Roster's roles, or else the provider's name of a role that maps to none.
type Role struct {
	Name      string
	Supported bool
}

// Project is what a provider says of a Project, apart from its team.
type Project struct {
	ID, Scope ID
	Name      string
	Removed   bool
}

// MaxGrants is the longest team that is worth reading. The owner's own limit, which counts fewer rows, is lower.
const MaxGrants = 2048

// User is a provider's user.
type User struct {
	ID       ID
	Username string
}

// Terms say what a grant gives and for how long.
type Terms struct {
	Role Role
	// Expires is in UTC, so that equal terms compare equal. Zero means never.
	Expires time.Time
}

// Grant is one row of a Project's team.
type Grant struct {
	User User
	Terms
}

// Holding is a grant seen from its user.
type Holding struct {
	Project ID
	Terms
}

// Binding says which Party a user is. It is zero for a user who has no established binding.
type Binding struct {
	Party        uuid.UUID
	ID, Revision uint64
}

// Invitation is a pending invitation.
type Invitation struct {
	// ID is derived one-way from the provider's, which is a credential.
	ID      uuid.UUID
	Email   string
	Role    Role
	Expires time.Time
}

// Priority orders requests to the provider. Lower goes first.
type Priority int

// The priorities.
const (
	// Urgent is for notices, the reads that follow them, and outage probes.
	Urgent Priority = iota
	// Interactive is for reads on behalf of a person. They get a quarter of the budget at most.
	Interactive
	// Bulk is for surveys.
	Bulk
	// Routine is for renewals, retries and first reads.
	Routine

	// Priorities is how many there are.
	Priorities
)

// Job is the piece of work on whose behalf requests are made.
type Job struct {
	Priority Priority
	// Requests counts them.
	Requests atomic.Uint32
}

// Reach is something that the provider's token must be able to see.
type Reach int

// What a token can be asked to prove.
const (
	// ReachTeams is whole teams of the Projects that the token sees.
	ReachTeams Reach = iota
	// ReachProjects is ReachTeams and every Project of the scope. It vouches for an absence.
	ReachProjects
	// ReachInvitations is ReachTeams and every invitation to those Projects.
	ReachInvitations
)

// Hint is what a webhook is about: a Project, a user, something unreadable or, when zero, nothing that we mirror.
type Hint struct {
	Project ID
	// MayBeNew says that the provider may not have committed the Project yet.
	MayBeNew bool
	User     ID
	// Malformed says why, in our words.
	Malformed string
}
