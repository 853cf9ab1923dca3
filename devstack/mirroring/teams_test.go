package mirroring_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

func TestTrapAGrantEndsByOurClockWhileWaldurStillListsIt(t *testing.T) {
	p := shared(t).project()
	p.change("invite", stub.Fields{"expires_at": time.Now().Add(-time.Second)})
	require.Empty(t, p.invitations())

	end := time.Now().Add(time.Second).Truncate(time.Microsecond)
	p.change("expiry", stub.Fields{"username": p.member.username, "expires_at": end})
	p.synced()
	p.eventually(func(t require.TestingT) { require.True(t, time.Now().After(end)) })
	require.Contains(t, []string{"grant_expired", "not_a_member"}, p.answer(p.member, view))

	require.Len(t, p.reread().GetProject().GetMembers(), 1, "the next read drops the row")
}

func TestTrapARemovedProjectIsNotAnEmptyOneAndCanComeBack(t *testing.T) {
	p := shared(t).quietProject()
	p.change("remove"+silently, stub.Fields{})
	p.probe()
	p.awaitAnswer(p.member, "project_removed")
	require.Empty(t, p.member.projects(t))

	p.change("recover"+silently, stub.Fields{"restore_team": true})
	p.survey(stack.DemoCustomer)
	p.awaitAnswer(p.member, "granted")
	require.Equal(t, []string{p.id}, p.member.projects(t))
}

func TestTrapAProjectMovesBetweenEnrolledCustomersUnderOneID(t *testing.T) {
	p := shared(t).quietProject()
	p.change("invite", stub.Fields{})
	destination := p.enrolledCustomer()

	p.change("move"+silently, stub.Fields{"customer": destination, "keep_team": true})
	p.survey(destination)
	p.eventually(func(t require.TestingT) {
		require.Equal(t, destination, p.record(t).GetProject().GetSource().GetScope())
	})
	p.requireAnswer(p.member, view, "granted")
	// The invitation still names the old customer, and can still be accepted.
	p.requireInvitationsUnavailable()

	p.change("move", stub.Fields{"customer": stack.DemoCustomer})
	p.synced()
	p.requireAnswer(p.member, view, "not_a_member")
	require.Equal(t, stack.DemoCustomer, p.record(t).GetProject().GetSource().GetScope())
}

func TestAProjectThatLeavesForAForeignCustomerFailsUntilItReturns(t *testing.T) {
	p := shared(t).project()
	before := p.synced()
	p.change("move", stub.Fields{"customer": p.foreignCustomer(), "keep_team": true})
	p.requireFailure("foreign_scope", before)

	p.change("move", stub.Fields{"customer": stack.DemoCustomer, "keep_team": true})
	p.awaitAnswer(p.member, "granted")
}

func TestTrapOnlyTheManagerManagesAndRoleNamesMatchExactly(t *testing.T) {
	p := shared(t).project()
	admin, lookalike := p.person(), p.person()
	p.change("grant", stub.Fields{"username": admin.username, "role": "PROJECT.ADMIN"})
	for _, role := range []string{"PROJECT.acme.MANAGER", "PROJECT.MANAGER.DEPUTY", "project.manager"} {
		p.change("grant", stub.Fields{"username": lookalike.username, "role": role})
	}
	require.Contains(t, p.synced().GetProject().GetGovernanceIssues(), "unsupported_role")

	p.requireAnswer(p.manager, manage, "granted")
	p.requireAnswer(admin, view, "granted")
	p.requireAnswer(admin, manage, "role_lacks_capability")
	p.requireAnswer(lookalike, view, "role_unsupported")
}

func TestTrapARowIsAGrantAndNotAPerson(t *testing.T) {
	p := shared(t).project()
	before := p.synced()
	p.change("grant", p.member.fields())
	p.synced()
	p.requireSameMaterial(before)

	p.change("grant", stub.Fields{"username": p.member.username, "role": stub.Manager})
	p.synced()
	require.Len(t, p.members().Items, 2)
	p.requireAnswer(p.member, manage, "granted")

	p.change("revoke", stub.Fields{"username": p.member.username, "role": stub.Manager})
	p.synced()
	p.requireAnswer(p.member, manage, "role_lacks_capability")
}

func TestTrapAUsernameCountsOnlyIfItIsTheSubjectExactly(t *testing.T) {
	p := shared(t).project()
	outsider := p.person()
	for _, nearly := range []string{strings.ToUpper(outsider.username), outsider.username + "@example.invalid", outsider.username + " "} {
		p.change("grant", stub.Fields{"username": nearly})
	}
	p.synced()
	p.requireAnswer(outsider, view, "not_a_member")
	require.Equal(t, 3, p.members().Pending)
}

func TestAFirstSignInShowsItsProjects(t *testing.T) {
	s := shared(t)
	username, stays, left := newUsername(), s.quietProject(), s.quietProject()
	for _, p := range []*project{stays, left} {
		p.change("grant"+silently, stub.Fields{"username": username})
		p.probe()
		s.eventually(func(t require.TestingT) { require.EqualValues(t, 1, p.record(t).GetProject().GetUnresolvedCount()) })
	}
	left.change("revoke"+silently, stub.Fields{"username": username})

	newcomer := s.signIn(username)
	s.eventually(func(t require.TestingT) {
		require.Equal(t, []string{stays.id}, newcomer.projects(t))
		require.Zero(t, left.record(t).GetProject().GetUnresolvedCount())
	})
}

func TestDeactivatingAUserReachesAllTheirProjects(t *testing.T) {
	s := shared(t)
	first, second := s.project(), s.project()
	second.change("grant", first.member.fields())
	second.synced()

	s.post("users/deactivate", first.member.fields())
	for _, p := range []*project{first, second} {
		p.synced()
		p.requireAnswer(first.member, view, "not_a_member")
	}
}
