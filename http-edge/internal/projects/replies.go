package projects

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"roster.internal/contracts/projectv1"
	"roster.internal/http-edge/internal/canonical"
	"roster.internal/http-edge/internal/party"
)

const maxItems = 256

// capabilities are those of the OpenAPI document.
var capabilities = []string{
	View, ManageAccess,
	"run.view", "run.create", "run.cancel",
	"workload.view", "workload.create", "workload.update", "workload.delete",
	"pipeline.view", "pipeline.create", "pipeline.update", "pipeline.delete", "pipeline.execute",
}

// invalid says which rule a reply broke. It takes no values, since a reply may hold names and emails.
func invalid(rule string) error { return errors.New("invalid reply from the owner: " + rule) }

func pageOf(reply *projectv1.ListMyProjectsResponse, limit uint32) (Page, error) {
	if len(reply.Items) > int(limit) {
		return Page{}, invalid("more Projects than the limit")
	}
	page := Page{Items: make([]Summary, len(reply.Items))}
	for i, item := range reply.Items {
		summary, err := summaryOf(item)
		if err != nil {
			return Page{}, err
		}
		if i > 0 && summary.ProjectID <= page.Items[i-1].ProjectID {
			return Page{}, invalid("Projects out of order")
		}
		page.Items[i] = summary
	}
	if reply.NextCursor != "" {
		page.NextCursor = &reply.NextCursor
	}
	return page, nil
}

func summaryOf(item *projectv1.MyProject) (Summary, error) {
	if !canonical.UUID(item.GetProjectId()) || item.Name == nil || item.Revision == 0 || !validRoles(item.Roles) {
		return Summary{}, invalid("a Project's id, name, revision or roles are absent or malformed")
	}
	return Summary{ProjectID: item.ProjectId, Name: *item.Name, Roles: item.Roles, Revision: item.Revision}, nil
}

func projectOf(reply *projectv1.GetMyProjectResponse, projectID string) (Project, error) {
	summary, err := summaryOf(reply.Project)
	if err != nil {
		return Project{}, err
	}
	if summary.ProjectID != projectID {
		return Project{}, invalid("it is about another Project")
	}
	if !slices.Contains(reply.Capabilities, View) {
		return Project{}, invalid("the capabilities lack " + View)
	}
	// The owner is upgraded first, so it may name a capability that this edge does not publish yet.
	held := slices.DeleteFunc(slices.Clone(capabilities), func(name string) bool { return !slices.Contains(reply.Capabilities, name) })
	return Project{Summary: summary, Capabilities: held}, nil
}

func membersOf(reply *projectv1.GetProjectMemberDetailsResponse, projectID string) (Members, error) {
	switch {
	case reply.ProjectId != projectID:
		return Members{}, invalid("it is about another Project")
	case reply.Revision == 0 || reply.PendingMemberCount == nil || reply.MembershipComplete == nil:
		return Members{}, invalid("revision, pending_member_count or membership_complete is absent")
	case *reply.MembershipComplete != (*reply.PendingMemberCount == 0):
		return Members{}, invalid("membership_complete contradicts pending_member_count")
	case int64(len(reply.Items))+int64(*reply.PendingMemberCount) > maxItems:
		return Members{}, invalid("more members than a Project can have")
	}
	items := make([]Member, len(reply.Items))
	for i, item := range reply.Items {
		name := item.AssertedName
		switch {
		case !canonical.UUID(item.PartyId) || !validRoles(item.Roles) || name == nil:
			return Members{}, invalid("a member's id, roles or asserted_name are absent or malformed")
		case i > 0 && item.PartyId <= items[i-1].PartyID:
			return Members{}, invalid("members out of order")
		case (name.Name != nil || name.Revision != nil) && name.GetRevision() == 0:
			return Members{}, invalid("a name without a revision")
		}
		items[i] = Member{PartyID: item.PartyId, Roles: item.Roles, AssertedName: name.Name, AssertedNameRevision: name.Revision}
	}
	return Members{
		ProjectID:          projectID,
		Revision:           reply.Revision,
		Items:              items,
		PendingMemberCount: *reply.PendingMemberCount,
		MembershipComplete: *reply.MembershipComplete,
	}, nil
}

func invitationsOf(reply *projectv1.ListProjectInvitationsResponse, projectID string) (Invitations, error) {
	switch {
	case reply.ProjectId != projectID:
		return Invitations{}, invalid("it is about another Project")
	case reply.ProjectRevision == 0 || !reply.ReadAt.IsValid():
		return Invitations{}, invalid("project_revision or read_at is absent")
	case len(reply.Items) > maxItems:
		return Invitations{}, invalid("too many invitations")
	}
	readAt := reply.ReadAt.AsTime()
	items := make([]Invitation, len(reply.Items))
	seen := make(map[string]bool, len(items))
	for i, item := range reply.Items {
		items[i] = Invitation{
			InvitationID:   item.InvitationId,
			RecipientEmail: item.RecipientEmail,
			Roles:          item.Roles,
			State:          item.State,
			ExpiresAt:      item.ExpiresAt.AsTime(),
		}
		switch {
		case !canonical.UUID(item.InvitationId) || item.RecipientEmail == "" || !validRoles(item.Roles) || !item.ExpiresAt.IsValid():
			return Invitations{}, invalid("an invitation's id, email, roles or expiry are absent or malformed")
		case item.State != "pending" || !items[i].ExpiresAt.After(readAt):
			return Invitations{}, invalid("an invitation is not pending")
		case seen[item.InvitationId]:
			return Invitations{}, invalid("an invitation is repeated")
		}
		seen[item.InvitationId] = true
	}
	if !slices.IsSortedFunc(items, func(a, b Invitation) int {
		return cmp.Or(a.ExpiresAt.Compare(b.ExpiresAt), strings.Compare(a.InvitationID, b.InvitationID))
	}) {
		return Invitations{}, invalid("invitations out of order")
	}
	return Invitations{ProjectID: projectID, ProjectRevision: reply.ProjectRevision, ReadAt: readAt, Items: items}, nil
}

// revisionOf reads a decision. An empty reply decodes as a no, so a no counts only with its reason.
func revisionOf(decision *projectv1.CheckProjectCapabilityResponse, who party.Identity) (uint64, error) {
	switch {
	case decision.Reason == "" || decision.Allowed != (decision.Reason == "granted"):
		return 0, invalid("a decision's reason is absent or contradicts it")
	case !decision.Allowed:
		return 0, ErrHidden
	case decision.ProjectRevision == 0 || decision.Evidence.GetRevision() != decision.ProjectRevision || !decision.ValidUntil.IsValid():
		return 0, invalid("a yes without evidence for its revision")
	case decision.AuthVersion != who.AuthVersion:
		return 0, invalid("a yes for another auth version")
	}
	return decision.ProjectRevision, nil
}

func validRoles(roles []string) bool {
	for i, role := range roles {
		if (role != "project-administrator" && role != "developer") || slices.Contains(roles[:i], role) {
			return false
		}
	}
	return len(roles) > 0
}
