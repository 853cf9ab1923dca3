package main

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestFaultsChangeTheAnswerUntilCleared(t *testing.T) {
	secondPage := glacierTeam + "?page_size=2&page=2"
	brokenJSON := func(t *testing.T, a answer) {
		require.Equal(t, http.StatusOK, a.status)
		require.False(t, json.Valid([]byte(a.body)))
	}
	hasStatus := func(status int, contentType string) func(*testing.T, answer) {
		return func(t *testing.T, a answer) {
			require.Equal(t, status, a.status)
			require.Equal(t, contentType, a.header.Get("Content-Type"))
		}
	}
	for _, c := range []struct {
		fault, path string
		check       func(*testing.T, answer)
	}{
		{`"status","status":502`, glacierTeam, hasStatus(502, "text/html")},
		{`"status","status":403`, glacierTeam, hasStatus(403, "application/json")},
		{`"outage"`, "users/me/", hasStatus(503, "text/html")},
		{`"vanishing_page"`, secondPage, hasStatus(404, "application/json")},
		{`"corrupt"`, glacierTeam, brokenJSON},
		{`"truncated"`, glacierDetail, brokenJSON},
		{`"status","status":429,"retry_after":"2"`, glacierTeam, func(t *testing.T, a answer) { require.Equal(t, "2", a.header.Get("Retry-After")) }},
		{`"endless"`, glacierTeam, func(t *testing.T, a answer) { require.Len(t, a.body, 8<<20) }},
		{`"repeat_row"`, secondPage, func(t *testing.T, a answer) {
			require.Equal(t, []string{"bob", neverSignsIn}, a.column("user_username"))
			require.Equal(t, "4", a.header.Get("X-Result-Count"))
		}},
		{`"repeat_row"`, glacierTeam, func(t *testing.T, a answer) {
			require.Equal(t, []string{"alice", "alice", "carol", neverSignsIn}, a.column("user_username"))
		}},
		{`"foreign_link"`, glacierTeam, func(t *testing.T, a answer) {
			require.True(t, strings.HasPrefix(a.header.Get("Link"), "<http://waldur-internal.invalid/api/"))
		}},
		{`"foreign_project"`, glacierInvitations, func(t *testing.T, a answer) {
			require.NotEqual(t, glacier, a.column("scope_uuid")[2])
			require.Equal(t, centre, a.column("customer_uuid")[2])
		}},
		{`"foreign_customer"`, glacierInvitations, func(t *testing.T, a answer) {
			require.Equal(t, glacier, a.column("scope_uuid")[2])
			require.NotEqual(t, centre, a.column("customer_uuid")[2])
		}},
		{`"foreign_project"`, glacierDetail, func(t *testing.T, a answer) { require.NotEqual(t, glacier, a.object()["uuid"]) }},
		{`"foreign_project"`, centreUsers, func(t *testing.T, a answer) { require.Contains(t, a.body, "Somebody else's project") }},
		{`"foreign_customer"`, glacierDetail, func(t *testing.T, a answer) { require.NotEqual(t, centre, a.object()["customer_uuid"]) }},
		{`"foreign_customer"`, "projects/?customer=" + centre, func(t *testing.T, a answer) { require.NotEqual(t, centre, a.column("customer_uuid")[4]) }},
		{`"omit_field","field":"uuid"`, glacierTeam, func(t *testing.T, a answer) { require.NotContains(t, a.rows()[0], "uuid") }},
		{`"set_field","field":"expires","value":"soon"`, glacierInvitations, func(t *testing.T, a answer) {
			require.Equal(t, []string{"soon", "soon"}, a.column("expires"))
		}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			s := start(t)
			healthy := s.get(c.path)
			s.control("faults", `{"kind":%s}`, c.fault)
			c.check(t, s.get(c.path))
			s.do(http.MethodDelete, "/control/faults", "").object()
			require.Equal(t, healthy.body, s.get(c.path).body)
		})
	}
}

func TestFaultHitsOnlyWhatItMatchesAsOftenAsAsked(t *testing.T) {
	s := start(t)
	s.control("faults", `{"kind":"status","status":500,"endpoint":"list_users","project":%q,"page":2,"after":1,"times":2}`, glacier)
	var statuses []int
	for range 4 {
		for _, other := range []string{glacierTeam, centreUsers + "?page_size=1&page=2", "projects/a1000000000040008000000000000002/list_users/?page_size=1&page=2"} {
			require.Equal(t, http.StatusOK, s.get(other).status)
		}
		statuses = append(statuses, s.get(glacierTeam+"?page_size=1&page=2").status)
	}
	require.Equal(t, []int{200, 500, 500, 200}, statuses)
	require.Equal(t, []string{"2"}, s.do(http.MethodGet, "/control/faults", "").column("hits"))
}

func TestUnstableTeamDiffersOnEachRead(t *testing.T) {
	s := start(t)
	s.control("faults", `{"kind":"unstable","project":%q}`, glacier)
	require.NotEqual(t, s.team(), s.team())
	require.NotEqual(t, s.get(centreUsers).column("username"), s.get(centreUsers).column("username"))
	require.Len(t, s.get("projects/a1000000000040008000000000000002/list_users/").rows(), 3)
}

func TestCutConnectionEndsTheBodyEarly(t *testing.T) {
	s := start(t)
	s.control("faults", `{"kind":"cut"}`)
	_, err := s.try(s.request(http.MethodGet, "/api/"+glacierTeam, ""))
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

func TestDelayedRequestSeesWhatChangedMeanwhile(t *testing.T) {
	for name, release := range map[string]func(*stub){
		"time passes":   func(s *stub) { s.clock.Advance(time.Minute) },
		"it is cleared": func(s *stub) { s.do(http.MethodDelete, "/control/faults/1", "").object() },
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.control("faults", `{"kind":"delay","delay":"1m"}`)
			held := s.inBackground(http.MethodGet, "/api/"+glacierTeam, "")
			require.NoError(t, s.clock.BlockUntilContext(t.Context(), 1))
			s.control(onGlacier+"revoke", `{"username":"bob"}`)
			release(s)
			require.Len(t, (<-held).rows(), 3)
		})
	}
}

func TestCountersCountUntilReset(t *testing.T) {
	s := start(t)
	s.team()
	s.team()
	s.get("projects/")
	counters := s.do(http.MethodDelete, "/control/counters", "").object()
	require.EqualValues(t, 3, counters["total"])
	require.Subset(t, counters["endpoints"], row{"list_users": 2.0, "projects": 1.0, "me": 0.0})
	require.EqualValues(t, 0, s.do(http.MethodGet, "/control/counters", "").object()["total"])
}
