package access

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"roster.internal/project-owner/internal/project"
)

const (
	maxInvitations = 256
	// Each read costs provider requests, so one Party gets a small share of them.
	readsPerSecond, readBurst = 10, 20
	maxReadDelay              = 500 * time.Millisecond
	trackedParties            = 10_000
)

// Invitation is an offer of a role that the provider calls pending.
type Invitation struct {
	ID    string
	Email string
	// Role is zero when the provider's role is not supported.
	Role      project.Roles
	ExpiresAt time.Time
}

// InvitationSource reads all of a Project's pending invitations from its provider, or fails.
type InvitationSource interface {
	PendingInvitations(ctx context.Context, head project.Head) ([]Invitation, error)
}

// InvitationList is every invitation that was open at ReadAt.
type InvitationList struct {
	Revision project.Revision
	ReadAt   time.Time
	Items    []Invitation
}

// Invitations lets a Project's administrators read its invitations. It stores nothing of them.
type Invitations struct {
	checker *Checker
	source  InvitationSource
	limits  *lru.Cache[project.PartyID, *rate.Limiter]
}

// NewInvitations guards source with checker.
func NewInvitations(checker *Checker, source InvitationSource) *Invitations {
	limits, _ := lru.New[project.PartyID, *rate.Limiter](trackedParties) // Fails only for a size below one.
	return &Invitations{checker: checker, source: source, limits: limits}
}

// List gives the whole list or an error, never a part.
func (i *Invitations) List(ctx context.Context, session Session, id project.ID) (InvitationList, error) {
	question := session.asks(id, project.ManageAccess)
	wayIn, err := i.checker.require(ctx, i.checker.plain, question)
	if err != nil {
		return InvitationList{}, err
	}
	for range 2 {
		if err := i.awaitTurn(ctx, session.Party); err != nil {
			return InvitationList{}, err
		}
		pending, readErr := i.source.PendingInvitations(ctx, wayIn.Standing.Head)

		// Check again even after a failure: someone removed meanwhile gets the same answer as any outsider.
		wayOut, err := i.checker.require(ctx, i.checker.plain, question)
		if err = cmp.Or(err, readErr); err != nil {
			return InvitationList{}, err
		}
		if wayOut.Standing.Revision == wayIn.Standing.Revision && wayOut.Standing.Enrolment == wayIn.Standing.Enrolment {
			return openAt(i.checker.clock.Now(), pending, wayOut.Standing)
		}
		wayIn = wayOut
	}
	return InvitationList{}, errChanging
}

func (i *Invitations) awaitTurn(ctx context.Context, party project.PartyID) error {
	limiter := rate.NewLimiter(readsPerSecond, readBurst)
	if known, ok, _ := i.limits.PeekOrAdd(party, limiter); ok {
		limiter = known
	}
	ctx, cancel := context.WithTimeout(ctx, maxReadDelay)
	defer cancel()
	if limiter.Wait(ctx) != nil {
		return project.Errorf(project.Unavailable, "this Party reads invitations more than %d times a second", readsPerSecond)
	}
	return nil
}

func openAt(now time.Time, pending []Invitation, standing *project.Standing) (InvitationList, error) {
	open := slices.DeleteFunc(pending, func(invitation Invitation) bool { return !invitation.ExpiresAt.After(now) })
	if len(open) > maxInvitations {
		return InvitationList{}, fmt.Errorf("project %s has %d open invitations, over the limit of %d", standing.ID, len(open), maxInvitations)
	}
	if slices.ContainsFunc(open, func(invitation Invitation) bool { return invitation.Role == 0 }) {
		return InvitationList{}, fmt.Errorf("project %s has an open invitation to a role that is not mapped", standing.ID)
	}
	slices.SortFunc(open, func(a, b Invitation) int { return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), cmp.Compare(a.ID, b.ID)) })
	return InvitationList{Revision: standing.Revision, ReadAt: now, Items: open}, nil
}
