// Package coalesce lets waiting requests share one read without ever sharing a read that has already begun.
//
// That is the difference from singleflight: whatever was committed before Get was called is in its answer.
// There is no timer. A lone request reads at once, and batches grow by themselves under load.
package coalesce

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"roster.internal/contracts/deadline"
	"roster.internal/contracts/yield"
)

// Read gives one value for each key, in order. Keys may repeat.
type Read[K, V any] func(ctx context.Context, keys []K) ([]V, error)

// Limits bound a Group.
type Limits struct {
	// Keys is how many may share a read. One request is never split.
	Keys int
	// Reads is how many may be under way at once.
	Reads int
	// Timeout bounds each read, which belongs to no one request.
	Timeout time.Duration
}

// Group makes each Read for all the keys that were waiting when it began.
type Group[K, V any] struct {
	read      Read[K, V]
	limits    Limits
	deadlines deadline.Pool
	// turns holds one token for each read under way.
	turns chan struct{}

	mu sync.Mutex
	// open is the batch that requests may still join, if any.
	open *batch[K, V]
	// lastKeys is the length of the latest batch, and so a guess at the next.
	lastKeys int
}

type batch[K, V any] struct {
	keys    []K
	waiters atomic.Int64
	// Closing done publishes values and err.
	done   chan struct{}
	values []V
	err    error
}

// New makes a Group.
func New[K, V any](limits Limits, read Read[K, V]) *Group[K, V] {
	return &Group[K, V]{read: read, limits: limits, turns: make(chan struct{}, limits.Reads)}
}

// Get gives the values of keys from one read that began after the call.
func (g *Group[K, V]) Get(ctx context.Context, keys ...K) ([]V, error) {
	g.mu.Lock()
	first := g.open == nil || len(g.open.keys)+len(keys) > g.limits.Keys
	if first {
		g.open = &batch[K, V]{keys: make([]K, 0, g.lastKeys), done: make(chan struct{})}
	}
	joined := g.open
	start, end := len(joined.keys), len(joined.keys)+len(keys)
	joined.keys = append(joined.keys, keys...)
	joined.waiters.Add(1)
	g.mu.Unlock()

	if first {
		g.schedule(joined)
	}
	select {
	case <-joined.done:
	case <-ctx.Done():
		joined.waiters.Add(-1)
		return nil, ctx.Err()
	}
	if joined.err != nil {
		return nil, joined.err
	}
	return joined.values[start:end:end], nil
}

// schedule reads on the caller's goroutine if it need not wait for a turn, which saves two switches.
func (g *Group[K, V]) schedule(next *batch[K, V]) {
	select {
	case g.turns <- struct{}{}:
		g.takeTurn(next)
	default:
		go func() {
			g.turns <- struct{}{}
			g.takeTurn(next)
		}()
	}
}

func (g *Group[K, V]) takeTurn(next *batch[K, V]) {
	// Requests that arrived together are ready to run. Without this the first would read alone.
	yield.WhileGrowing(func() int { return int(next.waiters.Load()) })
	g.mu.Lock()
	if g.open == next {
		g.open = nil
	}
	g.lastKeys = len(next.keys)
	g.mu.Unlock()

	// Skipping abandoned batches keeps the queue short during an outage.
	if next.waiters.Load() > 0 {
		next.values, next.err = g.readKeys(next.keys)
	}
	close(next.done)
	<-g.turns
}

func (g *Group[K, V]) readKeys(keys []K) (values []V, err error) {
	// A panic that a request handler recovered from would keep its turn for ever.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("shared read panicked: %v", cause)
		}
	}()
	values, err = g.read(g.deadlines.At(time.Now().Add(g.limits.Timeout)), keys)
	if err == nil && len(values) != len(keys) {
		err = fmt.Errorf("shared read gave %d values for %d keys", len(values), len(keys))
	}
	return values, err
}
