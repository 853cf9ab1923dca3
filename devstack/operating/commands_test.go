package operating_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/devstack/stub"
)

func TestExplainSaysWhySomebodyIsRefused(t *testing.T) {
	s := startSuite(t, map[string]string{"OWNER_FRESHNESS_BUDGET": "5m"})
	p := s.addProject(t, "Explained")
	refused := func(code, remedy string, personAndCapability ...string) {
		t.Helper()
		s.awaitCtl(t, 0, "^REFUSED: .*"+advice(code, "", remedy), append([]string{"explain", p.external}, personAndCapability...)...)
	}
	grant := func(fields stub.Fields) { s.change(t, p.path("grant"), fields) }

	require.Regexp(t, "^ALLOWED: run.create for alice", s.ctl(t, "explain", p.id, " Alice ", "RUN.CREATE"))
	refused("party_unknown", "Check the spelling", "nobody")
	refused("party_unknown", "Check the spelling", uuid.NewString())
	refused("not_a_member", "add them in Waldur", "bob")
	refused("no_provider_user", "Add them to the team", "erin")

	grant(stub.Fields{"username": "bob"})
	refused("role_lacks_capability", "PROJECT.MANAGER", "bob", "project.access.manage")
	grant(stub.Fields{"username": "carol", "role": "PROJECT.GUEST"})
	refused("role_unsupported", "WALDUR_ROLES", "carol")
	grant(stub.Fields{"username": "newcomer"})
	refused("never_signed_in", "sign in once", "newcomer")

	s.ctl(t, "party", "suspend", "bob")
	refused("party_ineligible", "rosterctl party reinstate", "bob")
	s.ctl(t, "party", "reinstate", "bob")
	s.ctl(t, "binding", "revoke", "bob")
	refused("binding_revoked", "rosterctl binding lift", "bob")
	s.ctl(t, "binding", "lift", "bob")
	s.awaitVerdict(t, p, "bob", "granted")

	s.ctl(t, "project", "withdraw", p.id)
	refused("project_withdrawn", "rosterctl project reinstate", "alice")
	s.ctl(t, "project", "reinstate", p.id)
	s.change(t, p.path("remove"), nil)
	refused("project_removed", "Recover it", "alice")
	s.change(t, p.path("recover"), stub.Fields{"restore_team": true})
	s.awaitVerdict(t, p, "bob", "granted")

	// The next read would put these two right, so the worker is stopped before it can make one.
	for life := time.Second; ; life *= 2 {
		grant(stub.Fields{"username": "dave", "expires_at": time.Now().Add(life)})
		if s.verdict(t.Context(), p, "dave") == "granted" {
			break
		}
		require.Less(t, life, patience)
	}
	s.Process(stack.Worker).Stop()
	refused("grant_expired", "Extend the grant", "dave")
	s.ctl(t, "binding", "revoke", "bob")
	s.ctl(t, "binding", "lift", "bob")
	refused("binding_changed", "A read follows", "bob")

	s.ctl(t, "project", "close", "--yes", p.id)
	refused("project_closed", "Create a new Project", "alice")
}

func TestOperatorsCommandsTakeEffect(t *testing.T) {
	s := startSuite(t, nil)

	t.Run("sources", func(t *testing.T) {
		customer := s.change(t, "customers", stub.Fields{"name": "Annex"}).UUID
		s.change(t, "projects", stub.Fields{"name": "In the annex", "customer": customer})
		typed := strings.ToUpper(uuid.MustParse(customer).String())
		require.Contains(t, s.ctl(t, "sources", "enrol", typed, "--label", "Annex"), "is now enrolled, at generation 1")
		require.Contains(t, s.ctl(t, "sources", "enrol", customer), "was already enrolled")
		s.awaitCtl(t, 0, `\(Annex\) enrolled 1 1 ready`, "sources", "list")
		s.ctl(t, "sources", "withdraw", s.Instance+"/"+customer)
		s.awaitCtl(t, 0, `\(Annex\) withdrawn 2 1 withdrawn`, "sources", "list")
	})

	t.Run("show and history", func(t *testing.T) {
		s.change(t, s.glacier().path("revoke"), stub.Fields{"username": "carol"})
		s.awaitCtl(t, 0, "read lost developer "+s.Parties["carol"]+" Carol Nguyen .* gained project-administrator", "project", "history", glacier)
		s.awaitCtl(t, 0, "State ready .* Alice Lindqvist project-administrator", "project", "show", glacier)
	})

	t.Run("probe", func(t *testing.T) {
		receipt := uuid.NewString()
		require.Contains(t, s.ctl(t, "project", "probe", glacier, "--receipt", receipt), "scheduled")
		require.Contains(t, s.ctl(t, "project", "probe", glacier, "--receipt", receipt), "replayed")
		s.awaitCtl(t, 1, "at generation 1, not 9", "project", "probe", glacier, "--generation", "9")
	})

	t.Run("party", func(t *testing.T) {
		dave, err := s.SignIn(t.Context(), "dave")
		require.NoError(t, err)
		stacktest.HoldToContract(t, dave)
		s.awaitCtl(t, 0, dave.PartyID+" Dave Moreau dave .* established", "party", "show", "dave")
		s.ctl(t, "party", "end-sessions", "dave")
		require.ErrorContains(t, dave.Get(t.Context(), "/api/v1/me", nil), "status 401")
	})

	t.Run("broker-config", func(t *testing.T) {
		dir := t.TempDir()
		s.ctl(t, "broker-config", dir, "--event-reader", "billing")
		users, err := os.ReadFile(filepath.Join(dir, "users.conf"))
		require.NoError(t, err)
		require.Contains(t, string(users), `user: "billing"`)
	})

	t.Run("mistakes", func(t *testing.T) {
		s.awaitCtl(t, 1, "no Project has the id", "project", "show", uuid.NewString())
		s.awaitCtl(t, 1, "invalid_argument: .*capability", "explain", glacier, "alice", "run.fly")
		s.awaitCtl(t, 1, "nothing was changed", "project", "close", glacier)
		s.awaitVerdict(t, s.glacier(), "alice", "granted")
	})

	t.Run("a hostile name stays text", func(t *testing.T) {
		const name = "x\x1b[2J\r\n\u009b\u202e\a"
		p := s.addProject(t, name)
		s.change(t, p.path("grant"), stub.Fields{"username": "dave", "role": name})
		s.awaitVerdict(t, p, "dave", "role_unsupported")
		s.change(t, "faults", stub.Fields{"kind": "status", "status": 403, "project": p.external})
		s.ctl(t, "project", "probe", p.id)
		s.awaitVerdict(t, p, "alice", "stale_authority")

		for _, args := range [][]string{
			{"status"}, {"doctor"}, {"project", "show", p.id}, {"explain", p.id, "dave"}, {"project", "probe", "--all-failed"},
			{"project", "close", p.id}, {"--json", "status"},
		} {
			output, _ := s.tryCtl(t, args...)
			require.Contains(t, output, `x\u001b[2J`, args)
			require.False(t, strings.ContainsAny(output, "\x1b\r\u009b\u202e\a"), args)
		}
		output, _ := s.tryCtl(t, "project", "show", p.id, "--json")
		var shown struct {
			Record struct{ Project struct{ Name string } }
		}
		require.NoError(t, json.Unmarshal([]byte(output), &shown))
		require.Equal(t, name, shown.Record.Project.Name)
	})
}
