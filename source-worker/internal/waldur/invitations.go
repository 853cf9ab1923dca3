package waldur

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"roster.internal/source-worker/internal/source"
)

const (
	// maxInvitationRows counts expired ones too, which Waldur lists as pending for a day or more.
	maxInvitationRows   = 3000
	maxInvitationPasses = 4
	maxEmail            = 320
)

// invitationRow never leaves this file: its UUID lets a stranger join the Project.
type invitationRow struct {
	UUID      source.ID `json:"uuid"`
	ScopeType string    `json:"scope_type"`
	Scope     source.ID `json:"scope_uuid"`
	Customer  source.ID `json:"customer_uuid"`
	RoleUUID  source.ID `json:"role"`
	RoleName  string    `json:"role_name"`
	Email     string    `json:"email"`
	State     string    `json:"state"`
	Expires   time.Time `json:"expires"`
}

func (i invitationRow) key() source.ID { return i.UUID }

func (i invitationRow) validate() error {
	if i.UUID.IsZero() || i.State == "" || i.Expires.IsZero() || !fits(i.Email, maxEmail) {
		return complaint("an invitation has no valid uuid, state, expires or email")
	}
	return nil
}

// Invitations reads all of a Project's pending invitations that expire after a given time.
// Their ids are derived within namespace. A weak token gets too few: the caller must check its reach.
func (c *Client) Invitations(ctx context.Context, job *source.Job, project source.Project, namespace uuid.UUID, after time.Time) ([]source.Invitation, error) {
	listed, err := c.steadyInvitations(ctx, job, project.ID)
	if err != nil {
		return nil, err
	}
	var invitations []source.Invitation
	for _, row := range listed {
		switch {
		case row.ScopeType != "project" || row.Scope != project.ID:
			return nil, fmt.Errorf("read invitations: a row is not the Project's: %w", source.ErrForeign)
		case row.State != "pending" || !row.Expires.After(after):
			continue
		case row.Customer != project.Scope:
			// It can still be accepted, so leaving it out would make a partial list.
			return nil, fmt.Errorf("read invitations: one names another customer, as after a move; cancel it and invite again: %w", source.ErrForeign)
		}
		invitations = append(invitations, source.Invitation{
			ID:      uuid.NewSHA1(namespace, row.UUID[:]),
			Email:   row.Email,
			Role:    c.roles.of(row.RoleName, row.RoleUUID),
			Expires: row.Expires.UTC(),
		})
	}
	return invitations, nil
}

// steadyInvitations takes a single page as it is, and a longer list only when two passes show the same rows.
func (c *Client) steadyInvitations(ctx context.Context, job *source.Job, project source.ID) ([]invitationRow, error) {
	// Filtering by customer would hide the invitations made before a move.
	query := url.Values{"scope": {c.origin + projectPath(project)}, "state": {"pending"}, "o": {"created"}}
	var earlier []invitationRow
	for range maxInvitationPasses {
		listed, pages, err := readWhole[invitationRow](ctx, c, job, request{invitationsEndpoint, "/api/user-invitations/", query}, maxInvitationRows)
		if err != nil && !errors.Is(err, source.ErrUnstable) {
			return nil, err
		}
		slices.SortFunc(listed, func(a, b invitationRow) int { return bytes.Compare(a.UUID[:], b.UUID[:]) })
		if pages == 1 || pages > 1 && slices.EqualFunc(listed, earlier, func(a, b invitationRow) bool { return a.UUID == b.UUID }) {
			return listed, nil
		}
		earlier = listed
	}
	return nil, fmt.Errorf("read invitations: %w", source.ErrUnstable)
}
