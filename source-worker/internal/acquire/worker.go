// Package acquire claims work from the owner, reads the provider, and records only what it can vouch for.
// It keeps nothing that must survive a restart.
package acquire

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"roster.internal/shared/service"
	"roster.internal/source-worker/internal/source"
)

const (
	idlePoll = 250 * time.Millisecond
	// The owner spaces the reads of one Project, so work that a notice causes may fall due a moment later.
	eagerPoll, eagerFor = 15 * time.Millisecond, 300 * time.Millisecond

	maxClaims  = 64
	maxSurveys = 2
)

// Options are a Worker's parts.
type Options struct {
	Provider Provider
	Owner    Owner
	Parties  Parties
	// Scopes are enrolled at start. Others may be enrolled by an operator.
	Scopes []source.ID
	// Reads is how many routine reads run at once. As many again are kept for urgent ones.
	Reads   int
	Clock   clockwork.Clock
	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// Worker is one replica's share of acquisition.
type Worker struct {
	provider Provider
	owner    Owner
	parties  Parties
	clock    clockwork.Clock
	log      *slog.Logger
	outcomes *prometheus.CounterVec

	configured []source.ID
	scopes     *scopes
	gate       *gate
	leases     *leases

	maxRoutine                      int
	routineReads, allReads, surveys atomic.Int64
	readsMayBeDue, surveyMayBeDue   signal
	// eagerUntil is in Unix nanoseconds.
	eagerUntil atomic.Int64
	running    sync.WaitGroup
}

// New makes a Worker.
func New(options Options) *Worker {
	w := &Worker{
		provider: options.Provider,
		owner:    options.Owner,
		parties:  options.Parties,
		clock:    options.Clock,
		log:      options.Log,
		outcomes: promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "roster_reads_total",
			Help: "Reads of single Projects, by how they ended.",
		}, []string{"outcome"}),
		configured:     options.Scopes,
		scopes:         &scopes{},
		leases:         newLeases(options.Owner, options.Clock),
		maxRoutine:     options.Reads,
		readsMayBeDue:  newSignal(),
		surveyMayBeDue: newSignal(),
	}
	for _, outcome := range []string{"changed", "unchanged", "failed", "released", outcomeLost} {
		w.outcomes.WithLabelValues(outcome)
	}
	w.scopes.replace(options.Scopes)
	w.gate = newGate(w.probe, options.Log, options.Metrics)
	return w
}

// Enrol enrols the configured scopes and makes their surveys due.
func (w *Worker) Enrol(ctx context.Context) error { return w.enrol(ctx, w.configured) }

func (w *Worker) enrol(ctx context.Context, scopes []source.ID) error {
	for _, scope := range scopes {
		if err := w.owner.Enrol(ctx, scope); err != nil {
			return err
		}
	}
	return nil
}

// Run works until ctx ends, and then releases its claims.
func (w *Worker) Run(ctx context.Context) {
	w.gate.check(ctx)
	w.running.Go(func() { w.leases.keep(ctx) })
	w.running.Go(func() { w.watchOutages(ctx) })
	w.running.Go(func() { w.poll(ctx, "claim reads", w.readsMayBeDue, w.readPause, w.claimReads) })
	w.running.Go(func() { w.poll(ctx, "claim surveys", w.surveyMayBeDue, surveyPause, w.claimSurvey) })
	w.running.Wait()
}

// Expect says that the owner has just scheduled an urgent read.
func (w *Worker) Expect() {
	w.eagerUntil.Store(w.clock.Now().Add(eagerFor).UnixNano())
	w.readsMayBeDue.raise()
}

func (w *Worker) readPause() time.Duration {
	if w.clock.Now().UnixNano() < w.eagerUntil.Load() {
		return eagerPoll
	}
	return idlePoll
}

func surveyPause() time.Duration { return idlePoll }

// poll claims when woken and after each pause.
func (w *Worker) poll(ctx context.Context, what string, wake signal, pause func() time.Duration, claim func(context.Context) error) {
	timer := w.clock.AfterFunc(idlePoll, wake.raise)
	defer timer.Stop()
	service.Repeat(ctx, w.log, what, time.Hour, wake, func(ctx context.Context) error {
		err := claim(ctx)
		timer.Reset(pause())
		return err
	})
}

// claimReads claims as much as can start now.
func (w *Worker) claimReads(ctx context.Context) error {
	free := 2*w.maxRoutine - int(w.allReads.Load())
	if free == 0 || w.gate.outage().Cause != "" {
		return nil
	}
	freeForRoutine := w.maxRoutine - int(w.routineReads.Load())
	if freeForRoutine > 0 {
		free = min(free, freeForRoutine)
	}
	asked := w.clock.Now()
	// A claim that was granted must be seen to, even during a shutdown.
	claims, enrolled, err := w.owner.ClaimReads(context.WithoutCancel(ctx), min(free, maxClaims), freeForRoutine <= 0)
	if err != nil || len(claims) == 0 {
		return err
	}
	w.scopes.replace(enrolled)
	for _, claim := range claims {
		var routine int64
		if !claim.Urgent {
			routine = 1
		}
		w.allReads.Add(1)
		w.routineReads.Add(routine)
		w.running.Go(func() {
			w.readProject(ctx, claim, asked, enrolled)
			w.routineReads.Add(-routine)
			w.allReads.Add(-1)
			w.readsMayBeDue.raise()
		})
	}
	w.readsMayBeDue.raise()
	return nil
}

func (w *Worker) claimSurvey(ctx context.Context) error {
	// A weakened token may reach a scope that was enrolled since, and only a claim tells us of that.
	if cause := w.gate.outage().Cause; w.surveys.Load() == maxSurveys || cause != "" && cause != TokenWeakened {
		return nil
	}
	asked := w.clock.Now()
	claim, sweep, err := w.owner.ClaimSurvey(context.WithoutCancel(ctx))
	if err != nil || claim == nil {
		return err
	}
	w.scopes.add(claim.Scope)
	w.surveys.Add(1)
	w.running.Go(func() {
		w.surveyScope(ctx, *claim, asked, sweep)
		w.surveys.Add(-1)
		w.surveyMayBeDue.raise()
	})
	w.surveyMayBeDue.raise()
	return nil
}

// attempt does the work of a claim within a time limit, and says how the claim should end.
// A failure is the claim's own only if the provider and the Party service work as a whole.
func (w *Worker) attempt(held context.Context, claim Claim, limit time.Duration, work func(context.Context) error) Result {
	open, leave := w.gate.enter(held)
	defer leave()
	limited, cancel := context.WithCancel(open)
	defer cancel()
	defer w.clock.AfterFunc(limit, cancel).Stop()

	err := work(limited)
	switch {
	case err == nil:
		return Result{}
	case errors.Is(err, ErrClaimLost), errors.Is(err, errOwnerSilent), errors.Is(err, errTokenReplaced), open.Err() != nil:
		return Result{Released: true}
	case w.gate.check(open).Cause != "" || open.Err() != nil:
		return Result{Released: true}
	}
	failure := FailureOf(err)
	w.log.Warn("a read failed", "scope", claim.Scope, "project_id", claim.ProjectID, "failure", failure, "error", err)
	return Result{Failure: failure}
}

// signal wakes one waiting loop, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
