package waldur

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATokenGetsTheSchemeThatFitsIt(t *testing.T) {
	for given, want := range map[string]credential{
		"abc":                    {header: "Token abc"},
		"\ufeff token  abc\r\n":  {header: "Token abc"},
		"Bearer abc":             {header: "Token abc"},
		"w_1800000000_abc":       {header: "Bearer w_1800000000_abc", expires: time.Unix(1800000000, 0).UTC()},
		"Token w_no_expiry_here": {header: "Bearer w_no_expiry_here"},
	} {
		token, err := FixedToken(given)
		require.NoError(t, err)
		require.Equal(t, want, token.current())
	}
	for _, given := range []string{"", "a b", "abc\r\nX-Other: 1", "nøkkel", strings.Repeat("k", 1001)} {
		_, err := FixedToken(given)
		require.Error(t, err, given)
	}
}

func fileToken(t *testing.T, content string) *Token {
	path := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	token, err := FileToken(path)
	require.NoError(t, err)
	return token
}

func TestTheTokenFileIsFollowedThroughAReplacement(t *testing.T) {
	token := fileToken(t, "old")
	for _, unfinished := range []string{"old\n", "", "not a token"} {
		require.NoError(t, os.WriteFile(token.path, []byte(unfinished), 0o600))
		require.Equal(t, credential{header: "Token old"}, token.current())
	}
	require.NoError(t, os.Remove(token.path))
	require.Equal(t, credential{header: "Token old"}, token.current())

	require.NoError(t, os.WriteFile(token.path, []byte("new\n"), 0o600))
	require.Equal(t, credential{header: "Token new", version: 1}, token.current())
}

func TestARequestThatMeetsARotationIsSentAgainWithTheNewToken(t *testing.T) {
	token := fileToken(t, "old")
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Token new" {
			text(projectJSON(1))(w, r)
			return
		}
		assert.NoError(t, os.WriteFile(token.path, []byte("new"), 0o600))
		w.WriteHeader(http.StatusUnauthorized)
	})
	client.token = token
	_, err := client.Project(t.Context(), job(), project)
	require.NoError(t, err)
}
