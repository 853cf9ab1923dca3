// Package worker is the owner's client of the source worker.
package worker

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/sourcev1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
)

// Client asks any worker.
type Client struct {
	Broker *broker.Client
}

// PendingInvitations asks about exactly the provider tuple and scope on the Project's record.
func (c Client) PendingInvitations(ctx context.Context, head project.Head) ([]access.Invitation, error) {
	source := head.Enrolment.Source
	reply, err := sourcev1.ListInvitations.Call(ctx, c.Broker, &sourcev1.ListInvitationsRequest{
		ProjectId:  head.ID.String(),
		Provider:   source.Provider,
		Instance:   source.Instance,
		Scope:      source.Scope,
		ExternalId: head.ExternalID,
	})
	if err != nil {
		return nil, fmt.Errorf("read the invitations of project %s: %w", head.ID, err)
	}
	invitations := make([]access.Invitation, len(reply.Items))
	for i, item := range reply.Items {
		role, err := project.ParseRole(item.GetRole())
		if err != nil || uuid.Validate(item.GetInvitationId()) != nil || item.GetRecipientEmail() == "" || !item.GetExpiresAt().IsValid() {
			return nil, errors.New("the worker sent a malformed invitation")
		}
		invitations[i] = access.Invitation{ID: item.InvitationId, Email: item.RecipientEmail, Role: role, ExpiresAt: item.ExpiresAt.AsTime()}
	}
	return invitations, nil
}
