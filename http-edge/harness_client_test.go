package main

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/httpapi/conformance"
)

const (
	mePath          = "/api/v1/me"
	policyPath      = "/api/v1/me/policy-acceptance"
	listPath        = "/api/v1/me/projects"
	projectPath     = "/api/v1/projects/" + projectID
	membersPath     = projectPath + "/members"
	invitationsPath = projectPath + "/invitations"

	sessionCookie = "pharos_session"
)

var projectReadPaths = []string{listPath, projectPath, membersPath, invitationsPath}

// client keeps cookies as a browser does, follows no redirects, and holds every answer to the OpenAPI document.
type client struct {
	*edge
	cookies map[string]string
}

type answer struct {
	status  int
	header  http.Header
	cookies []*http.Cookie
	body    string
	world   *world
}

func (e *edge) client() *client { return &client{edge: e, cookies: map[string]string{}} }

// copyTo gives another client the same cookies.
func (c *client) copyTo(e *edge) *client { return &client{edge: e, cookies: maps.Clone(c.cookies)} }

// member is a client that has signed in and accepted the policy.
func (e *edge) member(subject string) *client {
	c := e.client()
	c.signIn(subject).is(http.StatusFound)
	c.post(policyPath, `{"version":"v1"}`).is(http.StatusNoContent)
	return c
}

func (c *client) signIn(subject string) answer {
	return c.get(c.provider.approve(c.get("/auth/login?login_hint=" + subject).location()))
}

func (c *client) get(path string, headers ...string) answer {
	return c.send(http.MethodGet, path, "", headers...)
}

func (c *client) post(path, body string, headers ...string) answer {
	return c.send(http.MethodPost, path, body, append([]string{"Content-Type", "application/json"}, headers...)...)
}

// send takes headers as name, value, name, value.
func (c *client) send(method, path, body string, headers ...string) answer {
	c.t.Helper()
	return c.begin(method, path, body, headers...)()
}

// begin sends a request, and gives a function that waits for its answer.
func (c *client) begin(method, path, body string, headers ...string) (wait func() answer) {
	request, err := http.NewRequest(method, "http://"+c.addr+path, strings.NewReader(body))
	require.NoError(c.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	for name, value := range c.cookies {
		request.AddCookie(&http.Cookie{Name: name, Value: value})
	}

	got, failure := answer{world: c.world}, make(chan error, 1)
	go func() {
		response, err := http.DefaultTransport.RoundTrip(request)
		if err == nil {
			defer response.Body.Close()
			var content []byte
			content, err = io.ReadAll(response.Body)
			got.status, got.header, got.cookies, got.body = response.StatusCode, response.Header, response.Cookies(), string(content)
		}
		failure <- err
	}()
	return func() answer {
		c.t.Helper()
		require.NoError(c.t, <-failure)
		for _, cookie := range got.cookies {
			if cookie.Value == "" {
				delete(c.cookies, cookie.Name)
			} else {
				c.cookies[cookie.Name] = c.secret(cookie.Value)
			}
		}
		require.NoError(c.t, conformance.Check(request, got.status, got.header, []byte(got.body)), "%s %s: %d %s", method, path, got.status, got.body)
		return got
	}
}

func (a answer) is(status int) answer {
	a.world.t.Helper()
	require.Equal(a.world.t, status, a.status, a.body)
	return a
}

func (a answer) fails(status int, code string) answer {
	a.world.t.Helper()
	a.is(status)
	require.Equal(a.world.t, "application/problem+json", a.header.Get("Content-Type"))
	require.Equal(a.world.t, "private, no-store", a.header.Get("Cache-Control"))
	require.Equal(a.world.t, status == 503 || status == 429, a.header.Get("Retry-After") != "")
	require.Equal(a.world.t, code, a.json()["code"], a.body)
	require.EqualValues(a.world.t, status, a.json()["status"])
	return a
}

func (a answer) json() (object map[string]any) {
	require.NoError(a.world.t, json.Unmarshal([]byte(a.body), &object))
	return object
}

func (a answer) location() *url.URL {
	a.world.t.Helper()
	location, err := url.Parse(a.is(http.StatusFound).header.Get("Location"))
	require.NoError(a.world.t, err)
	return location
}
