package main

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/http-edge/internal/signin"
)

const browserAccept = "text/html,application/xhtml+xml,*/*;q=0.8"

func TestSignInThenPolicyThenReads(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.client()
	for _, path := range append([]string{mePath}, projectReadPaths...) {
		c.get(path).fails(401, "unauthenticated")
	}

	authorization := c.get("/auth/login?login_hint=alice&return_to=" + url.QueryEscape("/projects/x?tab=1")).location()
	query := authorization.Query()
	require.Equal(t, e.origin+"/auth/callback", query.Get("redirect_uri"))
	require.Equal(t, "openid profile", query.Get("scope"))
	require.Equal(t, "S256", query.Get("code_challenge_method"))
	require.Empty(t, e.keys("*"), "beginning a sign-in stores nothing")
	require.Equal(t, "/projects/x?tab=1", c.get(e.provider.approve(authorization)).location().String())
	require.Len(t, c.cookies, 1, "only the session is left")

	require.JSONEq(t, `{"party_id":"`+partyID("alice")+`","asserted_name":"Name of alice",
		"policy":{"version":"v1","url":"https://policy.test/v1","accepted":false}}`, c.get(mePath).is(200).body)
	for _, path := range projectReadPaths {
		c.get(path).fails(401, "policy_acceptance_required")
	}
	c.post(policyPath, `{"version":"v1"}`).is(204)
	for _, path := range projectReadPaths {
		c.get(path).is(200)
	}
}

func TestSignInWorksWithAProviderWrittenByOthers(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.Run()
	require.NoError(t, err)
	t.Cleanup(func() { _ = provider.Shutdown() })
	e := startEdge(t, env{"OIDC_ISSUER": provider.Issuer(), "OIDC_CLIENT_ID": provider.ClientID, "OIDC_CLIENT_SECRET": provider.ClientSecret})
	c := e.client()

	request, err := http.NewRequest(http.MethodGet, c.get("/auth/login").location().String(), nil)
	require.NoError(t, err)
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	c.get(strings.TrimPrefix(response.Header.Get("Location"), e.origin)).is(302)
	require.Equal(t, partyID(mockoidc.DefaultUser().Subject), c.get(mePath).is(200).json()["party_id"])
}

func TestCookiesFollowThePublicOriginAndNotTheRequest(t *testing.T) {
	t.Parallel()
	for origin, secure := range map[string]bool{"https://Roster.test:443/": true, "http://localhost:5173": false} {
		e := startEdge(t, env{"EDGE_PUBLIC_ORIGIN": origin})
		c := e.client()
		forged := []string{"Host", "other.test", "X-Forwarded-Host", "other.test", "Forwarded", "host=other.test", "X-Forwarded-Proto", map[bool]string{true: "http", false: "https"}[secure]}
		login := c.get("/auth/login?login_hint=alice", forged...)
		require.Equal(t, e.origin+"/auth/callback", login.location().Query().Get("redirect_uri"))
		require.Equal(t, secure, strings.HasPrefix(login.cookies[0].Name, "__Host-"))
		callback := c.get(e.provider.approve(login.location()), forged...)
		require.Equal(t, "/", callback.location().String())
		require.Equal(t, secure, callback.header.Get("Strict-Transport-Security") != "")
		for _, cookie := range append(login.cookies, callback.cookies...) {
			require.True(t, cookie.HttpOnly)
			require.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
			require.Equal(t, secure, cookie.Secure)
		}
	}
}

func TestSignInUnderAnotherHostNameMovesToThePublicOriginOnce(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	for _, headers := range [][]string{
		{"Host", strings.Replace(e.addr, "127.0.0.1", "localhost", 1)},
		{"Host", "rewritten-by-proxy", "Accept", browserAccept},
	} {
		c := e.client()
		moved := c.get("/auth/login?login_hint=alice&return_to=/projects/x", headers...).location()
		require.Equal(t, e.addr, moved.Host)
		require.Empty(t, c.cookies)
		require.Equal(t, "/projects/x", c.get(e.provider.approve(c.get(moved.RequestURI(), headers...).location())).location().String())
	}
}

func TestForeignReturnAddressIsRefused(t *testing.T) {
	t.Parallel()
	c := startEdge(t, nil).client()
	for _, target := range []string{
		"https://other.test/", "//other.test", `/\other.test`, "/\t/other.test", "/a\r\nSet-Cookie: x=y", "javascript:alert(1)", "other.test",
		"/" + strings.Repeat("a", signin.MaxReturnBytes),
	} {
		c.get("/auth/login?return_to="+url.QueryEscape(target)).fails(400, "invalid_argument")
	}
	c.get("/auth/login?login_hint="+strings.Repeat("a", 513)).fails(400, "invalid_argument")
}

