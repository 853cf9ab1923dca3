package owner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

func listOf(who *person) *projectv1.ListMyProjectsRequest {
	return &projectv1.ListMyProjectsRequest{PartyId: who.partyID, AuthVersion: 1}
}

func detailsOf(projectID string, who *person) *projectv1.GetProjectMemberDetailsRequest {
	return &projectv1.GetProjectMemberDetailsRequest{ProjectId: projectID, PartyId: who.partyID, AuthVersion: 1}
}

func TestListPagesThroughWhatThePartyMayView(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	var want []string
	for i := range 5 {
		want = append(want, f.setTeam(fmt.Sprint("p", i), who.as(developer), who.as(administrator)))
	}
	slices.Sort(want)
	f.setTeam("others", f.parties.add("other").as(developer))
	f.setTeam("guest", unsupported(who))
	f.close(f.setTeam("closed", who.as(developer)))
	f.setWithdrawn(f.setTeam("withdrawn", who.as(developer)), true)

	var got []string
	request := listOf(who)
	request.Limit = 2
	for more := true; more; more = request.Cursor != "" {
		page := call(f, f.reader, projectv1.ListMyProjects, request)
		for _, item := range page.Items {
			got = append(got, item.ProjectId)
			require.Equal(t, []string{developer, administrator}, item.Roles)
			require.Contains(t, item.GetName(), "Project p")
		}
		request.Cursor = page.NextCursor
	}
	require.Equal(t, want, got)

	for _, bad := range []*projectv1.ListMyProjectsRequest{
		{PartyId: who.partyID},
		{PartyId: who.partyID, AuthVersion: 1, Limit: 101},
		{PartyId: who.partyID, AuthVersion: 1, Cursor: "'; --"},
	} {
		require.Equal(t, broker.InvalidArgument, refusal(f, f.reader, projectv1.ListMyProjects, bad))
	}
}

func TestOneStaleProjectFailsThePageButAClosedOneNeverDoes(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	stale := f.importTeam("stale", who.as(developer))
	f.clock.Advance(budget)
	fresh := f.importTeam("fresh", who.as(developer))
	audiences := &projectv1.ListPartyProjectAudiencesRequest{PartyId: who.partyID, AuthVersion: 1}
	require.Equal(t, broker.StaleAuthority, refusal(f, f.reader, projectv1.ListMyProjects, listOf(who)))
	require.Equal(t, broker.StaleAuthority, refusal(f, f.reader, projectv1.ListPartyProjectAudiences, audiences))

	hold := f.parties.holdRequest(1)
	page := inBackground(func() *projectv1.ListPartyProjectAudiencesResponse {
		page, _ := projectv1.ListPartyProjectAudiences.Call(t.Context(), f.reader, audiences)
		return page
	})
	<-hold.reached
	f.close(stale)
	close(hold.release)
	items := page().GetItems()
	require.Len(t, items, 1)
	require.Equal(t, fresh, items[0].ProjectId)
}

func TestListChecksEligibilityAndExpiryAgainAtTheEnd(t *testing.T) {
	races := map[string]struct {
		meanwhile func(*fixture, *person)
		want      broker.Code
	}{
		"Party suspended":  {func(f *fixture, who *person) { f.parties.suspend(who) }, broker.Unauthenticated},
		"evidence expired": {func(f *fixture, _ *person) { f.clock.Advance(budget) }, broker.StaleAuthority},
		"grant expired":    {func(f *fixture, _ *person) { f.clock.Advance(time.Minute) }, ""},
	}
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			f.setTeam("p", until(who.as(developer), f.clock.Now().Add(time.Minute)))
			require.Len(t, call(f, f.reader, projectv1.ListMyProjects, listOf(who)).Items, 1)

			hold := f.parties.holdRequest(2)
			var page *projectv1.ListMyProjectsResponse
			failure := inBackground(func() (err error) {
				page, err = projectv1.ListMyProjects.Call(t.Context(), f.reader, listOf(who))
				return err
			})
			<-hold.reached
			race.meanwhile(f, who)
			close(hold.release)
			require.Equal(t, race.want, broker.CodeOf(failure()))
			require.Empty(t, page.GetItems())
		})
	}
}

