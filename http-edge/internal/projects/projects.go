// Package projects reads Projects from their owner, and passes on only the replies that keep the contract.
package projects

import (
	"errors"
	"time"
)

// Any other error means that the owner gave no usable answer.
var (
	// ErrHidden is both an unknown Project and a read that is not allowed, so that nothing can tell them apart.
	ErrHidden    = errors.New("the Project is unknown or the read is not allowed")
	ErrStale     = errors.New("the Project's authority is stale or changing")
	ErrBadCursor = errors.New("the cursor is not one that the owner gave")
)

// The capabilities that guard the members and invitations reads.
const (
	View         = "project.view"
	ManageAccess = "project.access.manage"
)

// Summary is a Project as one Party sees it.
type Summary struct {
	ProjectID string   `json:"project_id"`
	Name      string   `json:"name"`
	Roles     []string `json:"roles"`
	Revision  uint64   `json:"revision"`
}

// Page is part of a Party's Projects.
type Page struct {
	Items []Summary `json:"items"`
	// NextCursor is nil on the last page.
	NextCursor *string `json:"next_cursor"`
}

// Project is a Summary with what the Party may do there.
type Project struct {
	Summary
	Capabilities []string `json:"capabilities"`
}

// Members is a Project's team.
type Members struct {
	ProjectID          string   `json:"project_id"`
	Revision           uint64   `json:"revision"`
	Items              []Member `json:"items"`
	PendingMemberCount uint32   `json:"pending_member_count"`
	MembershipComplete bool     `json:"membership_complete"`
}

// Member is one Party with its roles merged.
type Member struct {
	PartyID              string   `json:"party_id"`
	Roles                []string `json:"roles"`
	AssertedName         *string  `json:"asserted_name"`
	AssertedNameRevision *uint64  `json:"asserted_name_revision"`
}

// Invitations is all of a Project's pending invitations.
type Invitations struct {
	ProjectID       string       `json:"project_id"`
	ProjectRevision uint64       `json:"project_revision"`
	ReadAt          time.Time    `json:"read_at"`
	Items           []Invitation `json:"items"`
}

// Invitation is one pending invitation. Its email must stay out of logs.
type Invitation struct {
	InvitationID   string    `json:"invitation_id"`
	RecipientEmail string    `json:"recipient_email"`
	Roles          []string  `json:"roles"`
	State          string    `json:"state"`
	ExpiresAt      time.Time `json:"expires_at"`
}
