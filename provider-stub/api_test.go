package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
)

func TestPagesDefaultToTenAndAreCappedAtThreeHundred(t *testing.T) {
	s := start(t)
	s.control("seed", `{"projects":650,"customer":%q}`, elsewhere)
	list := "projects/?customer=" + elsewhere
	for query, want := range map[string]int{
		"": 10, "&page_size=0": 10, "&page_size=-1": 10, "&page_size=x": 10, "&page=": 10, "&page_size=1000": 300, "&page_size=1000&page=3": 50,
	} {
		page := s.get(list + query)
		require.Len(t, page.rows(), want, query)
		require.Equal(t, "650", page.header.Get("X-Result-Count"))
	}
	for _, page := range []string{"66", "0", "-1", "x", "99999999999999999999"} {
		past := s.get(list + "&page=" + page)
		require.Equal(t, http.StatusNotFound, past.status, page)
		require.JSONEq(t, `{"detail":"Invalid page."}`, past.body)
	}
	require.Equal(t,
		fmt.Sprintf(`<%[1]s>; rel="first", <%[1]s>; rel="prev", <%[1]s&page=3>; rel="next", <%[1]s&page=65>; rel="last"`, s.url+"/api/"+list),
		s.get(list+"&page=2").header.Get("Link"))
	require.NotContains(t, s.get(list+"&page=65").header.Get("Link"), "next")

	head := s.do(http.MethodHead, "/api/"+list, "")
	require.Equal(t, "650", head.header.Get("X-Result-Count"))
	require.Empty(t, head.body)
}

func TestFiltersNarrowOnlyUnderTheirRealNames(t *testing.T) {
	s := start(t)
	s.control("seed", `{"projects":2,"members":1,"customer":%q}`, elsewhere)
	s.control(onGlacier+"invite", `{"state":"accepted","count":3}`)
	for path, want := range map[string]int{
		"projects/?customer=" + elsewhere:                       2,
		"projects/?customer=" + uuid.MustParse(centre).String(): 4,
		"projects/?customer=" + elsewhere + "," + centre:        6,
		"projects/?customer=" + glacier:                         0,
		"projects/?customer_uuid=" + elsewhere:                  6,
		glacierTeam + "?role=PROJECT.MEMBER":                    2,
		glacierTeam + "?role=d1000000000040008000000000000001":  1,
		glacierTeam + "?username=bob":                           1,
		"user-permissions/?customer_uuid=" + elsewhere:          2,
		"user-permissions/?role_name=manager":                   4,
		"user-invitations/?scope_uuid=" + glacier:               6,
		"user-invitations/?customer=" + elsewhere:               6,
		"user-invitations/?customer_uuid=" + elsewhere:          0,
		glacierInvitations:                                      5,
		glacierInvitations + "&state=pending&state=project":     2,
	} {
		require.Len(t, s.get(path).rows(), want, path)
	}
	for _, path := range []string{
		"projects/?customer=x", "projects/?o=x", centreUsers + "?o=created", "user-permissions/?scope_uuid=x&user=y",
		"user-invitations/?scope=" + glacier, "user-invitations/?state=pending,project",
	} {
		require.Equal(t, http.StatusBadRequest, s.get(path).status, path)
	}
}

func TestListsFollowTheRequestedOrder(t *testing.T) {
	s := start(t)
	require.Equal(t, []string{"Baltic Sea currents", "Glacier models"}, s.get("projects/?page_size=2").column("name"))
	require.Equal(t, []string{"Glacier models", "Protein folding atlas"}, s.get("projects/?page_size=2&o=created").column("name"))
	require.Equal(t, []string{"Glacier models"}, s.get("projects/?page_size=3&page=2&o=-created").column("name"))
	require.Equal(t, []string{neverSignsIn, "alice", "bob", "carol", "dave", "erin"}, s.get(centreUsers).column("username"))
	require.Equal(t, []string{"carol", "bob", "alice", neverSignsIn}, s.get(glacierTeam+"?o=-username").column("user_username"))
	require.Equal(t, "tomas.ruiz@example.invalid", s.get(glacierInvitations).column("email")[0])
	require.Equal(t, "ingrid.holm@example.invalid", s.get(glacierInvitations + "&o=created").column("email")[0])
}

func TestFieldTrimsProjectsAndCustomerUsersOnly(t *testing.T) {
	s := start(t)
	require.Equal(t, row{"uuid": glacier, "is_removed": false}, s.get(glacierDetail+"?field=uuid&field=is_removed&field=x").object())
	require.Equal(t, s.get(glacierDetail).body, s.get(glacierDetail+"?field=x").body)
	require.Equal(t, s.get(glacierTeam).body, s.get(glacierTeam+"?field=uuid").body)
	require.Equal(t,
		row{"projects": []any{row{"uuid": glacier, "name": "Glacier models", "role_name": "PROJECT.MEMBER", "expiration_time": nil}}},
		s.get(centreUsers + "?field=projects").rows()[0])
}

func TestExpiredRowsStayUntilTheDailyJob(t *testing.T) {
	s := start(t)
	s.control(onGlacier+"expiry", `{"username":"bob","expires_at":"1970-01-01T00:00:00Z"}`)
	s.control(onGlacier+"grant", `{"username":"bob","expires_at":"2040-01-01T02:00:00.25+02:00"}`)
	s.clock.Advance(8 * 24 * time.Hour)
	require.Len(t, s.get(glacierTeam+"?username=bob").rows(), 2)
	require.Equal(t, []string{"pending", "pending"}, s.get(glacierInvitations).column("state"))

	s.control("daily-job", "")
	require.Equal(t, []string{"2040-01-01T00:00:00.250000+00:00"}, s.get(glacierTeam+"?username=bob").column("expiration_time"))
	require.Equal(t, []string{"expired", "expired"}, s.get(glacierInvitations).column("state"))
}

