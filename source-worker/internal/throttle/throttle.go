// Package throttle shares a provider's request budget, a rate and a number of connections, by priority.
package throttle

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/time/rate"

	"roster.internal/source-worker/internal/source"
)

// fairTurn is how often the request that has waited longest goes first, so that a storm of urgent work slows
// renewal but cannot stop it.
const fairTurn = 5

// Budget admits requests. Less urgent ones leave some connections and some of the burst unused, so that an urgent
// request rarely waits.
type Budget struct {
	clock clockwork.Clock
	// slots[p] is how many requests of priority p or less urgent may be in flight.
	slots            [source.Priorities]int
	interactiveSlots int
	all, interactive *rate.Limiter

	mu       sync.Mutex
	waiting  [source.Priorities][]*waiter
	inFlight [source.Priorities]int
	arrivals uint64
	turns    uint64
	refill   clockwork.Timer
}

type waiter struct {
	arrival  uint64
	admitted chan struct{}
}

// New makes a Budget of perSecond requests, concurrency of them at once. A tenth of a second's worth may come in a burst.
func New(clock clockwork.Clock, perSecond float64, concurrency int) *Budget {
	quarter := max(concurrency/4, 1)
	unreserved := max(concurrency-quarter, 1)
	return &Budget{
		clock: clock,
		slots: [...]int{
			source.Urgent:      concurrency,
			source.Interactive: unreserved,
			source.Bulk:        unreserved,
			source.Routine:     max(unreserved-1, 1),
		},
		interactiveSlots: quarter,
		all:              rate.NewLimiter(rate.Limit(perSecond), max(int(perSecond/10), 2)),
		interactive:      rate.NewLimiter(rate.Limit(perSecond/4), max(int(perSecond/40), 1)),
	}
}

// Acquire waits until one request may start. Call release when its answer has been read.
func (b *Budget) Acquire(ctx context.Context, priority source.Priority) (release func(), err error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter{admitted: make(chan struct{})}
	b.change(func() {
		b.arrivals++
		w.arrival = b.arrivals
		b.waiting[priority] = append(b.waiting[priority], w)
	})
	select {
	case <-w.admitted:
		return func() { b.change(func() { b.inFlight[priority]-- }) }, nil
	case <-ctx.Done():
		b.change(func() {
			if i := slices.Index(b.waiting[priority], w); i >= 0 {
				b.waiting[priority] = slices.Delete(b.waiting[priority], i, i+1)
			} else {
				b.inFlight[priority]--
			}
		})
		return nil, ctx.Err()
	}
}

// change applies an edit and admits whatever can start now.
func (b *Budget) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	if b.refill != nil {
		b.refill.Stop()
	}
	for {
		now := b.clock.Now()
		priority, wait := b.next(now)
		if wait == never {
			return
		}
		if wait > 0 {
			b.refill = b.clock.AfterFunc(wait, func() { b.change(func() {}) })
			return
		}
		b.all.ReserveN(now, 1)
		if priority == source.Interactive {
			b.interactive.ReserveN(now, 1)
		}
		b.turns++
		b.inFlight[priority]++
		close(b.waiting[priority][0].admitted)
		b.waiting[priority] = b.waiting[priority][1:]
	}
}

const never = time.Duration(math.MaxInt64)

// next picks the queue whose turn it is, and says how long it must wait for the rate to allow it.
func (b *Budget) next(now time.Time) (chosen source.Priority, wait time.Duration) {
	wait = never
	found, tokens := false, 1+float64(b.all.Burst()/2)
	for priority := range source.Priorities {
		if len(b.waiting[priority]) == 0 || !b.hasSlot(priority) {
			continue
		}
		if priority == source.Interactive {
			if wait = until(b.interactive, 1, now); wait > 0 {
				continue
			}
			wait = never
		}
		if priority == source.Urgent {
			tokens = 1
		}
		if !found || b.turns%fairTurn == fairTurn-1 && b.waiting[priority][0].arrival < b.waiting[chosen][0].arrival {
			chosen, found = priority, true
		}
	}
	if found {
		wait = min(wait, until(b.all, tokens, now))
	}
	return chosen, wait
}

func (b *Budget) hasSlot(priority source.Priority) bool {
	used := 0
	for p := source.Priorities - 1; p >= 0; p-- {
		if used += b.inFlight[p]; p <= priority && used >= b.slots[p] {
			return false
		}
	}
	return priority != source.Interactive || b.inFlight[priority] < b.interactiveSlots
}

// until is how long the limiter needs to hold that many tokens.
func until(limiter *rate.Limiter, tokens float64, now time.Time) time.Duration {
	missing := max(tokens-limiter.TokensAt(now), 0)
	return time.Duration(math.Ceil(missing / float64(limiter.Limit()) * float64(time.Second)))
}
