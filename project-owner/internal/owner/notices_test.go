package owner_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

func (f *fixture) lookUp(delivery *projectv1.Delivery) string {
	f.Helper()
	return call(f, f.worker, projectv1.LookUpNotice, &projectv1.LookUpNoticeRequest{Delivery: delivery}).Receipt.GetOutcome()
}

func (f *fixture) quarantine() []*projectv1.QuarantinedDelivery {
	f.Helper()
	return call(f, f.operator, projectv1.ListQuarantine, &projectv1.ListQuarantineRequest{}).Items
}

func TestKnownDeliveryReplaysItsReceipt(t *testing.T) {
	f := newFixture(t)
	id := f.importTeam("p")
	notice := noticeOf("p", home.Scope)
	require.Empty(t, f.lookUp(notice.Delivery))
	require.Equal(t, "accepted", f.deliver(notice))
	f.read("p")

	require.Equal(t, "accepted", f.lookUp(notice.Delivery))
	require.Equal(t, "accepted", f.deliver(notice))
	require.Equal(t, "ready", f.snapshot(id).Authority.Status)

	notice.Delivery.Instance = "another"
	require.Empty(t, f.lookUp(notice.Delivery), "identities are per instance")
}

func TestConflictingAndMalformedDeliveriesAreQuarantined(t *testing.T) {
	f := newFixture(t)
	notice := noticeOf("p", home.Scope)
	f.deliver(notice)
	impostor := delivery(notice.Delivery.Identity, "other content")
	malformed := &projectv1.RecordNoticeRequest{Delivery: delivery("garbled", "{"), Subject: &projectv1.RecordNoticeRequest_Malformed{Malformed: "not JSON"}}
	for range 2 {
		require.Equal(t, "quarantined", f.lookUp(impostor))
		require.Equal(t, "quarantined", f.deliver(malformed))
	}
	require.Len(t, f.quarantine(), 2)
	require.Equal(t, "accepted", f.lookUp(notice.Delivery))
}

func TestForeignAndAbsentProjects(t *testing.T) {
	f := newFixture(t)
	absent := func(externalID string) *projectv1.RecordNoticeRequest {
		notice := noticeOf(externalID, "")
		notice.GetProject().Answer = &projectv1.NoticedProject_Unavailable{Unavailable: "source_not_found"}
		return notice
	}
	require.Equal(t, "ignored", f.deliver(noticeOf("stranger", "abroad")))
	require.Equal(t, "unavailable", f.deliver(absent("ghost")))
	require.Zero(t, f.count("projects"), "nothing is reserved")

	f.importTeam("left")
	f.importTeam("vanished")
	require.Equal(t, "ignored", f.deliver(noticeOf("left", "abroad")))
	require.Equal(t, "unavailable", f.deliver(absent("vanished")))
	require.True(t, f.claim("left").Urgent)
	require.True(t, f.claim("vanished").Urgent)
}

func TestNoticeSupersedesTheReadUnderWay(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.setTeam("p", who.as(developer))
	f.notice("p")
	early := f.claim("p")
	for range 20 {
		f.notice("p")
	}
	require.Empty(t, f.claimAll(), "a burst does not get a read for each notice")
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(early, f.observation("p", who.as(developer)))))
	f.read("p")
	require.Equal(t, "not_a_member", f.mayView(id, who))
}

func TestEarlyNoticeIsFollowedByOneMoreRead(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	f.setTeam("p", who.as(developer))

	// A sweep in between does not put the follow-up off.
	survey := f.survey(home)
	require.EqualValues(t, 1, f.confirm(survey, f.observation("p", who.as(developer))))
	f.clock.Advance(5 * time.Second)
	f.read("p")
	require.Equal(t, "not_a_member", f.mayView(id, who))

	f.clock.Advance(time.Minute)
	require.Empty(t, f.claimAll())
}

func TestNoticeAboutAUserReachesTheirProjects(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("leaver")
	theirs, others := f.importTeam("theirs", who.as(developer)), f.importTeam("others")
	f.inventory(home, "importing")
	inFlight := f.claim("importing")

	require.Equal(t, "accepted", f.deliver(&projectv1.RecordNoticeRequest{
		Delivery: delivery("deactivated", "{}"), Subject: &projectv1.RecordNoticeRequest_UserId{UserId: who.userID},
	}))
	require.Equal(t, "pending", f.snapshot(theirs).Authority.Status)
	require.Equal(t, "ready", f.snapshot(others).Authority.Status)
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(inFlight, f.observation("importing", who.as(developer)))),
		"a read from before the notice may still show the user")
}
