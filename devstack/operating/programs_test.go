package operating_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stacktest"
)

// ctlArgs are the arguments with which env runs rosterctl, set up as after make run.
func (s *suite) ctlArgs(args ...string) []string {
	return append([]string{"-i", "STACK_DIR=" + s.Dir, filepath.Join(stacktest.Checkout(), "bin", "rosterctl")}, args...)
}

// tryCtl gives all that rosterctl prints, and its exit code.
func (s *suite) tryCtl(t require.TestingT, args ...string) (output string, exit int) {
	printed, err := exec.Command("env", s.ctlArgs(args...)...).CombinedOutput()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(printed), failed.ExitCode()
	}
	require.NoError(t, err)
	return string(printed), 0
}

// ctl runs a command that must succeed, and gives its output without the layout.
func (s *suite) ctl(t require.TestingT, args ...string) string {
	output, exit := s.tryCtl(t, args...)
	require.Zero(t, exit, output)
	return words(output)
}

func words(output string) string { return strings.Join(strings.Fields(output), " ") }

// awaitCtl repeats a command until it exits as wanted, with output that matches the pattern.
func (s *suite) awaitCtl(t *testing.T, wantExit int, pattern string, args ...string) {
	t.Helper()
	var output string
	eventually(t, func(c *assert.CollectT) {
		var exit int
		output, exit = s.tryCtl(c, args...)
		require.Regexp(c, pattern, words(output))
		require.Equal(c, wantExit, exit, output)
	})
	t.Logf("rosterctl %s\n%s", strings.Join(args, " "), output)
}

// running is a program whose output can be read while it runs.
type running struct {
	*exec.Cmd
	outputFile string
}

func background(t *testing.T, program string, args ...string) running {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	require.NoError(t, err)
	defer output.Close()
	ctx, kill := context.WithCancel(t.Context())
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = output, output
	t.Cleanup(func() { kill(); _ = command.Wait() })
	require.NoError(t, command.Start())
	return running{command, output.Name()}
}

func (r running) output(t require.TestingT) string {
	output, err := os.ReadFile(r.outputFile)
	require.NoError(t, err)
	return string(output)
}

func (r running) awaitOutput(t *testing.T, text string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.Contains(c, r.output(c), text) })
}

func (r running) interrupt(t *testing.T) {
	t.Helper()
	require.NoError(t, r.Process.Signal(syscall.SIGINT))
	require.NoError(t, r.Wait())
}
