package acquire

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

func TestAProjectIsAbsentOnlyToATokenThatWouldSeeIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(0, func() { w.fail(source.ErrNotFound, "Project") })
		_, err := w.worker.Locate(t.Context(), glacier)
		require.True(t, source.Absent(err))

		w.after(0, func() { w.weak = true })
		_, err = w.worker.Locate(t.Context(), glacier)
		require.ErrorIs(t, err, source.ErrWeakened)
		require.False(t, source.Absent(err))

		w.after(0, func() { clear(w.calls); w.at("CheckReach", 1, func() { w.weak = false; w.fail(nil) }) })
		found, err := w.worker.Locate(t.Context(), glacier)
		require.NoError(t, err, "the token was mended between the look-up and the check")
		require.Equal(t, scope, found)
	})
}

func TestOneScopesLockOutHoldsUpNoNoticeOfAnother(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.worker.scopes.replace([]source.ID{otherScope, scope})
		w.after(0, func() { w.lockedOut = otherScope; w.fail(source.ErrNotFound, "Project") })
		_, err := w.worker.Locate(t.Context(), glacier)
		require.True(t, source.Absent(err), err)
	})
}

func TestInvitationsFailIfAnythingSlipsDuringTheRead(t *testing.T) {
	for want, slip := range map[error]func(*world){
		nil:                func(*world) {},
		source.ErrWeakened: func(w *world) { w.weak = true },
		errTokenReplaced:   func(w *world) { w.token++ },
		source.ErrForeign:  func(w *world) { w.projects[glacier] = source.Project{ID: glacier, Scope: otherScope} },
	} {
		inWorld(t, func(t *testing.T, w *world) {
			w.after(0, func() { w.at("Invitations", 1, func() { slip(w) }) })
			_, err := w.worker.Invitations(t.Context(), uuid.New(), scope, glacier)
			require.ErrorIs(t, err, want)
		})
	}
}
