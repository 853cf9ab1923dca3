// Command chaos breaks a replicated suite under load, and checks that Roster kept its promises.
// docs/guarantees.md describes the parts.
package main

import (
	"context"
	"log/slog"

	"github.com/caarlos0/env/v11"

	"roster.internal/devstack/longrun"
)

type config struct {
	Parts   []string `env:"CHAOS_PARTS" envDefault:"restarts,overload,faults"`
	Faults  int      `env:"CHAOS_FAULTS" envDefault:"200"`
	Answers int      `env:"CHAOS_ANSWERS" envDefault:"1000000"`
	// Seed settles the order and the targets of the faults. Timing is left to chance.
	Seed uint64 `env:"CHAOS_SEED" envDefault:"1"`

	binDir string
}

var quiet = slog.New(slog.DiscardHandler)

func main() { longrun.Main(run) }

func run(ctx context.Context, binDir string) error {
	c, err := env.ParseAs[config]()
	if err != nil {
		return err
	}
	c.binDir = binDir

	underLoad := func(work func(*trial) error) error {
		return inWorld(ctx, c.binDir, func(w *world) error {
			t, err := try(ctx, w, c.Seed, work)
			if err != nil {
				return err
			}
			return t.verdict()
		})
	}
	parts := []longrun.Part{
		{Name: "restarts", Run: func() error { return underLoad(func(t *trial) error { return t.restartInTurn(ctx) }) }},
		{Name: "overload", Run: func() error { return inWorld(ctx, c.binDir, func(w *world) error { return overloadEach(ctx, w) }) }},
		{Name: "faults", Run: func() error {
			return underLoad(func(t *trial) error { return t.sufferMany(ctx, c.Faults, c.Answers) })
		}},
		{Name: "fences", Run: func() error { return removeFences(ctx, c) }},
	}
	chosen, err := longrun.Choose("CHAOS_PARTS", c.Parts, parts)
	if err != nil {
		return err
	}
	return chosen.Run(parts)
}
