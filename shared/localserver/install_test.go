package localserver

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// onlyOnPath leaves the PATH holding a micromamba with the given script, or nothing.
func onlyOnPath(t *testing.T, micromamba string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if micromamba != "" {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "micromamba"), []byte("#!/bin/sh\nPATH=/bin:/usr/bin\n"+micromamba), 0o755))
	}
}

const installsValkey = `echo run >>"$5.runs"; mkdir -p "$5/bin"; echo '#!/bin/sh' >"$5/bin/valkey-server"; chmod +x "$5/bin/valkey-server"`

func TestCallersAtOnceShareOneInstallation(t *testing.T) {
	onlyOnPath(t, installsValkey)
	tools := t.TempDir()
	var callers errgroup.Group
	for range 8 {
		callers.Go(func() error {
			_, err := valkeySoftware.locate(t.Context(), tools)
			return err
		})
	}
	require.NoError(t, callers.Wait())
	runs, err := os.ReadFile(filepath.Join(tools, "valkey.runs"))
	require.NoError(t, err)
	require.Equal(t, "run\n", string(runs))
}

func TestAFailedInstallationIsNotUsedAndIsTriedAgain(t *testing.T) {
	tools := t.TempDir()
	onlyOnPath(t, installsValkey+"; exit 1")
	_, err := valkeySoftware.locate(t.Context(), tools)
	require.ErrorContains(t, err, "valkey-install.log")

	onlyOnPath(t, installsValkey)
	path, err := valkeySoftware.locate(t.Context(), tools)
	require.NoError(t, err)
	require.FileExists(t, path)
}

func TestWithNoInstallerOneLineSaysWhatToInstall(t *testing.T) {
	onlyOnPath(t, "")
	_, err := valkeySoftware.locate(t.Context(), t.TempDir())
	require.ErrorContains(t, err, "install Valkey")
	require.NotContains(t, err.Error(), "\n")
}
