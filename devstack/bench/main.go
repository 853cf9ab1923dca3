// Command bench measures Roster beside OpenFGA and SpiceDB, on one PostgreSQL, and verifies every answer.
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/caarlos0/env/v11"

	"roster.internal/contracts/broker"
	"roster.internal/devstack/longrun"
	"roster.internal/devstack/stack"
)

// gcPercent is every server's GOGC.
const gcPercent = "400"

type config struct {
	Parts []string      `env:"BENCH_PARTS" envDefault:"roster,openfga,spicedb"`
	Round time.Duration `env:"BENCH_ROUND" envDefault:"10s"`
	Out   string        `env:"BENCH_OUT"`
	Chart string        `env:"BENCH_CHART"`
	// Dir keeps the imported Projects for the next run.
	Dir string `env:"BENCH_DIR"`
}

type bench struct {
	config
	binDir           string
	suite            *stack.Stack
	caller, operator *broker.Client
	// usual is set once its Projects have been imported.
	usual   roster
	entries []entry
	peers   []peerServer
	report  *report
}

func main() { longrun.Main(run) }

func run(ctx context.Context, binDir string) (err error) {
	b := &bench{binDir: binDir, report: newReport()}
	if b.config, err = env.ParseAs[config](); err != nil {
		return err
	}
	entrants := []longrun.Part{
		{Name: "roster", Run: func() error { return b.enterRoster(ctx) }},
		{Name: "openfga", Run: func() error { return b.enterPeer(ctx, &openFGA{}) }},
		{Name: "spicedb", Run: func() error { return b.enterPeer(ctx, &spiceDB{}) }},
	}
	// Those after upkeep add Projects or replace the suite, which would spoil the earlier ones.
	solos := []longrun.Part{
		{Name: "upkeep", Run: func() error { return b.measureUpkeep(ctx) }},
		{Name: "shapes", Run: func() error { return b.measureShapes(ctx) }},
		{Name: "tenfold", Run: func() error { return b.measureTenfold(ctx) }},
		{Name: "growth", Run: func() error { return b.measureGrowth(ctx) }},
	}
	chosen, err := longrun.Choose("BENCH_PARTS", b.Parts, slices.Concat(entrants, solos))
	if err != nil {
		return err
	}

	if b.Dir == "" {
		if b.Dir, err = os.MkdirTemp("", "roster-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(b.Dir)
	}
	defer b.stop()
	if err := b.start(ctx, "usual", nil); err != nil {
		return err
	}
	if err := b.makeRoom(ctx); err != nil {
		return err
	}
	defer b.report.print(os.Stdout)
	if err = chosen.Run(entrants); err == nil {
		err = b.compare(ctx)
	}
	if err == nil {
		err = chosen.Run(solos)
	}
	return errors.Join(err, b.report.save(b.Out, b.Chart))
}

// start replaces the running suite with the named one.
func (b *bench) start(ctx context.Context, name string, settings map[string]string) (err error) {
	b.stop()
	options := stack.Options{Dir: filepath.Join(b.Dir, name), BinDir: b.binDir, NATSNodes: 1, Env: map[string]string{"GOGC": gcPercent}}
	maps.Copy(options.Env, settings)
	if b.suite, err = stack.Start(ctx, options); err != nil {
		return err
	}
	if b.caller, err = b.suite.Connect(stack.DemoCaller); err != nil {
		return err
	}
	b.operator, err = b.suite.Connect(broker.OperatorCaller)
	return err
}

func (b *bench) stop() {
	b.stopPeers()
	for _, client := range []*broker.Client{b.caller, b.operator} {
		if client != nil {
			client.Close()
		}
	}
	if b.suite != nil {
		b.suite.Stop()
	}
}

// withSetting runs work while a process has a setting, and restarts it with the default afterwards.
func withSetting(ctx context.Context, process *stack.Process, name, value string, work func() error) error {
	process.Setenv(name, value)
	if err := process.Restart(ctx); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	process.Setenv(name, "")
	return process.Restart(ctx)
}
