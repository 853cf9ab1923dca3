package waldur

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
	"roster.internal/source-worker/internal/throttle"
)

// These servers share no code with provider-stub, and answer in ways that it does not.

var customer, project = id(0xc, 1), id(0xa, 1)

func id(kind byte, n int) source.ID { return source.ID{0: kind << 4, 14: byte(n >> 8), 15: byte(n)} }

func job() *source.Job { return &source.Job{} }

func clientOf(t testing.TB, origin string) *Client {
	token, err := FixedToken("key")
	require.NoError(t, err)
	clock := clockwork.NewRealClock()
	return New(Options{
		Origin: origin, Token: token, Roles: mapping(t, "PROJECT.MANAGER=project-administrator,PROJECT.MEMBER=developer"),
		Budget: throttle.New(clock, 1e6, 8), Clock: clock, Metrics: prometheus.NewRegistry(),
	})
}

func mapping(t testing.TB, text string) (roles Roles) {
	require.NoError(t, roles.UnmarshalText([]byte(text)))
	return roles
}

func serve(t *testing.T, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return clientOf(t, server.URL)
}

// inTurn gives each request to the next handler, and all later ones to the last.
func inTurn(handlers ...http.HandlerFunc) http.HandlerFunc {
	var served atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(served.Add(1)), len(handlers))-1](w, r)
	}
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

// providerText is in every refusal, and must be in no error.
const providerText = "the provider's own words"

func status(code int, retryAfter string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", retryAfter)
		http.Error(w, providerText, code)
	}
}

func onePage(count int, more bool, rows ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Result-Count", strconv.Itoa(count))
		if more {
			w.Header().Add("Link", `</first>; rel="first", </next>; rel="next"`)
		}
		fmt.Fprintf(w, "[%s]", strings.Join(rows, ","))
	}
}

// paged serves rows in pages of size, whatever was asked for.
func paged(size int, rows ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.URL.Query().Get("page"))
		from := max(number-1, 0) * size
		if from > 0 && from >= len(rows) {
			http.NotFound(w, r)
			return
		}
		onePage(len(rows), from+size < len(rows), rows[from:min(from+size, len(rows))]...)(w, r)
	}
}

func many(count int, row func(int) string) []string {
	rows := make([]string, count)
	for i := range rows {
		rows[i] = row(i + 1)
	}
	return rows
}

func grant(n int) string {
	return fmt.Sprintf(`{"uuid":"%s","user_uuid":"%s","user_username":"user-%d","role_name":"PROJECT.MEMBER","expiration_time":null}`, id(0xb, n), id(0xe, n), n)
}

func user(n int) string {
	return fmt.Sprintf(`{"uuid":"%s","username":"user-%d","projects":[{"uuid":"%s","role_name":"PROJECT.MEMBER","expiration_time":null}]}`, id(0xe, n), n, project)
}

func projectJSON(n int) string {
	return fmt.Sprintf(`{"uuid":"%s","name":"Project %d","customer_uuid":"%s"}`, id(0xa, n), n, customer)
}

func invitation(n int) string {
	return fmt.Sprintf(`{"uuid":"%s","scope_type":"project","scope_uuid":"%s","customer_uuid":"%s","role_name":"PROJECT.MEMBER",`+
		`"email":"guest-%d@example.invalid","state":"pending","expires":"2100-01-01T00:00:00.250000+00:00"}`, id(0xf, n), project, customer, n)
}

// with edits a row.
func with(row, old, replacement string) string {
	if !strings.Contains(row, old) {
		panic(old + " is not in " + row)
	}
	return strings.Replace(row, old, replacement, 1)
}

func usernames(grants []source.Grant) (names []string) {
	for _, grant := range grants {
		names = append(names, grant.User.Username)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
