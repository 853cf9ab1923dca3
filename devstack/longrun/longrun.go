// Package longrun is the frame of a command that runs for minutes, in parts that a setting chooses.
package longrun

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Main runs the command until it ends or is interrupted. The suite's programs are in binDir, beside the command.
func Main(run func(ctx context.Context, binDir string) error) {
	log.SetFlags(log.Ltime)
	executable, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err = run(ctx, filepath.Dir(executable))
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// Part can be run by itself.
type Part struct {
	Name string
	Run  func() error
}

// Choice is the names of the parts to run.
type Choice map[string]bool

// Choose reads a setting that names some of the parts, or "all".
func Choose(setting string, typed []string, parts []Part) (Choice, error) {
	known := []string{"all"}
	for _, part := range parts {
		known = append(known, part.Name)
	}
	choice := Choice{}
	for _, given := range typed {
		name := strings.ToLower(strings.TrimSpace(given))
		if choice[name] = true; !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: %q is not one of %s", setting, given, strings.Join(known, ", "))
		}
	}
	return choice, nil
}

// Run runs those of the parts that were chosen, in their own order and until one fails.
func (c Choice) Run(parts []Part) error {
	for _, part := range parts {
		if c[part.Name] || c["all"] {
			log.Print("=== ", part.Name)
			if err := part.Run(); err != nil {
				return fmt.Errorf("%s: %w", part.Name, err)
			}
		}
	}
	return nil
}

// Sleep waits, unless the command is interrupted.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
