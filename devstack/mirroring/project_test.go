package mirroring_test

import (
	"context"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

const (
	view   = "project.view"
	manage = "project.access.manage"

	silently = "?webhook=none"
)

// project is a mirrored Project with a manager and a member, both signed in.
type project struct {
	*suite
	id, external    string
	manager, member person
}

func (s *suite) project() *project { return s.projectOf(stack.DemoCustomer) }

func (s *suite) projectOf(customer string) *project {
	return s.staff(s.create(customer), s.announce)
}

// quietProject is found by a survey, so no read that follows up a notice can do a later step's job.
func (s *suite) quietProject() *project {
	return s.staff(s.create(stack.DemoCustomer), func(string) { s.survey(stack.DemoCustomer) })
}

func (s *suite) create(customer string) (external string) {
	return s.post("projects"+silently, stub.Fields{"name": "Glacier models", "customer": customer}).UUID
}

func (s *suite) announce(external string) { s.send(hook(external)) }

// largeProject has 302 grants, held by 202 users. Its manager and its member are on the second page.
func (s *suite) largeProject() *project {
	seed := stub.Seed{Projects: 1, Members: 200, Users: 200, Offset: int(serial.Add(1))}
	s.post("seed", seed)
	for user := range 100 {
		s.post("projects/"+seed.ExternalID(0)+"/grant"+silently, stub.Fields{"username": seed.Username(user)})
	}
	return s.staff(seed.ExternalID(0), s.announce)
}

func (s *suite) staff(external string, reveal func(external string)) *project {
	p := &project{suite: s, external: external, manager: s.person(), member: s.person()}
	p.change("grant"+silently, stub.Fields{"username": p.manager.username, "role": stub.Manager})
	p.change("grant"+silently, p.member.fields())
	reveal(external)
	p.id = p.synced().GetProject().GetProjectId()
	if s.Stack == common {
		// No later test should meet its reads.
		s.t.Cleanup(func() { ask(s.t, s.operator, projectv1.CloseProject, &projectv1.CloseProjectRequest{ProjectId: p.id}) })
	}
	return p
}

func (p person) fields() stub.Fields { return stub.Fields{"username": p.username} }

func (p *project) change(action string, body stub.Fields) stub.Reply {
	p.t.Helper()
	return p.post("projects/"+p.external+"/"+action, body)
}

func (p *project) record(t require.TestingT) *projectv1.ProjectRecord {
	return ask(t, p.operator, projectv1.ShowProject, &projectv1.ShowProjectRequest{ExternalId: p.external}).GetRecord()
}

// synced waits until the webhooks so far have been recorded, and the Project is ready.
func (p *project) synced() (record *projectv1.ProjectRecord) {
	p.t.Helper()
	p.settleNotices()
	p.eventually(func(t require.TestingT) {
		record = p.record(t)
		require.Equal(t, "ready", record.GetAuthority().GetStatus(), record.GetWork())
		require.Positive(t, record.GetProject().GetRevision())
	})
	return record
}

// probe has the Project read now, without a webhook.
func (p *project) probe() {
	ask(p.t, p.operator, projectv1.ProbeProject, &projectv1.ProbeProjectRequest{
		ProjectId: p.id, ExpectedGeneration: p.record(p.t).GetWork().GetGeneration(), ReceiptId: uuid.NewString(),
	})
}

// reread waits for a successful read that began after the call.
func (p *project) reread() *projectv1.ProjectRecord {
	p.t.Helper()
	p.announce(p.external)
	p.settleNotices()
	p.probe()
	return p.synced()
}

// requireFailure waits for a read to fail, and requires that this is passed off neither as yes nor as no.
func (p *project) requireFailure(reason string, before *projectv1.ProjectRecord) {
	p.t.Helper()
	p.eventually(func(t require.TestingT) { require.Equal(t, reason, p.record(t).GetWork().GetFailure()) })
	p.requireSameMaterial(before)
	p.requireAnswer(p.member, view, "stale_authority")
	require.ErrorContains(p.t, p.member.Get(p.t.Context(), "/api/v1/me/projects", nil), "status 503")
}

func (p *project) requireSameMaterial(before *projectv1.ProjectRecord) {
	p.t.Helper()
	require.EqualExportedValues(p.t, before.GetProject(), p.record(p.t).GetProject())
}

func (p *project) check(who person, capability string) (*projectv1.CheckProjectCapabilityResponse, error) {
	return projectv1.CheckProjectCapability.Call(context.Background(), p.reader, &projectv1.CheckProjectCapabilityRequest{
		ProjectId: p.id, PartyId: who.PartyID, Capability: capability,
	})
}

// answer is a decision's reason, or an error's code.
func (p *project) answer(who person, capability string) string {
	decision, err := p.check(who, capability)
	if err != nil {
		return string(broker.CodeOf(err))
	}
	return decision.GetReason()
}

func (p *project) requireAnswer(who person, capability, want string) {
	p.t.Helper()
	require.Equal(p.t, want, p.answer(who, capability))
}

func (p *project) awaitAnswer(who person, want string) {
	p.t.Helper()
	p.eventually(func(t require.TestingT) { require.Equal(t, want, p.answer(who, view)) })
}

type members struct {
	Items []struct {
		PartyID string `json:"party_id"`
		Roles   []string
	}
	Pending int `json:"pending_member_count"`
}

func (p *project) members() (list members) {
	require.NoError(p.t, p.manager.Get(p.t.Context(), "/api/v1/projects/"+p.id+"/members", &list))
	return list
}

type invitation struct {
	ID      string `json:"invitation_id"`
	Email   string `json:"recipient_email"`
	Roles   []string
	State   string
	Expires time.Time `json:"expires_at"`
}

func (p *project) invitationsPath() string { return "/api/v1/projects/" + p.id + "/invitations" }

func (p *project) invitations() []invitation {
	p.t.Helper()
	var list struct{ Items []invitation }
	require.NoError(p.t, p.manager.Get(p.t.Context(), p.invitationsPath(), &list))
	return list.Items
}

func (p *project) requireInvitationsUnavailable() {
	p.t.Helper()
	require.ErrorContains(p.t, p.manager.Get(p.t.Context(), p.invitationsPath(), nil), "status 503")
}

func (s *suite) requireNotMirrored(external string) {
	s.t.Helper()
	_, err := projectv1.ShowProject.Call(s.t.Context(), s.operator, &projectv1.ShowProjectRequest{ExternalId: external})
	require.Equal(s.t, broker.NotFound, broker.CodeOf(err))
}