func TestAnEmptyListStillNeedsACurrentParty(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("loner")
	require.Empty(t, call(f, f.reader, projectv1.ListMyProjects, listOf(who)).Items)
	f.parties.locked(func() { f.parties.down = true })
	require.Equal(t, broker.Unavailable, refusal(f, f.reader, projectv1.ListMyProjects, listOf(who)))
	f.parties.locked(func() { f.parties.down = false })
	f.parties.suspend(who)
	require.Equal(t, broker.Unauthenticated, refusal(f, f.reader, projectv1.ListMyProjects, listOf(who)))
}

func TestEveryUnexpiredRowIsAMemberOrCounted(t *testing.T) {
	f := newFixture(t)
	named, nameless, suspended := f.parties.add("named"), f.parties.add("nameless"), f.parties.add("suspended")
	guest, expired, rebound := f.parties.add("guest"), f.parties.add("expired"), f.parties.add("rebound")
	soon := f.clock.Now().Add(time.Minute)
	id := f.setTeam("p", named.as(developer), named.as(administrator), nameless.as(developer), suspended.as(developer),
		unsupported(guest), until(expired.as(developer), soon), rebound.as(developer), unresolved("new"), until(unresolved("gone"), soon))
	f.parties.change(nameless, func(party *partyv1.Party) { party.Name.AssertedName = nil })
	f.parties.suspend(suspended)
	f.parties.reviseBinding(rebound)
	f.clock.Advance(time.Minute)

	details := call(f, f.edge, projectv1.GetProjectMemberDetails, detailsOf(id, named))
	require.Equal(t, new(uint32(3)), details.PendingMemberCount, "unsupported, rebound and unresolved")
	require.Equal(t, new(false), details.MembershipComplete)
	require.True(t, slices.IsSortedFunc(details.Items, func(a, b *projectv1.MemberDetail) int { return strings.Compare(a.PartyId, b.PartyId) }))
	got := map[string]string{}
	for _, item := range details.Items {
		got[item.PartyId] = fmt.Sprint(item.Roles, item.AssertedName.Name != nil, item.AssertedName.GetRevision())
	}
	require.Equal(t, map[string]string{
		named.partyID:     "[developer project-administrator] true 7",
		nameless.partyID:  "[developer] false 7",
		suspended.partyID: "[developer] false 0",
	}, got)

	require.Equal(t, broker.Denied, refusal(f, f.edge, projectv1.GetProjectMemberDetails, detailsOf(id, guest)))
	require.Equal(t, broker.NotFound, refusal(f, f.edge, projectv1.GetProjectMemberDetails, detailsOf(uuid.NewString(), named)))
}

func TestMembersAreCheckedAgainOnTheWayOut(t *testing.T) {
	f := newFixture(t)
	asker, other, joiner := f.parties.add("asker"), f.parties.add("other"), f.parties.add("joiner")
	id := f.setTeam("p", asker.as(developer), other.as(developer))
	during := func(change func()) (details *projectv1.GetProjectMemberDetailsResponse, err error) {
		require.Equal(t, "granted", f.mayView(id, asker))
		hold := f.parties.holdRequest(2)
		failure := inBackground(func() (err error) {
			details, err = projectv1.GetProjectMemberDetails.Call(t.Context(), f.edge, detailsOf(id, asker))
			return err
		})
		<-hold.reached
		change()
		close(hold.release)
		err = failure()
		return details, err
	}

	details, err := during(func() { f.setTeam("p", asker.as(developer), joiner.as(developer)) })
	require.NoError(t, err)
	require.EqualValues(t, 2, details.Revision)
	require.Len(t, details.Items, 2)
	require.ElementsMatch(t, []string{asker.partyID, joiner.partyID}, []string{details.Items[0].PartyId, details.Items[1].PartyId})

	_, err = during(func() { f.setTeam("p", joiner.as(developer)) })
	require.Equal(t, broker.Denied, broker.CodeOf(err))
}

