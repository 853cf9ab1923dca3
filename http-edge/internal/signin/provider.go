// Package signin runs the OpenID Connect authorization code flow.
package signin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/jonboulle/clockwork"
	"golang.org/x/oauth2"
	"golang.org/x/sync/singleflight"
)

// What the Party service takes.
const maxClaims, maxClaimBytes = 64, 1024

// ErrRefused is a sign-in that must not succeed. Any other error means that the identity provider could not tell.
var ErrRefused = errors.New("the sign-in is refused")

// Client is this edge's registration with an identity provider.
type Client struct {
	// Issuer has no trailing slash, even if the provider's has.
	Issuer string
	// Backchannel, if set, is where the edge reaches the issuer.
	Backchannel string
	ID, Secret  string
	RedirectURL string
	Scopes      []string
}

// Person is who signed in.
type Person struct {
	Issuer, Subject string
	Claims          map[string]string
}

// Provider is an identity provider. It is discovered on first use, so it may start after the edge.
type Provider struct {
	client      Client
	clock       clockwork.Clock
	http        *http.Client
	discovering singleflight.Group
	discovered  atomic.Pointer[endpoints]
}

type endpoints struct {
	issuer   string
	provider *oidc.Provider
	oauth    *oauth2.Config
	verifier *oidc.IDTokenVerifier
}

// NewProvider makes no request.
func NewProvider(client Client, clock clockwork.Clock) (*Provider, error) {
	httpClient, err := newHTTPClient(client.Issuer, client.Backchannel)
	if err != nil {
		return nil, err
	}
	return &Provider{client: client, clock: clock, http: httpClient}, nil
}

// Begin gives the address at which the browser signs in.
func (p *Provider) Begin(attempt Attempt, loginHint string) (string, error) {
	at, err := p.endpoints()
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(attempt.nonce()), oauth2.S256ChallengeOption(attempt.verifier())}
	if loginHint != "" {
		options = append(options, oauth2.SetAuthURLParam("login_hint", loginHint))
	}
	return at.oauth.AuthCodeURL(attempt.State(), options...), nil
}

// Finish redeems the code of a callback, whose iss parameter may be empty. Its errors hold no code, token or claim.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, code, issuer string) (Person, error) {
	at, err := p.endpoints()
	if err != nil {
		return Person{}, err
	}
	if issuer != "" && issuer != at.issuer {
		return Person{}, fmt.Errorf("%w: the callback is from another issuer", ErrRefused)
	}
	ctx = oidc.ClientContext(ctx, p.http)
	tokens, err := at.oauth.Exchange(ctx, code, oauth2.VerifierOption(attempt.verifier()))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its description may quote the code or the client secret.
		return Person{}, fmt.Errorf("%w: the token endpoint answered %d %.40q", ErrRefused, refusal.Response.StatusCode, refusal.ErrorCode)
	}
	if err != nil {
		return Person{}, fmt.Errorf("redeem the code: %w", err)
	}

	idToken, claims, err := p.verify(ctx, at, tokens, attempt)
	if err != nil {
		return Person{}, err
	}
	profile, err := userInfo(ctx, at.provider, tokens, idToken.Subject)
	if err != nil {
		return Person{}, err
	}
	return Person{Issuer: at.issuer, Subject: idToken.Subject, Claims: stringClaims(claims, profile)}, nil
}

func (p *Provider) verify(ctx context.Context, at *endpoints, tokens *oauth2.Token, attempt Attempt) (*oidc.IDToken, map[string]any, error) {
	raw, _ := tokens.Extra("id_token").(string)
	idToken, err := at.verifier.Verify(ctx, raw)
	if err != nil && strings.Contains(err.Error(), "fetching keys") { // go-oidc has no error value for this.
		return nil, nil, fmt.Errorf("verify the ID token: %.200s", err.Error())
	}
	var claims map[string]any
	if err == nil {
		err = idToken.Claims(&claims)
	}
	switch authorised, named := claims["azp"].(string); {
	case err != nil:
		return nil, nil, fmt.Errorf("%w: %.200s", ErrRefused, err.Error())
	case idToken.Nonce != attempt.nonce():
		return nil, nil, fmt.Errorf("%w: the ID token has another nonce", ErrRefused)
	case idToken.Subject == "":
		return nil, nil, fmt.Errorf("%w: the ID token has no subject", ErrRefused)
	case named && authorised != p.client.ID:
		return nil, nil, fmt.Errorf("%w: the ID token was issued to another client", ErrRefused)
	}
	return idToken, claims, nil
}

// userInfo fetches the claims that many providers leave out of the ID token. A provider may withhold them, but an
// outage is an error: signing in without them would erase the person's name.
func userInfo(ctx context.Context, provider *oidc.Provider, tokens *oauth2.Token, subject string) (map[string]any, error) {
	if provider.UserInfoEndpoint() == "" {
		return nil, nil
	}
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if outage, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("fetch the user's claims: %w", outage)
	}
	var claims map[string]any
	if err == nil && info.Subject == subject {
		_ = info.Claims(&claims) // They have been decoded once already.
	}
	return claims, nil
}

// stringClaims merges the claims that the Party service can take. Earlier sources win.
func stringClaims(sources ...map[string]any) map[string]string {
	merged := map[string]string{}
	for _, source := range sources {
		for _, name := range slices.Sorted(maps.Keys(source)) {
			value, isString := source[name].(string)
			if _, taken := merged[name]; isString && !taken && max(len(name), len(value)) <= maxClaimBytes && len(merged) < maxClaims {
				merged[name] = value
			}
		}
	}
	return merged
}

func (p *Provider) endpoints() (*endpoints, error) {
	if known := p.discovered.Load(); known != nil {
		return known, nil
	}
	if _, err, _ := p.discovering.Do("", func() (any, error) { return nil, p.discover() }); err != nil {
		return nil, fmt.Errorf("discover the identity provider: %.300s", err.Error())
	}
	return p.discovered.Load(), nil
}

func (p *Provider) discover() error {
	ctx, issuer := oidc.ClientContext(context.Background(), p.http), p.client.Issuer
	provider, err := oidc.NewProvider(ctx, issuer)
	// Tokens must carry the issuer exactly as the provider spells it, with or without a trailing slash.
	if mismatch, ok := errors.AsType[*oidc.IssuerMismatchError](err); ok && mismatch.Discovered == issuer+"/" {
		issuer = mismatch.Discovered
		provider, err = oidc.NewProvider(ctx, issuer)
	}
	if err != nil {
		return err
	}
	if endpoint := provider.Endpoint(); endpoint.AuthURL == "" || endpoint.TokenURL == "" {
		return errors.New("it names no authorization or token endpoint")
	}
	p.discovered.Store(&endpoints{
		issuer:   issuer,
		provider: provider,
		verifier: provider.Verifier(&oidc.Config{ClientID: p.client.ID, Now: p.clock.Now}),
		oauth: &oauth2.Config{
			ClientID:     p.client.ID,
			ClientSecret: p.client.Secret,
			Endpoint:     provider.Endpoint(),
			RedirectURL:  p.client.RedirectURL,
			Scopes:       p.client.Scopes,
		},
	})
	return nil
}
