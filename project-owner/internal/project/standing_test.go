package project_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"roster.internal/project-owner/internal/project"
)

func TestAPartyGetsEveryRoleOfItsRowsHoweverTheIDsAreSpread(t *testing.T) {
	parties := rapid.Custom(func(t *rapid.T) project.PartyID {
		return project.PartyID{0: rapid.SampledFrom([]byte{0, 1, 128, 255}).Draw(t, "first"), 15: rapid.ByteRange(1, 3).Draw(t, "last")}
	})
	rows := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) project.Row {
		return project.Row{Party: parties.Draw(t, "party"), Role: rapid.SampledFrom([]project.Roles{project.Developer, project.Administrator}).Draw(t, "role")}
	}), 0, 24)
	head := project.Head{Lifecycle: project.Active, Marked: project.Ready, Evidence: project.Evidence{ValidUntil: now.Add(1)}}

	rapid.Check(t, func(t *rapid.T) {
		team, asker := rows.Draw(t, "team"), parties.Draw(t, "asker")
		var held project.Roles
		for _, row := range slices.DeleteFunc(slices.Clone(team), func(row project.Row) bool { return row.Party != asker }) {
			held |= row.Role
		}
		standing := project.NewStanding(head, team, now)
		standing.Corrupt = nil // The rows have no users or fingerprint.
		standing.Prefetch(asker)

		decision, err := standing.Decide(&project.Party{ID: asker, Revision: 1, Eligible: true, Bindings: []project.Binding{{}}}, project.View, now)
		require.NoError(t, err)
		require.Equal(t, held, decision.Roles)
	})
}
