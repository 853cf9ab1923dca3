package owner_test

import (
	"context"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
)

func TestCapabilityMatrix(t *testing.T) {
	const yes, no = "granted", "role_lacks_capability"
	matrix := []struct{ capability, administrator, developer string }{
		{"project.view", yes, yes},
		{"project.access.manage", yes, no},
		{"run.view", yes, yes},
		{"run.create", yes, yes},
		{"run.cancel", yes, yes},
		{"workload.view", yes, yes},
		{"workload.create", yes, yes},
		{"workload.update", yes, yes},
		{"workload.delete", yes, yes},
		{"pipeline.view", yes, yes},
		{"pipeline.create", yes, yes},
		{"pipeline.update", yes, yes},
		{"pipeline.delete", yes, yes},
		{"pipeline.execute", yes, yes},
		{"project.read", yes, yes},
		{"project.execute", yes, yes},
		{"project.manage", yes, no},
	}
	f := newFixture(t)
	admin, dev, guest, outsider := f.parties.add("admin"), f.parties.add("dev"), f.parties.add("guest"), f.parties.add("outsider")
	id := f.setTeam("p", admin.as(administrator), dev.as(developer), unsupported(guest))

	for _, row := range matrix {
		require.Equal(t, row.administrator, f.verdict(id, admin, row.capability), row.capability)
		require.Equal(t, row.developer, f.verdict(id, dev, row.capability), row.capability)
		require.Equal(t, "role_unsupported", f.verdict(id, guest, row.capability), row.capability)
		require.Equal(t, "not_a_member", f.verdict(id, outsider, row.capability), row.capability)
	}
	for _, unknown := range []string{"", "project", "project.*", "PROJECT.VIEW", "run.delete"} {
		require.Equal(t, "invalid_argument", f.verdict(id, admin, unknown), unknown)
	}
}

func TestYesReportsItsEvidenceAndTheEarlierExpiry(t *testing.T) {
	f := newFixture(t)
	lasting, leaving := f.parties.add("lasting"), f.parties.add("leaving")
	leavesAt := f.clock.Now().Add(time.Minute)
	f.notice("p")
	claim := f.claim("p")
	claimedAt := f.clock.Now()
	f.clock.Advance(3 * time.Second)
	f.commit(observed(claim, f.observation("p", lasting.as(developer), until(leaving.as(developer), leavesAt))))

	check := func(who *person) *projectv1.CheckProjectCapabilityResponse {
		return call(f, f.reader, projectv1.CheckProjectCapability,
			&projectv1.CheckProjectCapabilityRequest{ProjectId: claim.ProjectId, PartyId: who.partyID, Capability: "run.create"})
	}
	yes := check(lasting)
	require.Equal(t, claimedAt.Add(budget), yes.ValidUntil.AsTime(), "the budget counts from the claim")
	require.Equal(t, []uint64{1, 1, 1}, []uint64{yes.ProjectRevision, yes.PartyRevision, yes.AuthVersion})
	require.Equal(t, claim.Token, yes.Evidence.AcquisitionId)
	require.Equal(t, claim.Sequence, yes.Evidence.Sequence)
	require.Equal(t, home.Scope, yes.Evidence.Source.Scope)
	require.Len(t, yes.Evidence.Fingerprint, 64)
	require.Equal(t, leavesAt, check(leaving).ValidUntil.AsTime())

	f.clock.Advance(leavesAt.Sub(f.clock.Now()))
	require.Equal(t, "grant_expired", f.mayView(claim.ProjectId, leaving))
	f.clock.Advance(claimedAt.Add(budget).Sub(f.clock.Now()) - time.Microsecond)
	require.Equal(t, "granted", f.mayView(claim.ProjectId, lasting))
	f.clock.Advance(time.Microsecond)
	require.Equal(t, "stale_authority", f.mayView(claim.ProjectId, lasting))
	require.Equal(t, "expired", f.snapshot(claim.ProjectId).Authority.Status)
}

