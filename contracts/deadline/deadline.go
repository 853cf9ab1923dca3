// Package deadline lets work that must end at about the same time share one context. Starting and stopping a
// timer for each request would take a twentieth of a check's time.
package deadline

import (
	"context"
	"sync"
	"time"
)

// grain is how far apart the shared deadlines are.
const grain = 8 * time.Millisecond

// Pool holds a context for each deadline in use. The zero value is ready to use.
type Pool struct {
	mu sync.Mutex
	// The keys are counted from origin, so that they follow the monotonic clock.
	origin   time.Time
	contexts map[time.Duration]context.Context
}

// At gives a context that ends at the deadline or a few milliseconds later, and in no other way.
func (p *Pool) At(deadline time.Time) context.Context {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.contexts == nil {
		p.origin, p.contexts = time.Now(), map[time.Duration]context.Context{}
	}
	end := deadline.Sub(p.origin).Truncate(grain) + grain
	if shared, ok := p.contexts[end]; ok {
		return shared
	}

	shared, cancel := context.WithDeadline(context.Background(), p.origin.Add(end))
	p.contexts[end] = shared
	context.AfterFunc(shared, func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.contexts, end)
	})
	return shared
}
