package acquire

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

var released = []Result{{Released: true}}

func TestAReadGivesOnlyATeamThatTwoPassesShowed(t *testing.T) {
	for name, test := range map[string]struct {
		script func(*world)
		team   []string
		passes int
	}{
		"steady": {func(*world) {}, []string{"alice", "bob"}, 2},
		"in another order, with a duplicate": {func(w *world) {
			w.at("Team", 2, func() { w.teams[glacier] = []source.Grant{grantOf("bob"), grantOf("alice"), grantOf("bob")} })
		}, []string{"alice", "bob"}, 2},
		"someone leaves between the passes": {func(w *world) {
			w.at("Team", 2, func() { w.teams[glacier] = w.teams[glacier][:1] })
		}, []string{"alice"}, 3},
		"the token is replaced between the passes": {func(w *world) { w.at("Team", 1, func() { w.token++ }) }, []string{"alice", "bob"}, 3},
		"the token is replaced before its check":   {func(w *world) { w.at("CheckReach", 1, func() { w.token++ }) }, []string{"alice", "bob"}, 4},
		"truly empty":                              {func(w *world) { w.teams[glacier] = nil }, nil, 2},
		"removed":                                  {func(w *world) { w.projects[glacier] = source.Project{ID: glacier, Scope: scope, Removed: true} }, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Second, func() { test.script(w); w.scheduleRead() })
				require.Len(t, w.sent, 1)
				require.Equal(t, w.projects[glacier], w.sent[0].Observation.Project)
				require.ElementsMatch(t, rowsOf(test.team...), w.sent[0].Observation.Rows)
				require.Equal(t, test.passes, w.calls["Team"])
			})
		})
	}
}

func TestAProjectsOwnFailureIsRecordedWithoutAnObservation(t *testing.T) {
	for want, script := range map[Failure]func(*world){
		SourceNotFound:  func(w *world) { w.fail(source.ErrNotFound, "Project") },
		SourceDenied:    func(w *world) { w.fail(source.ErrDenied, "Team") },
		SourceError:     func(w *world) { w.latency = time.Hour },
		SourceMalformed: func(w *world) { w.fail(source.ErrMalformed, "Team") },
		TooManyMembers:  func(w *world) { w.fail(source.ErrTooMany, "Team") },
		ForeignScope:    func(w *world) { w.projects[glacier] = source.Project{ID: glacier, Scope: otherScope} },
		SourceUnstable: func(w *world) {
			for pass := range 2 * maxPasses {
				w.at("Team", pass+1, func() { w.teams[glacier] = []source.Grant{grantOf(string(rune('a' + pass)))} })
			}
		},
		PartyError: func(w *world) {
			w.fail(errNoAnswer, "Resolve")
			w.at("CheckReach", 2, func() { w.fail(nil) })
		},
	} {
		t.Run(string(want), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Minute, func() { script(w); w.scheduleRead() })
				require.Equal(t, []Result{{Failure: want}}, w.sent)
			})
		})
	}
}

func TestATokenThatIsMendedJustBeforeTheLastCheckGivesNoEmptyTeam(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Second, func() {
			w.weak = true
			// Only a worker that left its check until after both passes would get this far.
			w.at("CheckReach", 1, func() { w.weak = w.calls["Team"] < 2 })
			w.scheduleRead()
		})
		require.Equal(t, released, w.sent)
	})
}

func TestAnOutageCostsNoRetriesAndEndsByItself(t *testing.T) {
	for cause, begin := range map[Cause]func(*world){
		ProviderDown:  func(w *world) { w.fail(source.ErrUnavailable, "Project", "CheckReach") },
		TokenRejected: func(w *world) { w.fail(source.ErrRejected, "Project", "CheckReach") },
		TokenWeakened: func(w *world) { w.weak = true },
		PartyDown:     func(w *world) { w.fail(errNoAnswer, "Resolve") },
	} {
		t.Run(string(cause), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Second, func() { begin(w); w.scheduleRead() })
				require.Equal(t, cause, w.worker.gate.outage().Cause)

				w.after(time.Minute, w.scheduleRead)
				require.Len(t, w.dueReads, 1, "nothing is claimed meanwhile")
				require.Equal(t, released, w.sent)

				w.after(probeEvery, func() { w.fail(nil); w.weak = false })
				require.ElementsMatch(t, rowsOf("alice", "bob"), w.sent[1].Observation.Rows)
				require.Equal(t, 1, w.calls["Enrol"], "which makes a survey due")
			})
		})
	}
}

func TestAnIdleWorkerAsksTheProviderNothing(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Minute, func() {})
		delete(w.calls, "ClaimReads")
		delete(w.calls, "ClaimSurvey")
		require.Empty(t, w.calls)
	})
}

func TestALostCommitAnswerIsResentUnchanged(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var first Observation
		w.after(5*time.Second, func() {
			w.fail(errNoAnswer, "RecordRead")
			w.at("RecordRead", 1, func() {
				first = *w.sent[0].Observation
				first.Rows = slices.Clone(first.Rows)
				w.teams[glacier] = nil
			})
			w.at("RecordRead", 2, func() { w.fail(nil) })
			w.scheduleRead()
		})
		require.Equal(t, slices.Repeat([]Result{{Observation: &first}}, 3), w.sent)
		require.Equal(t, 2, w.calls["Team"])
	})
}

func TestTheOwnersFinalAnswerIsNotResent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Minute, func() { w.fail(ErrClaimLost, "RecordRead"); w.scheduleRead() })
		require.Len(t, w.sent, 1)

		w.after(time.Minute, func() { w.fail(ErrRefused, "RecordRead"); w.scheduleRead() })
		require.Equal(t, []Result{{Failure: SourceMalformed}}, w.sent[2:], "a refused observation becomes a failure")
	})
}

func TestASlowReadIsRecordedOnlyWhileItsClaimHolds(t *testing.T) {
	for name, test := range map[string]struct {
		script   func(*world)
		recorded int
	}{
		"extended":            {func(*world) {}, 1},
		"superseded":          {func(w *world) { w.lostTokens = []string{w.dueReads[0].Token} }, 0},
		"the owner is silent": {func(w *world) { w.fail(errNoAnswer, "ExtendClaims") }, 0},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Minute, func() { w.latency = 15 * time.Second; w.scheduleRead(); test.script(w) })
				require.Len(t, w.sent, test.recorded)
				require.Equal(t, 2*test.recorded, w.calls["Team"])
			})
		})
	}
}

func TestStoppingReleasesTheClaimsInHand(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Second, func() { w.latency = time.Hour; w.scheduleRead() })
		w.stop()
		require.Equal(t, released, w.sent)
	})
}
