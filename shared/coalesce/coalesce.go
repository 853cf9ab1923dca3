// Package coalesce lets waiting requests share one read without ever sharing a read that has already begun.
//
// That is the difference from singleflight: whatever was committed before Get was called is in its answer.
// There is no timer. A lone request reads at once, and batches grow by themselves under load.
package coalesce

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Read gives one value for each key, in order. Keys may repeat.
type Read[K, V any] func(ctx context.Context, keys []K) ([]V, error)

// Group runs one Read at a time, for all the keys that were waiting when it began.
type Group[K, V any] struct {
	read    Read[K, V]
	maxKeys int
	timeout time.Duration

	mu      sync.Mutex
	waiting []*batch[K, V]
	reading bool
}

type batch[K, V any] struct {
	keys    []K
	waiters atomic.Int64
	// Closing done publishes values and err.
	done   chan struct{}
	values []V
	err    error
}

// New makes a Group. Requests are joined up to maxKeys. A read belongs to no one request, so it has its own timeout.
func New[K, V any](maxKeys int, timeout time.Duration, read Read[K, V]) *Group[K, V] {
	return &Group[K, V]{read: read, maxKeys: maxKeys, timeout: timeout}
}

// Get gives the values of keys from one read that began after the call.
func (g *Group[K, V]) Get(ctx context.Context, keys ...K) ([]V, error) {
	g.mu.Lock()
	if n := len(g.waiting); n == 0 || len(g.waiting[n-1].keys)+len(keys) > g.maxKeys {
		g.waiting = append(g.waiting, &batch[K, V]{done: make(chan struct{})})
	}
	joined := g.waiting[len(g.waiting)-1]
	start, end := len(joined.keys), len(joined.keys)+len(keys)
	joined.keys = append(joined.keys, keys...)
	joined.waiters.Add(1)
	idle := !g.reading
	g.reading = true
	g.mu.Unlock()

	// A lone request reads on its own goroutine, which saves two switches.
	if idle && g.readNext() {
		go func() {
			for g.readNext() {
			}
		}()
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

// readNext serves the oldest batch. If more are waiting it says so, and the caller must see to them.
func (g *Group[K, V]) readNext() (more bool) {
	// Requests that arrived together are ready to run. Without this the first would read alone.
	runtime.Gosched()
	g.mu.Lock()
	next := g.waiting[0]
	g.waiting[0], g.waiting = nil, g.waiting[1:]
	g.mu.Unlock()

	// Skipping abandoned batches keeps the queue short during an outage.
	if next.waiters.Load() > 0 {
		next.values, next.err = g.readKeys(next.keys)
	}
	close(next.done)

	g.mu.Lock()
	defer g.mu.Unlock()
	g.reading = len(g.waiting) > 0
	return g.reading
}

func (g *Group[K, V]) readKeys(keys []K) (values []V, err error) {
	// A panic that a request handler recovered from would leave the group reading for ever.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("shared read panicked: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(context.Background(), g.timeout)
	defer cancel()
	values, err = g.read(ctx, keys)
	if err == nil && len(values) != len(keys) {
		err = fmt.Errorf("shared read gave %d values for %d keys", len(values), len(keys))
	}
	return values, err
}
