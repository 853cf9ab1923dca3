// Package statefile keeps a World in a file across restarts.
package statefile

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/world"
)

const (
	minPause = 200 * time.Millisecond
	// pauseFactor keeps saving to a twentieth of one core, however large the World is.
	pauseFactor = 20
)

// Load fills the World from the file, and reports whether there was one.
func Load(path string, w *world.World) (found bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer file.Close()
	var snapshot world.Snapshot
	if err = gob.NewDecoder(bufio.NewReader(file)).Decode(&snapshot); err == nil {
		err = w.Restore(snapshot)
	}
	if err != nil {
		return false, fmt.Errorf("%s is damaged or not a state file; delete it to start afresh: %w", path, err)
	}
	return true, nil
}

// Save replaces the file atomically.
func Save(path string, w *world.World) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if err := gob.NewEncoder(file).Encode(w.Snapshot()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return file.CloseAtomicallyReplace()
}

// Keep saves the World after changes, pausing between saves, and a last time when ctx ends.
func Keep(ctx context.Context, path string, w *world.World, clock clockwork.Clock) error {
	for {
		select {
		case <-ctx.Done():
			return Save(path, w)
		case <-w.Changed():
		}
		began := clock.Now()
		if err := Save(path, w); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-clock.After(max(minPause, pauseFactor*clock.Since(began))):
		}
	}
}
