package operating_test

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// advice matches a finding with some words of its cause and of its remedy.
func advice(code, cause, remedy string) string {
	return `\[` + code + `\] Cause: [^[]*` + regexp.QuoteMeta(cause) + `[^[]* Remedy: [^[]*` + regexp.QuoteMeta(remedy)
}

// awaitFinding waits for both status and doctor to report it.
func (s *suite) awaitFinding(t *testing.T, doctorExit int, pattern string) {
	t.Helper()
	s.awaitCtl(t, 0, pattern, "status")
	s.awaitCtl(t, doctorExit, pattern, "doctor")
}

func (s *suite) awaitHealth(t *testing.T) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		s.ctl(c, "project", "probe", "--all-failed")
		require.Contains(c, s.ctl(c, "doctor"), "none stale")
	})
}

func TestABrokenProjectIsReportedWithItsCauseAndRemedy(t *testing.T) {
	// No survey comes by while the test runs, so each finding is about the one Project.
	s := startSuite(t, map[string]string{"OWNER_FRESHNESS_BUDGET": "5m"})
	fault := func(fields stub.Fields) func(*testing.T, project) {
		return func(t *testing.T, p project) {
			fields["project"] = p.external
			s.change(t, "faults", fields)
		}
	}
	for _, c := range []struct {
		code, cause, remedy string
		breaks              func(*testing.T, project)
	}{
		{"source_not_found", "404", "give the token access", fault(stub.Fields{"kind": "status", "status": 404})},
		{"source_denied", "refuses", "a role that can view teams", fault(stub.Fields{"kind": "status", "status": 403})},
		{"source_error", "an error", "the worker's log", fault(stub.Fields{"kind": "status", "status": 500, "endpoint": "list_users"})},
		{"source_malformed", "broken", "any proxy", fault(stub.Fields{"kind": "corrupt", "endpoint": "list_users"})},
		{"source_unstable", "keeps changing", "bulk change", fault(stub.Fields{"kind": "unstable", "endpoint": "list_users"})},
		{"foreign_scope", "not enrolled", "rosterctl sources enrol", func(t *testing.T, p project) {
			elsewhere := s.change(t, "customers", stub.Fields{"name": "Elsewhere"}).UUID
			s.change(t, p.path("move"), stub.Fields{"customer": elsewhere, "keep_team": true})
		}},
		{"too_many_members", "more than 256", "split the Project", func(t *testing.T, p project) {
			for i := range 256 {
				s.change(t, p.path("grant?webhook=none"), stub.Fields{"username": fmt.Sprint("crowd-", i)})
			}
		}},
	} {
		t.Run(c.code, func(t *testing.T) {
			p := s.addProject(t, "Broken by "+c.code)
			c.breaks(t, p)
			s.ctl(t, "project", "probe", p.id)

			found := advice(c.code, c.cause, c.remedy)
			s.awaitFinding(t, 1, p.id+`\) `+found)
			require.Contains(t, s.ctl(t, "status"), "1 stale, affecting 1 person")
			require.Regexp(t, found, s.ctl(t, "project", "show", p.id))
			require.Regexp(t, "^UNANSWERED: .*"+found, s.ctl(t, "explain", p.id, "alice"))

			s.ctl(t, "project", "withdraw", p.id)
			require.Contains(t, s.ctl(t, "doctor"), "none stale")
		})
	}

	t.Run("role_unsupported", func(t *testing.T) {
		s.change(t, s.glacier().path("grant"), stub.Fields{"username": "dave", "role": "PROJECT.GUEST"})
		s.awaitFinding(t, 0, "PROJECT.GUEST is on 1 member row "+advice("role_unsupported", "maps to no role", "WALDUR_ROLES"))
	})

	t.Run("no_administrator", func(t *testing.T) {
		require.NotContains(t, s.ctl(t, "doctor"), "no_administrator")
		s.change(t, s.glacier().path("revoke"), stub.Fields{"username": "alice"})
		found := advice("no_administrator", "manage access", "PROJECT.MANAGER")
		s.awaitFinding(t, 0, `1 Project without an administrator, such as "Glacier models" \S+ `+found)
		require.Regexp(t, found, s.ctl(t, "project", "show", glacier))
	})

	t.Run("quarantine", func(t *testing.T) {
		s.change(t, "webhook/send", stub.Fields{"body": "not JSON", "message_id": "garbled-1"})
		s.awaitFinding(t, 0, advice("quarantine", "malformed", "rosterctl quarantine"))
		s.awaitCtl(t, 0, "garbled-1 .*JSON", "quarantine")
	})
}

func TestAnOutageIsReportedWithItsCauseAndRemedy(t *testing.T) {
	s := startSuite(t, nil)
	type step = func(*testing.T)
	reach := func(reach string) step {
		return func(t *testing.T) { s.change(t, "tokens", stub.Fields{"reach": reach}) }
	}
	stop := func(name string) step { return func(*testing.T) { s.Process(name).Stop() } }
	start := func(name string) step {
		return func(t *testing.T) { require.NoError(t, s.Process(name).Start(t.Context())) }
	}
	for _, c := range []struct {
		code, cause, remedy string
		begin, end          step
	}{
		{"token_rejected", "401", "WALDUR_TOKEN_FILE", reach("revoked"), reach("support")},
		{"token_weakened", "no longer sees whole teams", "customer owner", reach("weakened"), reach("support")},
		{"scope_unreachable", "invitations", "owner role", reach("reader"), reach("support")},
		{"provider_down", "does not answer", "WALDUR_URL", func(t *testing.T) { s.change(t, "faults", stub.Fields{"kind": "outage"}) }, s.clearFaults},
		{"party_down", "Party service is down", "Start it", stop(stack.Party), start(stack.Party)},
		{"worker_down", "No source-worker", "Start one", stop(stack.Worker), start(stack.Worker)},
	} {
		t.Run(c.code, func(t *testing.T) {
			c.begin(t)
			s.awaitFinding(t, 1, advice(c.code, c.cause, c.remedy))
			c.end(t)
			s.awaitHealth(t)
		})
	}

	t.Run("owner_down", func(t *testing.T) {
		stop(stack.Owner)(t)
		found := advice("owner_down", "No project-owner", "Start one")
		s.awaitCtl(t, 1, found, "doctor")
		s.awaitCtl(t, 1, found, "status")
	})
}

func TestALongImportShowsItsProgress(t *testing.T) {
	s := startSuite(t, map[string]string{"WALDUR_RATE_LIMIT": "40"})
	s.change(t, "seed", stub.Fields{"projects": 2000, "members": 2, "managers": 1})
	require.NoError(t, s.Process(stack.Worker).Restart(t.Context()))

	watch := background(t, "env", s.ctlArgs("status", "--watch")...)
	progress := regexp.MustCompile(`Importing \[[#.]+\] (\d+) of 2004 \(\d+%\), about \S+ left`)
	eventually(t, func(c *assert.CollectT) {
		shown := progress.FindAllStringSubmatch(watch.output(c), -1)
		require.NotEmpty(c, shown)
		require.NotEqual(c, shown[0][1], shown[len(shown)-1][1])
	})
	watch.interrupt(t)
	t.Log(watch.output(t))
	require.NotContains(t, watch.output(t), "PROBLEM", "an import is no trouble")
}
