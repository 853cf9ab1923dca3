package owner_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/owner"
	"roster.internal/shared/settings"
)

func TestStatusSaysWhatIsStaleAndWhoIsAffected(t *testing.T) {
	f := newFixtureWithoutOwner(t)
	replica := f.startOwner()
	f.enrol(home)
	a, b := f.parties.add("a"), f.parties.add("b")
	f.importTeam("expired", a.as(developer))
	f.clock.Advance(budget)
	broken := f.setTeam("broken", a.as(developer), b.as(developer))
	f.notice("broken")
	f.commit(failed(f.claim("broken")))
	f.importTeam("ready", unsupported(f.parties.add("c")))
	f.inventory(home, "importing")

	status := call(f, f.operator, projectv1.GetStatus, &projectv1.GetStatusRequest{})
	require.Equal(t, map[string]uint32{"expired": 1, "failed": 1, "ready": 1, "importing": 1}, status.Sources[0].Projects)
	require.EqualValues(t, 2, status.AffectedParties)
	require.NotNil(t, status.LastNoticeAt)
	require.Len(t, status.Troubled, 2)
	require.Equal(t, []string{broken, "source_error"}, []string{status.Troubled[0].Project.ProjectId, status.Troubled[0].Work.Failure})
	require.Len(t, call(f, f.operator, projectv1.ListFailingProjects, &projectv1.ListFailingProjectsRequest{}).Items, 1)
	require.Equal(t, map[string]uint32{"PROJECT.GUEST": 1}, call(f, f.operator, projectv1.ListUnsupportedRoles, &projectv1.ListUnsupportedRolesRequest{}).Rows)

	require.NoError(t, testutil.GatherAndCompare(replica.runtime.Metrics, strings.NewReader(`
		# HELP roster_projects Projects by state.
		# TYPE roster_projects gauge
		roster_projects{state="closed"} 0
		roster_projects{state="expired"} 1
		roster_projects{state="failed"} 1
		roster_projects{state="importing"} 1
		roster_projects{state="pending"} 0
		roster_projects{state="ready"} 1
		roster_projects{state="removed"} 0
		roster_projects{state="withdrawn"} 0
	`), "roster_projects"))
}

func TestExplainShowsTheDecisionAndThePersonsRows(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("guest")
	id := f.setTeam("p", unsupported(who), unresolved("second-account"), unresolved("somebody-else"))

	explanation := call(f, f.operator, projectv1.ExplainDecision,
		&projectv1.ExplainDecisionRequest{ProjectId: id, PartyId: who.partyID, UserIds: []string{"second-account"}})
	require.Equal(t, "role_unsupported", explanation.GetDecision().GetReason())
	require.Len(t, explanation.Rows, 2)
	require.Equal(t, id, call(f, f.operator, projectv1.ShowProject, &projectv1.ShowProjectRequest{ExternalId: "p"}).Record.Project.ProjectId)
}

func TestHistorySaysWhoGainedOrLostWhat(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	f.setTeam("p", who.as(developer), unresolved("new"))
	f.setTeam("p", who.as(administrator))
	f.close(id)

	var got []string
	request := &projectv1.ListAccessHistoryRequest{ProjectId: id, Limit: 2}
	for more := true; more; more = request.Cursor != "" {
		page := call(f, f.operator, projectv1.ListAccessHistory, request)
		for _, change := range page.Items {
			line := change.Cause
			for _, access := range change.Gained {
				line += " +" + access.Role
			}
			for _, access := range change.Lost {
				line += " -" + access.Role
			}
			got = append(got, line)
		}
		request.Cursor = page.NextCursor
	}
	require.Equal(t, []string{"closed -project-administrator", "read +project-administrator -developer", "read +developer"}, got)
}

func TestRecordsAreKeptForTheirStatedTime(t *testing.T) {
	f := newFixture(t)
	f.setTeam("p", f.parties.add("member").as(developer))
	f.deliver(&projectv1.RecordNoticeRequest{Delivery: delivery("garbled", "{"), Subject: &projectv1.RecordNoticeRequest_Malformed{Malformed: "not JSON"}})

	const day = 24 * time.Hour
	for _, step := range []struct {
		after time.Duration
		want  string
	}{
		{0, "3 1 1"},
		{10 * time.Minute, "2 1 1"},
		{7 * day, "0 1 1"},
		{23 * day, "0 0 1"},
		{370 * day, "0 0 0"},
	} {
		f.clock.Advance(step.after)
		replica := f.startOwner() // It prunes when it starts.
		f.await(func() bool {
			return fmt.Sprint(f.count("receipts"), f.count("quarantine"), f.count("access_history")) == step.want
		})
		replica.stop()
	}
}

func TestRestoredDatabaseNeverSaysYesOnOldEvidence(t *testing.T) {
	f := newFixture(t)
	staying, leaving := f.parties.add("staying"), f.parties.add("leaving")
	id := f.importTeam("p", staying.as(developer), leaving.as(developer))
	f.exec(`CREATE SCHEMA dump; CREATE TABLE dump.sources AS TABLE sources;
		CREATE TABLE dump.projects AS TABLE projects; CREATE TABLE dump.members AS TABLE members`)

	f.setTeam("p", staying.as(developer))
	newer := f.setTeam("newer", leaving.as(developer))
	require.Equal(t, "granted", f.mayView(newer, leaving))
	latest := f.snapshot(id)
	f.exec(`TRUNCATE sources CASCADE; INSERT INTO sources TABLE dump.sources;
		INSERT INTO projects TABLE dump.projects; INSERT INTO members TABLE dump.members`)

	require.Equal(t, "stale_authority", f.mayView(id, leaving))
	require.Equal(t, "not_found", f.mayView(newer, leaving))

	var survey *projectv1.Claim
	f.await(func() bool { survey = f.claimSurvey(); return survey != nil })
	recovered := f.snapshot(id)
	require.Greater(t, recovered.Authority.AuthorityRevision, latest.Authority.AuthorityRevision+1, "followers see a gap")
	require.Greater(t, recovered.Project.Revision, latest.Project.Revision)
	require.Equal(t, "stale_authority", f.mayView(id, leaving))

	require.Zero(t, f.confirm(survey, f.observation("p", staying.as(developer))))
	f.read("p", staying.as(developer))
	require.Equal(t, "not_a_member", f.mayView(id, leaving))
	require.Equal(t, "granted", f.mayView(id, staying))
}

func TestEveryBadSettingIsNamed(t *testing.T) {
	_, err := settings.Load[owner.Config]([]string{
		"OWNER_DATABASE_URL=postgres://owner:hunter2@db:port/x", "OWNER_FRESHNESS_BUDGET=6m", "OWNER_GRANTS=billing=RecordRead", "NATS_URL=nats://broker",
	})
	for _, name := range []string{"OWNER_DATABASE_URL", "OWNER_FRESHNESS_BUDGET", "OWNER_GRANTS", "NATS_PASSWORD"} {
		require.ErrorContains(t, err, name+":")
	}
	require.NotContains(t, err.Error(), "hunter2")
}
