package localserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// software is a server program and the ways to come by it.
type software struct {
	title   string // as a person would ask for it
	program string
	folder  string   // under .tools
	places  []string // patterns of folders where packages put it off the PATH
	usable  func(ctx context.Context, path string) bool

	condaSpec string
	packages  map[string]string // by package manager
}

var packageManagers = []struct {
	name      string
	needsRoot bool
	refresh   []string
	install   []string
}{
	{"apt-get", true, []string{"update", "-qq"}, []string{"install", "-y", "--no-install-recommends"}},
	{"dnf", true, nil, []string{"install", "-y"}},
	{"apk", true, nil, []string{"add"}},
	{"brew", false, nil, []string{"install"}},
}

// locate returns the program's path, installing it if need be.
func (s software) locate(ctx context.Context, tools string) (string, error) {
	if path := s.find(ctx, tools); path != "" {
		return path, nil
	}
	// Test binaries start together: one installs while the others wait.
	unlock, err := lockFolder(tools)
	if err != nil {
		return "", fmt.Errorf("install %s: %w", s.title, err)
	}
	defer unlock()
	if path := s.find(ctx, tools); path != "" {
		return path, nil
	}

	advice := "install " + s.title
	logPath := filepath.Join(tools, s.folder+"-install.log")
	for _, install := range []func(context.Context, string, string) error{s.installWithConda, s.installWithSystem} {
		if err := install(ctx, tools, logPath); err != nil {
			advice = "install " + s.title + " (" + err.Error() + ")"
		}
		if path := s.find(ctx, tools); path != "" {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is missing: %s, or put micromamba on the PATH to have it fetched", s.program, advice)
}

func (s software) find(ctx context.Context, tools string) string {
	var candidates []string
	// A conda prefix cannot be moved into place, so a mark says that it is complete.
	if prefix := filepath.Join(tools, s.folder); !exists(prefix + unfinishedMark) {
		candidates = append(candidates, filepath.Join(prefix, "bin", s.program))
	}
	if path, err := exec.LookPath(s.program); err == nil {
		candidates = append(candidates, path)
	}
	for _, place := range s.places {
		matches, _ := filepath.Glob(filepath.Join(place, s.program)) // the patterns are well formed
		slices.Reverse(matches)
		candidates = append(candidates, matches...)
	}
	for _, path := range candidates {
		if s.usable(ctx, path) {
			return path
		}
	}
	return ""
}

const unfinishedMark = ".unfinished"

func (s software) installWithConda(ctx context.Context, tools, logPath string) error {
	if !onPath("micromamba") {
		return nil
	}
	prefix := filepath.Join(tools, s.folder)
	if err := os.WriteFile(prefix+unfinishedMark, nil, 0o644); err != nil {
		return err
	}
	if err := os.RemoveAll(prefix); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Installing %s from conda-forge into %s\n", s.title, prefix)
	err := runInstaller(ctx, logPath, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", s.condaSpec)
	if err != nil {
		return err
	}
	return os.Remove(prefix + unfinishedMark)
}

func (s software) installWithSystem(ctx context.Context, _, logPath string) error {
	for _, manager := range packageManagers {
		if !onPath(manager.name) {
			continue
		}
		install := append(slices.Clone(manager.install), s.packages[manager.name])
		if manager.needsRoot && os.Geteuid() != 0 {
			return fmt.Errorf("sudo %s %s", manager.name, strings.Join(install, " "))
		}
		fmt.Fprintf(os.Stderr, "Installing %s with %s\n", s.title, manager.name)
		if manager.refresh != nil {
			_ = runInstaller(ctx, logPath, manager.name, manager.refresh...) // an old index may do
		}
		return runInstaller(ctx, logPath, manager.name, install...)
	}
	return nil
}

func runInstaller(ctx context.Context, logPath, name string, args ...string) error {
	installer := Program{Name: name, Path: name, Args: args, Log: logPath, Env: append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")}
	if installer.run(ctx) != nil {
		return fmt.Errorf("%s failed, see %s", name, logPath)
	}
	return nil
}

func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		folder.Close()
		return nil, err
	}
	return func() { folder.Close() }, nil
}

// toolsDir is .tools in the checkout that this program runs in, or else beside
// the folder that holds it, as in an unpacked release.
func toolsDir() string {
	workingDir, _ := os.Getwd()
	executable, _ := os.Executable()
	for _, dir := range []string{filepath.Dir(executable), workingDir} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if exists(filepath.Join(dir, "shared", "localserver")) {
				return filepath.Join(dir, ".tools")
			}
		}
	}
	return filepath.Join(filepath.Dir(executable), "..", ".tools")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
