package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// operation makes one request and verifies its answer.
type operation func(ctx context.Context, random *rand.Rand) error

// load is a closed loop: each of inFlight callers repeats the operation as soon as it is answered.
type load struct {
	inFlight int
	// answers is how many one operation counts for, if not one.
	answers int
	do      operation
}

// figure is the median round of a load.
type figure struct {
	PerSecond float64   `json:"per_second"`
	P50Millis float64   `json:"p50_ms"`
	P99Millis float64   `json:"p99_ms"`
	Rounds    []float64 `json:"rounds_per_second,omitempty"`
}

// sample is what a load did in one or more turns.
type sample struct {
	latencies []time.Duration
	took      time.Duration
}

func (l load) figureOf(s sample) figure {
	return figure{
		PerSecond: float64(len(s.latencies)*max(l.answers, 1)) / s.took.Seconds(),
		P50Millis: percentile(s.latencies, 50),
		P99Millis: percentile(s.latencies, 99),
	}
}

// run stops at the first error or wrong answer.
func (l load) run(ctx context.Context, duration time.Duration) (sample, error) {
	group, ctx := errgroup.WithContext(ctx)
	latencies := make([][]time.Duration, l.inFlight)
	began := time.Now()
	for caller := range l.inFlight {
		group.Go(func() error {
			// An operation is left to finish, which spares every client the work of watching a context.
			uninterrupted := context.WithoutCancel(ctx)
			random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
			for asked := time.Since(began); asked < duration && ctx.Err() == nil; {
				if err := l.do(uninterrupted, random); err != nil {
					return err
				}
				answered := time.Since(began)
				latencies[caller] = append(latencies[caller], answered-asked)
				asked = answered
			}
			return ctx.Err()
		})
	}
	err := group.Wait()
	return sample{took: time.Since(began), latencies: slices.Concat(latencies...)}, err
}

// percentile is by nearest rank, in milliseconds. It sorts the samples.
func percentile(samples []time.Duration, percent int) float64 {
	slices.Sort(samples)
	return samples[(len(samples)*percent+99)/100-1].Seconds() * 1000
}
