package owner_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/postgres"
	"roster.internal/project-owner/internal/project"
	"roster.internal/shared/database"
)

func (f *fixture) projectsOf(who *person) (ids []string) {
	for _, item := range call(f, f.reader, projectv1.ListMyProjects, listOf(who)).Items {
		ids = append(ids, item.ProjectId)
	}
	return ids
}

func TestAListReflectsJoiningAndLeavingAtOnce(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	always := f.setTeam("always", who.as(developer))
	for range 2 {
		sometimes := f.setTeam("sometimes", who.as(developer))
		require.ElementsMatch(t, []string{always, sometimes}, f.projectsOf(who))

		// Once the Party has left, it does not matter to the list that the Project is stale.
		f.setTeam("sometimes")
		f.notice("sometimes")
		require.Equal(t, []string{always}, f.projectsOf(who))
	}
}

func TestCandidatesFromMemoryAreThoseFromTheDatabase(t *testing.T) {
	f := newFixture(t)
	pool, err := database.Open(f.databaseURL)
	require.NoError(t, err)
	defer pool.Close()
	reader, err := postgres.NewReader(pool)
	require.NoError(t, err)
	defer reader.Close()

	people, starts := []*person{f.parties.add("a"), f.parties.add("b"), f.parties.add("c")}, []project.ID{{}}
	for round := range 3 {
		for i := range 5 {
			one, other := people[(round+i)%3], people[i*round%3]
			id := f.setTeam(fmt.Sprint("p", i), one.as(developer), other.as(administrator), unresolved("new"))
			starts = append(starts, project.ID(uuid.MustParse(id)))
		}
		require.NoError(t, reader.Sync(t.Context()))
		for _, who := range people {
			for i, after := range starts {
				span := access.Span{Party: project.PartyID(uuid.MustParse(who.partyID)), After: after, Limit: 1 + i%4}
				stored, err := reader.Candidates(t.Context(), span)
				require.NoError(t, err)
				remembered, _ := reader.RememberedCandidates(span)
				require.True(t, slices.Equal(stored, remembered), "%+v", span)
			}
		}
	}
}

func TestMembersAreAskedAboutAgainOnlyAfterABindingHasChanged(t *testing.T) {
	f := newFixture(t)
	asker, first, second := f.parties.add("asker"), f.parties.add("first"), f.parties.add("second")
	id := f.setTeam("p", asker.as(developer), first.as(developer), second.as(developer))
	count := func() int {
		team, _ := projectv1.GetProjectMembers.Call(t.Context(), f.reader,
			&projectv1.GetProjectMembersRequest{ProjectId: id, PartyId: asker.partyID, AuthVersion: 1})
		return len(team.GetItems())
	}
	questionsAbout := func(who *person) (times int) {
		f.parties.locked(func() { times = f.parties.asked[who.partyID] })
		return times
	}
	require.Equal(t, []int{3, 3, 3}, []int{count(), count(), count()})
	require.Equal(t, 1, questionsAbout(first))

	hold := f.parties.holdRequest(2)
	counted := inBackground(count)
	<-hold.reached
	f.parties.reviseBinding(first)
	close(hold.release)
	require.Equal(t, []int{2, 2}, []int{counted(), count()}, "a change between the way in and the way out")

	f.setTeam("p", asker.as(developer), first.as(developer), second.as(developer))
	require.Equal(t, 3, count())
	f.parties.reviseBinding(second)
	require.Equal(t, 2, count(), "a change between two reads")

	f.parties.locked(func() { f.parties.versionless = true })
	f.setTeam("p", asker.as(developer), first.as(developer), second.as(developer))
	require.Equal(t, 3, count())
	f.parties.reviseBinding(second)
	require.Equal(t, 2, count(), "a Party service that gives no version")
}

func TestAListThatFailsOnTheRightCandidatesIsNotTriedAgain(t *testing.T) {
	f := newFixture(t)
	who := f.parties.add("member")
	f.setTeam("p", who.as(developer))
	require.Len(t, f.projectsOf(who), 1)

	var requests int
	f.parties.locked(func() { f.parties.down, f.parties.requests = true, 0 })
	require.Equal(t, broker.Unavailable, refusal(f, f.reader, projectv1.ListMyProjects, listOf(who)))
	f.parties.locked(func() { requests = f.parties.requests })
	require.Equal(t, 2, requests, "one request and its retry")
}
