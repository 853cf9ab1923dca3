package devoidc

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"

	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

func (p *provider) token(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.ParseForm() != nil:
		refuse(w, http.StatusBadRequest, "invalid_request", "the form is malformed or too large")
		return
	case !p.isClient(r):
		w.Header().Set("WWW-Authenticate", `Basic realm="token"`)
		refuse(w, http.StatusUnauthorized, "invalid_client", "wrong client id or secret")
		return
	case r.PostForm.Get("grant_type") != "authorization_code":
		refuse(w, http.StatusBadRequest, "unsupported_grant_type", "grant_type must be authorization_code")
		return
	}

	// A code is spent by the first attempt, right or wrong.
	grant, found, err := p.store.TakeCode(r.Context(), r.PostForm.Get("code"))
	switch {
	case err != nil:
		p.fault(w, err)
	case !found || !p.clock.Now().Before(grant.ExpiresAt):
		refuse(w, http.StatusBadRequest, "invalid_grant", "the code is unknown, spent or expired")
	case r.PostForm.Get("redirect_uri") != grant.RedirectURL:
		refuse(w, http.StatusBadRequest, "invalid_grant", "redirect_uri is not the one that the code was sent to")
	case oauth2.S256ChallengeFromVerifier(r.PostForm.Get("code_verifier")) != grant.Challenge:
		refuse(w, http.StatusBadRequest, "invalid_grant", "code_verifier does not match the challenge")
	default:
		p.issue(w, grant)
	}
}

func (p *provider) isClient(r *http.Request) bool {
	id, secret, basic := r.BasicAuth()
	if basic {
		// OAuth form-encodes both before it puts them in the header. What does not decode is empty, and so wrong.
		id, _ = url.QueryUnescape(id)
		secret, _ = url.QueryUnescape(secret)
	} else {
		id, secret = r.PostForm.Get("client_id"), r.PostForm.Get("client_secret")
	}
	return id == p.ClientID && subtle.ConstantTimeCompare([]byte(secret), []byte(p.ClientSecret)) == 1
}

func (p *provider) issue(w http.ResponseWriter, grant Grant) {
	now := p.clock.Now()
	idToken, err := jwt.Signed(p.signer).Claims(struct {
		jwt.Claims
		Nonce    string `json:"nonce,omitempty"`
		Name     string `json:"name,omitempty"`
		Username string `json:"preferred_username"`
	}{
		Claims: jwt.Claims{
			Issuer:   p.Issuer,
			Subject:  grant.Subject,
			Audience: jwt.Audience{p.ClientID},
			IssuedAt: jwt.NewNumericDate(now),
			Expiry:   jwt.NewNumericDate(now.Add(tokenLifetime)),
		},
		Nonce: grant.Nonce, Name: grant.Name, Username: grant.Subject,
	}).Serialize()
	if err != nil {
		p.fault(w, err)
		return
	}
	// The protocol demands an access token. Nothing accepts this one.
	writeJSON(w, http.StatusOK, map[string]any{
		"id_token": idToken, "access_token": rand.Text(), "token_type": "Bearer", "expires_in": int(tokenLifetime.Seconds()),
	})
}

func (p *provider) fault(w http.ResponseWriter, err error) {
	p.log.Error("cannot issue an ID token", "error", err)
	refuse(w, http.StatusServiceUnavailable, "temporarily_unavailable", "try again")
}

func refuse(w http.ResponseWriter, status int, code, description string) {
	writeJSON(w, status, map[string]string{"error": code, "error_description": description})
}
