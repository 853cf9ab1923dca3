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

// Part can be run by itself. One without a name is run in any case.
type Part struct {
	Name string
	Run  func() error
}

// Run runs the chosen parts, or every one for "all", in their own order and until one fails.
func Run(setting string, chosen []string, parts []Part) error {
	known := []string{"all"}
	for _, part := range parts {
		if part.Name != "" {
			known = append(known, part.Name)
		}
	}
	wanted := map[string]bool{}
	for _, typed := range chosen {
		name := strings.ToLower(strings.TrimSpace(typed))
		if wanted[name] = true; !slices.Contains(known, name) {
			return fmt.Errorf("%s: %q is not one of %s", setting, typed, strings.Join(known, ", "))
		}
	}
	for _, part := range parts {
		if part.Name == "" {
			if err := part.Run(); err != nil {
				return err
			}
		} else if wanted[part.Name] || wanted["all"] {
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
