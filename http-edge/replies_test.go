package main

import (
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

// refusesEach checks that the valid reply passes, and that each spoiled one is 503.
func refusesEach[Req, Resp any](t *testing.T, settings env, path string, op broker.Operation[Req, Resp], valid func() *Resp, spoilers map[string]func(*Resp)) {
	e := startEdge(t, settings)
	c := e.member("alice")
	replyWith(e.owner, op, valid())
	c.get(path).is(200)
	for name, spoil := range spoilers {
		t.Log(name)
		reply := valid()
		spoil(reply)
		replyWith(e.owner, op, reply)
		c.get(path).fails(503, "unavailable")
	}
}

func TestInvalidPageIs503(t *testing.T) {
	t.Parallel()
	type reply = projectv1.ListMyProjectsResponse
	refusesEach(t, nil, listPath, projectv1.ListMyProjects, validPage, map[string]func(*reply){
		"no name":      func(r *reply) { r.Items[0].Name = nil },
		"no revision":  func(r *reply) { r.Items[0].Revision = 0 },
		"no roles":     func(r *reply) { r.Items[0].Roles = nil },
		"malformed id": func(r *reply) { r.Items[1].ProjectId = "z" },
		"out of order": func(r *reply) { r.Items[0], r.Items[1] = r.Items[1], r.Items[0] },
		"repeated":     func(r *reply) { r.Items[1] = r.Items[0] },
	})
}

func TestInvalidProjectIs503(t *testing.T) {
	t.Parallel()
	type reply = projectv1.GetMyProjectResponse
	refusesEach(t, nil, projectPath, projectv1.GetMyProject, validProject, map[string]func(*reply){
		"empty":           func(r *reply) { proto.Reset(r) },
		"another Project": func(r *reply) { r.Project.ProjectId = otherProjectID },
		"no name":         func(r *reply) { r.Project.Name = nil },
		"cannot view":     func(r *reply) { r.Capabilities = []string{"run.view"} },
	})
}

func TestInvalidMembersAre503(t *testing.T) {
	t.Parallel()
	type reply = projectv1.GetProjectMemberDetailsResponse
	refusesEach(t, nil, membersPath, projectv1.GetProjectMemberDetails, validMembers, map[string]func(*reply){
		"empty":                 func(r *reply) { proto.Reset(r) },
		"another Project":       func(r *reply) { r.ProjectId = otherProjectID },
		"no revision":           func(r *reply) { r.Revision = 0 },
		"no count":              func(r *reply) { r.PendingMemberCount, r.MembershipComplete = nil, new(true) },
		"no completeness":       func(r *reply) { r.MembershipComplete = nil },
		"complete but pending":  func(r *reply) { r.MembershipComplete = new(true) },
		"incomplete, none left": func(r *reply) { r.PendingMemberCount = new(uint32(0)) },
		"too many rows":         func(r *reply) { r.Items = manyMembers(255).Items },
		"no name field":         func(r *reply) { r.Items[2].AssertedName = nil },
		"name without revision": func(r *reply) { r.Items[0].AssertedName.Revision = nil },
		"name revision zero":    func(r *reply) { r.Items[1].AssertedName.Revision = new(uint64(0)) },
		"malformed id":          func(r *reply) { r.Items[2].PartyId = "A1000000-0000-4000-8000-000000000001" },
		"no roles":              func(r *reply) { r.Items[0].Roles = nil },
		"provider's role":       func(r *reply) { r.Items[0].Roles = []string{"PROJECT.MANAGER"} },
		"repeated role":         func(r *reply) { r.Items[0].Roles = []string{"developer", "developer"} },
		"out of order":          func(r *reply) { r.Items[0], r.Items[1] = r.Items[1], r.Items[0] },
		"repeated Party":        func(r *reply) { r.Items[1] = r.Items[0] },
	})
}

func TestInvalidInvitationsAre503(t *testing.T) {
	t.Parallel()
	type reply = projectv1.ListProjectInvitationsResponse
	refusesEach(t, nil, invitationsPath, projectv1.ListProjectInvitations, validInvitations, map[string]func(*reply){
		"empty":            func(r *reply) { proto.Reset(r) },
		"another Project":  func(r *reply) { r.ProjectId = otherProjectID },
		"no revision":      func(r *reply) { r.ProjectRevision = 0 },
		"no read_at":       func(r *reply) { r.ReadAt = nil },
		"257":              func(r *reply) { r.Items = manyInvitations(257).Items },
		"malformed id":     func(r *reply) { r.Items[0].InvitationId = "one@example.org" },
		"no email":         func(r *reply) { r.Items[0].RecipientEmail = "" },
		"unsupported role": func(r *reply) { r.Items[0].Roles = []string{"guest"} },
		"accepted":         func(r *reply) { r.Items[0].State = "accepted" },
		"no expiry":        func(r *reply) { r.Items[0].ExpiresAt = nil },
		"absurd expiry":    func(r *reply) { r.Items[1].ExpiresAt = &timestamppb.Timestamp{Seconds: 1 << 50} },
		"expired":          func(r *reply) { r.Items[0].ExpiresAt = r.ReadAt },
		"out of order":     func(r *reply) { r.Items[0].ExpiresAt = day(7) },
		"tie out of order": func(r *reply) { r.Items[0].ExpiresAt = day(6) },
		"repeated":         func(r *reply) { r.Items[1].InvitationId = secondID },
	})
}

func TestInvalidDecisionUnderFixturesIs503(t *testing.T) {
	t.Parallel()
	type reply = projectv1.CheckProjectCapabilityResponse
	refusesEach(t, fixtures("", ""), membersPath, projectv1.CheckProjectCapability, validDecision, map[string]func(*reply){
		"empty":                func(r *reply) { proto.Reset(r) },
		"no, but granted":      func(r *reply) { r.Allowed = false },
		"yes, but no member":   func(r *reply) { r.Reason = "not_a_member" },
		"no revision":          func(r *reply) { r.ProjectRevision, r.Evidence.Revision = 0, 0 },
		"no evidence":          func(r *reply) { r.Evidence = nil },
		"older evidence":       func(r *reply) { r.Evidence.Revision-- },
		"no valid_until":       func(r *reply) { r.ValidUntil = nil },
		"another auth version": func(r *reply) { r.AuthVersion++ },
	})
}
