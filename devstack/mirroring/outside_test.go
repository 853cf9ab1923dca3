package mirroring_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/sourcev1"
)

const (
	outsideCustomer = "c9000000000040008000000000000001"
	outsideProject  = "a9000000000040008000000000000001"
	outsideManager  = "7f3a9c@aai.example.invalid"

	firstToken, secondToken = "w_4102444800_first", "w_4102444800_second"
)

// outsideWaldur shares nothing with provider-stub. It shows a customer owner one Project of 25 members, ignores
// every filter, and gives 10 rows a page whatever is asked.
func outsideWaldur(token *atomic.Value) http.Handler {
	type object = map[string]any
	project := object{"uuid": outsideProject, "name": "Glacier models", "customer_uuid": outsideCustomer}
	var grants, users []object
	for n := range 25 {
		id, username, role := fmt.Sprintf("e%031x", n), fmt.Sprint("colleague-", n), "PROJECT.MEMBER"
		if n == 24 {
			username, role = outsideManager, "PROJECT.MANAGER"
		}
		grants = append(grants, object{"uuid": fmt.Sprintf("b%031x", n), "user_uuid": id, "user_username": username, "role_name": role, "expiration_time": nil})
		users = append(users, object{"uuid": id, "username": username, "projects": []object{{"uuid": outsideProject, "role_name": role, "expiration_time": nil}}})
	}
	answers := map[string]any{
		"/api/users/me/": object{"uuid": fmt.Sprintf("e%031x", 99), "permissions": []object{
			{"role_name": "CUSTOMER.OWNER", "scope_type": "customer", "scope_uuid": outsideCustomer},
		}},
		"/api/roles/":                                      []object{{"uuid": fmt.Sprintf("d%031x", 1), "name": "CUSTOMER.OWNER", "permissions": []string{"INVITATION.LIST"}}},
		"/api/projects/":                                   []object{project},
		"/api/projects/" + outsideProject + "/":            project,
		"/api/projects/" + outsideProject + "/list_users/": grants,
		"/api/customers/" + outsideCustomer + "/users/":    users,
		"/api/user-invitations/": []object{{
			"uuid": fmt.Sprintf("f%031x", 1), "scope_type": "project", "scope_uuid": outsideProject, "customer_uuid": outsideCustomer,
			"role_name": "PROJECT.MEMBER", "email": "new.member@example.invalid", "state": "pending", "expires": "2100-01-01T12:00:00Z",
		}},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := answers[r.URL.Path]
		if r.Header.Get("Authorization") != fmt.Sprint("Bearer ", token.Load()) {
			http.Error(w, `{"detail":"Invalid token."}`, http.StatusUnauthorized)
			return
		}
		if answer == nil {
			http.NotFound(w, r)
			return
		}
		if rows, isList := answer.([]object); isList {
			page, _ := strconv.Atoi(r.URL.Query().Get("page"))
			rest := rows[max(page-1, 0)*10:]
			w.Header().Set("X-Result-Count", strconv.Itoa(len(rows)))
			if len(rest) > 10 {
				w.Header().Set("Link", `<http://waldur.invalid/>; rel="first", <http://waldur.invalid/>; rel="next"`)
			}
			answer = rest[:min(len(rest), 10)]
		}
		_ = json.NewEncoder(w).Encode(answer)
	})
}

func startOutside(t *testing.T) (p *project, accepted *atomic.Value, tokenFile string) {
	accepted, tokenFile = &atomic.Value{}, filepath.Join(t.TempDir(), "token")
	accepted.Store(firstToken)
	require.NoError(t, os.WriteFile(tokenFile, []byte(firstToken+"\n"), 0o600))
	waldur := httptest.NewServer(outsideWaldur(accepted))
	t.Cleanup(waldur.Close)

	s := own(t, map[string]string{"WALDUR_URL": waldur.URL + "/api/", "WALDUR_TOKEN_FILE": tokenFile, "WALDUR_CUSTOMERS": outsideCustomer})
	p = &project{suite: s, external: outsideProject, manager: s.signIn(outsideManager)}
	p.id = p.synced().GetProject().GetProjectId()
	p.awaitAnswer(p.manager, "granted")
	return p, accepted, tokenFile
}

func TestAWaldurThatIsNotOurStubIsMirroredWithAnOwnersToken(t *testing.T) {
	t.Parallel()
	p, _, _ := startOutside(t)
	require.Equal(t, []string{p.id}, p.manager.projects(t))
	require.Equal(t, 24, p.members().Pending)
	require.Equal(t, "new.member@example.invalid", p.invitations()[0].Email)
	require.Empty(t, p.survey(outsideCustomer).GetSurvey().GetFailure())

	diagnosis := ask(t, p.operator, sourcev1.Diagnose, &sourcev1.DiagnoseRequest{})
	require.Empty(t, diagnosis.GetUnreachableScopes())
	require.Equal(t, 2100, diagnosis.GetTokenExpiresAt().AsTime().Year())
}

func TestTrapTheTokenIsReplacedWhileTheWorkerRuns(t *testing.T) {
	t.Parallel()
	p, accepted, tokenFile := startOutside(t)
	accepted.Store(secondToken)
	p.probe()
	p.awaitOutage("token_rejected")
	before := p.record(t).GetAuthority().GetEvidence().GetSequence()

	require.NoError(t, os.WriteFile(tokenFile, []byte(secondToken), 0o600))
	p.eventually(func(t require.TestingT) {
		require.Greater(t, p.record(t).GetAuthority().GetEvidence().GetSequence(), before)
	})
	require.Zero(t, p.metric(t, "roster_reads_total")["failed"])
}
