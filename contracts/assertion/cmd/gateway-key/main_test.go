package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/assertion"
)

func TestNewKeyMintsWhatItsKeySetVerifies(t *testing.T) {
	const partyID, projectID = "1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed", "5f0c7a52-3d1e-4b8a-9c64-2e7d1b0a9f31"
	path := filepath.Join(t.TempDir(), "key.json")
	var set, token bytes.Buffer
	require.NoError(t, run([]string{"new", path, "assistant/2027"}, &set))
	require.ErrorIs(t, run([]string{"new", path, "assistant/2028"}, io.Discard), os.ErrExist)
	require.NoError(t, run([]string{"mint", path, "https://roster.test/", partyID, "3", "getProject", projectID}, &token))

	keys, err := assertion.ParseKeys(set.Bytes())
	require.NoError(t, err)
	request := assertion.Request{Audience: "https://roster.test", Operation: assertion.GetProject, ProjectID: projectID}
	verified, err := keys.Verify(strings.TrimSpace(token.String()), request, time.Now())
	require.NoError(t, err)
	require.Equal(t, assertion.Party{ID: partyID, AuthVersion: 3}, verified.Party)

	info, err := os.Stat(path)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	require.ErrorContains(t, run([]string{"mint", path}, io.Discard), "usage")
}
