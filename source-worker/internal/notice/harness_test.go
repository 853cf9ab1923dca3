package notice

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/shared/testenv"
	"roster.internal/source-worker/internal/source"
)

const patience = 30 * time.Second

var project, scope = source.ID{0xa1}, source.ID{0xc1}

// call is a question that waits for the test's answer.
type call struct {
	method   string
	delivery Delivery
	location Location
	reply    chan reply
}

type reply struct {
	outcome string
	err     error
}

// rig is a Stream on a real broker. The test plays the owner and the provider, one call at a time.
type rig struct {
	*Stream
	t        *testing.T
	clock    *clockwork.FakeClock
	calls    chan call
	expected atomic.Int64
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, clock: clockwork.NewFakeClockAt(time.Now()), calls: make(chan call)}
	var err error
	r.Stream, err = NewStream(Options{
		Conn:     testenv.NATS(t).Conn(t, broker.WorkerCaller),
		Instance: source.Instance{Provider: "waldur", Name: "waldur.test"}, Replicas: 1,
		Owner: r, Reader: r, Clock: r.clock, Log: slog.New(slog.DiscardHandler), Metrics: prometheus.NewRegistry(),
	})
	require.NoError(t, err)
	require.NoError(t, r.Ensure(t.Context()))
	return r
}

func (r *rig) consume() (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var consuming sync.WaitGroup
	consuming.Go(func() { r.Consume(ctx) })
	r.t.Cleanup(consuming.Wait)
	return func() { cancel(); consuming.Wait() }
}

func (r *rig) deliver(hint source.Hint) Delivery {
	delivery := NewDelivery("", []byte("a body"), hint)
	require.NoError(r.t, r.store(r.t.Context(), delivery))
	return delivery
}

// next requires that the next call is of that method.
func (r *rig) next(method string) call {
	r.t.Helper()
	select {
	case c := <-r.calls:
		require.Equal(r.t, method, c.method)
		return c
	case <-time.After(patience):
		require.FailNow(r.t, "no call of "+method)
		return call{}
	}
}

func (c call) give(outcome string) { c.reply <- reply{outcome: outcome} }
func (c call) fail(err error)      { c.reply <- reply{err: err} }

func (r *rig) backlog() int {
	backlog, err := r.Backlog(r.t.Context())
	require.NoError(r.t, err)
	return int(backlog)
}

// requireSettled would wait in vain if the consumer made one more call.
func (r *rig) requireSettled() {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.backlog() == 0 }, patience, 5*time.Millisecond)
}

func (r *rig) ask(ctx context.Context, c call) (string, error) {
	c.reply = make(chan reply, 1)
	for calls := r.calls; ; calls = nil {
		select {
		case calls <- c:
		case answer := <-c.reply:
			return answer.outcome, answer.err
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (r *rig) LookUpNotice(ctx context.Context, delivery Delivery) (string, error) {
	return r.ask(ctx, call{method: "LookUp", delivery: delivery})
}

func (r *rig) RecordNotice(ctx context.Context, delivery Delivery, location Location) (string, error) {
	return r.ask(ctx, call{method: "Record", delivery: delivery, location: location})
}

func (r *rig) Locate(ctx context.Context, _ source.ID) (source.ID, error) {
	if _, err := r.ask(ctx, call{method: "Locate"}); err != nil {
		return source.ID{}, err
	}
	return scope, nil
}

func (r *rig) Expect() { r.expected.Add(1) }
