package acquire

import (
	"context"
	"fmt"
	"time"

	"github.com/google/uuid"

	"roster.internal/source-worker/internal/source"
)

const (
	maxInvitations = 1024
	// invitationSkew leaves the exact cut to the owner, whose clock decides.
	invitationSkew = time.Minute
)

// Locate asks the provider which scope a Project is in. It gives an error for which source.Absent holds only when
// the token is known to be good; any other error merits a retry.
func (w *Worker) Locate(ctx context.Context, id source.ID) (source.ID, error) {
	job, token := &source.Job{Priority: source.Urgent}, w.provider.TokenVersion()
	project, err := w.provider.Project(ctx, job, id)
	if !source.Absent(err) {
		return project.Scope, err
	}
	// A Project that only a scope's lock-out hides is then read, and that read fails with the true reason.
	if err := w.reachAnyScope(ctx); err != nil {
		return source.ID{}, err
	}
	if token != w.provider.TokenVersion() {
		return source.ID{}, errTokenReplaced
	}
	// Ask again, in case the token was weak a moment ago.
	project, err = w.provider.Project(ctx, job, id)
	return project.Scope, err
}

// Invitations gives all of a Project's pending invitations, or an error. Their ids are derived from projectID.
func (w *Worker) Invitations(ctx context.Context, projectID uuid.UUID, scope, external source.ID) ([]source.Invitation, error) {
	job, token := &source.Job{Priority: source.Interactive}, w.provider.TokenVersion()
	// The list is narrowed in silence, so the token is checked on both sides of it.
	if err := w.provider.CheckReach(ctx, job, scope, source.ReachInvitations); err != nil {
		return nil, err
	}
	invitations, err := w.provider.Invitations(ctx, job, source.Project{ID: external, Scope: scope}, projectID, w.clock.Now().Add(-invitationSkew))
	if err != nil {
		return nil, err
	}
	if len(invitations) > maxInvitations {
		return nil, fmt.Errorf("%w: over %d pending invitations", source.ErrTooMany, maxInvitations)
	}
	project, err := w.provider.Project(ctx, job, external)
	if err != nil {
		return nil, err
	}
	if project.Scope != scope {
		return nil, fmt.Errorf("the Project has moved: %w", source.ErrForeign)
	}
	if err := w.provider.CheckReach(ctx, job, scope, source.ReachInvitations); err != nil {
		return nil, err
	}
	if token != w.provider.TokenVersion() {
		return nil, errTokenReplaced
	}
	return invitations, nil
}

// Diagnose probes now. It also gives the scopes in which the token misses something, each with the reason.
func (w *Worker) Diagnose(ctx context.Context) (Outage, map[source.ID]string) {
	outage := w.gate.check(ctx)
	if outage.Cause == ProviderDown || outage.Cause == TokenRejected {
		return outage, nil
	}
	job, unreachable := &source.Job{Priority: source.Urgent}, map[source.ID]string{}
	for _, scope := range w.scopes.list() {
		err := ctx.Err()
		for _, reach := range []source.Reach{source.ReachProjects, source.ReachInvitations} {
			if err == nil {
				err = w.provider.CheckReach(ctx, job, scope, reach)
			}
		}
		if err != nil {
			unreachable[scope] = err.Error()
		}
	}
	return outage, unreachable
}
