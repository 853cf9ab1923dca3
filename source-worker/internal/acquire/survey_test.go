package acquire

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

func TestASweepConfirmsWhatBothPassesShowed(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Second, w.scheduleSurvey)
		require.ElementsMatch(t, []source.ID{glacier, baltic}, w.inventory)
		require.ElementsMatch(t, rowsOf("alice", "bob"), w.confirmed[glacier])
		require.Equal(t, rowsOf("alice"), w.confirmed[baltic])
		require.Equal(t, []Result{{}}, w.sent)
	})
}

func TestAChangeBetweenThePassesCostsOnlyThatProjectItsConfirmation(t *testing.T) {
	for name, change := range map[string]func(*world){
		"someone joins":         func(w *world) { w.teams[glacier] = append(w.teams[glacier], grantOf("carol")) },
		"someone leaves":        func(w *world) { w.teams[glacier] = w.teams[glacier][:1] },
		"someone is replaced":   func(w *world) { w.teams[glacier][1] = grantOf("carol") },
		"a role changes":        func(w *world) { w.teams[glacier][1].Role.Name = source.Administrator },
		"an expiry changes":     func(w *world) { w.teams[glacier][1].Expires = time.Now().UTC() },
		"a username changes":    func(w *world) { w.teams[glacier][1].User.Username = "robert" },
		"it is renamed":         func(w *world) { w.projects[glacier] = source.Project{ID: glacier, Scope: scope, Name: "Ice"} },
		"it leaves the listing": func(w *world) { delete(w.projects, glacier) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Second, func() { w.at("Projects", 2, func() { change(w) }); w.scheduleSurvey() })
				require.Equal(t, []source.ID{baltic}, slices.Collect(maps.Keys(w.confirmed)))
			})
		})
	}
}

func TestASweepThatCannotBeVouchedForConfirmsNothing(t *testing.T) {
	for name, test := range map[string]struct {
		script func(*world)
		want   Result
	}{
		"a weak token":               {func(w *world) { w.weak = true }, Result{Released: true}},
		"a replaced token":           {func(w *world) { w.at("Members", 2, func() { w.token++ }) }, Result{Released: true}},
		"no Party service":           {func(w *world) { w.fail(errNoAnswer, "Resolve") }, Result{Released: true}},
		"an incomplete list":         {func(w *world) { w.fail(source.ErrUnstable, "Members") }, Result{Failure: SourceUnstable}},
		"a foreign row":              {func(w *world) { w.fail(source.ErrForeign, "Projects") }, Result{Failure: ForeignScope}},
		"an inventory that's hidden": {func(w *world) { w.weak = true; clear(w.projects) }, Result{Released: true}},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.after(time.Second, func() { test.script(w); w.scheduleSurvey() })
				require.Empty(t, w.confirmed)
				require.Equal(t, []Result{test.want}, w.sent)
			})
		})
	}
}

func TestALargeScopeIsRecordedInBatches(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.after(time.Second, func() {
			for n := range inventoryBatch {
				id := source.ID{0xb0, byte(n >> 8), byte(n)}
				w.projects[id] = source.Project{ID: id, Scope: scope}
			}
			w.scheduleSurvey()
		})
		require.Len(t, w.inventory, len(w.projects))
		require.Len(t, w.confirmed, len(w.projects))
		require.Equal(t, 2, w.calls["RecordInventory"])
		require.Equal(t, inventoryBatch/confirmBatch+1, w.calls["ConfirmSweep"])
	})
}
