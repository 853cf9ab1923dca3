//go:build dist

package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// shell runs a script in dir, with args as $1 and so on.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	cmd := exec.Command("sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}

// pathWithoutGo is a folder with every program on the PATH but Go.
func pathWithoutGo(t *testing.T) string {
	t.Helper()
	links := t.TempDir()
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		programs, _ := os.ReadDir(dir)
		for _, program := range programs {
			if program.Name() != "go" {
				_ = os.Symlink(filepath.Join(dir, program.Name()), filepath.Join(links, program.Name())) // the first one wins
			}
		}
	}
	return links
}

// TestReleaseWorksAwayFromTheCheckout needs the archive's path in ARCHIVE.
func TestReleaseWorksAwayFromTheCheckout(t *testing.T) {
	archive, elsewhere := os.Getenv("ARCHIVE"), t.TempDir()
	name := strings.TrimSuffix(filepath.Base(archive), ".tar.gz")
	release := filepath.Join(elsewhere, name)
	shell(t, filepath.Dir(archive), `sha256sum -c "$1.sha256"; tar -xzf "$1" -C "$2"`, archive, elsewhere)
	shell(t, release, `sha256sum -c SHA256SUMS`)

	for _, program := range []string{"project-owner", "source-worker", "http-edge", "party-stub", "provider-stub", "rosterctl", "devstack"} {
		version := strings.Fields(shell(t, release, `bin/$1 --version`, program))
		require.Contains(t, name, "-"+version[len(version)-1]+"-", program)
		require.Contains(t, shell(t, release, `bin/$1 --help`, program), "Usage", program)

		binary, err := elf.Open(filepath.Join(release, "bin", program))
		require.NoError(t, err)
		require.False(t, slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }), "%s is not static", program)
		binary.Close()
	}

	demo := launcher(".stack", []string{"PATH=" + pathWithoutGo(t)}, "bin/devstack")
	demo.Dir = release
	require.Regexp(t, `"allowed":\s*true`, runExamples(t, startAndRead(t, demo)))

	consumer := filepath.Join(elsewhere, "consumer")
	require.NoError(t, os.CopyFS(consumer, os.DirFS("testdata/consumer")))
	require.Contains(t, shell(t, consumer, `
		go mod init example.org/consumer
		go mod edit -require roster.internal/contracts@v0.0.0 -replace "roster.internal/contracts=$1/contracts"
		go mod tidy
		set -a; . "$1/.stack/env"
		go run .`, release), "Glacier models")
}