// The request and the reply are spelt out field by field, as a client built from the established contract has them.
func TestEstablishedMembersClientGetsTheSameBytes(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer), who.as(administrator), unresolved("new"))

	text := func(field protowire.Number, value string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), value))
	}
	number := func(field protowire.Number, value uint64) string {
		return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
	}
	reply, err := f.reader.Conn().Request("roster.project.v1.GetProjectMembers.reader", []byte(text(1, id)+text(2, who.partyID)+number(3, 1)), patience)
	require.NoError(t, err)
	require.Equal(t, text(1, id)+number(2, 1)+text(3, text(1, who.partyID)+text(2, developer)+text(2, administrator)), string(reply.Data))
	f.parties.locked(func() { require.Zero(t, f.parties.named, "it never asks for names") })
}

func TestSnapshotIsThePublicView(t *testing.T) {
	f := newFixture(t)
	dev, guest := f.parties.add("dev"), f.parties.add("guest")
	snapshot := f.snapshot(f.setTeam("p", dev.as(developer), unsupported(guest), unresolved("user-new")))

	require.Len(t, snapshot.Project.Members, 1)
	require.EqualValues(t, 1, snapshot.Project.UnresolvedCount)
	require.Equal(t, []string{"no_administrator", "unresolved_members", "unsupported_role"}, snapshot.Project.GovernanceIssues)
	require.Equal(t, "ready", snapshot.Authority.Status)
	require.NotContains(t, protojson.Format(snapshot), "user-")
}

func TestAProjectIsUnknownUntilItHasMaterial(t *testing.T) {
	f := newFixture(t)
	tuple := &projectv1.ResolveProjectProviderBindingRequest{Provider: home.Provider, Instance: home.Instance, ExternalId: "p"}
	f.notice("p")
	claim := f.claim("p")
	byID := &projectv1.ResolveProjectProviderBindingRequest{ProjectId: claim.ProjectId}

	binding := call(f, f.reader, projectv1.ResolveProjectProviderBinding, tuple)
	require.Equal(t, []string{"unresolved", ""}, []string{binding.State, binding.ProjectId})
	require.Equal(t, broker.NotFound, refusal(f, f.reader, projectv1.ResolveProjectProviderBinding, byID))
	require.Empty(t, call(f, f.reader, projectv1.GetProjects, &projectv1.GetProjectsRequest{}).Items)

	f.commit(observed(claim, f.observation("p")))
	binding = call(f, f.reader, projectv1.ResolveProjectProviderBinding, tuple)
	require.Equal(t, []string{"resolved", claim.ProjectId}, []string{binding.State, binding.ProjectId})
	require.Equal(t, "p", call(f, f.reader, projectv1.ResolveProjectProviderBinding, byID).ExternalId)
	tuple.Instance = "another"
	require.Equal(t, "unresolved", call(f, f.reader, projectv1.ResolveProjectProviderBinding, tuple).State)
}

func TestDirectoryListsEveryLifecycleInPages(t *testing.T) {
	f := newFixture(t)
	f.close(f.setTeam("a"))
	f.setTeam("b")
	f.setTeam("c")

	first := call(f, f.reader, projectv1.GetProjects, &projectv1.GetProjectsRequest{Limit: 2})
	second := call(f, f.reader, projectv1.GetProjects, &projectv1.GetProjectsRequest{Limit: 2, Cursor: first.NextCursor})
	require.Empty(t, second.NextCursor)
	var got []string
	for _, entry := range slices.Concat(first.Items, second.Items) {
		got = append(got, entry.Name+" "+entry.Lifecycle)
	}
	require.ElementsMatch(t, []string{"Project a closed", "Project b active", "Project c active"}, got)
}