func TestCallbackMustMatchTheAttemptOfThisBrowser(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	altered := func(c *client, name string) string {
		authorization := c.get("/auth/login?login_hint=alice").location()
		query := authorization.Query()
		query.Set(name, "another-value")
		authorization.RawQuery = query.Encode()
		return e.provider.approve(authorization)
	}
	for name, test := range map[string]struct {
		status   int
		callback func(c *client) string
	}{
		"state":  {400, func(c *client) string { return altered(c, "state") }},
		"nonce":  {401, func(c *client) string { return altered(c, "nonce") }},
		"PKCE":   {401, func(c *client) string { return altered(c, "code_challenge") }},
		"issuer": {401, func(c *client) string { return altered(c, "none") + "&iss=https://other.test" }},
		"denied": {401, func(c *client) string { return altered(c, "none") + "&error=access_denied" }},
		"empty":  {400, func(*client) string { return "/auth/callback" }},
		"another browser's": {400, func(c *client) string {
			c.get("/auth/login")
			return altered(e.client(), "none")
		}},
		"edited cookie": {400, func(c *client) string {
			callback := altered(c, "none")
			for name := range c.cookies {
				c.cookies[name] = strings.TrimSuffix(c.cookies[name], "Lw") + "L3g" // From "/" to "/x".
			}
			return callback
		}},
		"expired": {400, func(c *client) string {
			defer e.clock.Advance(signin.AttemptLife)
			return altered(c, "none")
		}},
	} {
		t.Log(name)
		c := e.client()
		c.get(test.callback(c)).fails(test.status, "sign_in_failed")
		require.NotContains(t, c.cookies, sessionCookie)
	}
	c := e.client()
	c.get(altered(c, "none")+"&state=again").fails(400, "invalid_argument")
	require.Empty(t, e.parties.received("SignIn"))
	require.Empty(t, e.keys("*"), "failed sign-ins store nothing")
}

func TestInvalidIDTokenIsRefused(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	for _, claims := range []object{{"aud": "other"}, {"iss": e.provider.issuer + "/"}, {"exp": 1}, {"sub": ""}, {"azp": "other"}, {"nonce": nil}} {
		e.provider.change(func() { e.provider.idClaims = claims })
		e.client().signIn("alice").fails(401, "sign_in_failed")
	}
	e.provider.change(func() { e.provider.idClaims, e.provider.key = nil, e.provider.newKey() })
	e.client().signIn("alice").fails(401, "sign_in_failed")

	e.provider.change(func() { e.provider.published = e.provider.key.Public() })
	require.Eventually(t, func() bool { return e.client().signIn("alice").status == 302 }, patience, pollInterval, "a rotated key is fetched")
}

func TestCallbackWorksOnceAcrossReplicas(t *testing.T) {
	t.Parallel()
	first := startEdge(t, nil)
	second := first.start(env{"EDGE_PUBLIC_ORIGIN": first.origin})
	c := first.client()
	callback := first.provider.approve(c.get("/auth/login?login_hint=alice").location())
	c.copyTo(second).get(callback).is(302)
	c.get(callback).fails(400, "sign_in_failed")
	require.Len(t, first.keys("edge:session:*"), 1)
}

func TestSeveralTabsSignInButCookiesStayBounded(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.client()
	var callbacks []string
	for tab := range 10 {
		e.clock.Advance(time.Second)
		callbacks = append(callbacks, e.provider.approve(c.get(fmt.Sprintf("/auth/login?login_hint=alice&return_to=/%d", tab)).location()))
	}
	require.Len(t, c.cookies, 8)
	c.get(callbacks[1]).fails(400, "sign_in_failed")
	for _, tab := range []int{5, 9, 2} {
		require.Equal(t, "/"+strconv.Itoa(tab), c.get(callbacks[tab]).location().String())
	}
}

func TestSignInReplacesTheTicketThatTheBrowserCameWith(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	planter := e.member("bob")
	victim := planter.copyTo(e)
	victim.signIn("alice").is(302)
	require.NotEqual(t, planter.cookies[sessionCookie], victim.cookies[sessionCookie])
	planter.get(mePath).fails(401, "unauthenticated")
	require.Equal(t, partyID("alice"), victim.get(mePath).is(200).json()["party_id"])
}

func TestNoSessionWithoutAnEligibleParty(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	e.parties.change(partyID("alice"), suspend)
	e.client().signIn("alice").fails(401, "sign_in_failed")
	failWith(e.parties.responder, partyv1.SignIn, broker.InvalidArgument)
	e.client().signIn("bob").fails(401, "sign_in_failed")
	replyWith(e.parties.responder, partyv1.SignIn, &partyv1.SignInResponse{})
	e.client().signIn("bob").fails(503, "unavailable")
	e.parties.drop("SignIn")
	e.client().signIn("bob").fails(503, "unavailable")
	require.Empty(t, e.keys("edge:session:*"))
}

func TestBrowserGetsAPageFromAFailedCallback(t *testing.T) {
	t.Parallel()
	page := startEdge(t, nil).client().get("/auth/callback?state=x&error=%3Cscript%3E", "Accept", browserAccept).is(400)
	require.Contains(t, page.header.Get("Content-Type"), "text/html")
	require.Equal(t, contentSecurityPolicy, page.header.Get("Content-Security-Policy"))
	require.Contains(t, page.body, "This sign-in has expired")
	require.Contains(t, page.body, `href="/auth/login"`)
	require.NotContains(t, page.body, "script")
}
