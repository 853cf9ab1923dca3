package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"roster.internal/devstack/stack"
)

const (
	rounds = 3
	warmUp = 3 * time.Second
	// A shared machine changes speed within seconds, so loads that are to be compared take short turns.
	longestTurn = 2 * time.Second
	// quietShare is the part of one core that Roster may use during a peer's turn.
	quietShare = 0.1
)

// entry is one system's load.
type entry struct {
	system, name string
	load
}

func (b *bench) measure(ctx context.Context, name string, l load) error {
	return b.measureInTurns(ctx, b.Round, entry{"roster", name, l})
}

// measureInTurns reports the median round of each entry.
func (b *bench) measureInTurns(ctx context.Context, round time.Duration, entries ...entry) error {
	for _, e := range entries {
		if _, err := e.run(ctx, warmUp); err != nil {
			return fmt.Errorf("%s %s: %w", e.system, e.name, err)
		}
	}
	figures := make([][]figure, len(entries))
	for range rounds {
		samples, err := b.takeTurns(ctx, round, entries)
		if err != nil {
			return err
		}
		for i, e := range entries {
			figures[i] = append(figures[i], e.figureOf(samples[i]))
		}
	}
	for i, e := range entries {
		result := medianOf(figures[i])
		log.Printf("%s %s: %.0f/s, p99 %.2f ms, rounds %.0f", e.system, e.name, result.PerSecond, result.P99Millis, result.Rounds)
		b.report.add(e.system, e.name, result)
	}
	return nil
}

// takeTurns is one round. Roster's renewals count against Roster alone: a peer's turn that meets them is left out.
func (b *bench) takeTurns(ctx context.Context, round time.Duration, entries []entry) ([]sample, error) {
	turn := round
	if len(entries) > 1 {
		turn = min(round, longestTurn)
	}
	samples := make([]sample, len(entries))
	for spent := time.Duration(0); spent < round || slices.ContainsFunc(samples, func(s sample) bool { return s.took == 0 }); spent += turn {
		for i, e := range entries {
			before := b.rosterSeconds()
			taken, err := e.run(ctx, turn)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", e.system, e.name, err)
			}
			if e.system == "roster" || b.rosterSeconds()-before <= quietShare*turn.Seconds() {
				samples[i] = sample{append(samples[i].latencies, taken.latencies...), samples[i].took + taken.took}
			}
		}
	}
	return samples, nil
}

// rosterSeconds is the processor time that the suite's running Go processes have used.
func (b *bench) rosterSeconds() (total float64) {
	for _, process := range b.suite.Processes(append(services, stack.NATS, stack.Provider)...) {
		seconds, _ := stack.ProcessorSeconds(process.Pid()) // A stopped process counts for nothing.
		total += seconds
	}
	return total
}

func medianOf(figures []figure) figure {
	var rates []float64
	for _, f := range figures {
		rates = append(rates, f.PerSecond)
	}
	slices.SortFunc(figures, func(a, b figure) int { return cmp.Compare(a.PerSecond, b.PerSecond) })
	median := figures[len(figures)/2]
	median.Rounds = rates
	return median
}
