package operating_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// postgresTool runs a program from beside the server, since the one on the PATH may be too old for it.
func (s *suite) postgresTool(t *testing.T, name string, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), filepath.Join(filepath.Dir(s.Process(stack.Postgres).Path()), name), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestARestoredDatabaseGivesNoYesOnOldEvidenceAndFollowersRepair(t *testing.T) {
	// The dump's evidence must still be within its budget when it is restored.
	s := startSuite(t, map[string]string{"OWNER_FRESHNESS_BUDGET": "5m"})
	f, p := s.follow(t), s.glacier()
	dump := filepath.Join(t.TempDir(), "projects.dump")
	s.awaitVerdict(t, p, "bob", "granted")
	s.postgresTool(t, "pg_dump", "--format=custom", "--file", dump, s.OwnerDatabaseURL)

	s.change(t, p.path("revoke"), stub.Fields{"username": "bob"})
	s.awaitVerdict(t, p, "bob", "not_a_member")

	for _, c := range []struct {
		name      string
		stopOwner bool
	}{{"with the owner stopped", true}, {"under a running owner", false}} {
		t.Run(c.name, func(t *testing.T) {
			younger := s.addProject(t, "Younger than the dump")
			f.awaitEqualToOwner(t)
			before := f.get(t, p).Authority.GetAuthorityRevision()

			// With no worker, nothing can put the restored rows right.
			s.Process(stack.Worker).Stop()
			if c.stopOwner {
				s.Process(stack.Owner).Stop()
			}
			s.postgresTool(t, "pg_restore", "--clean", "--if-exists", "--single-transaction", "--dbname", s.OwnerDatabaseURL, dump)
			require.NoError(t, s.Process(stack.Owner).Start(t.Context()))
			for _, username := range []string{"bob", "alice"} {
				require.Contains(t, []string{"stale_authority", "unavailable"}, s.verdict(t.Context(), p, username))
			}
			s.awaitVerdict(t, p, "bob", "stale_authority")

			f.awaitEqualToOwner(t)
			require.True(t, f.get(t, p).Stale)
			require.Greater(t, f.get(t, p).Authority.GetAuthorityRevision(), before)
			_, err := f.Get(younger.id)
			require.Equal(t, broker.NotFound, broker.CodeOf(err))

			require.NoError(t, s.Process(stack.Worker).Start(t.Context()))
			s.awaitVerdict(t, p, "alice", "granted")
			require.Equal(t, "not_a_member", s.verdict(t.Context(), p, "bob"))
			f.awaitEqualToOwner(t)
			require.Len(t, f.get(t, p).View.GetMembers(), 2)
		})
	}
}
