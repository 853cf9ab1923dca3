package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
)

const (
	testToken = "insecure-demo-token"
	centre    = "c1000000000040008000000000000001"
	elsewhere = "c1000000000040008000000000000002"
	glacier   = "a1000000000040008000000000000001"

	glacierDetail = "projects/" + glacier + "/"
	glacierTeam   = glacierDetail + "list_users/"
	centreUsers   = "customers/" + centre + "/users/"
	onGlacier     = "projects/" + glacier + "/"
	neverSignsIn  = "7f3a9c@aai.example.invalid"
)

var (
	glacierInvitations = "user-invitations/?scope=" + url.QueryEscape("https://any.invalid/api/"+glacierDetail)
	glacierMembers     = []string{"alice", "bob", "carol", neverSignsIn}
	startOfTest        = time.Date(2030, time.March, 2, 9, 15, 4, 0, time.UTC)
)

// stub is the service with its real wiring, the demo data and a clock that the test moves.
type stub struct {
	t             *testing.T
	url           string
	client        *http.Client
	clock         *clockwork.FakeClock
	authorization string
}

func wire(tb testing.TB, clock clockwork.Clock) http.Handler {
	controls, err := assemble(tb.Context(), config{Token: testToken, Demo: true}, clock)
	require.NoError(tb, err)
	return controls.Handler()
}

func start(t *testing.T) *stub {
	clock := clockwork.NewFakeClockAt(startOfTest)
	server := httptest.NewServer(wire(t, clock))
	t.Cleanup(server.Close)
	return &stub{t, server.URL, server.Client(), clock, "Token " + testToken}
}

type row = map[string]any

type answer struct {
	t      *testing.T
	status int
	header http.Header
	body   string
}

func (s *stub) request(method, path, body string) *http.Request {
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	require.NoError(s.t, err)
	request.Header.Set("Authorization", s.authorization)
	return request
}

func (s *stub) try(request *http.Request) (answer, error) {
	response, err := s.client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 8<<20))
	return answer{s.t, response.StatusCode, response.Header, string(body)}, err
}

func (s *stub) do(method, path, body string) answer {
	s.t.Helper()
	a, err := s.try(s.request(method, path, body))
	require.NoError(s.t, err)
	return a
}

// inBackground makes a request that the test expects to be held up. A failure gives status 0.
func (s *stub) inBackground(method, path, body string) <-chan answer {
	done, request := make(chan answer, 1), s.request(method, path, body)
	go func() {
		a, _ := s.try(request)
		done <- a
	}()
	return done
}

func (s *stub) get(path string) answer {
	s.t.Helper()
	return s.do(http.MethodGet, "/api/"+path, "")
}

func (s *stub) control(path, format string, args ...any) row {
	s.t.Helper()
	return s.do(http.MethodPost, "/control/"+path, fmt.Sprintf(format, args...)).object()
}

func (s *stub) team() []string { return s.get(glacierTeam).column("user_username") }

func (a answer) decode(into any) {
	a.t.Helper()
	require.Equal(a.t, http.StatusOK, a.status, a.body)
	require.NoError(a.t, json.Unmarshal([]byte(a.body), into))
}

func (a answer) object() (object row) {
	a.t.Helper()
	a.decode(&object)
	return object
}

func (a answer) rows() (rows []row) {
	a.t.Helper()
	a.decode(&rows)
	return rows
}

func (a answer) column(field string) (values []string) {
	a.t.Helper()
	for _, r := range a.rows() {
		values = append(values, fmt.Sprint(r[field]))
	}
	return values
}

func seeded(number int) string { return fmt.Sprintf("a2000000000040008000%012x", number) }
