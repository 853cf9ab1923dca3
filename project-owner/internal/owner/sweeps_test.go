package owner_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/project"
)

func TestSweepsAloneKeepAnUnchangedProjectFresh(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))

	for cycle := range 5 {
		claim := f.claimSurvey()
		began := f.clock.Now()
		f.clock.Advance(5 * time.Second)
		for range 2 {
			require.EqualValues(t, 1, f.confirm(claim, f.observation("p", who.as(developer))))
		}
		f.finish(claim, "")

		authority := f.snapshot(id).Authority
		require.EqualValues(t, cycle+2, authority.AuthorityRevision, "a confirmation that is sent twice counts once")
		require.Equal(t, began.Add(budget), authority.Evidence.ValidUntil.AsTime())
		require.Nil(t, f.claimSurvey())
		f.clock.Advance(budget/2 - 5*time.Second)
		require.Empty(t, f.claimAll())
		require.Equal(t, "granted", f.mayView(id, who))
	}
}

func TestASweepMayOnlyConfirm(t *testing.T) {
	cases := map[string]struct {
		before, during func(f *fixture, who *person)
		sweepSees      string
	}{
		"other material":                              {sweepSees: administrator},
		"a notice since the sweep began":              {sweepSees: developer, during: func(f *fixture, _ *person) { f.notice("p") }},
		"a notice and its read since the sweep began": {sweepSees: developer, during: func(f *fixture, who *person) { f.setTeam("p", who.as(developer)) }},
		"a notice still unread":                       {sweepSees: developer, before: func(f *fixture, _ *person) { f.notice("p") }},
		"a failure on record": {sweepSees: developer, before: func(f *fixture, _ *person) {
			f.notice("p")
			f.commit(failed(f.claim("p")))
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			id := f.importTeam("p", who.as(developer))
			if c.before != nil {
				c.before(f, who)
			}
			claim := f.survey(home)
			if c.during != nil {
				c.during(f, who)
			}
			before := f.snapshot(id)

			require.Zero(t, f.confirm(claim, f.observation("p", who.as(c.sweepSees)), f.observation("unknown")))
			require.Equal(t, before.String(), f.snapshot(id).String())
			f.clock.Advance(5 * time.Second)
			f.claim("p")
		})
	}
}

func TestExpiredSweepCannotConfirm(t *testing.T) {
	f := newFixture(t)
	f.importTeam("p")
	claim := f.survey(home)
	f.clock.Advance(lease)
	require.Equal(t, broker.Conflict,
		refusal(f, f.worker, projectv1.ConfirmSweep, &projectv1.ConfirmSweepRequest{Claim: claim, Observations: []*projectv1.Observation{f.observation("p")}}))
}

func TestWhatNoSweepConfirmsGetsItsOwnReadInTime(t *testing.T) {
	cases := map[string]struct {
		surveys func(*fixture)
		within  time.Duration
	}{
		"missing from the sweep": {func(f *fixture) { f.finish(f.survey(home), "") }, budget / 10},
		"two failed surveys": {func(f *fixture) {
			f.finish(f.survey(home), "source_error")
			f.clock.Advance(budget / 10)
			require.Empty(f, f.claimAll(), "after one failure the survey is tried again first")
			f.finish(f.claimSurvey(), "source_error")
		}, budget / 10},
		"no survey at all": {func(*fixture) {}, budget * 9 / 10},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			who := f.parties.add("member")
			id := f.importTeam("p", who.as(developer))
			c.surveys(f)
			f.clock.Advance(c.within)
			f.claim("p")
			require.Equal(t, "granted", f.mayView(id, who))
		})
	}
}

func TestSweepsDoNotConfirmCorruptMaterialForEver(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	f.corrupt(`DELETE FROM members`)

	for sweeps := 1; ; sweeps++ {
		require.LessOrEqual(t, sweeps, project.AuditEvery)
		claim := f.claimSurvey()
		if f.confirm(claim, f.observation("p", who.as(developer))) == 0 {
			break
		}
		f.finish(claim, "")
		f.clock.Advance(budget / 2)
	}
	f.read("p", who.as(developer))
	require.Equal(t, "granted", f.mayView(id, who))
}
