package waldur

import (
	"fmt"
	"maps"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

func TestWhatATokenIsTrustedWith(t *testing.T) {
	type answers map[string]http.HandlerFunc
	const me, roles, projects, users = "/api/users/me/", "/api/roles/", "/api/projects/", "/api/customers/"

	// Waldur leaves is_staff and is_support out for everyone else.
	holder := func(role string, scope source.ID) http.HandlerFunc {
		return text(fmt.Sprintf(`{"uuid":"%s","permissions":[{"role_name":"GONE"},{"role_name":%q,"scope_type":"customer","scope_uuid":"%s"}]}`, id(0xe, 1), role, scope))
	}
	support := text(fmt.Sprintf(`{"uuid":"%s","is_staff":false,"is_support":true}`, id(0xe, 1)))
	const teams = `"PROJECT.LIST","CUSTOMER.VIEW_TEAM"`
	weak, forbidden := source.ErrWeakened, status(http.StatusForbidden, "")
	all := func(err error) [3]error { return [3]error{err, err, err} }

	for name, test := range map[string]struct {
		answers answers
		// want is by source.Reach: teams, Projects, invitations.
		want [3]error
	}{
		"support":                         {answers: answers{me: support}},
		"an owner":                        {},
		"an owner who cannot read roles":  {answers: answers{roles: forbidden}},
		"an owner of an empty customer":   {answers: answers{projects: paged(1), users: paged(1)}},
		"an owner without invitations":    {answers{roles: paged(9, role(1, ownerRole, teams))}, [3]error{source.ReachInvitations: weak}},
		"an owner outside the subnet":     {answers{projects: paged(1)}, [3]error{source.ReachProjects: weak}},
		"an owner's token bound narrower": {answers{users: forbidden}, all(weak)},
		"another customer's owner":        {answers{me: holder(ownerRole, id(0xc, 2))}, all(weak)},
		"a role that sees teams":          {answers{me: holder("READER", customer)}, [3]error{source.ReachInvitations: weak}},
		"a role that sees less":           {answers{me: holder("READ", customer)}, all(weak)},
		"no such customer":                {answers{me: support, projects: paged(1), users: http.NotFound}, [3]error{source.ReachProjects: source.ErrNotFound}},
		"a revoked token":                 {answers{me: status(http.StatusUnauthorized, "")}, all(source.ErrRejected)},
		"an origin without Waldur":        {answers{me: http.NotFound}, all(source.ErrUnavailable)},
		"some other JSON API":             {answers{me: text("{}")}, all(source.ErrMalformed)},
	} {
		t.Run(name, func(t *testing.T) {
			given := answers{
				me:       holder(ownerRole, customer),
				roles:    paged(9, role(1, ownerRole, teams+`,"INVITATION.LIST"`), role(2, "READER", teams), role(3, "READ", `"PROJECT.LIST"`)),
				projects: paged(1, projectJSON(1)),
				users:    paged(1, user(1)),
			}
			maps.Copy(given, test.answers)
			mux := http.NewServeMux()
			for path, answer := range given {
				mux.Handle(path, answer)
			}
			client := serve(t, mux.ServeHTTP)
			for reach, want := range test.want {
				require.ErrorIs(t, client.CheckReach(t.Context(), job(), customer, source.Reach(reach)), want, "reach %d", reach)
			}
		})
	}
}
