package mirroring_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

func TestTrapAWeakenedTokenIsNeverAnEmptyTeam(t *testing.T) {
	for reach, cause := range map[string]string{
		"weakened": "token_weakened", "outside_subnet": "token_weakened", "projects_only": "token_weakened",
		"member": "token_weakened", "revoked": "token_rejected",
	} {
		t.Run(reach, func(t *testing.T) {
			p := shared(t).project()
			before := p.synced()
			restore := p.limitToken(reach)
			p.probe()
			p.awaitOutage(cause)

			p.requireSameMaterial(before)
			require.Zero(t, p.record(t).GetWork().GetFailures())
			require.Contains(t, []string{"granted", "stale_authority"}, p.answer(p.member, view))

			restore()
			p.reread()
			p.requireSameMaterial(before)
		})
	}
}

func TestABlipIsRiddenOutInsideOneRead(t *testing.T) {
	for name, fault := range map[string]stub.Fields{
		"502":       {"kind": "status", "status": http.StatusBadGateway},
		"429":       {"kind": "status", "status": http.StatusTooManyRequests, "retry_after": "1"},
		"cut":       {"kind": "cut"},
		"truncated": {"kind": "truncated"},
	} {
		t.Run(name, func(t *testing.T) {
			p := shared(t).project()
			failed := p.metric(t, "roster_reads_total")["failed"]
			fault["endpoint"], fault["project"], fault["times"] = "list_users", p.external, 1
			p.fault(fault)
			p.change("revoke", p.member.fields())
			p.synced()
			p.awaitFault()
			p.requireAnswer(p.member, view, "not_a_member")
			require.Equal(t, failed, p.metric(t, "roster_reads_total")["failed"])
		})
	}
}

var shortBudget = map[string]string{"OWNER_FRESHNESS_BUDGET": "2s"}

func TestAnOutageBurnsNoRetriesAndEndsByItself(t *testing.T) {
	t.Parallel()
	p := own(t, shortBudget).project()
	party := p.Process(stack.Party)
	for _, outage := range []struct {
		cause      string
		begin, end func()
	}{
		{"provider_down", func() { p.fault(stub.Fields{"kind": "outage"}) }, p.clearFaults},
		{"party_down", party.Stop, func() { require.NoError(t, party.Start(t.Context())) }},
	} {
		leaver := p.person()
		p.change("grant", leaver.fields())
		p.awaitAnswer(leaver, "granted")

		outage.begin()
		p.awaitOutage(outage.cause)
		p.change("revoke"+silently, leaver.fields())
		p.eventually(func(t require.TestingT) { require.Equal(t, "expired", p.record(t).GetAuthority().GetStatus()) })
		require.Contains(t, []string{"stale_authority", "unavailable"}, p.answer(p.member, view))

		outage.end()
		p.awaitAnswer(leaver, "not_a_member")
		p.awaitAnswer(p.member, "granted")
		require.Zero(t, p.metric(t, "roster_reads_total")["failed"], outage.cause)
	}
}

func TestTrapPollingFindsWhatNoNoticeAnnounced(t *testing.T) {
	t.Parallel()
	s := own(t, shortBudget)
	member := s.person()
	p := &project{suite: s, external: s.create(stack.DemoCustomer)}
	p.change("grant"+silently, member.fields())
	p.id = p.synced().GetProject().GetProjectId()
	p.awaitAnswer(member, "granted")

	p.change("revoke"+silently, member.fields())
	p.awaitAnswer(member, "not_a_member")
	require.Empty(t, s.metric(t, "roster_notices_total"))
}

func TestASweepRenewsUnchangedProjectsWithoutReadingThem(t *testing.T) {
	s := shared(t)
	customer, seed := s.enrolledCustomer(), stub.Seed{Offset: int(1000 * serial.Add(1))}
	s.post("seed", stub.Fields{"projects": 20, "members": 10, "offset": seed.Offset, "customer": customer})
	s.survey(customer)
	s.eventually(func(t require.TestingT) { require.EqualValues(t, 20, s.status(t, customer).GetProjects()["ready"]) })

	p := &project{suite: s, external: seed.ExternalID(0)}
	before := p.synced()
	s.fault(stub.Fields{"kind": "status", "status": http.StatusForbidden, "project": p.external})
	survey := s.survey(customer).GetSurvey()
	require.LessOrEqual(t, int(survey.GetRequests()), 5, "two lists twice, and the token's check")
	require.Greater(t, p.synced().GetAuthority().GetEvidence().GetSequence(), before.GetAuthority().GetEvidence().GetSequence())
	p.requireSameMaterial(before)
}
