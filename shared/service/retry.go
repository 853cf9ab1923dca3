package service

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Await repeats a start-up step until it succeeds or ctx ends, so that services can start in any order.
// A step gives up by returning backoff.Permanent.
func Await(ctx context.Context, log *slog.Logger, what string, step func(ctx context.Context) error) error {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.MaxInterval = 50*time.Millisecond, 2*time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, step(ctx) },
		backoff.WithBackOff(policy),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { log.Warn("waiting for "+what, "error", err) }),
	)
	return err
}

// Repeat runs a background job now and then each interval, or sooner when woken, until ctx ends.
// Of a run of failures it logs the first and the recovery. wake may be nil.
func Repeat(ctx context.Context, log *slog.Logger, what string, interval time.Duration, wake <-chan struct{}, job func(ctx context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		err := job(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err != nil && !failing:
			log.Error("cannot "+what, "error", err)
		case err == nil && failing:
			log.Info("can " + what + " again")
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
	}
}
