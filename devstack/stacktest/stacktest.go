// Package stacktest starts the whole suite for a test, from freshly built programs.
package stacktest

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/devstack/stack"
)

// Checkout is the root of the repository.
var Checkout = sync.OnceValue(func() string {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(fmt.Errorf("find the checkout: %w", err))
	}
	return filepath.Dir(filepath.Dir(string(module)))
})

var build = sync.OnceValue(func() error {
	if output, err := exec.Command("make", "-C", Checkout(), "build").CombinedOutput(); err != nil {
		return fmt.Errorf("make build: %w\n%s", err, output)
	}
	return nil
})

// BinDir builds the programs, once for the test binary, and returns their folder.
func BinDir(t testing.TB) string {
	t.Helper()
	require.NoError(t, build())
	return filepath.Join(Checkout(), "bin")
}

// Start runs a suite until the test ends. Dir and BinDir may be left out.
func Start(t testing.TB, options stack.Options) *stack.Stack {
	t.Helper()
	options.Dir = cmp.Or(options.Dir, t.TempDir())
	if options.BinDir == "" {
		options.BinDir = BinDir(t)
	}
	suite, err := stack.Start(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(suite.Stop)
	return suite
}
