package main

import (
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestHelpAndVersionNeedNoSettings(t *testing.T) {
	w := &world{T: t}
	require.Regexp(t, "project probe.*ROSTERCTL_NATS_PASSWORD_FILE.*STACK_DIR", w.says(exitOK, "--help"))
	require.Contains(t, w.says(exitOK, "project", "probe", "--help"), "--all-failed")
	require.Equal(t, "rosterctl dev", w.says(exitOK, "--version"))
	require.Contains(t, w.says(exitUsage, "staus"), `did you mean "status"`)
}

func TestSettingsComeFromTheEnvironmentOrElseTheStack(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	healthy().serve(w)
	password := w.nats.Password(broker.OperatorCaller)

	w.environ = []string{"STACK_DIR=" + dir}
	require.Contains(t, w.says(exitUsage, "status"), "ROSTERCTL_NATS_URL: required unless make run is running")

	stack := fmt.Sprintf("NATS_USER=demo\nROSTERCTL_NATS_URL=%s\r\nROSTERCTL_NATS_PASSWORD=%s\n", w.nats.URL, password)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "env"), []byte(stack), 0o600))
	w.run(exitOK, "status")

	w.environ = append(w.environ, "ROSTERCTL_NATS_URL="+w.nats.URL)
	require.Contains(t, w.says(exitUsage, "status"), "ROSTERCTL_NATS_PASSWORD: required", "the stack's password goes to no other broker")

	require.NoError(t, os.WriteFile(filepath.Join(dir, "password"), []byte(password+"\n"), 0o600))
	w.environ = append(w.environ, "ROSTERCTL_NATS_PASSWORD_FILE="+filepath.Join(dir, "password"))
	w.run(exitOK, "status")
}

func TestAFailureIsNeverAnEmptyResult(t *testing.T) {
	w := newWorld(t)
	stdout, stderr := w.run(exitFailed, "quarantine", "--json")
	require.Empty(t, stdout)
	require.Contains(t, stderr, `"code":"owner_down"`)

	w.environ = append(w.environ, "ROSTERCTL_NATS_PASSWORD=mistaken")
	said := w.says(exitFailed, "doctor")
	require.Contains(t, said, adviceByCode["broker_down"].Remedy)
	require.NotContains(t, said, "mistaken")
}

func TestOnlyThePublishedContractsAreUsed(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, path := range pkg.Imports {
		require.NotContains(t, path, "roster.internal/project-owner")
	}
}

func TestTheManualHoldsAllTheAdvice(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/operating.md")
	require.NoError(t, err)
	for code, advice := range adviceByCode {
		row := fmt.Sprintf("| `%s` | %s | %s |", code, advice.Cause, advice.Remedy)
		require.True(t, strings.Contains(string(manual), row), "docs/operating.md lacks the row\n%s", row)
	}
}
