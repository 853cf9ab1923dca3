package follower

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/eventsv1"
	"roster.internal/contracts/projectv1"
)

const id = "11111111-2222-4333-8444-555555555555"

var (
	start      = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	validUntil = start.Add(2 * time.Minute)
)

func snapshot(revision, authorityRevision uint64, status string) *projectv1.GetProjectIntegrationSnapshotResponse {
	return &projectv1.GetProjectIntegrationSnapshotResponse{
		Project: &projectv1.ProjectView{ProjectId: id, Name: fmt.Sprint("revision ", revision), Revision: revision},
		Authority: &projectv1.Authority{
			AuthorityRevision: authorityRevision, Status: status, Evidence: &projectv1.Evidence{ValidUntil: timestamppb.New(validUntil)},
		},
	}
}

func changed(revision, authorityRevision uint64) eventsv1.Event {
	return &eventsv1.ProjectChanged{
		Envelope: &eventsv1.Envelope{ProjectId: id, Revision: revision, AuthorityRevision: authorityRevision},
		Project:  snapshot(revision, authorityRevision, ready).Project,
	}
}

func stepped(revision, authorityRevision uint64) *eventsv1.ProjectAuthorityChanged {
	return &eventsv1.ProjectAuthorityChanged{
		Envelope:  changed(revision, authorityRevision).GetEnvelope(),
		Authority: snapshot(revision, authorityRevision, ready).Authority,
	}
}

// following holds the Project at revision 2 and authority revision 5, with nothing left to read or report.
func following(t *testing.T, status string) *ledger {
	l := newLedger()
	l.setDirectory([]string{id}, start)
	require.Equal(t, []string{id}, l.takeDoubts(1))
	l.setSnapshot(snapshot(2, 5, status), start)
	require.Equal(t, []string{id}, l.takeChanges(start))
	return l
}

func deliver(t *testing.T, l *ledger, events ...eventsv1.Event) {
	for _, event := range events {
		body, err := proto.Marshal(event)
		require.NoError(t, err)
		l.hear(eventsv1.Subject(event), body, start)
	}
}

func held(t *testing.T, l *ledger, now time.Time) Project {
	project, err := l.get(id, now)
	require.NoError(t, err)
	return project
}

func TestOnlyTheNextStepIsAppliedAndAnythingElseIsRead(t *testing.T) {
	type events = []eventsv1.Event
	for name, c := range map[string]struct {
		events                      events
		revision, authorityRevision uint64
		stale, read, reported       bool
	}{
		"a renewal":               {events{stepped(2, 6)}, 2, 6, false, false, false},
		"a change":                {events{changed(3, 6), stepped(3, 6)}, 3, 6, false, false, true},
		"a change, sent twice":    {events{changed(3, 6), changed(3, 6), stepped(3, 6), changed(3, 6), stepped(3, 6)}, 3, 6, false, true, true},
		"a gap":                   {events{stepped(2, 7)}, 2, 5, true, true, true},
		"a gap, filled too late":  {events{stepped(2, 7), stepped(2, 6)}, 2, 5, true, true, true},
		"a lost view":             {events{stepped(3, 6)}, 2, 5, true, true, true},
		"a view that stays alone": {events{changed(3, 6)}, 2, 5, true, true, true},
		"an older step":           {events{changed(1, 3), stepped(1, 3)}, 2, 5, false, true, false},
		"a change of access":      {events{&eventsv1.ProjectAccessChanged{Envelope: changed(3, 6).GetEnvelope()}}, 2, 5, false, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			l, later := following(t, ready), start.Add(retryDelay)
			deliver(t, l, c.events...)
			l.tick(later)

			project := held(t, l, later)
			require.Equal(t, fmt.Sprint("revision ", c.revision), project.View.GetName())
			require.Equal(t, c.authorityRevision, project.Authority.GetAuthorityRevision())
			require.Equal(t, c.stale, project.Stale, "stale")
			require.Equal(t, c.read, l.hasWork(), "read")
			require.Equal(t, c.reported, len(l.takeChanges(later)) == 1, "reported")
		})
	}
}

func TestAMalformedEventIsRepairedByARead(t *testing.T) {
	l := following(t, ready)
	l.hear(eventsv1.Subject(stepped(2, 6)), []byte{0xff}, start)
	require.Equal(t, []string{id}, l.takeDoubts(1))
}

func TestASnapshotWinsEvenWhenARestoreHasLoweredItsRevision(t *testing.T) {
	l := following(t, ready)
	l.setSnapshot(snapshot(1, 2, expired), start)
	require.True(t, held(t, l, start).Stale)
	deliver(t, l, stepped(1, 3))
	require.Equal(t, "revision 1", held(t, l, start).View.GetName())
	require.False(t, held(t, l, start).Stale)
}

func TestARestoreDropsProjectsThatTheBackupLacks(t *testing.T) {
	l, restored := following(t, ready), stepped(9, 9)
	restored.Envelope.ProjectId, restored.Cause = "another", "database_restored"
	deliver(t, l, restored)
	require.True(t, l.needsDirectory())

	l.setDirectory([]string{"another"}, start)
	require.True(t, held(t, l, start).Stale)
	require.ElementsMatch(t, []string{id, "another"}, l.takeDoubts(8))
	l.forget(id)
	require.Equal(t, []string{id}, l.takeChanges(start))
	_, err := l.get(id, start)
	require.Equal(t, broker.NotFound, broker.CodeOf(err))
}

func TestTheCopyGoesStaleAtValidUntilAndAReplayExtendsNothing(t *testing.T) {
	l := following(t, ready)
	deliver(t, l, stepped(2, 5))
	require.False(t, held(t, l, validUntil.Add(-time.Nanosecond)).Stale)
	require.True(t, held(t, l, validUntil).Stale)
	require.Equal(t, expired, held(t, l, validUntil).Authority.GetStatus())
	l.tick(validUntil)
	require.Equal(t, []string{id}, l.takeChanges(validUntil))
}

func TestSilenceIsAuditedAndAFailedReadIsRepeated(t *testing.T) {
	for status, due := range map[string]time.Time{ready: validUntil, "failed": start.Add(auditInterval)} {
		l := following(t, status)
		l.tick(due.Add(-time.Second))
		require.False(t, l.hasWork(), status)
		for range 2 {
			l.tick(due)
			require.Equal(t, []string{id}, l.takeDoubts(8), status)
		}
		require.Equal(t, status != ready, l.needsDirectory())
	}
}

func TestWhatHasNotBeenReadIsUnavailableAndNeverAbsent(t *testing.T) {
	l := newLedger()
	_, listErr := l.ids()
	_, beforeDirectory := l.get(id, start)
	l.setDirectory([]string{id}, start)
	_, beforeSnapshot := l.get(id, start)
	for _, err := range []error{listErr, beforeDirectory, beforeSnapshot} {
		require.Equal(t, broker.Unavailable, broker.CodeOf(err))
	}
}

func TestProjectsAreHandedOutAsCopies(t *testing.T) {
	l := following(t, ready)
	first := held(t, l, start)
	first.View.Name, first.Authority.Evidence = "mine", nil
	require.Equal(t, "revision 2", held(t, l, start).View.GetName())
	require.False(t, held(t, l, start).Stale)
}
