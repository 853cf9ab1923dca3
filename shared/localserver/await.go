package localserver

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	probeEvery   = 25 * time.Millisecond
	probeTimeout = 5 * time.Second
)

// hopeless marks a probe's failure that waiting cannot cure.
type hopeless struct{ error }

func giveUp(err error) error { return hopeless{err} }

// Await repeats probe until it succeeds. If ctx ends first, the error says what
// was awaited and why the last attempt failed.
func Await(ctx context.Context, what string, probe func(context.Context) error) error {
	for {
		attempt, cancel := context.WithTimeout(ctx, probeTimeout)
		err := probe(attempt)
		cancel()
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[hopeless](err); ok {
			return final.error
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w (last attempt: %w)", what, context.Cause(ctx), err)
		case <-time.After(probeEvery):
		}
	}
}
