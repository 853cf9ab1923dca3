package devoidc

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// challengePattern is a SHA-256 digest in unpadded base64url.
var challengePattern = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// carried are the parameters that the page's forms send back.
var carried = []string{"client_id", "redirect_uri", "response_type", "scope", "state", "nonce", "code_challenge", "code_challenge_method"}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	// Until the client and its address are known, nothing may be sent to that address.
	switch {
	case r.ParseForm() != nil:
		render(w, http.StatusBadRequest, "refusal", "The request's parameters are malformed or too large.")
		return
	case r.Form.Get("client_id") != p.ClientID:
		render(w, http.StatusBadRequest, "refusal", "The client_id is not the one in PARTY_OIDC_CLIENT_ID.")
		return
	case !slices.Contains(p.RedirectURLs, r.Form.Get("redirect_uri")):
		render(w, http.StatusBadRequest, "refusal", "The redirect_uri is not one of PARTY_OIDC_REDIRECT_URLS.")
		return
	}
	if code, description := checkRequest(r.Form); code != "" {
		sendBack(w, r, url.Values{"error": {code}, "error_description": {description}})
		return
	}

	subject, name := strings.TrimSpace(r.Form.Get("login_hint")), strings.TrimSpace(r.Form.Get("name"))
	switch {
	case subject == "":
		p.showPage(w, r, http.StatusOK, "")
	case !plain(subject) || !plain(name):
		p.showPage(w, r, http.StatusBadRequest, "A username or name takes up to 255 bytes, and no control characters.")
	default:
		p.grant(w, r, User{Subject: subject, Name: cmp.Or(name, p.Users.nameOf(subject))})
	}
}

func checkRequest(form url.Values) (code, description string) {
	switch {
	case form.Get("response_type") != "code":
		return "unsupported_response_type", "response_type must be code"
	case !slices.Contains(strings.Fields(form.Get("scope")), "openid"):
		return "invalid_scope", "scope must include openid"
	case form.Get("code_challenge_method") != "S256" || !challengePattern.MatchString(form.Get("code_challenge")):
		return "invalid_request", "PKCE with S256 is required"
	case !plain(form.Get("nonce")):
		return "invalid_request", "nonce must be text of up to 255 bytes"
	}
	return "", ""
}

func (p *provider) showPage(w http.ResponseWriter, r *http.Request, status int, problem string) {
	request := map[string]string{}
	for _, name := range carried {
		request[name] = r.Form.Get(name)
	}
	render(w, status, "sign-in", map[string]any{"Request": request, "Users": p.Users, "Problem": problem})
}

func (p *provider) grant(w http.ResponseWriter, r *http.Request, user User) {
	code, now := rand.Text(), p.clock.Now()
	if err := p.store.PutCode(r.Context(), code, Grant{
		User:        user,
		Nonce:       r.Form.Get("nonce"),
		Challenge:   r.Form.Get("code_challenge"),
		RedirectURL: r.Form.Get("redirect_uri"),
		ExpiresAt:   now.Add(codeLifetime),
	}, now); err != nil {
		p.log.Error("cannot store an authorization code", "error", err)
		sendBack(w, r, url.Values{"error": {"temporarily_unavailable"}})
		return
	}
	sendBack(w, r, url.Values{"code": {code}})
}

// sendBack redirects to a redirect_uri that has been checked.
func sendBack(w http.ResponseWriter, r *http.Request, answer url.Values) {
	if state := r.Form.Get("state"); state != "" {
		answer.Set("state", state)
	}
	target, separator := r.Form.Get("redirect_uri"), "?"
	if strings.Contains(target, "?") {
		separator = "&"
	}
	w.Header().Set("Cache-Control", "no-store")
	http.Redirect(w, r, target+separator+answer.Encode(), http.StatusFound)
}
