package main

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"roster.internal/devstack/longrun"
	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

const defaultBudget = 2 * time.Minute

// timeFirstImport imports with default settings, and measures revocations meanwhile.
func (b *bench) timeFirstImport(ctx context.Context, people *population.Population) error {
	small, err := b.populate(ctx, revocable, func(ctx context.Context, p *population.Population) error { return p.Import(ctx, b.suite) })
	if err != nil {
		return err
	}
	provider := stub.Client(b.suite.StubURL)
	if _, err := provider.TakeCount(ctx); err != nil {
		return err
	}
	began := time.Now()
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.measureRevocations(groupCtx, small, "during_import") })
	group.Go(func() error {
		return b.watchImport(groupCtx, func() error { return people.Import(groupCtx, b.suite) })
	})
	if err := group.Wait(); err != nil {
		return err
	}
	requests, err := provider.TakeCount(ctx)
	b.report.note("first_import/seconds", time.Since(began).Seconds())
	b.report.note("first_import/provider_requests", float64(requests))
	return err
}

// watchImport notes the most Projects that it saw expired or failed while work ran.
func (b *bench) watchImport(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for most := 0; ; {
		counts, err := population.CountProjects(ctx, b.operator)
		if err != nil {
			return err
		}
		most = max(most, counts["expired"]+counts["failed"])
		select {
		case err := <-done:
			b.report.note("first_import/most_stale_projects", float64(most))
			return err
		case <-time.After(5 * time.Second):
		}
	}
}

func (b *bench) measureUpkeep(ctx context.Context) error {
	if err := b.prepareUsual(ctx); err != nil {
		return err
	}
	if err := b.measureIdle(ctx, "idle"); err != nil {
		return err
	}
	small, err := b.populate(ctx, revocable, b.importQuickly)
	if err != nil {
		return err
	}
	if err := b.measureRevocations(ctx, small, "at_rest"); err != nil {
		return err
	}
	return b.measureInvitations(ctx, small)
}

// measureIdle watches one freshness budget in which nobody asks anything and nothing changes.
func (b *bench) measureIdle(ctx context.Context, name string) error {
	provider, processes := stub.Client(b.suite.StubURL), b.suite.Processes(append(services, stack.NATS)...)
	before, err := processorSeconds(processes)
	if err != nil {
		return err
	}
	if _, err := provider.TakeCount(ctx); err != nil {
		return err
	}
	if err := longrun.Sleep(ctx, defaultBudget); err != nil {
		return err
	}
	after, err := processorSeconds(processes)
	if err != nil {
		return err
	}
	for i, process := range processes {
		b.report.note(name+"/percent_of_a_core/"+process.Name, 100*(after[i]-before[i])/defaultBudget.Seconds())
	}
	requests, err := provider.TakeCount(ctx)
	b.report.note(name+"/provider_requests_per_budget", float64(requests))
	return err
}

func processorSeconds(processes []*stack.Process) ([]float64, error) {
	seconds := make([]float64, len(processes))
	for i, p := range processes {
		var err error
		if seconds[i], err = stack.ProcessorSeconds(p.Pid()); err != nil {
			return nil, err
		}
	}
	return seconds, nil
}

// measureInvitations reads at a person's pace, since the limits on these reads are meant to stop anything faster.
func (b *bench) measureInvitations(ctx context.Context, r roster) error {
	const samples, pace = 100, 120 * time.Millisecond
	site, err := signIn(ctx, b.suite, r)
	if err != nil {
		return err
	}
	for project, count := range []int{5, 256} {
		if _, err := stub.Client(b.suite.StubURL).Post(ctx, "projects/"+r.ExternalID(project)+"/invite", stub.Fields{"count": count}); err != nil {
			return err
		}
		latencies := make([]time.Duration, samples)
		for i := range latencies {
			time.Sleep(pace)
			began := time.Now()
			if err := site.expectInvitations(project, count); err != nil {
				return err
			}
			latencies[i] = time.Since(began)
		}
		b.report.note(fmt.Sprintf("invitations_%d/p50_ms", count), percentile(latencies, 50))
		b.report.note(fmt.Sprintf("invitations_%d/p99_ms", count), percentile(latencies, 99))
	}
	return nil
}

func (b *bench) measureTenfold(ctx context.Context) error {
	if err := b.start(ctx, "tenfold", nil); err != nil {
		return err
	}
	if err := b.makeRoom(ctx); err != nil {
		return err
	}
	seed := usual
	seed.Projects, seed.Users = 10*usual.Projects, 10*usual.Users
	large, err := b.populate(ctx, seed, b.importQuickly)
	if err != nil {
		return err
	}
	if err := b.awaitFresh(ctx); err != nil {
		return err
	}
	if err := large.touchAll(ctx); err != nil {
		return err
	}
	// Each round spans a whole renewal cycle, so that none can miss the sweep. A check that meets a stale Project ends the run.
	if err := b.measureInTurns(ctx, defaultBudget/2, entry{"roster", "check_c64_tenfold", checks(large, 64, uniform(seed))}); err != nil {
		return err
	}
	return b.noteMemories("_tenfold")
}

// measureGrowth samples the database's size over 120 renewal cycles.
func (b *bench) measureGrowth(ctx context.Context) error {
	if err := b.start(ctx, "growth", map[string]string{"OWNER_FRESHNESS_BUDGET": "10s"}); err != nil {
		return err
	}
	if _, err := b.populate(ctx, stub.Seed{Projects: 1000, Members: 10, Managers: 1, Users: 4000}, b.importQuickly); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, b.suite.OwnerDatabaseURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for minute := 2; minute <= 10; minute += 2 {
		if err := longrun.Sleep(ctx, 2*time.Minute); err != nil {
			return err
		}
		var size float64
		if err := conn.QueryRow(ctx, `SELECT pg_database_size(current_database())`).Scan(&size); err != nil {
			return err
		}
		b.report.note(fmt.Sprintf("growth/database_mib_after_%03d_cycles", 12*minute), size/(1<<20))
	}
	return nil
}
