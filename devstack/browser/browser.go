// Package browser uses the edge as a browser would, signing in through the
// development identity provider.
package browser

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
)

// Session is a signed-in user.
type Session struct {
	// Client carries the session's cookie.
	Client *http.Client
	// Origin is the edge as the user sees it.
	Origin  string
	PartyID string

	policyVersion string
}

// StatusError is an answer other than a success.
type StatusError struct {
	Status int
	Body   string
}

func (e *StatusError) Error() string { return fmt.Sprintf("status %d: %s", e.Status, e.Body) }

// SignIn goes through the whole OIDC flow at the edge. It does not accept the policy.
func SignIn(ctx context.Context, origin, username string) (*Session, error) {
	return SignInVia(ctx, origin, origin, username)
}

// SignInVia is SignIn for an edge whose public origin is a proxy's or another
// replica's: requests for origin are sent to edgeURL.
func SignInVia(ctx context.Context, origin, edgeURL, username string) (*Session, error) {
	public, err := url.Parse(origin)
	if err != nil {
		return nil, err
	}
	edge, err := url.Parse(edgeURL)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // never fails
	s := &Session{Client: &http.Client{Jar: jar, Transport: shortcut{public, edge}}, Origin: origin}

	var me struct {
		PartyID string `json:"party_id"`
		Policy  struct{ Version string }
	}
	err = s.Get(ctx, "/auth/login?login_hint="+url.QueryEscape(username), nil)
	if err == nil {
		err = s.Get(ctx, "/api/v1/me", &me)
	}
	if err != nil {
		return nil, fmt.Errorf("sign %s in: %w", username, err)
	}
	s.PartyID, s.policyVersion = me.PartyID, me.Policy.Version
	return s, nil
}

// AcceptPolicy accepts the policy that was current at sign-in.
func (s *Session) AcceptPolicy(ctx context.Context) error {
	return s.Post(ctx, "/api/v1/me/policy-acceptance", map[string]string{"version": s.policyVersion})
}

// Get reads a path, and decodes its JSON into result unless that is nil.
func (s *Session) Get(ctx context.Context, path string, result any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Origin+path, nil)
	if err != nil {
		return err
	}
	return s.do(request, result)
}

// Post sends body as JSON, from the edge's own origin.
func (s *Session) Post(ctx context.Context, path string, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.Origin+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Origin", s.Origin)
	return s.do(request, nil)
}

func (s *Session) do(request *http.Request, result any) error {
	response, err := s.Client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return &StatusError{Status: response.StatusCode, Body: strings.TrimSpace(string(body))}
	case result == nil:
		return nil
	}
	return json.Unmarshal(body, result)
}

// shortcut stands in for whatever serves the public origin.
type shortcut struct{ public, edge *url.URL }

func (s shortcut) RoundTrip(request *http.Request) (*http.Response, error) {
	if strings.EqualFold(request.URL.Host, s.public.Host) {
		request = request.Clone(request.Context())
		request.Host = request.URL.Host
		request.URL.Scheme, request.URL.Host = s.edge.Scheme, s.edge.Host
	}
	return http.DefaultTransport.RoundTrip(request)
}
