package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/httpapi/conformance"
	"roster.internal/contracts/projectv1"
)

func TestReadsHaveEveryProperty(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	summary := `"project_id":"` + projectID + `","name":"Glacier models","roles":["developer"],"revision":4`

	require.JSONEq(t, `{"next_cursor":"more","items":[{`+summary+`},
		{"project_id":"`+otherProjectID+`","name":"","roles":["project-administrator"],"revision":1}]}`, c.get(listPath).is(200).body)
	require.JSONEq(t, `{`+summary+`,"capabilities":["project.view","run.create"]}`, c.get(projectPath).is(200).body)
	require.JSONEq(t, `{"project_id":"`+projectID+`","revision":4,"pending_member_count":2,"membership_complete":false,"items":[
		{"party_id":"`+firstID+`","roles":["developer","project-administrator"],"asserted_name":"Zoë <b>\"O\"","asserted_name_revision":9},
		{"party_id":"`+secondID+`","roles":["developer"],"asserted_name":null,"asserted_name_revision":2},
		{"party_id":"`+thirdID+`","roles":["developer"],"asserted_name":null,"asserted_name_revision":null}]}`, c.get(membersPath).is(200).body)
	require.JSONEq(t, `{"project_id":"`+projectID+`","project_revision":4,"read_at":"2027-01-04T09:00:00Z","items":[
		{"invitation_id":"`+secondID+`","recipient_email":"one@example.org","roles":["developer"],"state":"pending","expires_at":"2027-01-05T09:00:00Z"},
		{"invitation_id":"`+firstID+`","recipient_email":"two@example.org","roles":["project-administrator"],"state":"pending","expires_at":"2027-01-06T09:00:00Z"}]}`,
		c.get(invitationsPath).is(200).body)

	asked := lastRequest(e.owner, projectv1.GetProjectMemberDetails)
	require.Equal(t, []any{projectID, partyID("alice"), uint64(1)}, []any{asked.ProjectId, asked.PartyId, asked.AuthVersion})
}

func TestEmptyListsAreListsAndFullOnesPass(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	replyWith(e.owner, projectv1.ListMyProjects, &projectv1.ListMyProjectsResponse{})
	require.JSONEq(t, `{"items":[],"next_cursor":null}`, c.get(listPath).is(200).body)
	for _, count := range []int{0, 256} {
		replyWith(e.owner, projectv1.GetProjectMemberDetails, manyMembers(count))
		require.Len(t, c.get(membersPath).is(200).json()["items"], count)
		replyWith(e.owner, projectv1.ListProjectInvitations, manyInvitations(count))
		require.Len(t, c.get(invitationsPath).is(200).json()["items"], count)
	}
}

func manyMembers(count int) *projectv1.GetProjectMemberDetailsResponse {
	reply := &projectv1.GetProjectMemberDetailsResponse{ProjectId: projectID, Revision: 1, PendingMemberCount: new(uint32(0)), MembershipComplete: new(true)}
	for i := range count {
		reply.Items = append(reply.Items, &projectv1.MemberDetail{
			PartyId: fmt.Sprintf("%08x", i) + firstID[8:], Roles: []string{"developer"},
			AssertedName: &projectv1.AssertedName{Name: new(fmt.Sprint("Member ", i)), Revision: new(uint64(1))},
		})
	}
	return reply
}

func manyInvitations(count int) *projectv1.ListProjectInvitationsResponse {
	reply := validInvitations()
	reply.Items = nil
	for i := range count {
		item := validInvitations().Items[0]
		item.InvitationId = fmt.Sprintf("%08x", i) + firstID[8:]
		reply.Items = append(reply.Items, item)
	}
	return reply
}

