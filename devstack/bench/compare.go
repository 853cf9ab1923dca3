package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
	"roster.internal/shared/localserver"
)

// The loads that Roster and its peers have in common, and one of each that they do not.
const (
	checkC64     = "check_c64"
	checkC1      = "check_c1"
	batch        = "batch"
	listProjects = "list_projects"
	listMembers  = "list_members"
	checkCached  = "check_c64_cached"
	httpMembers  = "http_members"
)

var services = []string{stack.Owner, stack.Party, stack.Edge, stack.Worker}

// heats are the loads that take turns with each other.
var heats = [][]string{{checkC64, checkCached}, {checkC1}, {batch}, {listProjects}, {listMembers, httpMembers}}

// enterRoster gets Roster ready for the comparison.
func (b *bench) enterRoster(ctx context.Context) error {
	if err := b.prepareUsual(ctx); err != nil {
		return err
	}
	site, err := signIn(ctx, b.suite, b.usual)
	if err != nil {
		return fmt.Errorf("sign in: %w", err)
	}
	b.enter("roster", b.usual, entry{"roster", httpMembers, site.memberLists()})
	return nil
}

func (b *bench) enter(name string, s system, own entry) {
	b.entries = append(b.entries, own,
		entry{name, checkC64, checks(s, 64, uniform(usual))},
		entry{name, checkC1, checks(s, 1, uniform(usual))},
		entry{name, batch, batches(s, usual)},
		entry{name, listProjects, projectLists(s, usual)},
		entry{name, listMembers, memberLists(s, usual)},
	)
}

// compare measures the systems that have been entered, and then stops the peers.
func (b *bench) compare(ctx context.Context) error {
	defer b.stopPeers()
	for i, heat := range heats {
		entries := slices.DeleteFunc(slices.Clone(b.entries), func(e entry) bool { return !slices.Contains(heat, e.name) })
		if err := b.measureInTurns(ctx, b.Round, entries...); err != nil {
			return err
		}
		if i == 0 {
			if err := b.notePeerMemories(); err != nil {
				return err
			}
		}
	}
	if b.usual.Population == nil {
		return nil
	}
	return b.noteMemories("")
}

// prepareUsual leaves Roster running, with the usual Projects imported and fresh.
func (b *bench) prepareUsual(ctx context.Context) error {
	for _, process := range b.suite.Processes(services...) {
		if err := process.Start(ctx); err != nil {
			return err
		}
	}
	if b.usual.Population == nil {
		var err error
		if b.usual, err = b.populate(ctx, usual, b.timeFirstImport); err != nil {
			return err
		}
	}
	if err := b.awaitFresh(ctx); err != nil {
		return err
	}
	return b.usual.touchAll(ctx)
}

// populate signs a seed's users in and has its Projects imported, unless they are there from an earlier run.
func (b *bench) populate(ctx context.Context, seed stub.Seed, acquire func(context.Context, *population.Population) error) (roster, error) {
	log.Printf("loading %d Projects of %d members, with %d Parties", seed.Projects, seed.Members, seed.Users)
	people, err := population.SignIn(ctx, b.suite, seed)
	if err == nil && people.Resolve(ctx, b.suite) != nil {
		err = acquire(ctx, people)
	}
	return roster{b.caller, people}, err
}

// importQuickly lifts the worker's rate limit for an import that is not itself measured.
func (b *bench) importQuickly(ctx context.Context, people *population.Population) error {
	return withSetting(ctx, b.suite.Process(stack.Worker), "WALDUR_RATE_LIMIT", "100000", func() error { return people.Import(ctx, b.suite) })
}

func (b *bench) awaitFresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	return localserver.Await(ctx, "fresh Projects", func(ctx context.Context) error {
		time.Sleep(time.Second) // The question is a costly one.
		return stack.Mirrored(ctx, b.operator)
	})
}

func (b *bench) noteMemories(suffix string) error {
	for _, process := range b.suite.Processes(append(services, stack.NATS)...) {
		if err := b.noteMemory(process.Name+suffix, process.Pid()); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) noteMemory(name string, pid int) error {
	peak, err := stack.PeakMemory(pid)
	b.report.note("peak_resident_mib/"+name, float64(peak)/(1<<20))
	return err
}
