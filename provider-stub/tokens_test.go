package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestReachDecidesWhatATokenSees(t *testing.T) {
	paths := []string{"projects/", glacierTeam, centreUsers, "user-permissions/?page_size=300", "user-invitations/", glacierInvitations}
	// A count of rows, or a status.
	for access, want := range map[string][]int{
		`"reach":"support"`:                   {4, 4, 6, 11, 3, 2},
		`"reach":"owner"`:                     {4, 4, 6, 0, 3, 2},
		`"reach":"reader"`:                    {4, 4, 6, 0, 0, 0},
		`"reach":"projects_only"`:             {4, 403, 403, 0, 0, 0},
		`"reach":"member","username":"alice"`: {3, 4, 403, 3, 2, 2},
		`"reach":"member","username":"bob"`:   {2, 4, 403, 2, 0, 0},
		`"reach":"weakened"`:                  {0, 404, 403, 0, 0, 400},
		`"reach":"outside_subnet"`:            {0, 404, 403, 0, 0, 400},
		`"reach":"revoked"`:                   {401, 401, 401, 401, 401, 401},
	} {
		t.Run(access, func(t *testing.T) {
			s := start(t)
			s.control("tokens", "{%s}", access)
			var got []int
			for _, path := range paths {
				if a := s.get(path); a.status == http.StatusOK {
					got = append(got, len(a.rows()))
				} else {
					got = append(got, a.status)
				}
			}
			require.Equal(t, want, got)
		})
	}
}

func TestMeReportsTheEffectiveReach(t *testing.T) {
	s := start(t)
	require.Subset(t, s.get("users/me/").object(), row{"is_support": true, "token": testToken})

	s.control("tokens", `{"reach":"owner"}`)
	me := s.get("users/me/").object()
	require.NotContains(t, me, "is_support")
	require.Subset(t, me["permissions"].([]any)[0], row{"role_name": "CUSTOMER.OWNER", "scope_type": "customer", "scope_uuid": centre})
	require.Equal(t, http.StatusForbidden, s.get("version/").status)

	s.control("tokens", `{"reach":"weakened"}`)
	require.Empty(t, s.get("users/me/").object()["permissions"])
}

func (s *stub) accepts(authorization string) bool {
	s.authorization = authorization
	return s.get("users/me/").status != http.StatusUnauthorized
}

func TestRotatedPersonalTokenNeedsBearerAndExpires(t *testing.T) {
	s := start(t)
	require.False(t, s.accepts(""))
	require.False(t, s.accepts("Bearer "+testToken))

	personal := fmt.Sprintf("w_%d_random", startOfTest.Add(time.Hour).Unix())
	s.control("tokens/rotate", `{"new_token":%q}`, personal)
	require.False(t, s.accepts("Token "+testToken))
	require.False(t, s.accepts("Token "+personal))
	require.True(t, s.accepts("Bearer "+personal))
	s.clock.Advance(time.Hour)
	require.False(t, s.accepts("Bearer "+personal))
}

func TestLoginTokenIsRenewedOnlyAfterHalfItsLifetime(t *testing.T) {
	s := start(t)
	s.control("tokens", `{"token":"login","reach":"support","idle":"1h"}`)
	for _, minutes := range []time.Duration{40, 40, 20} {
		s.clock.Advance(minutes * time.Minute)
		require.True(t, s.accepts("Token login"))
	}
	s.clock.Advance(40 * time.Minute)
	require.False(t, s.accepts("Token login"))
}
