package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
)

// launcher prepares a command in the checkout, with a stack in dir on a free port.
func launcher(dir string, settings []string, command ...string) *exec.Cmd {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = stacktest.Checkout()
	cmd.Env = append(append(os.Environ(), "STACK_DIR="+dir, "STACK_PORT=0"), settings...)
	return cmd
}

// startAndRead starts a launcher and returns what it prints once it is ready.
func startAndRead(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	var printed strings.Builder
	for lines := bufio.NewScanner(stdout); !strings.Contains(printed.String(), " status)"); {
		require.True(t, lines.Scan(), "the launcher stopped after printing:\n%s", &printed)
		fmt.Fprintln(&printed, lines.Text())
	}
	return printed.String()
}

var example = regexp.MustCompile(`(?m)^  ((?:curl|nats|go run|\(set) .*)$`)

func runExamples(t *testing.T, printed string) string {
	t.Helper()
	var outputs strings.Builder
	for _, match := range example.FindAllStringSubmatch(printed, -1) {
		output, err := exec.Command("sh", "-c", match[1]).CombinedOutput()
		require.NoError(t, err, "%s\n%s", match[1], output)
		outputs.Write(output)
	}
	return outputs.String()
}

func pids(t *testing.T, dir string) map[string]int {
	t.Helper()
	found := map[string]int{}
	for _, name := range []string{"devstack", "postgres", "valkey", "project-owner", "source-worker", "http-edge", "party-stub", "provider-stub"} {
		content, err := os.ReadFile(filepath.Join(dir, name+".pid"))
		require.NoError(t, err)
		found[name], err = strconv.Atoi(strings.TrimSpace(string(content)))
		require.NoError(t, err)
	}
	return found
}

func TestMakeRunFromStartToSIGTERM(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "alice's stack")
	run := launcher(dir, nil, "make", "run")
	printed := startAndRead(t, run)

	outputs := runExamples(t, printed)
	require.Contains(t, outputs, `"asserted_name":"Bob Okafor"`)
	require.Regexp(t, `"allowed":\s*true`, outputs)

	envFile, err := os.Stat(filepath.Join(dir, "env"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), envFile.Mode())

	refusal, err := launcher(dir, nil, "bin/devstack").CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(refusal), "already running")

	before := pids(t, dir)
	require.NoError(t, syscall.Kill(before["http-edge"], syscall.SIGKILL))
	require.Eventually(t, func() bool {
		return exec.Command("sh", "-c", `. "$1/env" && [ "$(cat "$1/http-edge.pid")" != "$2" ] && curl -fs "$EDGE_URL"`,
			"sh", dir, strconv.Itoa(before["http-edge"])).Run() == nil
	}, time.Minute, 50*time.Millisecond)

	running := pids(t, dir)
	require.NoError(t, run.Process.Signal(syscall.SIGTERM))
	_ = run.Wait() // make reports the signal as its own outcome
	for name, pid := range running {
		require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH, name)
	}
	require.NoFileExists(t, filepath.Join(dir, "env"))
}

func TestExamplesWorkWithAnOutsideIdentityProvider(t *testing.T) {
	other := stacktest.Start(t, stack.Options{})
	printed := startAndRead(t, launcher(t.TempDir(),
		[]string{"OIDC_ISSUER=" + other.Issuer, "OIDC_CLIENT_ID=roster", "OIDC_CLIENT_SECRET=theirs"}, "bin/devstack"))
	outputs := runExamples(t, printed)
	require.Contains(t, outputs, "getProjectMembers")
	require.Contains(t, outputs, "Glacier models")
}

func TestAServiceThatRefusesItsSettingsFailsTheLaunch(t *testing.T) {
	dir := t.TempDir()
	output, err := launcher(dir, []string{"OWNER_FRESHNESS_BUDGET=1h"}, filepath.Join(stacktest.BinDir(t), "devstack")).CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "OWNER_FRESHNESS_BUDGET")
	leftOver, err := filepath.Glob(filepath.Join(dir, "*.pid"))
	require.NoError(t, err)
	require.Empty(t, leftOver)
}
