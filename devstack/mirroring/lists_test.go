package mirroring_test

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

func TestTrapIgnoredFiltersBringInNothingForeign(t *testing.T) {
	s := shared(t)
	customer := s.enrolledCustomer()
	foreign := s.create(s.foreignCustomer())
	p, sibling := s.projectOf(customer), s.projectOf(customer)
	sibling.change("invite", stub.Fields{})

	require.Empty(t, s.survey(customer).GetSurvey().GetFailure())
	s.requireNotMirrored(foreign)
	require.Empty(t, p.invitations())

	s.fault(stub.Fields{"kind": "foreign_customer", "endpoint": "projects"})
	unlisted := s.create(customer)
	require.Equal(t, "foreign_scope", s.survey(customer).GetSurvey().GetFailure())
	s.requireNotMirrored(unlisted)
}

func TestTrapListsAreReadPastTheCappedPage(t *testing.T) {
	s := shared(t)
	team := s.largeProject().members()
	require.Len(t, team.Items, 2)
	require.Equal(t, 200, team.Pending)

	customer := s.enrolledCustomer()
	s.post("seed", stub.Fields{"projects": 301, "offset": 1000 * serial.Add(1), "customer": customer})
	var listed uint32
	for _, count := range s.survey(customer).GetProjects() {
		listed += count
	}
	require.EqualValues(t, 301, listed)
}

func TestTrapAVanishedSecondPageIsNotAVanishedProject(t *testing.T) {
	p := shared(t).largeProject()
	before := p.synced()
	p.fault(stub.Fields{"kind": "vanishing_page", "project": p.external})
	p.probe()
	p.requireFailure("source_unstable", before)

	p.clearFaults()
	p.fault(stub.Fields{"kind": "vanishing_page", "project": p.external, "page": 2, "times": 1})
	require.Zero(t, p.reread().GetWork().GetFailures())
	p.requireSameMaterial(before)
}

func TestTrapSkippedAndRepeatedRowsAreNoticed(t *testing.T) {
	for _, kind := range []string{"repeat_row", "unstable"} {
		t.Run("a read: "+kind, func(t *testing.T) {
			p := shared(t).largeProject()
			before := p.synced()
			p.fault(stub.Fields{"kind": kind, "endpoint": "list_users", "project": p.external})
			p.probe()
			p.requireFailure("source_unstable", before)
		})
	}
	t.Run("a sweep", func(t *testing.T) {
		s := shared(t)
		customer := s.enrolledCustomer()
		s.projectOf(customer)
		s.fault(stub.Fields{"kind": "repeat_row", "endpoint": "customer_users"})
		require.Equal(t, "source_unstable", s.survey(customer).GetSurvey().GetFailure())
	})
}

func TestTrapTheTokenDoesNotFollowALink(t *testing.T) {
	var strays atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()

	s := shared(t)
	s.fault(stub.Fields{"kind": "foreign_link", "origin": elsewhere.URL})
	p := s.largeProject()
	p.requireAnswer(p.member, view, "granted")
	require.Zero(t, strays.Load())
}

func TestTrapASweepDoesNotRestOnUserPermissions(t *testing.T) {
	s := shared(t)
	p := s.quietProject()
	s.limitToken("owner")
	s.post("users/deactivate"+silently, p.member.fields())
	require.Empty(t, s.survey(stack.DemoCustomer).GetSurvey().GetFailure())
	p.awaitAnswer(p.member, "not_a_member")
	p.requireAnswer(p.manager, manage, "granted")

	s.post("users/activate"+silently, p.member.fields())
	s.survey(stack.DemoCustomer)
	p.awaitAnswer(p.member, "granted")

	_, asked := s.requests()
	require.Positive(t, asked["customer_users"])
	require.Zero(t, asked["user_permissions"])
}

func TestTrapSpellingAndMissingFieldsChangeNothing(t *testing.T) {
	p := shared(t).project()
	p.change("expiry", stub.Fields{"username": p.member.username, "expires_at": "2100-01-01T00:00:00Z"})
	before := p.synced()
	for _, fault := range []stub.Fields{
		{"kind": "omit_field", "field": "created_by_uuid"},
		{"kind": "omit_field", "field": "role_uuid"},
		{"kind": "omit_field", "field": "is_removed"},
		{"kind": "set_field", "field": "user_email", "value": ""},
		{"kind": "set_field", "field": "user_image", "value": stub.Fields{"now": []string{"an object"}}},
		{"kind": "set_field", "field": "customer_uuid", "value": "C1000000-0000-4000-8000-000000000001"},
	} {
		fault["project"] = p.external
		p.fault(fault)
		p.reread()
		p.requireSameMaterial(before)
		p.clearFaults()
	}

	p.fault(stub.Fields{"kind": "omit_field", "field": "user_uuid", "project": p.external})
	p.probe()
	p.requireFailure("source_malformed", before)
}

func TestEachReleaseOfWaldurGivesTheSameMirror(t *testing.T) {
	for _, release := range []string{"7.0.7", "8.0.5", "8.1.4"} {
		t.Run(release, func(t *testing.T) {
			p := shared(t).project()
			p.change("expiry", stub.Fields{"username": p.member.username, "expires_at": "2100-01-01T00:00:00.25Z"})
			p.change("invite", stub.Fields{})
			before, invited := p.synced(), p.invitations()

			p.post("release", stub.Fields{"version": release})
			t.Cleanup(func() { p.post("release", stub.Fields{"version": "8.1.4"}) })
			p.limitToken("owner")
			p.reread()
			require.Empty(t, p.survey(stack.DemoCustomer).GetSurvey().GetFailure())
			p.requireSameMaterial(before)
			require.Equal(t, invited, p.invitations())

			p.change("remove", stub.Fields{})
			if release == "7.0.7" {
				// It answers 404, which proves nothing.
				p.requireFailure("source_not_found", before)
			} else {
				p.awaitAnswer(p.member, "project_removed")
			}
		})
	}
}
