package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/devstack/browser"
	"roster.internal/devstack/stack"
)

const (
	floodTime = 5 * time.Second
	// flood is ten times the requests that an edge handles at once.
	flood       = 10 * 1024
	memoryLimit = 256 << 20
	// atOnce leaves time for the requests that were already queued.
	atOnce = 2 * time.Second
)

// overload is ten times as many requests at once as a service admits.
type overload struct {
	name     string
	inFlight int
	request  func(ctx context.Context, w *world) error
	// harmless means that checks, and the reads that keep Projects fresh, must go on meanwhile.
	harmless bool
}

func overloads(edge *broker.Client) []overload {
	return []overload{
		{name: "checks", inFlight: 10 * 2048, request: func(ctx context.Context, w *world) error {
			answers, err := w.check(ctx, seat{0, manager})
			if err == nil && !answers[0].allowed {
				return errRefused
			}
			return err
		}},
		{name: "Party lookups", inFlight: 10 * 1024, request: func(ctx context.Context, w *world) error {
			_, err := partyv1.GetParties.Call(ctx, edge, &partyv1.GetPartiesRequest{PartyIds: w.PartyIDs})
			return err
		}},
		{name: "HTTP reads", inFlight: flood, request: func(ctx context.Context, w *world) error { return w.get(ctx, 0, "members", nil) }},
		{name: "one Party's invitation reads", inFlight: 10 * 128, harmless: true, request: func(ctx context.Context, w *world) error {
			return w.get(ctx, 0, "invitations", nil)
		}},
		{name: "sign-ins", inFlight: 10 * 128, harmless: true, request: func(ctx context.Context, w *world) error {
			session := browser.Session{Origin: w.EdgeURL, Client: &http.Client{Transport: transport, CheckRedirect: stayPut}}
			return session.Get(ctx, "/auth/login", nil)
		}},
		{name: "webhooks", inFlight: 10 * 128, request: func(ctx context.Context, w *world) error {
			return post(ctx, w.NoticeURLs[0], "", `{"event_type":"customer_update_succeeded"}`)
		}},
	}
}

var errRefused = &broker.Error{Code: broker.Denied}

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// outcomes that an overloaded service may give. A caller whose connection is refused or times out has none at all.
var tolerated = []string{"served", "HTTP 302", "HTTP 429", "HTTP 503", "unavailable", "no HTTP answer"}

// overloadEach floods one replica of each service in turn.
func overloadEach(ctx context.Context, w *world) error {
	w.EdgeURLs = w.EdgeURLs[:1]
	for _, service := range []string{stack.Owner, stack.Worker, stack.Edge, stack.Party} {
		w.Processes(service)[1].Stop()
	}
	edge, err := w.Connect(broker.EdgeCaller)
	if err != nil {
		return err
	}
	defer edge.Close()

	var problems []error
	for _, o := range overloads(edge) {
		if err := o.withstand(ctx, w); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", o.name, err))
		}
	}
	for _, service := range []string{stack.Owner, stack.Worker, stack.Edge, stack.Party} {
		peak, err := stack.PeakMemory(w.Process(service).Pid())
		log.Printf("%s: at most %d MiB resident", service, peak>>20)
		if err != nil || peak > memoryLimit {
			problems = append(problems, errors.Join(err, fmt.Errorf("%s took %d MiB", service, peak>>20)))
		}
	}
	return errors.Join(problems...)
}

func (o overload) withstand(ctx context.Context, w *world) error {
	var (
		mu       sync.Mutex
		outcomes = map[string]int{}
		flooding sync.WaitGroup
		problems []error
	)
	end := time.Now().Add(floodTime)
	for range o.inFlight {
		flooding.Go(func() {
			for time.Now().Before(end) && ctx.Err() == nil {
				request, cancel := context.WithTimeout(ctx, broker.DefaultTimeout)
				outcome := "served"
				if err := o.request(request, w); err != nil {
					outcome = causeOf(err)
				}
				cancel()
				mu.Lock()
				outcomes[outcome]++
				mu.Unlock()
			}
		})
	}
	for allowed := false; o.harmless && (allowed || time.Now().Before(end)); allowed = !allowed {
		if err := w.takesEffect(ctx, seat{1, changing}, allowed); err != nil {
			problems = append(problems, fmt.Errorf("a team change meanwhile: %w", err))
			break
		}
	}
	flooding.Wait()
	transport.CloseIdleConnections()

	recovering, cancel := context.WithTimeout(ctx, atOnce)
	defer cancel()
	began := time.Now()
	if err := errors.Join(w.expectYes(recovering, seat{0, manager}), w.get(recovering, 0, "members", nil)); err != nil {
		problems = append(problems, fmt.Errorf("the first requests afterwards: %w", err))
	}
	log.Printf("%s, %d at once: %v; the next requests took %s", o.name, o.inFlight, outcomes, time.Since(began).Round(time.Millisecond))
	for outcome := range maps.Keys(outcomes) {
		if !slices.Contains(tolerated, outcome) {
			problems = append(problems, fmt.Errorf("%d requests got %s", outcomes[outcome], outcome))
		}
	}
	return errors.Join(problems...)
}

// takesEffect changes a team, and expects the first check after the notice to be answered accordingly.
func (w *world) takesEffect(ctx context.Context, s seat, allowed bool) error {
	ctx, cancel := context.WithTimeout(ctx, broker.DefaultTimeout)
	defer cancel()
	if err := w.changeTeam(ctx, s, allowed); err != nil {
		return err
	}
	answers, err := w.check(ctx, s)
	if err == nil && answers[0].allowed != allowed {
		return errors.New("wrong answer")
	}
	return err
}
