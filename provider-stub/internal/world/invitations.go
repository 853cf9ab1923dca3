package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The states of an invitation that the stub sets by itself.
const (
	Pending  = "pending"
	Canceled = "canceled"
	Expired  = "expired"
)

// InvitationStates lists every state that Waldur knows.
var InvitationStates = []string{Pending, "project", "requested", "rejected", "accepted", Canceled, Expired}

const (
	invitationLifetime = Instant(7 * 24 * time.Hour / time.Microsecond)
	maxInvitations     = 10_000 // in one command
)

// Invitation offers a role in a Project to an address. It stays pending past Expires until the
// daily job runs.
type Invitation struct {
	ID       ID
	Project  *Project
	Customer *Customer // as it was at creation
	Role     *Role
	Email    string
	State    string
	Created  Instant
	Expires  Instant
}

func (i *Invitation) open() bool {
	return i.State == Pending || i.State == "project" || i.State == "requested"
}

// Terms are what can be chosen about an invitation. Zero fields keep their present or default value.
type Terms struct {
	Email, Role, State string
	Expires            Instant
}

func (t Terms) or(other Terms) Terms {
	return Terms{cmp.Or(t.Email, other.Email), cmp.Or(t.Role, other.Role), cmp.Or(t.State, other.State), cmp.Or(t.Expires, other.Expires)}
}

func (t Terms) check() error {
	if !slices.Contains(InvitationStates, t.State) {
		return fmt.Errorf("%w: state must be one of %s", ErrInvalid, strings.Join(InvitationStates, ", "))
	}
	return errors.Join(checkText("email", t.Email), checkText("role", t.Role))
}

// NewInvitationIDs returns the UUIDs for a call of [Invite].
func NewInvitationIDs(count int) ([]ID, error) {
	if err := CheckRange("count", count, 1, maxInvitations); err != nil {
		return nil, err
	}
	ids := make([]ID, count)
	for i := range ids {
		ids[i] = NewID()
	}
	return ids, nil
}

// Invite adds one invitation for each ID. Waldur has no event for that.
func Invite(project ID, ids []ID, terms Terms) Command {
	return onLiveProject(project, func(s *State, p *Project, now Instant) (Plan, error) {
		defaults := func() Terms {
			return Terms{fmt.Sprintf("invitee-%d@example.invalid", len(p.Invitations)), Member, Pending, now + invitationLifetime}
		}
		if err := terms.or(defaults()).check(); err != nil {
			return Plan{}, err
		}
		return Plan{apply: func() {
			for _, id := range ids {
				invitation := &Invitation{ID: id, Project: p, Customer: p.Customer, Created: now}
				s.setTerms(invitation, terms.or(defaults()))
				s.addInvitation(invitation)
			}
		}}, nil
	})
}

// EditInvitation changes the terms of an invitation.
func EditInvitation(id ID, changes Terms) Command {
	return func(s *State, _ Instant) (Plan, error) {
		at := slices.IndexFunc(s.Invitations, func(i *Invitation) bool { return i.ID == id })
		if at < 0 {
			return Plan{}, fmt.Errorf("%w: no such invitation", ErrNotFound)
		}
		i := s.Invitations[at]
		terms := changes.or(Terms{i.Email, i.Role.Name, i.State, i.Expires})
		if err := terms.check(); err != nil {
			return Plan{}, err
		}
		return Plan{apply: func() { s.setTerms(i, terms) }}, nil
	}
}

func (s *State) setTerms(i *Invitation, t Terms) {
	i.Email, i.Role, i.State, i.Expires = t.Email, s.ensureRole(t.Role), t.State, t.Expires
}

func (s *State) addInvitation(i *Invitation) {
	s.Invitations = append(s.Invitations, i)
	i.Project.Invitations = append(i.Project.Invitations, i)
}
