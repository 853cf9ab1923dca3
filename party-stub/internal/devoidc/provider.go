// Package devoidc is an OpenID Connect provider for development. It signs anyone in as anyone, and is strict about
// everything else, so that a client that works with it works with a real provider.
package devoidc

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/jonboulle/clockwork"
)

const (
	codeLifetime  = time.Minute
	tokenLifetime = 5 * time.Minute
	maxBodyBytes  = 16 << 10

	// PolicyPath, under the issuer, is a stand-in for the platform's acceptable-use policy.
	PolicyPath = "/policy"
)

// Config describes the provider and its one client.
type Config struct {
	// Issuer is the provider's URL as browsers see it, without a trailing slash. The Host header is never used.
	Issuer       string
	ClientID     string
	ClientSecret string
	RedirectURLs []string
	Users        Users
}

// Grant is what an authorization code stands for.
type Grant struct {
	User
	Nonce, Challenge, RedirectURL string
	ExpiresAt                     time.Time
}

// Store holds what replicas share and restarts keep.
type Store interface {
	SigningKey(ctx context.Context, generate func() (*rsa.PrivateKey, error)) (*rsa.PrivateKey, error)
	PutCode(ctx context.Context, code string, grant Grant, now time.Time) error
	// TakeCode finds a code at most once.
	TakeCode(ctx context.Context, code string) (grant Grant, found bool, err error)
}

type provider struct {
	Config
	store  Store
	clock  clockwork.Clock
	log    *slog.Logger
	signer jose.Signer
	keys   jose.JSONWebKeySet
}

// New makes the provider. It answers under the issuer's path.
func New(ctx context.Context, config Config, store Store, clock clockwork.Clock, log *slog.Logger) (http.Handler, error) {
	issuer, err := url.Parse(config.Issuer)
	if err != nil {
		return nil, err
	}
	p := &provider{Config: config, store: store, clock: clock, log: log}
	if err := p.loadKey(ctx); err != nil {
		return nil, fmt.Errorf("load the signing key: %w", err)
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /.well-known/openid-configuration", p.discovery)
	mux.HandleFunc("GET /jwks", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, p.keys) })
	mux.HandleFunc("GET /authorize", p.authorize)
	mux.HandleFunc("POST /authorize", p.authorize)
	mux.HandleFunc("POST /token", p.token)
	mux.HandleFunc("GET "+PolicyPath, func(w http.ResponseWriter, _ *http.Request) { render(w, http.StatusOK, "policy", nil) })
	return http.MaxBytesHandler(http.StripPrefix(strings.TrimRight(issuer.Path, "/"), mux), maxBodyBytes), nil
}

func (p *provider) loadKey(ctx context.Context) error {
	private, err := p.store.SigningKey(ctx, func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })
	if err != nil {
		return err
	}
	key := jose.JSONWebKey{Key: private, Algorithm: string(jose.RS256), Use: "sig"}
	thumbprint, err := key.Thumbprint(crypto.SHA256)
	if err != nil {
		return err
	}
	key.KeyID = base64.RawURLEncoding.EncodeToString(thumbprint)
	p.keys.Keys = []jose.JSONWebKey{key.Public()}
	p.signer, err = jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: key}, (&jose.SignerOptions{}).WithType("JWT"))
	return err
}

func (p *provider) discovery(w http.ResponseWriter, _ *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{
		"issuer":                                p.Issuer,
		"authorization_endpoint":                p.Issuer + "/authorize",
		"token_endpoint":                        p.Issuer + "/token",
		"jwks_uri":                              p.Issuer + "/jwks",
		"response_types_supported":              []string{"code"},
		"grant_types_supported":                 []string{"authorization_code"},
		"subject_types_supported":               []string{"public"},
		"scopes_supported":                      []string{"openid", "profile"},
		"claims_supported":                      []string{"sub", "name", "preferred_username"},
		"id_token_signing_alg_values_supported": []jose.SignatureAlgorithm{jose.RS256},
		"token_endpoint_auth_methods_supported": []string{"client_secret_basic", "client_secret_post"},
		"code_challenge_methods_supported":      []string{"S256"},
	})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // Fails only if the client has gone.
}
