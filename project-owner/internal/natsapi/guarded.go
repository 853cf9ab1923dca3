package natsapi

import (
	"cmp"
	"context"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/wire"
)

var partyPage = pageSize{usual: 50, most: 100}

type listRequest interface {
	sessionRequest
	pageRequest
}

func (a *API) list(ctx context.Context, request listRequest) (access.Page, error) {
	session, sessionErr := parseSession(request)
	after, limit, pageErr := partyPage.parse(request)
	if err := cmp.Or(sessionErr, pageErr); err != nil {
		return access.Page{}, err
	}
	return a.Checker.List(ctx, session, after, limit)
}

func (a *API) listMyProjects(ctx context.Context, request *projectv1.ListMyProjectsRequest) (*projectv1.ListMyProjectsResponse, error) {
	page, err := a.list(ctx, request)
	if err != nil {
		return nil, err
	}
	return &projectv1.ListMyProjectsResponse{Items: together(page.Items, myProjectOf), NextCursor: textOrEmpty(page.Next)}, nil
}

func (a *API) listAudiences(ctx context.Context, request *projectv1.ListPartyProjectAudiencesRequest) (*projectv1.ListPartyProjectAudiencesResponse, error) {
	page, err := a.list(ctx, request)
	if err != nil {
		return nil, err
	}
	audiences := each(page.Items, func(answer access.Answer) *projectv1.Audience {
		return &projectv1.Audience{
			ProjectId:  answer.Standing.ID.String(),
			Revision:   uint64(answer.Standing.Revision),
			ValidUntil: wire.Time(answer.ValidUntil),
		}
	})
	return &projectv1.ListPartyProjectAudiencesResponse{Items: audiences, NextCursor: textOrEmpty(page.Next)}, nil
}

func (a *API) getMyProject(ctx context.Context, request *projectv1.GetMyProjectRequest) (*projectv1.GetMyProjectResponse, error) {
	session, id, err := parseGuarded(request)
	if err != nil {
		return nil, err
	}
	answer, err := a.Checker.Project(ctx, session, id)
	if err != nil {
		return nil, err
	}
	return &projectv1.GetMyProjectResponse{Project: myProjectOf(&answer, new(projectv1.MyProject)), Capabilities: answer.Roles.Capabilities()}, nil
}

func myProjectOf(answer *access.Answer, item *projectv1.MyProject) *projectv1.MyProject {
	*item = projectv1.MyProject{
		ProjectId: answer.Standing.ID.String(),
		Name:      &answer.Standing.Name,
		Roles:     answer.Roles.Names(),
		Revision:  uint64(answer.Standing.Revision),
	}
	return item
}

func (a *API) team(ctx context.Context, request guardedRequest, withNames bool) (access.Team, error) {
	session, id, err := parseGuarded(request)
	if err != nil {
		return access.Team{}, err
	}
	return a.Checker.Members(ctx, session, id, withNames)
}

func (a *API) getMembers(ctx context.Context, request *projectv1.GetProjectMembersRequest) (*projectv1.GetProjectMembersResponse, error) {
	team, err := a.team(ctx, request, false)
	if err != nil {
		return nil, err
	}
	return &projectv1.GetProjectMembersResponse{
		ProjectId: team.Project.String(),
		Revision:  uint64(team.Revision),
		Items: together(team.Members, func(member *project.Member, item *projectv1.Member) *projectv1.Member {
			item.PartyId, item.Roles = member.Party.String(), member.Roles.Names()
			return item
		}),
	}, nil
}

func (a *API) getMemberDetails(ctx context.Context, request *projectv1.GetProjectMemberDetailsRequest) (*projectv1.GetProjectMemberDetailsResponse, error) {
	team, err := a.team(ctx, request, true)
	if err != nil {
		return nil, err
	}
	return &projectv1.GetProjectMemberDetailsResponse{
		ProjectId:          team.Project.String(),
		Revision:           uint64(team.Revision),
		Items:              together(team.Members, memberDetailOf),
		PendingMemberCount: new(uint32(team.Pending)),
		MembershipComplete: new(team.Pending == 0),
	}, nil
}

type memberDetail struct {
	item projectv1.MemberDetail
	name projectv1.AssertedName
}

func memberDetailOf(member *project.Member, room *memberDetail) *projectv1.MemberDetail {
	room.name.Name = member.Name.Text
	if member.Name.Revision > 0 {
		room.name.Revision = &member.Name.Revision
	}
	room.item.PartyId, room.item.Roles, room.item.AssertedName = member.Party.String(), member.Roles.Names(), &room.name
	return &room.item
}

func (a *API) listInvitations(ctx context.Context, request *projectv1.ListProjectInvitationsRequest) (*projectv1.ListProjectInvitationsResponse, error) {
	session, id, err := parseGuarded(request)
	if err != nil {
		return nil, err
	}
	list, err := a.Invitations.List(ctx, session, id)
	if err != nil {
		return nil, err
	}
	return &projectv1.ListProjectInvitationsResponse{
		ProjectId:       id.String(),
		ProjectRevision: uint64(list.Revision),
		ReadAt:          wire.Time(list.ReadAt),
		Items: each(list.Items, func(invitation access.Invitation) *projectv1.Invitation {
			return &projectv1.Invitation{
				InvitationId:   invitation.ID,
				RecipientEmail: invitation.Email,
				Roles:          invitation.Role.Names(),
				State:          "pending",
				ExpiresAt:      wire.Time(invitation.ExpiresAt),
			}
		}),
	}, nil
}
