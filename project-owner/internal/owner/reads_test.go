package owner_test

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

func TestLostCommitAnswerGivesTheFirstOutcome(t *testing.T) {
	f := newFixture(t)
	f.notice("p")
	claim := f.claim("p")
	read := observed(claim, f.observation("p", f.parties.add("member").as(developer)))

	var senders sync.WaitGroup
	outcomes := make([]string, 4)
	for i := range outcomes {
		senders.Go(func() {
			response, err := projectv1.RecordRead.Call(t.Context(), f.worker, read)
			outcomes[i] = fmt.Sprint(response.GetOutcome(), response.GetRevision(), err)
		})
	}
	senders.Wait()
	require.Equal(t, []string{"changed1 <nil>", "changed1 <nil>", "changed1 <nil>", "changed1 <nil>"}, outcomes)
	first := f.snapshot(claim.ProjectId).Authority

	f.clock.Advance(lease + time.Second)
	require.Equal(t, "changed", f.commit(read).Outcome, "the receipt comes before the lease")
	again := f.snapshot(claim.ProjectId).Authority
	require.EqualValues(t, 1, again.AuthorityRevision)
	require.Equal(t, first.Evidence.ValidUntil.AsTime(), again.Evidence.ValidUntil.AsTime(), "a replay renews nothing")

	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(claim, f.observation("p"))))
}

func TestExpiredClaimCannotCommit(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	f.notice("p")
	slow := f.claim("p")
	require.Empty(t, f.claimAll(), "the Project is taken")

	f.clock.Advance(lease)
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(slow, f.observation("p", who.as(developer)))))
	next := f.claim("p")
	require.Equal(t, broker.Conflict, refusal(f, f.worker, projectv1.RecordRead, observed(slow, f.observation("p", who.as(developer)))))
	require.Equal(t, "changed", f.commit(observed(next, f.observation("p"))).Outcome)
	require.Equal(t, "not_a_member", f.mayView(next.ProjectId, who))
}

func TestExtendedClaimOutlivesItsLease(t *testing.T) {
	f := newFixture(t)
	f.notice("p")
	read, survey := f.claim("p"), f.survey(home)
	extend := func() []string {
		return call(f, f.worker, projectv1.ExtendClaims, &projectv1.ExtendClaimsRequest{Claims: []*projectv1.Claim{read, survey}}).LostTokens
	}
	for range 3 {
		f.clock.Advance(lease - time.Second)
		require.Empty(t, extend())
		require.Empty(t, f.claimAll())
		require.Nil(t, f.claimSurvey())
	}
	f.notice("p")
	require.Equal(t, []string{read.Token}, extend())
	f.clock.Advance(lease)
	require.Equal(t, []string{read.Token, survey.Token}, extend())
}

func TestRacingWorkersReserveAndClaimEachProjectOnce(t *testing.T) {
	f := newFixture(t)
	f.startOwner()
	var workers sync.WaitGroup
	claims := make(chan *projectv1.Claim, 64)
	for i := range 16 {
		workers.Go(func() {
			if _, err := projectv1.RecordNotice.Call(t.Context(), f.worker, noticeOf(fmt.Sprint("p", i%4), home.Scope)); err != nil {
				t.Error(err)
			}
		})
	}
	workers.Wait()
	for range 8 {
		workers.Go(func() {
			response, err := projectv1.ClaimReads.Call(t.Context(), f.worker, &projectv1.ClaimReadsRequest{Provider: home.Provider, Instance: home.Instance, Limit: 2})
			if err != nil {
				t.Error(err)
			}
			for _, claim := range response.GetClaims() {
				claims <- claim
			}
		})
	}
	workers.Wait()
	close(claims)

	var claimed []string
	for claim := range claims {
		claimed = append(claimed, claim.ExternalId)
	}
	require.ElementsMatch(t, []string{"p0", "p1", "p2", "p3"}, claimed)
	require.Equal(t, 4, f.count("projects"))
}

func TestAReadThatMeansTheSameMakesNoRevision(t *testing.T) {
	f := newFixture(t)
	a, b := f.parties.add("a"), f.parties.add("b")
	hour := f.clock.Now().Add(time.Hour)
	id := f.setTeam("p", a.as(developer), until(b.as(developer), hour))
	before := f.snapshot(id).Authority

	f.setTeam("p", until(b.as(developer), hour.Add(-time.Minute)), until(a.as(developer), hour), until(b.as(developer), hour.Add(time.Nanosecond)),
		a.as(developer), until(b.as(administrator), f.clock.Now()))
	after := f.snapshot(id)
	require.EqualValues(t, 1, after.Project.Revision)
	require.Equal(t, before.Evidence.Fingerprint, after.Authority.Evidence.Fingerprint)
	require.True(t, after.Authority.Evidence.ValidUntil.AsTime().After(before.Evidence.ValidUntil.AsTime()))
}

func TestUnusableObservationsFailAndChangeNothing(t *testing.T) {
	team := func(n int) (grants []*projectv1.ObservedGrant) {
		for i := range n {
			grants = append(grants, unresolved(fmt.Sprint("u", i)))
		}
		return grants
	}
	cases := map[string]struct {
		spoil func(*projectv1.Observation)
		want  string
	}{
		"256 rows twice over": {func(o *projectv1.Observation) { o.Grants = append(team(256), team(256)...) }, ""},
		"257 rows":            {func(o *projectv1.Observation) { o.Grants = team(257) }, "too_many_members"},
		"a foreign scope":     {func(o *projectv1.Observation) { o.Scope = "abroad" }, "foreign_scope"},
		"a NUL in the name":   {func(o *projectv1.Observation) { o.Name = "a\x00b" }, "source_malformed"},
		"a row without role":  {func(o *projectv1.Observation) { o.Grants = []*projectv1.ObservedGrant{{UserId: "u"}} }, "source_malformed"},
		"a clock that is ahead": {
			func(o *projectv1.Observation) {
				o.ObservedAt = timestamppb.New(o.ObservedAt.AsTime().Add(6 * time.Second))
			}, "clock_skew",
		},
	}
	f := newFixture(t)
	who := f.parties.add("member")
	for name, c := range cases {
		id := f.setTeam(name, who.as(developer))
		f.notice(name)
		claim, observation := f.claim(name), f.observation(name)
		c.spoil(observation)
		require.Equal(t, c.want, f.commit(observed(claim, observation)).Failure, name)
		if c.want != "" {
			require.Equal(t, "stale_authority", f.mayView(id, who), name)
			require.Len(t, f.snapshot(id).Project.Members, 1, name)
		}
	}
}

