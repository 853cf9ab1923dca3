package acquire

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"roster.internal/shared/coalesce"
	"roster.internal/source-worker/internal/source"
)

const (
	probeEvery   = time.Second
	probeTimeout = 20 * time.Second
)

// Cause is why nothing can be read.
type Cause string

// The causes.
const (
	ProviderDown  Cause = "provider_down"
	TokenRejected Cause = "token_rejected"
	TokenWeakened Cause = "token_weakened"
	PartyDown     Cause = "party_down"
)

// Outage is a failure that is no one Project's fault. It is zero when there is none.
type Outage struct {
	Cause Cause
	// Detail is in our words.
	Detail string
}

// gate stops work during an outage, so that no retry budget is spent on it.
type gate struct {
	probes *coalesce.Group[struct{}, Outage]
	log    *slog.Logger
	causes *prometheus.GaugeVec
	// reopened is raised when an outage ends.
	reopened signal

	mu      sync.Mutex
	current Outage
	// open ends when an outage begins, and is replaced when that is over.
	open  context.Context
	close context.CancelFunc
}

func newGate(probe func(context.Context) Outage, log *slog.Logger, metrics prometheus.Registerer) *gate {
	g := &gate{
		log:      log,
		reopened: newSignal(),
		causes: promauto.With(metrics).NewGaugeVec(prometheus.GaugeOpts{
			Name: "roster_provider_outage",
			Help: "1 while the worker claims no work, by cause.",
		}, []string{"cause"}),
	}
	for _, cause := range []Cause{ProviderDown, TokenRejected, TokenWeakened, PartyDown} {
		g.causes.WithLabelValues(string(cause))
	}
	g.open, g.close = context.WithCancel(context.Background())
	g.probes = coalesce.New(coalesce.Limits{Keys: 1024, Reads: 1, Timeout: probeTimeout}, func(ctx context.Context, askers []struct{}) ([]Outage, error) {
		found := probe(ctx)
		g.set(found)
		return slices.Repeat([]Outage{found}, len(askers)), nil
	})
	return g
}

func (g *gate) outage() Outage {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.current
}

// check probes now, and opens or closes the gate. If ctx ends first it gives what was last found.
func (g *gate) check(ctx context.Context) Outage {
	if found, err := g.probes.Get(ctx, struct{}{}); err == nil {
		return found[0]
	}
	return g.outage()
}

// enter gives a context that ends as soon as there is an outage.
func (g *gate) enter(ctx context.Context) (_ context.Context, leave func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(g.open, cancel)
	return ctx, func() { stop(); cancel() }
}

func (g *gate) set(found Outage) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := g.current.Cause
	g.current = found
	if found.Cause == before {
		return
	}
	if before != "" {
		g.causes.WithLabelValues(string(before)).Set(0)
	}
	if found.Cause != "" {
		g.causes.WithLabelValues(string(found.Cause)).Set(1)
		g.close()
		g.log.Error("an outage stops all reads", "cause", found.Cause, "detail", found.Detail)
		return
	}
	g.open, g.close = context.WithCancel(context.Background())
	g.reopened.raise()
	g.log.Info("the outage is over", "cause", before)
}

// watchOutages probes while there is an outage, and restarts work when it ends. Otherwise it costs no request.
func (w *Worker) watchOutages(ctx context.Context) {
	ticker := w.clock.NewTicker(probeEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.Chan():
			if w.gate.outage().Cause != "" {
				w.gate.check(ctx)
			}
		case <-w.gate.reopened:
			// A sweep is by far the quickest way to renew all that has expired.
			if err := w.enrol(ctx, w.scopes.list()); err != nil && ctx.Err() == nil {
				w.log.Warn("cannot bring the surveys forward", "error", err)
			}
			w.surveyMayBeDue.raise()
			w.readsMayBeDue.raise()
		}
	}
}

// probe finds out whether anything at all can be read.
func (w *Worker) probe(ctx context.Context) Outage {
	switch err := w.reachAnyScope(ctx); {
	case errors.Is(err, source.ErrRejected):
		return Outage{TokenRejected, err.Error()}
	case errors.Is(err, source.ErrWeakened):
		return Outage{TokenWeakened, err.Error()}
	case err != nil:
		return Outage{ProviderDown, err.Error()}
	}
	if _, err := w.parties.Resolve(ctx, nil); err != nil {
		return Outage{PartyDown, err.Error()}
	}
	return Outage{}
}

// reachAnyScope is content with one scope, so that a customer who locks us out does not stop the others.
func (w *Worker) reachAnyScope(ctx context.Context) (err error) {
	for _, scope := range w.scopes.toCheck() {
		err = w.provider.CheckReach(ctx, &source.Job{Priority: source.Urgent}, scope, source.ReachProjects)
		if errors.Is(err, source.ErrNotFound) {
			return nil
		}
		if !errors.Is(err, source.ErrWeakened) {
			break
		}
	}
	return err
}
