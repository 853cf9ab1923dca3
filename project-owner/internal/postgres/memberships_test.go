package postgres

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
)

func TestPartiesThatShareAShelfKeepTheirOwnProjects(t *testing.T) {
	var index memberships
	random := rand.New(rand.NewPCG(1, 2))
	parties := make([]project.PartyID, len(index.shelves))
	for n := range parties {
		parties[n] = project.PartyID{1, byte(n >> 8), byte(n)}
	}

	standings := make([]*project.Standing, 500)
	for range 4 * len(standings) {
		n := random.IntN(len(standings))
		rows := make([]project.Row, random.IntN(project.MaxRows))
		for i := range rows {
			rows[i].Party = parties[random.IntN(len(parties))]
		}
		newer := project.NewStanding(project.Head{ID: project.ID{1, byte(n >> 8), byte(n)}}, rows, time.Time{})
		index.Replace(standings[n], newer)
		standings[n] = newer.Renewed(newer.Head)
		index.Replace(newer, standings[n])
	}

	want := map[project.PartyID][]project.ID{}
	for _, standing := range slices.DeleteFunc(standings, func(s *project.Standing) bool { return s == nil }) {
		for _, party := range standing.Parties() {
			want[party] = append(want[party], standing.ID)
		}
	}
	for _, party := range parties {
		var got []project.ID
		span := access.Span{Party: party, Limit: 2}
		for page, _ := index.list(span); len(page) > 0; page, _ = index.list(span) {
			require.LessOrEqual(t, len(page), span.Limit)
			got, span.After = append(got, page...), page[len(page)-1]
		}
		require.Equal(t, want[party], got)
	}
}