func TestRetryBudget(t *testing.T) {
	f := newFixtureWithoutOwner(t)
	replica := f.startOwner()
	f.enrol(home)
	id := f.setTeam("p")
	f.notice("p")
	claim := f.claim("p")

	waits := []time.Duration{1, 2, 4, 8, 16, 32, 64, 300, 300, 300}
	for i, wait := range waits {
		f.commit(failed(claim))
		due := f.clock.Now().Add(wait * time.Second)
		state := "retrying"
		if i >= 7 {
			state = "probing"
		}

		f.notice("p")
		f.inventory(home, "p")
		if i == 8 {
			replica.stop()
			replica = f.startOwner()
		}
		record := f.record(id)
		require.Equal(t, "pending", record.Authority.Status)
		require.Equal(t, state, record.Work.State)
		require.EqualValues(t, min(i+1, 8), record.Work.Failures)
		require.Equal(t, due, record.Work.DueAt.AsTime())

		f.clock.Advance(wait*time.Second - readSpacing)
		require.Empty(t, f.claimAll())
		claim = f.claim("p")
	}

	f.commit(observed(claim, f.observation("p")))
	work := f.record(id).Work
	require.Equal(t, "succeeded 0 ", fmt.Sprint(work.State, " ", work.Failures, " ", work.Failure))
	f.notice("p")
	f.commit(failed(f.claim("p")))
	require.Equal(t, f.clock.Now().Add(time.Second), f.record(id).Work.DueAt.AsTime(), "the back-off starts over")
}

func TestAReleasedReadCostsNothing(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	id := f.importTeam("p", who.as(developer))
	f.clock.Advance(budget * 9 / 10)
	f.commit(&projectv1.RecordReadRequest{Claim: f.claim("p"), Result: &projectv1.RecordReadRequest_Released{Released: true}})

	require.Equal(t, "granted", f.mayView(id, who))
	require.Zero(t, f.record(id).Work.Failures)
	require.EqualValues(t, 1, f.snapshot(id).Authority.AuthorityRevision)
	f.read("p", who.as(developer))
}

func TestOperatorsProbeComesForwardOnce(t *testing.T) {
	f := newFixture(t)
	id := f.setTeam("p")
	for range 8 {
		f.clock.Advance(64 * time.Second)
		f.commit(failed(f.claim("p")))
	}
	probe := &projectv1.ProbeProjectRequest{ProjectId: id, ExpectedGeneration: 2, ReceiptId: uuid.NewString()}
	require.Equal(t, broker.Conflict, refusal(f, f.operator, projectv1.ProbeProject, probe))

	probe.ExpectedGeneration = 1
	require.False(t, call(f, f.operator, projectv1.ProbeProject, probe).Replayed)
	record := f.record(id)
	require.Equal(t, "failed source_error 8", fmt.Sprint(record.Authority.Status, " ", record.Work.Failure, " ", record.Work.Failures))
	f.commit(failed(f.claim("p")))

	require.True(t, call(f, f.operator, projectv1.ProbeProject, probe).Replayed)
	require.Equal(t, f.clock.Now().Add(5*time.Minute), f.record(id).Work.DueAt.AsTime())
	probe.ProjectId = f.setTeam("other")
	require.Equal(t, broker.Conflict, refusal(f, f.operator, projectv1.ProbeProject, probe))
}

func TestNoticesGoAheadOfRenewalsAndRenewalsOfImports(t *testing.T) {
	f := newFixture(t)
	f.importTeam("renewal")
	f.inventory(home, "import")
	f.clock.Advance(budget)
	f.notice("notice")

	request := &projectv1.ClaimReadsRequest{Provider: home.Provider, Instance: home.Instance, Limit: 1}
	for _, want := range []string{"notice", "renewal", "import"} {
		claim := call(f, f.worker, projectv1.ClaimReads, request).Claims[0]
		require.Equal(t, want, claim.ExternalId)
		require.Equal(t, want == "notice", claim.Urgent)
	}
}

func TestABindingChangeHasItsProjectsReadAgain(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("newcomer")
	holding := f.importTeam("holding", unresolved(who.userID))
	unrelated := f.importTeam("unrelated")
	f.inventory(home, "importing")
	inFlight := f.claim("importing")

	f.parties.announceBindingOf(who)
	f.await(func() bool { return f.record(holding).Work.State == "due" })
	require.Equal(t, "ready", f.snapshot(holding).Authority.Status)
	require.Equal(t, "succeeded", f.record(unrelated).Work.State)
	require.Equal(t, "not_a_member", f.mayView(holding, who), "only a read adds a row")

	// This read resolved its bindings before the change, and commits after it.
	f.commit(observed(inFlight, f.observation("importing", unresolved(who.userID))))
	for _, externalID := range []string{"holding", "importing"} {
		require.Equal(t, "granted", f.mayView(f.read(externalID, who.as(developer)), who))
	}
}
