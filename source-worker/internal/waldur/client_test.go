package waldur

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
)

func cutShort(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	_, _ = io.WriteString(w, `{"name":`)
}

func TestABlipIsRiddenOut(t *testing.T) {
	for name, blip := range map[string]http.HandlerFunc{
		"502":                      status(http.StatusBadGateway, ""),
		"408":                      status(http.StatusRequestTimeout, ""),
		"429":                      status(http.StatusTooManyRequests, ""),
		"a Retry-After gone by":    status(http.StatusServiceUnavailable, "Wed, 21 Oct 2015 07:28:00 GMT"),
		"a senseless Retry-After":  status(http.StatusTooManyRequests, "-soon"),
		"a broken connection":      cutShort,
		"a page of HTML":           text("<html>"),
		"half of another's answer": text(`{"is_removed":true,"name":`),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := job()
			found, err := serve(t, inTurn(blip, text(projectJSON(1)))).Project(t.Context(), job, project)
			require.NoError(t, err)
			require.Equal(t, source.Project{ID: project, Scope: customer, Name: "Project 1"}, found)
			require.EqualValues(t, 2, job.Requests.Load())
		})
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	t.Parallel()
	allowed := time.Now().Add(time.Second)
	client := serve(t, inTurn(status(http.StatusTooManyRequests, "1"), func(w http.ResponseWriter, r *http.Request) {
		if time.Now().Before(allowed) {
			status(http.StatusForbidden, "")(w, r)
			return
		}
		text(projectJSON(1))(w, r)
	}))
	_, err := client.Project(t.Context(), job(), project)
	require.NoError(t, err)
}

func TestRefusalsAreToldApartAndNotQuoted(t *testing.T) {
	for name, test := range map[string]struct {
		answer   http.HandlerFunc
		want     error
		requests int
	}{
		"400":                {status(http.StatusBadRequest, ""), source.ErrUnavailable, 1},
		"401":                {status(http.StatusUnauthorized, ""), source.ErrRejected, 1},
		"403":                {status(http.StatusForbidden, ""), source.ErrDenied, 1},
		"404":                {status(http.StatusNotFound, ""), source.ErrNotFound, 1},
		"204":                {status(http.StatusNoContent, ""), source.ErrUnavailable, 1},
		"lasting 502":        {status(http.StatusBadGateway, ""), source.ErrUnavailable, maxTries},
		"a long Retry-After": {status(http.StatusTooManyRequests, "3600"), source.ErrUnavailable, 1},
		"a vast Retry-After": {status(http.StatusTooManyRequests, "99999999999999999999999"), source.ErrUnavailable, 1},
		"a lasting break":    {cutShort, source.ErrUnavailable, maxTries},
		"not JSON":           {text(providerText), source.ErrMalformed, maxTries},
		"a bad value":        {text(`{"uuid":"` + providerText + `"}`), source.ErrMalformed, maxTries},
		"another Project":    {text(projectJSON(2)), source.ErrMalformed, 1},
		"an empty object":    {text(`{}`), source.ErrMalformed, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			job := job()
			_, err := serve(t, test.answer).Project(t.Context(), job, project)
			require.ErrorIs(t, err, test.want)
			require.NotContains(t, err.Error(), providerText)
			require.EqualValues(t, test.requests, job.Requests.Load())
		})
	}
}

func TestTheTokenGoesToTheOriginOnly(t *testing.T) {
	var strays atomic.Int64
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()

	for _, code := range []int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect} {
		_, err := serve(t, http.RedirectHandler(elsewhere.URL, code).ServeHTTP).Project(t.Context(), job(), project)
		require.ErrorContains(t, err, "redirects are not followed")
	}

	team, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Token key":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Query().Has("page"):
			onePage(2, false, grant(2))(w, r)
		default:
			w.Header().Set("Link", "<"+elsewhere.URL+`/?page=2>; rel="next"`)
			onePage(2, false, grant(1))(w, r)
		}
	}).Team(t.Context(), job(), project)
	require.NoError(t, err)
	require.Len(t, team, 2)
	require.Zero(t, strays.Load())
}

func TestAnUntrustedCertificateIsRefusedAndNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(text(projectJSON(1)))
	defer server.Close()
	_, err := clientOf(t, server.URL).Project(t.Context(), job(), project)
	require.ErrorContains(t, err, "certificate")
}

// endless writes opening, and then filler until the client hangs up.
func endless(opening, filler string, compress bool) http.HandlerFunc {
	chunk := []byte(strings.Repeat(filler, 32<<10/len(filler)))
	return func(w http.ResponseWriter, _ *http.Request) {
		var out io.Writer = w
		if compress {
			w.Header().Set("Content-Encoding", "gzip")
			out = gzip.NewWriter(w)
		}
		for _, err := io.WriteString(out, opening); err == nil; {
			_, err = out.Write(chunk)
		}
	}
}

func TestAnAnswerWithoutEndIsRefusedWithinBoundedMemory(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"white space":   endless("[", " ", false),
		"one string":    endless(`[{"user_username":"`, "x", false),
		"unknown field": endless(`[{"new":[`, "0,", false),
		"nesting":       endless(`[{"new":`, "[", false),
		"empty rows":    endless("[", "{},", false),
		"good rows":     endless("[", grant(1)+",", false),
		"compressed":    endless(`[{"user_username":"`, "x", true),
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := serve(t, answer).Team(t.Context(), job(), project)
			runtime.ReadMemStats(&after)
			require.ErrorIs(t, err, source.ErrMalformed)
			require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(64<<20), "bytes allocated in all, garbage included")
		})
	}
}

func TestOversizedHeadersAreRefused(t *testing.T) {
	t.Parallel()
	_, err := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Link", strings.Repeat("x", 128<<10))
		paged(300, grant(1))(w, r)
	}).Team(t.Context(), job(), project)
	require.ErrorIs(t, err, source.ErrUnavailable)
}

func TestASlowAnswerIsGivenUpAndNotTriedAgain(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"silence": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"a trickle": func(w http.ResponseWriter, _ *http.Request) {
			for range time.Tick(time.Millisecond) {
				if _, _ = io.WriteString(w, " "); http.NewResponseController(w).Flush() != nil {
					return
				}
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			job, brief := job(), request{endpoint: endpoint{"project", 50 * time.Millisecond, 1 << 20}, path: "/"}
			_, _, err := get[projectRow](t.Context(), serve(t, answer), job, brief)
			require.ErrorIs(t, err, source.ErrUnavailable)
			require.ErrorContains(t, err, "deadline")
			require.EqualValues(t, 1, job.Requests.Load())
		})
	}
}