func TestOwnerFailuresKeepTheirMeaning(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	var hidden []answer
	for _, test := range []struct {
		owner  broker.Code
		status int
		code   string
	}{
		{broker.Denied, 404, "not_found"},
		{broker.NotFound, 404, "not_found"},
		{broker.Unauthenticated, 401, "unauthenticated"},
		{broker.StaleAuthority, 503, "stale_authority"},
		{broker.Unavailable, 503, "unavailable"},
		{broker.Forbidden, 503, "unavailable"},
		{broker.InvalidArgument, 503, "unavailable"},
		{broker.Conflict, 503, "unavailable"},
		{"newly_invented", 503, "unavailable"},
	} {
		failWith(e.owner, projectv1.ListMyProjects, test.owner)
		failWith(e.owner, projectv1.GetMyProject, test.owner)
		failWith(e.owner, projectv1.GetProjectMemberDetails, test.owner)
		failWith(e.owner, projectv1.ListProjectInvitations, test.owner)
		for _, path := range []string{projectPath, membersPath, invitationsPath} {
			if got := c.get(path).fails(test.status, test.code); test.status == 404 {
				got.header.Del("Date")
				hidden = append(hidden, got)
			}
		}
		if test.status == 404 {
			c.get(listPath).fails(503, "unavailable")
		} else {
			c.get(listPath).fails(test.status, test.code)
		}
	}
	for _, got := range hidden {
		require.Equal(t, hidden[0].body, got.body)
		require.Equal(t, hidden[0].header, got.header)
	}
}

func TestOwnerWithoutTheDetailsQueryIs503WithNoFallback(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	e.owner.drop("GetProjectMemberDetails")
	replyWith(e.owner, projectv1.GetProjectMembers, &projectv1.GetProjectMembersResponse{ProjectId: projectID, Revision: 1})
	e.member("alice").get(membersPath).fails(503, "unavailable")
	require.Empty(t, e.owner.received("GetProjectMembers"))
	require.Contains(t, e.log.String(), "GetProjectMemberDetails")
}

func TestUnpublishedCapabilityOfANewerOwnerIsLeftOut(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	contract, err := conformance.Document()
	require.NoError(t, err)
	published := contract.Components.Schemas["Capability"].Value.Enum
	reply := validProject()
	reply.Capabilities = []string{"newly.invented"}
	for _, capability := range published {
		reply.Capabilities = append(reply.Capabilities, capability.(string))
	}
	replyWith(e.owner, projectv1.GetMyProject, reply)
	require.ElementsMatch(t, published, e.member("alice").get(projectPath).is(200).json()["capabilities"])
}

func TestMalformedReadIs400AndReachesNoService(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	partyReads := len(e.parties.received("GetParties"))
	paths := []string{mePath + "?x=1", projectPath + "?limit=1", membersPath + "?fixture=503", membersPath + "?limit", invitationsPath + "?cursor="}
	for _, id := range []string{strings.ToUpper(projectID), strings.ReplaceAll(projectID, "-", ""), "urn:uuid:" + projectID, projectID + "0", "%61" + projectID[1:], "x"} {
		paths = append(paths, "/api/v1/projects/"+id, "/api/v1/projects/"+id+"/members", "/api/v1/projects/"+id+"/invitations")
	}
	for _, query := range []string{
		"limit=0", "limit=101", "limit=-1", "limit=1.5", "limit=x", "limit=4294967297", "limit=1&limit=1", "cursor=a&cursor=a",
		"Limit=1", "party_id=" + firstID, "cursor=%ff", "cursor=" + strings.Repeat("a", 513),
	} {
		paths = append(paths, listPath+"?"+query)
	}
	for _, path := range paths {
		c.get(path).fails(400, "invalid_argument")
	}
	require.Len(t, e.parties.received("GetParties"), partyReads)
}

func TestPaginationIsPassedOn(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	c.get(listPath + "?limit=&cursor=").is(200)
	require.EqualValues(t, 50, lastRequest(e.owner, projectv1.ListMyProjects).Limit)
	c.get(listPath + "?limit=100&cursor=a%2Bb").is(200)
	asked := lastRequest(e.owner, projectv1.ListMyProjects)
	require.Equal(t, []any{uint32(100), "a+b"}, []any{asked.Limit, asked.Cursor})

	c.get(listPath+"?limit=1").fails(503, "unavailable") // The owner sends two.
	failWith(e.owner, projectv1.ListMyProjects, broker.InvalidArgument)
	c.get(listPath+"?cursor=bad").fails(400, "invalid_argument")
}