func TestChangesDuringThePartyRequestNeverGiveAYes(t *testing.T) {
	races := map[string]struct {
		meanwhile func(f *fixture, id string, who *person)
		want      string
	}{
		"member removed":    {func(f *fixture, _ string, _ *person) { f.setTeam("p") }, "not_a_member"},
		"notice accepted":   {func(f *fixture, _ string, _ *person) { f.notice("p") }, "stale_authority"},
		"binding revised":   {func(f *fixture, _ string, who *person) { f.parties.reviseBinding(who) }, "binding_changed"},
		"Party suspended":   {func(f *fixture, _ string, who *person) { f.parties.suspend(who) }, "party_ineligible"},
		"evidence expired":  {func(f *fixture, _ string, _ *person) { f.clock.Advance(budget) }, "stale_authority"},
		"Project closed":    {func(f *fixture, id string, _ *person) { f.close(id) }, "project_closed"},
		"Project withdrawn": {func(f *fixture, id string, _ *person) { f.setWithdrawn(id, true) }, "project_withdrawn"},
	}
	for name, race := range races {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			id := f.setTeam("p", who.as(developer))
			require.Equal(t, "granted", f.mayView(id, who))

			hold := f.parties.holdRequest(1)
			verdict := inBackground(func() string { return f.mayView(id, who) })
			<-hold.reached
			race.meanwhile(f, id, who)
			close(hold.release)
			require.Equal(t, race.want, verdict())
		})
	}
}

func TestMaterialThatChangedDuringThePartyRequestIsDecidedAfresh(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("joiner")
	id := f.setTeam("p")
	require.Equal(t, "not_a_member", f.mayView(id, who))

	first := f.parties.holdRequest(1)
	verdict := inBackground(func() string { return f.mayView(id, who) })
	<-first.reached
	f.setTeam("p", who.as(developer))
	second := f.parties.holdRequest(1)
	close(first.release)
	<-second.reached
	f.parties.suspend(who)
	close(second.release)
	require.Equal(t, "party_ineligible", verdict())
}

func TestCheckWaitsForTheReadAfterANotice(t *testing.T) {
	f := newFixture(t)
	staying, leaving := f.parties.add("staying"), f.parties.add("leaving")
	id := f.setTeam("p", staying.as(developer), leaving.as(developer))
	f.notice("p")

	// A second Party request shows that the check has met the pending Project and is waiting.
	hold := f.parties.holdRequest(2)
	verdict := inBackground(func() string { return f.mayView(id, staying) })
	<-hold.reached
	f.read("p", staying.as(developer))
	close(hold.release)
	require.Equal(t, "granted", verdict())
	require.Equal(t, "not_a_member", f.mayView(id, leaving))
}

func TestWaitingEndsWithinTheCallersDeadline(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	f.notice("p")

	ctx, cancel := context.WithTimeout(t.Context(), 1400*time.Millisecond)
	defer cancel()
	_, err := projectv1.CheckProjectCapability.Call(ctx, f.reader,
		&projectv1.CheckProjectCapabilityRequest{ProjectId: id, PartyId: who.partyID, Capability: "project.view"})
	require.Equal(t, broker.StaleAuthority, broker.CodeOf(err))
}

func TestEveryReplicaReflectsACommitAtOnce(t *testing.T) {
	f := newFixtureWithoutOwner(t)
	// Started together, they also race to migrate.
	for _, replica := range []*replica{f.launchOwner(), f.launchOwner(), f.launchOwner()} {
		f.awaitReady(replica)
	}
	f.enrol(home)
	who := f.parties.add("member")
	for range 5 {
		id := f.setTeam("p", who.as(developer))
		for range 10 {
			require.Equal(t, "granted", f.mayView(id, who))
		}
		f.setTeam("p")
		for range 10 {
			require.Equal(t, "not_a_member", f.mayView(id, who))
		}
	}
}

func TestAuthVersionIsCheckedOnlyWhenGiven(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	at := func(version uint64) string {
		return f.verdictOn(&projectv1.CheckProjectCapabilityRequest{ProjectId: id, PartyId: who.partyID, Capability: "project.view", AuthVersion: &version})
	}
	require.Equal(t, "granted", at(1))
	require.Equal(t, "unauthenticated", at(0))

	f.parties.change(who, func(party *partyv1.Party) { party.AuthVersion++ })
	require.Equal(t, "unauthenticated", at(1))
	require.Equal(t, "granted", at(2))
	require.Equal(t, "granted", f.mayView(id, who))

	f.parties.suspend(who)
	require.Equal(t, "unauthenticated", at(3))
	require.Equal(t, "party_ineligible", f.mayView(id, who))
}

func TestFailuresAreNeverANo(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	require.Equal(t, "not_found", f.mayView(uuid.NewString(), who))
	require.Equal(t, "party_unknown", f.mayView(id, &person{partyID: uuid.NewString()}))

	f.parties.locked(func() { f.parties.down = true })
	require.Equal(t, "unavailable", f.mayView(id, who))
	f.parties.locked(func() { f.parties.down = false })

	f.exec(`ALTER TABLE projects RENAME TO away`)
	_, err := projectv1.CheckProjectCapability.Call(t.Context(), f.reader,
		&projectv1.CheckProjectCapabilityRequest{ProjectId: id, PartyId: who.partyID, Capability: "project.view"})
	require.Equal(t, broker.Unavailable, broker.CodeOf(err))
	require.NotContains(t, err.Error(), "projects", "SQL text stays out of replies")
	f.exec(`ALTER TABLE away RENAME TO projects`)
	require.Equal(t, "granted", f.mayView(id, who))
}

