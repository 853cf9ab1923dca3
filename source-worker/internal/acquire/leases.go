package acquire

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jonboulle/clockwork"
)

const (
	leaseTick    = 500 * time.Millisecond
	maxExtension = 256

	// resendFor is how long one message to the owner is repeated while no answer comes.
	resendFor = 15 * time.Second
	// shutdownGrace is how long a last message may take once the worker is stopping.
	shutdownGrace = 3 * time.Second
)

var errOwnerSilent = errors.New("the owner gave no answer")

// leases keeps claims alive while their work goes on, and stops the work of those that are lost.
type leases struct {
	owner Owner
	clock clockwork.Clock

	mu   sync.Mutex
	held map[string]*lease
}

type lease struct {
	claim Claim
	// since is from before the owner was asked, so that we give up no later than it does.
	since time.Time
	lose  func()
	lapse clockwork.Timer
}

func newLeases(owner Owner, clock clockwork.Clock) *leases {
	return &leases{owner: owner, clock: clock, held: map[string]*lease{}}
}

// hold gives a context that ends with ErrClaimLost when the claim does.
func (l *leases) hold(ctx context.Context, claim Claim, asked time.Time) (_ context.Context, drop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	held := &lease{claim: claim, since: asked, lose: func() { cancel(ErrClaimLost) }}
	held.lapse = l.clock.AfterFunc(l.clock.Until(asked.Add(claim.Lease)), held.lose)

	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[claim.Token] = held
	return ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, claim.Token)
		held.lapse.Stop()
		cancel(nil)
	}
}

func (l *leases) keep(ctx context.Context) {
	ticker := l.clock.NewTicker(leaseTick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.Chan():
			for claims := range slices.Chunk(l.ageing(), maxExtension) {
				l.extend(ctx, claims)
			}
		}
	}
}

// ageing gives the claims that have used a third of their lease. Most reads end long before that.
func (l *leases) ageing() []Claim {
	l.mu.Lock()
	defer l.mu.Unlock()
	var claims []Claim
	for _, held := range l.held {
		if l.clock.Since(held.since) >= held.claim.Lease/3 {
			claims = append(claims, held.claim)
		}
	}
	return claims
}

// extend leaves a failure to the next tick, and in the end to the lapse of the lease.
func (l *leases) extend(ctx context.Context, claims []Claim) {
	asked := l.clock.Now()
	lost, err := l.owner.ExtendClaims(ctx, claims)
	if err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, claim := range claims {
		switch held := l.held[claim.Token]; {
		case held == nil:
		case slices.Contains(lost, claim.Token):
			held.lose()
		default:
			held.since = asked
			held.lapse.Reset(l.clock.Until(asked.Add(claim.Lease)))
		}
	}
}

// resend repeats one message to the owner until it is answered.
func resend(ctx context.Context, send func(context.Context) error) error {
	err := retry(ctx, backoff.WithMaxElapsedTime(resendFor), func() error {
		err := send(ctx)
		if errors.Is(err, ErrClaimLost) || errors.Is(err, ErrRefused) {
			return backoff.Permanent(err)
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrClaimLost) && !errors.Is(err, ErrRefused) {
		return fmt.Errorf("%w: %w", errOwnerSilent, err)
	}
	return err
}

// conclude is resend for the message that ends a claim, which should get through even if ctx has ended.
func (w *Worker) conclude(ctx context.Context, send func(context.Context) error) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { w.clock.AfterFunc(shutdownGrace, cancel) })()
	return resend(lasting, send)
}

func retry(ctx context.Context, limit backoff.RetryOption, try func() error) error {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier, policy.MaxInterval = 25*time.Millisecond, 2, time.Second
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, try() }, backoff.WithBackOff(policy), limit)
	return err
}
