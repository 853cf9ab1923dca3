package throttle_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"roster.internal/source-worker/internal/source"
	"roster.internal/source-worker/internal/throttle"
)

// Every test runs in a synctest bubble, where the clock is fake and moves only when all goroutines wait.

// saturate has 50 callers of each priority make requests for ten seconds, and gives each priority's rate.
func saturate(budget *throttle.Budget, requestTime time.Duration, priorities ...source.Priority) (perSecond [source.Priorities]float64) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var (
		admitted [source.Priorities]atomic.Int64
		callers  sync.WaitGroup
	)
	for _, priority := range priorities {
		for range 50 {
			callers.Go(func() {
				for {
					release, err := budget.Acquire(ctx, priority)
					if err != nil {
						return
					}
					admitted[priority].Add(1)
					time.Sleep(requestTime)
					release()
				}
			})
		}
	}
	callers.Wait()
	for priority := range admitted {
		perSecond[priority] = float64(admitted[priority].Load()) / 10
	}
	return perSecond
}

func newBudget(perSecond float64, concurrency int) *throttle.Budget {
	return throttle.New(clockwork.NewRealClock(), perSecond, concurrency)
}

func TestTheRateIsReachedAndNotExceeded(t *testing.T) {
	for _, limit := range []float64{1, 7.5, 200} {
		for _, priority := range []source.Priority{source.Urgent, source.Bulk, source.Routine} {
			synctest.Test(t, func(t *testing.T) {
				rates := saturate(newBudget(limit, 8), time.Millisecond, priority)
				require.InDelta(t, limit, rates[priority], max(limit/100, 0.2)+0.01)
			})
		}
	}
}

func TestInteractiveReadsCannotUseUpTheBudget(t *testing.T) {
	for name, test := range map[string]struct {
		requestTime time.Duration
		quarter     float64
	}{
		"when the rate is the limit":         {time.Millisecond, 200 / 4},
		"when the connections are the limit": {100 * time.Millisecond, 8 / 4 * 10},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				alone := saturate(newBudget(200, 8), test.requestTime, source.Interactive)
				require.InDelta(t, test.quarter, alone[source.Interactive], 1)

				shared := saturate(newBudget(200, 8), test.requestTime, source.Interactive, source.Routine)
				require.InDelta(t, test.quarter, shared[source.Interactive], 1)
				require.Greater(t, shared[source.Routine], 1.9*test.quarter)
			})
		})
	}
}

func TestAStormOfUrgentWorkSlowsRenewalButDoesNotStopIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rates := saturate(newBudget(200, 8), time.Millisecond, source.Urgent, source.Routine)
		require.Greater(t, rates[source.Urgent], 150.0)
		require.Greater(t, rates[source.Routine], 30.0)
	})
}

func TestAnUrgentRequestDoesNotWaitBehindAnImport(t *testing.T) {
	for _, requestTime := range []time.Duration{time.Millisecond, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			budget := newBudget(200, 8)
			var importing sync.WaitGroup
			importing.Go(func() { saturate(budget, requestTime, source.Interactive, source.Bulk, source.Routine) })
			defer importing.Wait()

			time.Sleep(3*time.Second + time.Microsecond)
			asked := time.Now()
			for range 6 {
				release, err := budget.Acquire(t.Context(), source.Urgent)
				require.NoError(t, err)
				release()
			}
			require.Zero(t, time.Since(asked))
		})
	}
}

func TestACallerThatGivesUpKeepsNoConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := newBudget(200, 1)
		release, err := budget.Acquire(t.Context(), source.Urgent)
		require.NoError(t, err)

		impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = budget.Acquire(impatient, source.Urgent)
		require.ErrorIs(t, err, context.DeadlineExceeded)

		release()
		_, err = budget.Acquire(t.Context(), source.Routine)
		require.NoError(t, err)
	})
}
