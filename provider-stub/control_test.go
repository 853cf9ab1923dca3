package main

import (
	"encoding/json"
	"html"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
)

func TestBadControlInputIsNamedAndChangesNothing(t *testing.T) {
	s := start(t)
	state := func() string {
		return s.get("projects/").body + s.do(http.MethodGet, "/control/projects/"+glacier, "").body
	}
	before := state()
	for _, c := range []struct {
		path, body string
		status     int
		cause      string
	}{
		{onGlacier + "grant", `{"user":"zoe"}`, 400, "unknown field"},
		{onGlacier + "grant", `{"username":"zoe"} {}`, 400, "more than one"},
		{onGlacier + "grant", `{"username":"zoe"`, 400, "unexpected EOF"},
		{onGlacier + "grant", `{"username":" "}`, 400, "username"},
		{onGlacier + "grant?webhook=late", `{"username":"zoe"}`, 400, "webhook must be"},
		{onGlacier + "grant?hook=none", `{"username":"zoe"}`, 400, "query parameters"},
		{onGlacier + "grant?lead=1h", `{"username":"zoe"}`, 400, "lead"},
		{onGlacier + "rename", `{"name":"` + strings.Repeat("x", 501) + `"}`, 400, "500 characters"},
		{onGlacier + "rename", `{"name":"` + strings.Repeat("x", 4<<20) + `"}`, 413, "too large"},
		{onGlacier + "revoke", `{"username":"dave"}`, 404, "no such grant"},
		{onGlacier + "recover", "", 409, "not removed"},
		{onGlacier + "move", "", 400, "customer"},
		{onGlacier + "invite", `{"count":10001}`, 400, "count"},
		{onGlacier + "invite", `{"state":"cancelled"}`, 400, "state"},
		{"projects/x/remove", "", 400, "UUID"},
		{"projects/" + seeded(1) + "/remove", "", 404, "project"},
		{"projects", `{"name":"Twin","uuid":"` + glacier + `"}`, 409, "exists"},
		{"customers", `{"name":"Twin","uuid":"` + centre + `"}`, 409, "exists"},
		{"users/rename", `{"username":"bob","new_username":"alice"}`, 409, "taken"},
		{"roles/rename", `{"name":"PROJECT.MEMBER","new_name":"X"}`, 409, "built in"},
		{"seed", `{"projects":1000000,"members":11,"users":11}`, 400, "projects times members"},
		{"seed", `{"projects":1,"members":3,"users":2}`, 400, "users"},
		{"faults", `{"kind":"flood"}`, 400, "kind"},
		{"faults", `{"kind":"status"}`, 400, "status"},
		{"faults", `{"kind":"cut","endpoint":"users"}`, 400, "endpoint"},
		{"tokens", `{"reach":"staff"}`, 400, "reach"},
		{"tokens/rotate", "", 400, "token"},
		{"release", `{"version":"9"}`, 400, "version"},
		{"webhook", `{"url":"notices"}`, 400, "URL"},
	} {
		refusal := s.do(http.MethodPost, "/control/"+c.path, c.body)
		require.Equal(t, c.status, refusal.status, "%s: %s", c.path, refusal.body)
		require.Contains(t, refusal.body, c.cause)
		require.Equal(t, before, state(), c.path)
	}
}

func TestInvitationsCanBeMadeInBulkAndEdited(t *testing.T) {
	s := start(t)
	ids := s.control(onGlacier+"invite", `{"count":257,"role":"PROJECT.GUEST"}`)["uuids"].([]any)
	s.control("invitations/"+ids[0].(string), `{"state":"accepted"}`)
	require.Len(t, s.get(glacierInvitations+"&state=pending&role_name=PROJECT.GUEST&page_size=300").rows(), 256)
}

func (s *stub) submit(form url.Values, site string) answer {
	form.Set("project", glacier)
	request := s.request(http.MethodPost, "/", form.Encode())
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Sec-Fetch-Site", site)
	a, err := s.try(request)
	require.NoError(s.t, err)
	return a
}

func TestPageChangesATeamAndShowsHostileNamesAsText(t *testing.T) {
	s := start(t)
	r := s.receiveWebhooks()
	const hostile = `"><script>alert(1)</script>`
	page := s.submit(url.Values{"action": {"grant"}, "username": {" " + hostile + " "}, "role": {"PROJECT.ADMIN"}}, "same-origin")
	require.Contains(t, page.body, "Webhooks accepted: 1 of 1.")
	require.Contains(t, page.body, html.EscapeString(hostile))
	require.NotContains(t, page.body, "<script>")
	require.Contains(t, s.team(), hostile)
	require.Len(t, r.notices, 1)

	page = s.submit(url.Values{"action": {"invite"}, "email": {"new@example.invalid"}, "expires": {"2031-01-31T12:00"}}, "same-origin")
	require.Contains(t, page.body, "2031-01-31 12:00")

	page = s.submit(url.Values{"action": {"revoke"}, "username": {"nobody"}}, "same-origin")
	require.Equal(t, http.StatusNotFound, page.status)
	require.Contains(t, page.body, "no such grant")
}

func TestCrossSiteWritesAreRefused(t *testing.T) {
	s := start(t)
	require.Equal(t, http.StatusForbidden, s.submit(url.Values{"action": {"remove"}}, "cross-site").status)

	request := s.request(http.MethodPost, "/control/"+onGlacier+"remove", "")
	request.Header.Set("Origin", "https://other.invalid")
	refusal, err := s.try(request)
	require.NoError(t, err)
	require.Equal(t, http.StatusForbidden, refusal.status)
	require.Equal(t, glacierMembers, s.team())
}

func serveDirectly(handler http.Handler, method, path, query, body string, to http.ResponseWriter) {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.URL.RawQuery = query
	request.Header.Set("Authorization", "Token "+testToken)
	handler.ServeHTTP(to, request)
}

func FuzzAnyNameAndQueryGiveValidJSON(f *testing.F) {
	f.Add("\"\\\n<é", "page=2&page_size=1&o=-created&field=name")
	f.Add("", "scope=%2Fapi%2Fprojects%2Fx%2F&state=%ff&customer=,&user=1")
	f.Fuzz(func(t *testing.T, name, query string) {
		handler := wire(t, clockwork.NewFakeClockAt(startOfTest))
		grant, err := json.Marshal(row{"username": name, "role": name})
		require.NoError(t, err)
		serveDirectly(handler, http.MethodPost, "/control/"+onGlacier+"grant", "", string(grant), httptest.NewRecorder())
		for _, path := range []string{"projects/", glacierDetail, glacierTeam, centreUsers, "roles/", "user-permissions/", "user-invitations/"} {
			got := httptest.NewRecorder()
			serveDirectly(handler, http.MethodGet, "/api/"+path, query, "", got)
			require.Less(t, got.Code, http.StatusInternalServerError)
			require.True(t, json.Valid(got.Body.Bytes()), "%s: %s", path, got.Body)
		}
	})
}
