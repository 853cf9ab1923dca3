package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"roster.internal/devstack/longrun"
	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
	"roster.internal/shared/localserver"
)

const (
	// recoveryLimit is what is promised after the loss of one process.
	recoveryLimit = 15 * time.Second
	// After any other fault, the run goes on as soon as it can.
	recoveryPatience = time.Minute
)

// trial is a run of faults under load, with what it found.
type trial struct {
	*world
	random *rand.Rand
	// recoveries are the longest, by fault.
	recoveries map[string]time.Duration
	violations []violation
}

// try runs work under load, and then checks the whole history.
func try(ctx context.Context, w *world, seed uint64, work func(*trial) error) (*trial, error) {
	t := &trial{world: w, random: rand.New(rand.NewPCG(seed, 0)), recoveries: map[string]time.Duration{}}
	stopFollowing, err := w.follow(ctx)
	if err != nil {
		return nil, err
	}
	defer stopFollowing()
	if err := w.underLoad(ctx, func() error { return work(t) }); err != nil {
		return nil, err
	}
	violations, decided, err := w.judge(ctx)
	t.violations = append(t.violations, violations...)

	answers, _ := w.history.counts()
	log.Printf("%d answers, of which the history decides %d; %d notices; %d events; failed requests: %v",
		answers, decided, w.notices.acknowledged, w.events.count(), w.history.failures)
	return t, err
}

// judge holds the answers, notices and events so far to their promises, and counts the answers that the history decides.
func (w *world) judge(ctx context.Context) (_ []violation, decided int, _ error) {
	wrongAnswers, decided := w.history.check()
	lostNotices := w.checkNotices(ctx)
	wrongEvents, err := w.checkEvents(ctx)
	return slices.Concat(wrongAnswers, lostNotices, wrongEvents), decided, err
}

// suffer injects a fault, and waits until every process is ready, every Project answers, and the notices that were
// acknowledged before it ended have been recorded.
func (t *trial) suffer(ctx context.Context, f fault, patience time.Duration) error {
	if err := f.inject(ctx, t.world, t.random); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	ended := time.Now()
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := localserver.Await(waiting, "recovery", func(ctx context.Context) error {
		if late := t.notices.olderThan(ended); len(late) > 0 {
			return fmt.Errorf("%d notices have no receipt", len(late))
		}
		if err := t.WaitReady(ctx); err != nil {
			return err
		}
		return population.ForEach(ctx, t.Projects, func(ctx context.Context, project int) error {
			return errors.Join(t.expectYes(ctx, seat{project, manager}), t.get(ctx, project, "members", nil))
		})
	})
	took := time.Since(ended)
	t.recoveries[f.name] = max(t.recoveries[f.name], took)
	if err != nil || f.kills && took > recoveryLimit {
		t.violations = append(t.violations, violation{slowRecovery, fmt.Sprintf("%s at %s: %s: %v", f.name, ended.Format(time.StampMilli), took, err)})
	}
	return ctx.Err()
}

// sufferMany goes through all the faults, shuffled, as often as it takes.
func (t *trial) sufferMany(ctx context.Context, leastFaults, leastAnswers int) error {
	var deck []fault
	for count := 1; ; count++ {
		if len(deck) == 0 {
			deck = allFaults()
			t.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		if err := errors.Join(t.suffer(ctx, deck[0], recoveryPatience), longrun.Sleep(ctx, time.Second)); err != nil {
			return err
		}
		answers, _ := t.history.counts()
		log.Printf("fault %d, %s: %d answers so far", count, deck[0].name, answers)
		if deck = deck[1:]; count >= leastFaults && answers >= leastAnswers {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.recoveries)) {
		log.Printf("longest recovery, %s: %.1f s", name, t.recoveries[name].Seconds())
	}
	return nil
}

// restartInTurn drains and restarts every replica of every service, three times over. No request may fail.
func (t *trial) restartInTurn(ctx context.Context) error {
	for _, process := range slices.Repeat(t.Processes(stack.Owner, stack.Party, stack.Worker, stack.Edge), 3) {
		_, before := t.history.counts()
		if err := errors.Join(process.Restart(ctx), longrun.Sleep(ctx, 300*time.Millisecond)); err != nil {
			return err
		}
		if _, after := t.history.counts(); after > before {
			t.violations = append(t.violations, violation{failedRequest, fmt.Sprintf("%d while %s restarted", after-before, process.Name)})
		}
	}
	return nil
}

// verdict is an error that shows the first violations, if there are any.
func (t *trial) verdict() error {
	if len(t.violations) == 0 {
		return nil
	}
	problems := []error{fmt.Errorf("%d violations", len(t.violations))}
	for _, v := range t.violations[:min(len(t.violations), 20)] {
		problems = append(problems, fmt.Errorf("%s: %s", v.kind, v.detail))
	}
	return errors.Join(problems...)
}
