package main

import (
	"compress/gzip"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/httpapi"
	"roster.internal/http-edge/web"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

func TestPageIsServedAtItsOwnLinksUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	c := startEdge(t, nil).client()
	index, err := fs.ReadFile(web.Files, "index.html")
	require.NoError(t, err)
	for _, path := range []string{"/", "/?utm_source=mail", "/projects/" + projectID, "/projects/" + projectID + "/"} {
		page := c.get(path).is(200)
		require.Equal(t, string(index), page.body)
		require.Equal(t, "text/html; charset=utf-8", page.header.Get("Content-Type"))
		require.Equal(t, contentSecurityPolicy, page.header.Get("Content-Security-Policy"))
		require.Equal(t, "nosniff", page.header.Get("X-Content-Type-Options"))
		require.Equal(t, "no-cache", page.header.Get("Cache-Control"))
		c.get(path, "If-None-Match", page.header.Get("ETag")).is(304)
	}
	require.Empty(t, c.send(http.MethodHead, "/", "").is(200).body)
	require.Equal(t, string(httpapi.Active), c.get("/openapi.yaml").is(200).body)
}

func TestAssetsAreCachedLongAndCompressed(t *testing.T) {
	t.Parallel()
	c := startEdge(t, nil).client()
	scripts, err := fs.Glob(web.Files, "assets/*.js")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	want, err := fs.ReadFile(web.Files, scripts[0])
	require.NoError(t, err)

	got := c.get("/"+scripts[0], "Accept-Encoding", "gzip, deflate, br").is(200)
	require.Contains(t, got.header.Get("Content-Type"), "javascript")
	require.Equal(t, "public, max-age=31536000, immutable", got.header.Get("Cache-Control"))
	require.Equal(t, "Accept-Encoding", got.header.Get("Vary"))
	reader, err := gzip.NewReader(strings.NewReader(got.body))
	require.NoError(t, err)
	unzipped, err := io.ReadAll(reader)
	require.NoError(t, err)
	require.Equal(t, want, unzipped)

	for _, encoding := range []string{"identity", "gzip;q=0"} {
		require.Equal(t, string(want), c.get("/"+scripts[0], "Accept-Encoding", encoding).is(200).body)
	}
}
