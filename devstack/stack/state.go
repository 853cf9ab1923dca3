package stack

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"roster.internal/shared/localserver"
)

const launcherPidFile = "devstack.pid"

// state is what a stack chooses once and keeps, so that addresses, passwords and
// printed examples outlive a restart.
type state struct {
	Ports   map[string]int    `json:"ports"`
	Secrets map[string]string `json:"secrets"`
	// Parties has the Party id of each demo user who has been signed in.
	Parties map[string]string `json:"parties"`

	path    string
	checked map[string]bool // the ports found free on this start
	err     error           // why a port could not be had
}

// lockDir makes dir this process's until the returned file is closed.
func lockDir(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("STACK_DIR: %w", err)
	}
	lock, err := os.Open(dir)
	if err != nil {
		return nil, fmt.Errorf("STACK_DIR: %w", err)
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		lock.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			pid, _ := os.ReadFile(filepath.Join(dir, launcherPidFile))
			err = fmt.Errorf("a stack is already running there (process %s); stop it, or choose another folder", strings.TrimSpace(string(pid)))
		}
		return nil, fmt.Errorf("STACK_DIR %s: %w", dir, err)
	}
	return lock, nil
}

func loadState(dir string) (*state, error) {
	s := &state{
		Ports: map[string]int{}, Secrets: map[string]string{}, Parties: map[string]string{},
		path: filepath.Join(dir, "state.json"), checked: map[string]bool{},
	}
	content, err := os.ReadFile(s.path)
	if errors.Is(err, os.ErrNotExist) {
		return s, nil
	}
	if err == nil {
		err = json.Unmarshal(content, s)
	}
	if err == nil && (s.Ports == nil || s.Secrets == nil || s.Parties == nil) {
		err = errors.New("a section is null")
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w; remove %s to start afresh", s.path, err, dir)
	}
	return s, nil
}

// save writes the state, unless a port could not be had.
func (s *state) save() error {
	if s.err != nil {
		return s.err
	}
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return writePrivate(s.path, string(content)+"\n")
}

func (s *state) secret(name string) string {
	if s.Secrets[name] == "" {
		s.Secrets[name] = rand.Text()
	}
	return s.Secrets[name]
}

// port is the named listener's kept port, or a new one if something else has taken that.
func (s *state) port(name string) int {
	if !s.checked[name] && (s.Ports[name] == 0 || localserver.CheckPort(s.Ports[name]) != nil) {
		s.Ports[name] = s.unusedPort()
	}
	s.checked[name] = true
	return s.Ports[name]
}

func (s *state) unusedPort() int {
	for {
		port, err := localserver.FreePort()
		if err != nil {
			s.err = err
			return 0
		}
		if !slices.Contains(slices.Collect(maps.Values(s.Ports)), port) {
			return port
		}
	}
}

func (s *state) addr(name string) string { return localserver.Addr(s.port(name)) }

// writePrivate replaces a file in one step, readable by its owner only.
func writePrivate(path, content string) error {
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

func writePid(path string, pid int) error { return writePrivate(path, fmt.Sprintln(pid)) }
