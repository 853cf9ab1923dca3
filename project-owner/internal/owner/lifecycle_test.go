package owner_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

var annex = &projectv1.Source{Provider: home.Provider, Instance: home.Instance, Scope: "annex"}

func (f *fixture) withdraw(source *projectv1.Source) *projectv1.WithdrawSourceResponse {
	f.Helper()
	return call(f, f.operator, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{Source: source})
}

func TestRemovedProjectRestsUntilItIsListedAgain(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	f.clock.Advance(budget)
	claim, removal := f.claim("p"), f.observation("p")
	removal.Removed = true
	f.commit(observed(claim, removal))

	f.clock.Advance(time.Hour)
	require.Equal(t, "project_removed", f.mayView(id, who))
	require.Empty(t, f.claimAll())

	require.EqualValues(t, 1, f.inventory(home, "p"))
	require.Equal(t, id, f.read("p", who.as(developer)))
	require.Equal(t, "granted", f.mayView(id, who))
	require.Zero(t, f.inventory(home, "p"))
}

func TestClosingIsPermanentAndKeepsTheLastMembers(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	f.notice("p")
	inFlight := f.claim("p")
	f.close(id)

	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(inFlight, f.observation("p"))))
	require.Equal(t, "ignored", f.deliver(noticeOf("p", home.Scope)))
	f.inventory(home, "p")
	f.clock.Advance(time.Hour)
	require.Empty(t, f.claimAll())
	require.Equal(t, "project_closed", f.mayView(id, who))
	require.Len(t, f.snapshot(id).Project.Members, 1)
	require.False(t, call(f, f.operator, projectv1.CloseProject, &projectv1.CloseProjectRequest{ProjectId: id}).Changed)
}

func TestReinstatedProjectNeedsANewRead(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	f.setWithdrawn(id, true)
	require.Equal(t, "project_withdrawn", f.mayView(id, who))
	require.Equal(t, "ignored", f.deliver(noticeOf("p", home.Scope)))

	f.setWithdrawn(id, false)
	require.Equal(t, "pending", f.snapshot(id).Authority.Status)
	f.read("p")
	require.Equal(t, "not_a_member", f.mayView(id, who))
}

func TestANewGenerationFencesClaimsAndEvidence(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	require.False(t, f.enrol(home).Changed)
	require.Equal(t, "granted", f.mayView(id, who))

	f.inventory(home, "importing")
	read, survey := f.claim("importing"), f.survey(home)
	require.EqualValues(t, 2, f.withdraw(home).Enrolment.Generation)
	require.False(t, f.withdraw(home).Changed)
	require.Equal(t, "project_withdrawn", f.mayView(id, who))
	require.True(t, call(f, f.worker, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: home, AtStart: true}).Enrolment.Withdrawn,
		"a worker's restart does not undo the withdrawal")
	require.Nil(t, f.claimSurvey())

	require.EqualValues(t, 3, f.enrol(home).Enrolment.Generation)
	require.Equal(t, "stale_authority", f.mayView(id, who))
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(read, f.observation("importing"))))
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.ConfirmSweep, &projectv1.ConfirmSweepRequest{Claim: survey}))
	require.EqualValues(t, 1, f.confirm(f.claimSurvey(), f.observation("p", who.as(developer))))
	require.Equal(t, "granted", f.mayView(id, who))

	require.Equal(t, broker.NotFound, refusal(f, f.operator, projectv1.WithdrawSource, &projectv1.WithdrawSourceRequest{Source: annex}))
}

func TestProjectMovesToAnotherEnrolledScopeUnderTheSameID(t *testing.T) {
	for _, homeWithdrawn := range []bool{false, true} {
		t.Run(fmt.Sprint("old scope withdrawn: ", homeWithdrawn), func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			id := f.importTeam("p", who.as(developer))
			if homeWithdrawn {
				f.withdraw(home)
			}
			require.EqualValues(t, 1, f.inventory(annex, "p"))
			require.Equal(t, home.Scope, f.snapshot(id).Project.Source.Scope, "a listing alone moves nothing")

			claim, moved := f.claim("p"), f.observation("p", who.as(developer))
			moved.Scope = annex.Scope
			require.Equal(t, "changed", f.commit(observed(claim, moved)).Outcome)
			require.Equal(t, annex.Scope, f.snapshot(id).Project.Source.Scope)
			require.Equal(t, "granted", f.mayView(id, who))

			f.withdraw(annex)
			require.Equal(t, "project_withdrawn", f.mayView(id, who))
		})
	}
}

func TestAReadOlderThanTheNewScopesEnrolmentCannotMoveAProject(t *testing.T) {
	f := newFixture(t)
	id := f.setTeam("p")
	f.notice("p")
	claim, moved := f.claim("p"), f.observation("p")
	moved.Scope = annex.Scope
	f.enrol(annex)
	require.Equal(t, "released", f.commit(observed(claim, moved)).Outcome)
	require.Equal(t, home.Scope, f.snapshot(id).Project.Source.Scope)
}
