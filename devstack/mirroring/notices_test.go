package mirroring_test

import (
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

type counts = map[string]int

func eachShape(t *testing.T, test func(t *testing.T, p *project, shape string)) {
	for _, shape := range []string{"hook", "consumer"} {
		t.Run(shape, func(t *testing.T) { test(t, shared(t).project(), "?shape="+shape) })
	}
}

func TestOnceARevocationsNoticeIsRecordedThereIsNoYes(t *testing.T) {
	eachShape(t, func(t *testing.T, p *project, shape string) {
		p.fault(stub.Fields{"kind": "delay", "delay": "1m", "endpoint": "list_users", "project": p.external})
		require.Equal(t, counts{"accepted": 1}, p.outcomes(func() { p.change("revoke"+shape, p.member.fields()) }))
		require.Equal(t, "pending", p.record(t).GetAuthority().GetStatus())
		p.clearFaults()
		require.NotEqual(t, "granted", p.answer(p.member, view))

		p.synced()
		p.requireAnswer(p.member, view, "not_a_member")
		p.requireAnswer(p.manager, manage, "granted")
	})
}

func TestADuplicateNoticeCountsOnce(t *testing.T) {
	eachShape(t, func(t *testing.T, p *project, shape string) {
		webhook := p.change("revoke"+shape, p.member.fields()).Webhooks[0]
		p.synced()
		// A replay that asked the provider would never be settled.
		p.fault(stub.Fields{"kind": "delay", "delay": "10m", "endpoint": "project", "project": p.external})
		require.Equal(t, counts{"replayed": 2}, p.outcomes(func() { p.send(webhook); p.send(webhook) }))
		p.requireAnswer(p.manager, manage, "granted")
	})
}

func TestTrapHooksAreToldApartByTheirWholeBody(t *testing.T) {
	p := shared(t).project()
	first := p.change("revoke", p.member.fields()).Webhooks[0]
	p.change("grant", p.member.fields())
	p.synced()

	p.change("revoke"+silently, p.member.fields())
	require.Equal(t, counts{"replayed": 1}, p.outcomes(func() { p.send(first) }))
	later := stub.Webhook{Body: strings.Replace(first.Body, `"created":"2`, `"created":"3`, 1)}
	require.Equal(t, counts{"accepted": 1}, p.outcomes(func() { p.send(later) }))
	p.synced()
	p.requireAnswer(p.member, view, "not_a_member")
}

func TestReorderedNoticesEndAtWhatWaldurHolds(t *testing.T) {
	eachShape(t, func(t *testing.T, p *project, shape string) {
		guest := p.person()
		granted := p.change("grant"+shape+"&webhook=held", guest.fields()).Webhooks[0]
		revoked := p.change("revoke"+shape+"&webhook=held", guest.fields()).Webhooks[0]
		for _, webhook := range []stub.Webhook{revoked, granted} {
			require.Equal(t, counts{"accepted": 1}, p.outcomes(func() { p.send(webhook) }))
			p.synced()
			p.requireAnswer(guest, view, "not_a_member")
		}
	})
}

func TestANoticeThatComesBeforeItsCommitIsFollowedUp(t *testing.T) {
	p := shared(t).quietProject()
	p.change("revoke?shape=consumer&webhook=rolled_back", p.member.fields())
	p.synced()
	p.requireAnswer(p.member, view, "granted")

	p.change("revoke"+silently, p.member.fields())
	p.awaitAnswer(p.member, "not_a_member")
}

func TestANoticeOfAProjectThatIsNotYetCommittedIsNotLost(t *testing.T) {
	s := shared(t)
	p := &project{suite: s, external: strings.ReplaceAll(uuid.NewString(), "-", "")}
	require.Equal(t, counts{"accepted": 1}, s.outcomes(func() {
		s.post("projects?webhook=early&lead=300ms", stub.Fields{"name": "New", "uuid": p.external})
	}))
	require.Equal(t, "New", p.synced().GetProject().GetName())
}

func TestANoticeOfARolledBackChangeChangesNothing(t *testing.T) {
	eachShape(t, func(t *testing.T, p *project, shape string) {
		before, guest := p.synced(), p.person()
		require.Equal(t, counts{"accepted": 2}, p.outcomes(func() {
			p.change("grant"+shape+"&webhook=rolled_back", guest.fields())
			p.change("revoke"+shape+"&webhook=rolled_back", p.member.fields())
		}))
		p.synced()
		p.requireSameMaterial(before)
	})
}

func TestANoticeIsNotBelievedAboutItsCustomer(t *testing.T) {
	s := shared(t)
	customer := s.foreignCustomer()
	created := s.post("projects?webhook=held", stub.Fields{"name": "Theirs", "customer": customer})
	forged := stub.Webhook{Body: strings.ReplaceAll(created.Webhooks[0].Body, customer, stack.DemoCustomer)}
	require.Contains(t, forged.Body, stack.DemoCustomer)
	require.Equal(t, counts{"ignored": 1}, s.outcomes(func() { s.send(forged) }))
	s.requireNotMirrored(created.UUID)

	unknown := strings.ReplaceAll(uuid.NewString(), "-", "")
	require.Equal(t, counts{"unavailable": 1}, s.outcomes(func() { s.announce(unknown) }))
	s.requireNotMirrored(unknown)
}

func (s *suite) quarantined() map[string]string {
	reasons := map[string]string{}
	for _, item := range ask(s.t, s.operator, projectv1.ListQuarantine, &projectv1.ListQuarantineRequest{Limit: 1000}).GetItems() {
		reasons[item.GetIdentity()] = item.GetReason()
	}
	return reasons
}

func TestAMalformedNoticeIsQuarantinedWithItsReason(t *testing.T) {
	s := shared(t)
	for body, reason := range map[string]string{
		"event_type=role_revoked":                    "content type must be json",
		strings.Repeat("[", 100_000):                 "not a JSON webhook",
		`{"context":{}}`:                             "no event_type",
		`{"event_type":"role_revoked","context":{}}`: "no valid project",
	} {
		webhook := stub.Webhook{Body: body, MessageID: uuid.NewString()}
		require.Equal(t, counts{"quarantined": 1}, s.outcomes(func() { s.send(webhook) }))
		require.Contains(t, s.quarantined()[webhook.MessageID], reason)
	}
}

func TestAKnownIdentityWithOtherContentIsQuarantined(t *testing.T) {
	p := shared(t).project()
	original := p.change("revoke?shape=consumer", p.member.fields()).Webhooks[0]
	p.synced()

	other := p.create(stack.DemoCustomer)
	p.fault(stub.Fields{"kind": "delay", "delay": "10m", "endpoint": "project", "project": other})
	conflicting := stub.Webhook{MessageID: original.MessageID, Body: hook(other).Body}
	require.Equal(t, counts{"quarantined": 1}, p.outcomes(func() { p.send(conflicting) }))
	require.Contains(t, p.quarantined()[original.MessageID], "other content")
	require.Equal(t, counts{"replayed": 1}, p.outcomes(func() { p.send(original) }))
}

func TestANoticeOutlivesTheWorkerThatTookIt(t *testing.T) {
	p := shared(t).project()
	owner, worker := p.Process(stack.Owner), p.Process(stack.Worker)
	owner.Stop()
	p.send(p.change("revoke?webhook=held", p.member.fields()).Webhooks[0])
	require.NoError(t, worker.Kill())
	require.NoError(t, owner.Start(t.Context()))
	require.NoError(t, worker.WaitReady(t.Context()))

	p.settleNotices()
	require.Equal(t, 1, p.metric(t, "roster_notices_total")["accepted"])
	p.synced()
	p.requireAnswer(p.member, view, "not_a_member")
}
