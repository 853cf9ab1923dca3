package world

import (
	"slices"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	_ "roster.internal/shared/seeded"
)

func anyCommand(t *rapid.T) Command {
	var (
		project  = SeededProject(rapid.IntRange(0, 2).Draw(t, "project"))
		customer = numberedID(0xc1, rapid.IntRange(1, 2).Draw(t, "customer"))
		names    = rapid.SampledFrom([]string{"user-0", "user-1", "user-2", "zoe"})
		a, b     = names.Draw(t, "a"), names.Draw(t, "b")
		choice   = rapid.Bool().Draw(t, "choice")
	)
	commands := []Command{
		Seed(Shape{Customer: customer, Prefix: a, Projects: 2, Members: 2, Users: 3}),
		CreateCustomer(customer, a, b), CreateProject(project, customer, a), RenameProject(project, a),
		RemoveProject(project), RecoverProject(project, choice), MoveProject(project, customer, choice),
		GrantRole(project, a, b, 0), RevokeRole(project, a, ""), SetExpiry(project, a, "", 1), RunDailyJob(),
		SetActive(a, choice), RenameUser(a, b), RenameRole(a, b), Invite(project, []ID{NewID()}, Terms{Role: a}),
	}
	return commands[rapid.IntRange(0, len(commands)-1).Draw(t, "command")]
}

func all[T any](list List[T]) []T { return list.Rows(0, list.Len) }

// requireIndexesMatchRecords compares each index with what a scan of the records gives.
func requireIndexesMatchRecords(t *rapid.T, s *State) {
	for _, c := range s.Customers {
		for listing := range c.projects {
			want := Filter(s.Projects, func(p *Project) bool { return p.Customer == c && (listing.WithRemoved || !p.Removed) })
			slices.SortFunc(want, listing.compare)
			require.True(t, slices.Equal(want, all(ListProjects([]*Customer{c}, listing))), "%+v", listing)
		}
		want := Filter(s.Users, func(u *User) bool {
			holds := slices.ContainsFunc(s.Grants, func(g *Grant) bool { return !g.Revoked && g.User == u && g.Project.Customer == c })
			return !u.Deactivated && (holds || c.Owner == u)
		})
		slices.SortFunc(want, func(a, b *User) int { return strings.Compare(a.Username, b.Username) })
		require.True(t, slices.Equal(want, all(c.Users())))
	}
	for _, p := range s.Projects {
		require.True(t, slices.Equal(p.Grants, Filter(s.Grants, func(g *Grant) bool { return !g.Revoked && g.Project == p })))
	}
	ids := map[ID]bool{}
	for _, u := range s.Users {
		ids[u.ID] = true
	}
	require.Len(t, ids, len(s.Users))
}

func TestIndexesHoldThroughAnyChangesAndRestarts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := New(clockwork.NewFakeClock())
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				for range 3 {
					command, before := anyCommand(t), w.Snapshot()
					previewed, _ := w.Preview(command)
					require.Equal(t, before, w.Snapshot())
					events, err := w.Do(command)
					require.Equal(t, previewed, events)
					if err != nil {
						require.Equal(t, before, w.Snapshot())
					}
				}
			},
			"restart": func(t *rapid.T) {
				saved := w.Snapshot()
				require.NoError(t, w.Restore(saved))
				require.Equal(t, saved, w.Snapshot())
			},
			"": func(t *rapid.T) { w.Read(func(s *State) { requireIndexesMatchRecords(t, s) }) },
		})
	})
}

func TestSnapshotWithADanglingReferenceIsRefused(t *testing.T) {
	w := New(clockwork.NewFakeClock())
	require.NoError(t, w.AddDemo())
	intact, damaged := w.Snapshot(), w.Snapshot()
	damaged.Users = damaged.Users[:1]
	require.ErrorContains(t, w.Restore(damaged), "missing")
	require.Equal(t, intact, w.Snapshot())
}

func TestOverlappingSeedIsRefused(t *testing.T) {
	w := New(clockwork.NewFakeClock())
	_, err := w.Do(Seed(Shape{Prefix: "P", Projects: 10, Offset: 9}))
	require.NoError(t, err)
	_, err = w.Do(Seed(Shape{Prefix: "P", Projects: 10}))
	require.ErrorIs(t, err, ErrConflict)
}
