package devoidc_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"

	"roster.internal/party-stub/internal/devoidc"
	"roster.internal/party-stub/internal/party"
	"roster.internal/party-stub/internal/postgres"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	issuer   = "http://localhost:8080/idp"
	callback = "http://localhost:8080/auth/callback"
	secret   = "s3cret+with/odd=characters"
	verifier = "a-verifier-of-at-least-forty-three-characters"
)

// pair is two replicas, reached at other origins than the issuer's: browsers go to one and the client to the other.
type pair struct {
	*testing.T
	front, back string
	clock       *clockwork.FakeClock
}

func start(t *testing.T) pair {
	databaseURL, clock := testenv.Postgres(t), clockwork.NewFakeClock()
	config := devoidc.Config{Issuer: issuer, ClientID: "roster", ClientSecret: secret, RedirectURLs: []string{callback, callback + "2"}}
	require.NoError(t, config.Users.UnmarshalText([]byte("alice = Alice <b>Archer</b>, nameless=,")))
	replica := func() string {
		store, err := postgres.Open(databaseURL, party.Trust{}, "1")
		require.NoError(t, err)
		t.Cleanup(store.Close)
		require.NoError(t, store.Prepare(t.Context()))
		handler, err := devoidc.New(t.Context(), config, store, clock, slog.Default())
		require.NoError(t, err)
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL + "/idp"
	}
	return pair{t, replica(), replica(), clock}
}

// authorize takes parameters as names and values, over those of a good request.
func (p pair) authorize(parameters ...string) (status int, answer url.Values, body string) {
	query := url.Values{
		"client_id": {"roster"}, "redirect_uri": {callback}, "response_type": {"code"}, "scope": {"openid profile"}, "state": {"st&te"},
		"nonce": {"n0nce"}, "code_challenge": {oauth2.S256ChallengeFromVerifier(verifier)}, "code_challenge_method": {"S256"}, "login_hint": {"alice"},
	}
	for i := 0; i < len(parameters); i += 2 {
		query.Set(parameters[i], parameters[i+1])
	}
	browser := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := browser.Get(p.front + "/authorize?" + query.Encode())
	require.NoError(p, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	require.NoError(p, err)
	location, err := url.Parse(response.Header.Get("Location"))
	require.NoError(p, err)
	return response.StatusCode, location.Query(), string(page)
}

func (p pair) client() *oauth2.Config {
	return &oauth2.Config{
		ClientID: "roster", ClientSecret: secret, RedirectURL: callback,
		Endpoint: oauth2.Endpoint{TokenURL: p.back + "/token", AuthStyle: oauth2.AuthStyleInHeader},
	}
}

func TestACodeFromOneReplicaBuysATokenFromTheOther(t *testing.T) {
	p := start(t)
	discovered, err := oidc.NewProvider(oidc.InsecureIssuerURLContext(t.Context(), issuer), p.back)
	require.NoError(t, err)
	require.Equal(t, issuer+"/authorize", discovered.Endpoint().AuthURL)
	check := oidc.NewVerifier(issuer, oidc.NewRemoteKeySet(t.Context(), p.front+"/jwks"), &oidc.Config{ClientID: "roster"})

	for _, c := range []struct {
		subject, typed string
		name           any
		style          oauth2.AuthStyle
	}{
		{"alice", "", "Alice <b>Archer</b>", oauth2.AuthStyleInHeader},
		{"nameless", "", nil, oauth2.AuthStyleInParams},
		{"émile.roux@example.org", "", "Émile Roux", oauth2.AuthStyleInHeader},
		{"zed", " Z. Typed ", "Z. Typed", oauth2.AuthStyleInHeader},
	} {
		_, answer, _ := p.authorize("login_hint", c.subject, "name", c.typed)
		require.Equal(t, "st&te", answer.Get("state"))
		client := p.client()
		client.Endpoint.AuthStyle = c.style
		token, err := client.Exchange(t.Context(), answer.Get("code"), oauth2.VerifierOption(verifier))
		require.NoError(t, err)
		idToken, err := check.Verify(t.Context(), token.Extra("id_token").(string))
		require.NoError(t, err)

		var claims map[string]any
		require.NoError(t, idToken.Claims(&claims))
		require.Equal(t, []any{c.subject, c.name, "n0nce"}, []any{idToken.Subject, claims["name"], idToken.Nonce})

		_, err = client.Exchange(t.Context(), answer.Get("code"), oauth2.VerifierOption(verifier))
		require.ErrorContains(t, err, "spent")
	}
}

func TestAWrongExchangeGetsNoToken(t *testing.T) {
	p := start(t)
	for want, spoil := range map[string]func(client *oauth2.Config, verifier *string){
		"invalid_client": func(c *oauth2.Config, _ *string) { c.ClientSecret = "wrong" },
		"redirect_uri":   func(c *oauth2.Config, _ *string) { c.RedirectURL = callback + "2" },
		"code_verifier":  func(_ *oauth2.Config, v *string) { *v += "x" },
		"expired":        func(*oauth2.Config, *string) { p.clock.Advance(time.Minute) },
		"too large":      func(_ *oauth2.Config, v *string) { *v = strings.Repeat("x", 20<<10) },
	} {
		_, answer, _ := p.authorize()
		client, given := p.client(), verifier
		spoil(client, &given)
		_, err := client.Exchange(t.Context(), answer.Get("code"), oauth2.VerifierOption(given))
		require.ErrorContains(t, err, want)
	}
}

func TestAWrongRequestGetsNoCode(t *testing.T) {
	p := start(t)
	for _, c := range []struct {
		name, value string
		status      int
		code        string
	}{
		{"client_id", "another", http.StatusBadRequest, ""},
		{"redirect_uri", callback + "/", http.StatusBadRequest, ""},
		{"login_hint", "a\x00b", http.StatusBadRequest, ""},
		{"login_hint", strings.Repeat("a", 256), http.StatusBadRequest, ""},
		{"response_type", "token", http.StatusFound, "unsupported_response_type"},
		{"scope", "profile", http.StatusFound, "invalid_scope"},
		{"code_challenge_method", "plain", http.StatusFound, "invalid_request"},
		{"code_challenge", "", http.StatusFound, "invalid_request"},
		{"nonce", "\xff", http.StatusFound, "invalid_request"},
	} {
		status, answer, _ := p.authorize(c.name, c.value)
		require.Equal(t, []any{c.status, c.code, ""}, []any{status, answer.Get("error"), answer.Get("code")}, c.name)
	}
}

func TestWithoutAHintThePageOffersTheUsersAsText(t *testing.T) {
	status, _, page := start(t).authorize("login_hint", "", "state", `"><script>`)
	require.Equal(t, http.StatusOK, status)
	require.Contains(t, page, `name="login_hint" value="alice">Alice &lt;b&gt;Archer`)
	require.Contains(t, page, `name="state" value="&#34;&gt;&lt;script&gt;"`)
}

func FuzzUsers(f *testing.F) {
	f.Add("alice=Alice Archer, bob,carol=,,d=e=f")
	f.Fuzz(func(t *testing.T, text string) {
		var users devoidc.Users
		if users.UnmarshalText([]byte(text)) == nil {
			for _, user := range users {
				require.NotEmpty(t, user.Subject)
				require.Contains(t, text, user.Subject)
				require.NotContains(t, user.Subject+user.Name, "\x00")
			}
		}
	})
}