func TestRemovedProjectAnswersWithAnEmptyTeamAndCanComeBack(t *testing.T) {
	s := start(t)
	s.control(onGlacier+"remove", "")
	require.Equal(t, true, s.get(glacierDetail).object()["is_removed"])
	require.Empty(t, s.team())
	require.NotContains(t, s.get("projects/").column("uuid"), glacier)
	require.Len(t, s.get("projects/?include_terminated=true").rows(), 4)
	require.Equal(t, []string{glacier}, s.get("projects/?include_terminated=true&is_removed=true").column("uuid"))
	require.Equal(t, []string{"canceled", "canceled"}, s.get(glacierInvitations).column("state"))

	s.control(onGlacier+"recover", `{"restore_team":true}`)
	require.Equal(t, glacierMembers, s.team())

	s.control(onGlacier+"remove", "")
	s.control(onGlacier+"recover", "")
	require.Contains(t, s.get("projects/").column("uuid"), glacier)
	require.Empty(t, s.team())
}

func TestMovedProjectLeavesItsInvitationsWithTheOldCustomer(t *testing.T) {
	s := start(t)
	s.control(onGlacier+"move", `{"customer":%q,"keep_team":true}`, elsewhere)
	require.Equal(t, elsewhere, s.get(glacierDetail).object()["customer_uuid"])
	require.ElementsMatch(t, glacierMembers, s.get("customers/"+elsewhere+"/users/").column("username"))
	require.NotContains(t, s.get(centreUsers).body, glacier)
	require.Equal(t, []string{centre, centre}, s.get(glacierInvitations).column("customer_uuid"))

	s.control("tokens", `{"reach":"owner","customers":[%q]}`, centre)
	require.Equal(t, http.StatusNotFound, s.get(glacierDetail).status)

	s.control(onGlacier+"move", `{"customer":%q}`, centre)
	require.Empty(t, s.team())
}

func TestDeactivatedUserIsHiddenExceptInUserPermissions(t *testing.T) {
	s := start(t)
	s.control("users/deactivate", `{"username":"bob"}`)
	require.NotContains(t, s.team(), "bob")
	require.NotContains(t, s.get(centreUsers).column("username"), "bob")
	require.Equal(t, []string{"true", "true"}, s.get("user-permissions/?username=bob").column("is_active"))

	s.control("users/activate", `{"username":"bob"}`)
	require.Equal(t, glacierMembers, s.team())
}

func TestRenamedUsersAndRolesKeepTheirUUIDs(t *testing.T) {
	s := start(t)
	s.control(onGlacier+"grant", `{"username":"zoe","role":"PROJECT.old.MANAGER"}`)
	before := s.get(glacierTeam + "?username=zoe").rows()[0]
	s.control("users/rename", `{"username":"zoe","new_username":"zoë"}`)
	s.control("roles/rename", `{"name":"PROJECT.old.MANAGER","new_name":"PROJECT.new.MANAGER"}`)
	s.control(onGlacier+"grant", `{"username":"zoe"}`)

	after := s.get(glacierTeam + "?role=PROJECT.new.MANAGER").rows()[0]
	require.Equal(t, "zoë", after["user_username"])
	require.Equal(t, before["user_uuid"], after["user_uuid"])
	require.Equal(t, before["role_uuid"], after["role_uuid"])
	require.NotEqual(t, before["user_uuid"], s.get(glacierTeam + "?username=zoe").rows()[0]["user_uuid"])
	require.Contains(t, s.get("roles/").column("name"), "PROJECT.new.MANAGER")
}

func TestOlderReleasesAnswerDifferently(t *testing.T) {
	s := start(t)
	require.Equal(t, "2030-03-02T09:15:04+00:00", s.get(glacierDetail).object()["created"])

	s.control("release", `{"version":"8.0.5"}`)
	require.Equal(t, "8.0.5", s.get("version/").object()["version"])
	require.NotContains(t, s.get("user-permissions/?customer_uuid=" + elsewhere).rows()[0], "user_username")

	s.control("release", `{"version":"7.0.7"}`)
	require.Equal(t, "2030-03-02T09:15:04Z", s.get(glacierDetail).object()["created"])
	require.NotContains(t, s.get(glacierDetail).object(), "is_removed")
	s.control(onGlacier+"remove", "")
	require.Equal(t, http.StatusNotFound, s.get(glacierDetail).status)
	require.Len(t, s.get("projects/?include_terminated=true").rows(), 3)
}

func TestSeededTeamsFollowTheDocumentedFormula(t *testing.T) {
	s := start(t)
	s.control("seed", `{"projects":30,"members":3,"managers":1,"users":7,"offset":100,"user_offset":50,"prefix":"Load"}`)
	for k := range 30 {
		path := "projects/" + seeded(100+k) + "/"
		require.Equal(t, fmt.Sprint("Load ", 100+k), s.get(path).object()["name"])
		team := s.get(path + "list_users/")
		require.Equal(t, []string{"PROJECT.MANAGER", "PROJECT.MEMBER", "PROJECT.MEMBER"}, team.column("role_name"))
		for j, member := range team.rows() {
			username := fmt.Sprint("user-", 50+(k*3+j)%7)
			require.Equal(t, username, member["user_username"])
			require.Equal(t, uuid.NewSHA1(uuid.NameSpaceOID, []byte(username)), uuid.MustParse(member["user_uuid"].(string)))
			require.NotContains(t, member, "created_by_uuid")
		}
	}
}
