package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/partyv1"
)

func TestProviderOutageIs503AndPasses(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.provider.override("openid-configuration", answering(http.StatusBadGateway))
	e := w.start(nil)
	e.client().get("/auth/login").fails(503, "unavailable")
	w.provider.override("openid-configuration", nil)

	for _, endpoint := range []string{"keys", "token", "userinfo"} {
		w.provider.override(endpoint, answering(http.StatusBadGateway))
		e.client().signIn("alice").fails(503, "unavailable")
		w.provider.override(endpoint, nil)
	}
	e.client().signIn("alice").is(302)
}

func TestEndlessOrRedirectedTokenAnswerIsRefused(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	e.provider.override("token", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 32<<10))
		}
	})
	e.client().signIn("alice").fails(503, "unavailable")
	require.Contains(t, e.log.String(), "too large")

	e.provider.override("elsewhere", func(http.ResponseWriter, *http.Request) { t.Error("the code followed a redirect") })
	e.provider.override("token", http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP)
	e.client().signIn("alice").fails(503, "unavailable")
}

func TestIssuerIsTheProvidersOwnSpelling(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	base := w.provider.base
	for _, stated := range []string{base, base + "/"} {
		for _, typed := range []string{base, base + "/"} {
			w.provider.change(func() { w.provider.issuer = stated })
			w.start(env{"OIDC_ISSUER": typed}).client().signIn("alice").is(302)
			require.Equal(t, stated, lastRequest(w.parties.responder, partyv1.SignIn).Issuer)
		}
	}
	w.provider.change(func() { w.provider.issuer = base + "/other" })
	w.start(nil).client().get("/auth/login").fails(503, "unavailable")
}

func TestBackchannelCarriesAllButTheBrowser(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// Browsers would reach the issuer here. The edge must not.
	front := newIdentityProvider(w)
	for _, endpoint := range []string{"openid-configuration", "keys", "token", "userinfo"} {
		front.override(endpoint, answering(http.StatusBadGateway))
	}
	for issuer, backchannel := range map[string]string{front.url + "/realm": w.provider.url, front.url + "/sso": w.provider.url + "/realm/"} {
		w.provider.change(func() { w.provider.issuer, w.provider.base = issuer, issuer })
		c := w.start(env{"OIDC_ISSUER": issuer, "EDGE_OIDC_BACKCHANNEL_URL": backchannel, "EDGE_OIDC_SCOPES": "openid, eduperson"}).client()
		authorization := c.get("/auth/login?login_hint=alice").location()
		require.True(t, strings.HasPrefix(authorization.String(), issuer+"/authorize?"))
		require.Equal(t, "openid eduperson", authorization.Query().Get("scope"))
		c.get(w.provider.approve(authorization)).is(302)
	}
}

func TestPartyServiceGetsBoundedStringClaimsOfTheSameSubject(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	claimsWith := func(userInfo object) map[string]string {
		e.provider.change(func() { e.provider.userInfo = userInfo })
		e.client().signIn("alice").is(302)
		return lastRequest(e.parties.responder, partyv1.SignIn).Claims
	}

	claims := claimsWith(object{"sub": "alice", "name": "Other", "username": "al", "groups": []string{"a"}, "picture": strings.Repeat("x", 1025)})
	require.Equal(t, "al", claims["username"])
	require.Equal(t, "Name of alice", claims["name"], "the ID token wins")
	require.NotContains(t, claims, "groups")
	require.NotContains(t, claims, "picture")

	require.NotContains(t, claimsWith(object{"sub": "bob", "username": "bo"}), "username")

	many := object{"sub": "alice"}
	for i := range 100 {
		many[fmt.Sprint("a", i)] = "x"
	}
	claims = claimsWith(many)
	require.Len(t, claims, 64)
	require.Equal(t, "alice", claims["sub"])

	e.provider.override("userinfo", answering(http.StatusForbidden))
	require.Equal(t, "Name of alice", claimsWith(nil)["name"])
}