func TestCorruptMaterialIsUnavailableUntilItIsReadAgain(t *testing.T) {
	corruptions := map[string]string{
		"a promoted row":  `UPDATE members SET role = 'project-administrator'`,
		"an unknown role": `UPDATE members SET role = 'owner'`,
		"a lost row":      `DELETE FROM members`,
		"another name":    `UPDATE projects SET name = 'Renamed'`,
		"other evidence":  `UPDATE projects SET evidence_fingerprint = 'x'`,
	}
	for name, corruption := range corruptions {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			id := f.setTeam("p", who.as(developer))
			f.corrupt(corruption)

			require.Equal(t, "unavailable", f.mayView(id, who))
			require.Equal(t, broker.Unavailable,
				refusal(f, f.reader, projectv1.GetProjectIntegrationSnapshot, &projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: id}))
			require.True(t, f.record(id).Corrupt)

			f.setTeam("p", who.as(developer))
			require.Equal(t, "granted", f.mayView(id, who))
			require.Equal(t, "role_lacks_capability", f.verdict(id, who, "project.access.manage"))
		})
	}
}

func TestWithdrawingACorruptProjectSparesItsMembersLists(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	f.corrupt(`UPDATE members SET role = 'project-administrator'`)
	list := &projectv1.ListMyProjectsRequest{PartyId: who.partyID, AuthVersion: 1}
	require.Equal(t, broker.Unavailable, refusal(f, f.reader, projectv1.ListMyProjects, list))

	f.setWithdrawn(id, true)
	require.Equal(t, "project_withdrawn", f.mayView(id, who))
	require.Empty(t, call(f, f.reader, projectv1.ListMyProjects, list).Items)
}

func TestBatchAnswersEachCheckAsIfAskedAlone(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	stale := f.importTeam("stale", who.as(developer))
	f.clock.Advance(budget)
	id := f.importTeam("p", who.as(developer))
	checks := []*projectv1.CheckProjectCapabilityRequest{
		{ProjectId: id, PartyId: who.partyID, Capability: "run.create"},
		{ProjectId: "nonsense", PartyId: who.partyID, Capability: "run.create"},
		{ProjectId: id, PartyId: who.partyID, Capability: "project.manage"},
		{ProjectId: stale, PartyId: who.partyID, Capability: "run.create"},
		{ProjectId: uuid.NewString(), PartyId: who.partyID, Capability: "run.create"},
		{ProjectId: id, PartyId: who.partyID, Capability: "run.create", AuthVersion: new(uint64(9))},
	}
	want := []string{"granted", "invalid_argument", "role_lacks_capability", "stale_authority", "not_found", "unauthenticated"}

	results := call(f, f.reader, projectv1.CheckProjectCapabilities, &projectv1.CheckProjectCapabilitiesRequest{Checks: checks}).Results
	require.Len(t, results, len(checks))
	for i, result := range results {
		require.Equal(t, want[i], result.GetDecision().GetReason()+result.GetError().GetCode())
		require.Equal(t, want[i], f.verdictOn(checks[i]))
	}

	for len(checks) < 100 {
		checks = append(checks, checks[0])
	}
	require.Len(t, call(f, f.reader, projectv1.CheckProjectCapabilities, &projectv1.CheckProjectCapabilitiesRequest{Checks: checks}).Results, 100)
	require.Equal(t, broker.InvalidArgument,
		refusal(f, f.reader, projectv1.CheckProjectCapabilities, &projectv1.CheckProjectCapabilitiesRequest{Checks: append(checks, checks[0])}))
}

func TestCallersGetOnlyWhatTheyAreGranted(t *testing.T) {
	f := newFixture(t)
	require.Equal(t, broker.Forbidden, refusal(f, f.broker.Client(t, "stranger"), projectv1.GetProjects, &projectv1.GetProjectsRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.reader, projectv1.GetProjectMemberDetails, &projectv1.GetProjectMemberDetailsRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.reader, projectv1.ListProjectInvitations, &projectv1.ListProjectInvitationsRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.operator, projectv1.GetProjectMemberDetails, &projectv1.GetProjectMemberDetailsRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.operator, projectv1.RecordRead, &projectv1.RecordReadRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.edge, projectv1.CloseProject, &projectv1.CloseProjectRequest{}))
	require.Equal(t, broker.Forbidden, refusal(f, f.worker, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{}))
}
