package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/stretchr/testify/require"
	"golang.org/x/oauth2"
)

const clientID, clientSecret = "roster", "a-client-secret"

type object = map[string]any

// identityProvider is a small OIDC provider that can misbehave. It honours a code any number of times, so any
// refusal of a replay is the edge's own.
type identityProvider struct {
	world *world
	url   string

	mu                 sync.Mutex
	issuer, base       string
	key, published     jose.JSONWebKey
	grants             map[string]url.Values
	idClaims, userInfo object
	// overrides replace endpoints, by the last part of their path.
	overrides map[string]http.HandlerFunc
}

func newIdentityProvider(w *world) *identityProvider {
	p := &identityProvider{world: w, grants: map[string]url.Values{}, overrides: map[string]http.HandlerFunc{}}
	p.key = p.newKey()
	p.published = p.key.Public()
	server := httptest.NewServer(p)
	w.t.Cleanup(server.Close)
	p.url = server.URL
	p.issuer, p.base = p.url+"/realm", p.url+"/realm"
	return p
}

func (p *identityProvider) newKey() jose.JSONWebKey {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(p.world.t, err)
	return jose.JSONWebKey{KeyID: "signing", Key: private}
}

func (p *identityProvider) change(apply func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	apply()
}

// override replaces an endpoint. A nil handler restores it.
func (p *identityProvider) override(endpoint string, handler http.HandlerFunc) {
	p.change(func() { p.overrides[endpoint] = handler })
}

// approve signs in the person that login_hint names, and gives the path of the callback.
func (p *identityProvider) approve(authorization *url.URL) string {
	query := authorization.Query()
	code := p.world.secret(rand.Text())
	p.change(func() { p.grants[code] = query })
	return "/auth/callback?" + url.Values{"code": {code}, "state": {query.Get("state")}, "session_state": {"extra"}}.Encode()
}

func (p *identityProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	if override := p.overrides[path.Base(r.URL.Path)]; override != nil {
		p.mu.Unlock()
		override(w, r)
		return
	}
	defer p.mu.Unlock()
	status, body := http.StatusOK, any(nil)
	switch r.URL.Path {
	case "/realm/.well-known/openid-configuration":
		body = object{
			"issuer": p.issuer, "authorization_endpoint": p.base + "/authorize", "token_endpoint": p.base + "/token",
			"jwks_uri": p.base + "/keys", "userinfo_endpoint": p.base + "/userinfo", "id_token_signing_alg_values_supported": []string{"ES256"},
		}
	case "/realm/keys":
		body = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{p.published}}
	case "/realm/token":
		status, body = p.redeem(r)
	case "/realm/userinfo":
		body = p.userInfo
	default:
		status = http.StatusNotFound
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (p *identityProvider) redeem(r *http.Request) (int, object) {
	grant := p.grants[r.FormValue("code")]
	id, secret, _ := r.BasicAuth()
	if grant == nil || id != clientID || secret != clientSecret || r.FormValue("redirect_uri") != grant.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != grant.Get("code_challenge") {
		return http.StatusBadRequest, object{"error": "invalid_grant", "error_description": "refused " + r.PostForm.Encode()}
	}
	subject := grant.Get("login_hint")
	claims := object{
		"iss": p.issuer, "aud": clientID, "sub": subject, "nonce": grant.Get("nonce"), "exp": p.world.clock.Now().Add(time.Minute).Unix(),
		"name": "Name of " + subject, "email": subject + "@example.org",
	}
	maps.Copy(claims, p.idClaims)
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: p.key}, nil)
	if err != nil {
		return http.StatusInternalServerError, nil
	}
	idToken, err := jwt.Signed(signer).Claims(claims).Serialize()
	if err != nil {
		return http.StatusInternalServerError, nil
	}
	return http.StatusOK, object{"token_type": "Bearer", "access_token": p.world.secret(rand.Text()), "id_token": p.world.secret(idToken)}
}

func answering(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }
}
