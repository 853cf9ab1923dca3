package notice

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

var errNoAnswer = errors.New("no answer")

func TestNothingIsAcknowledgedBeforeItsOutcomeIsDurable(t *testing.T) {
	for name, hint := range map[string]source.Hint{
		"a Project": {Project: project}, "a user": {User: source.ID{0xe1}}, "malformed": {Malformed: "why"}, "irrelevant": {},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.consume()
			delivery := r.deliver(hint)
			untilRecord := func() call {
				r.next("LookUp").give("")
				if !hint.Project.IsZero() {
					r.next("Locate").give("")
				}
				return r.next("Record")
			}

			r.next("LookUp").fail(errNoAnswer)
			untilRecord().fail(errNoAnswer)
			recording := untilRecord()
			require.Equal(t, delivery, recording.delivery)
			require.Equal(t, 1, r.backlog())
			require.Zero(t, r.expected.Load())

			recording.give("accepted")
			r.requireSettled()
		})
	}
}

func TestAKnownDeliveryMakesNoProviderCall(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.consume()
	for _, outcome := range []string{"accepted", "ignored", "unavailable", "quarantined"} {
		r.deliver(source.Hint{Project: project})
		r.next("LookUp").give(outcome)
		r.requireSettled()
	}
	require.Zero(t, r.expected.Load())
}

func TestAnAmbiguousAnswerIsRetriedAndTheProvidersScopeRecorded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.consume()
	r.deliver(source.Hint{Project: project})
	for _, ambiguous := range []error{source.ErrUnavailable, source.ErrWeakened, source.ErrRejected, nil} {
		r.next("LookUp").give("")
		r.next("Locate").fail(ambiguous)
	}
	recording := r.next("Record")
	require.Equal(t, Location{Scope: scope}, recording.location)
	recording.give("accepted")
	r.requireSettled()
	require.EqualValues(t, 1, r.expected.Load(), "the worker is told to look for the read")
}

func TestANewProjectGetsTimeToCommitBeforeItCountsAsAbsent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.consume()
	r.deliver(source.Hint{Project: project, MayBeNew: true})
	for range 2 {
		r.next("LookUp").give("")
		r.next("Locate").fail(source.ErrNotFound)
	}
	// The age of a delivery is taken before its look-up, so the one in hand is still young.
	inHand := r.next("LookUp")
	r.clock.Advance(commitGrace + patience)
	inHand.fail(errNoAnswer)

	r.next("LookUp").give("")
	r.next("Locate").fail(source.ErrNotFound)
	require.Equal(t, Location{Absence: source.ErrNotFound}, r.next("Record").location)
}

func TestAWorkerThatStopsHandsItsDeliveryBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stop := r.consume()
	delivery := r.deliver(source.Hint{Project: project})
	r.next("LookUp")
	stop()

	r.consume()
	require.Equal(t, delivery, r.next("LookUp").delivery)
}

func TestAnUnreadableMessageInTheStreamIsQuarantined(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.consume()
	_, err := r.js.Publish(t.Context(), r.subject, []byte("{]"))
	require.NoError(t, err)
	r.next("LookUp").give("")
	require.NotEmpty(t, r.next("Record").delivery.Hint.Malformed)
}
