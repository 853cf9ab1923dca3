package projects

import (
	"context"
	"fmt"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/http-edge/internal/party"
)

// Owner is a client of the project owner. Its reads give party.ErrNotCurrent as well as this package's errors.
type Owner struct {
	client *broker.Client
}

// NewOwner makes a client.
func NewOwner(client *broker.Client) *Owner { return &Owner{client: client} }

// List gives a page of at most limit Projects that the Party may view.
func (o *Owner) List(ctx context.Context, who party.Identity, limit uint32, cursor string) (Page, error) {
	reply, err := projectv1.ListMyProjects.Call(ctx, o.client,
		&projectv1.ListMyProjectsRequest{PartyId: who.ID, AuthVersion: who.AuthVersion, Limit: limit, Cursor: cursor})
	if cursor != "" && broker.CodeOf(err) == broker.InvalidArgument {
		return Page{}, ErrBadCursor
	}
	if err != nil {
		return Page{}, failure(err)
	}
	return pageOf(reply, limit)
}

// Project gives one Project with the Party's capabilities.
func (o *Owner) Project(ctx context.Context, who party.Identity, projectID string) (Project, error) {
	reply, err := projectv1.GetMyProject.Call(ctx, o.client,
		&projectv1.GetMyProjectRequest{ProjectId: projectID, PartyId: who.ID, AuthVersion: who.AuthVersion})
	if err != nil {
		return Project{}, projectFailure(err)
	}
	return projectOf(reply, projectID)
}

// Members gives a Project's team with names. An owner without that query is a failure: nothing stands in for it.
func (o *Owner) Members(ctx context.Context, who party.Identity, projectID string) (Members, error) {
	reply, err := projectv1.GetProjectMemberDetails.Call(ctx, o.client,
		&projectv1.GetProjectMemberDetailsRequest{ProjectId: projectID, PartyId: who.ID, AuthVersion: who.AuthVersion})
	if err != nil {
		return Members{}, projectFailure(err)
	}
	return membersOf(reply, projectID)
}

// Invitations gives a Project's pending invitations.
func (o *Owner) Invitations(ctx context.Context, who party.Identity, projectID string) (Invitations, error) {
	reply, err := projectv1.ListProjectInvitations.Call(ctx, o.client,
		&projectv1.ListProjectInvitationsRequest{ProjectId: projectID, PartyId: who.ID, AuthVersion: who.AuthVersion})
	if err != nil {
		return Invitations{}, projectFailure(err)
	}
	return invitationsOf(reply, projectID)
}

// Require gives the Project revision at which the Party holds the capability, or ErrHidden.
func (o *Owner) Require(ctx context.Context, who party.Identity, projectID, capability string) (revision uint64, err error) {
	reply, err := projectv1.CheckProjectCapability.Call(ctx, o.client,
		&projectv1.CheckProjectCapabilityRequest{ProjectId: projectID, PartyId: who.ID, AuthVersion: &who.AuthVersion, Capability: capability})
	if err != nil {
		return 0, projectFailure(err)
	}
	return revisionOf(reply, who)
}

// projectFailure is failure for a read of one Project, the only kind that can be refused.
func projectFailure(err error) error {
	if code := broker.CodeOf(err); code == broker.Denied || code == broker.NotFound {
		return ErrHidden
	}
	return failure(err)
}

func failure(err error) error {
	switch broker.CodeOf(err) {
	case broker.Unauthenticated:
		return party.ErrNotCurrent
	case broker.StaleAuthority:
		return ErrStale
	}
	return fmt.Errorf("ask the owner: %w", err)
}
