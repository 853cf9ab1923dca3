package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"roster.internal/devstack/stub"
	"roster.internal/shared/localserver"
)

const (
	revocationSamples = 200
	// A check is repeated this often while a revocation takes effect.
	revocationPoll = time.Millisecond
	// The owner spaces the reads of one Project, and a revocation is not meant to wait behind its own grant.
	revocationPause = 300 * time.Millisecond
)

// revocable are small Projects whose last member comes and goes.
var revocable = stub.Seed{Projects: 2, Members: 3, Managers: 1, Users: 6, Offset: 1_000_000, UserOffset: 1_000_000}

// measureRevocations times removals from the webhook's 2xx, while another member of the Project keeps asking.
func (b *bench) measureRevocations(ctx context.Context, r roster, during string) error {
	var (
		mu                sync.Mutex
		lastYes, firstNo  []time.Duration
		bystanderFailures int
	)
	group, ctx := errgroup.WithContext(ctx)
	for project := range r.Projects {
		group.Go(func() error {
			for range revocationSamples / r.Projects {
				sample, err := b.revokeOnce(ctx, r, project)
				if err != nil {
					return err
				}
				mu.Lock()
				lastYes, firstNo = append(lastYes, sample.lastYes), append(firstNo, sample.firstNo)
				bystanderFailures += sample.bystanderFailures
				mu.Unlock()
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("revocations: %w", err)
	}
	name := "revocation_" + during + "/"
	b.report.note(name+"last_yes_p50_ms", percentile(lastYes, 50))
	b.report.note(name+"last_yes_p99_ms", percentile(lastYes, 99))
	b.report.note(name+"first_no_p99_ms", percentile(firstNo, 99))
	b.report.note(name+"other_members_failures", float64(bystanderFailures))
	return nil
}

type revocation struct {
	lastYes, firstNo  time.Duration
	bystanderFailures int
}

func (b *bench) revokeOnce(ctx context.Context, r roster, project int) (sample revocation, _ error) {
	provider, path := stub.Client(b.suite.StubURL), "projects/"+r.ExternalID(project)
	leaver := question{project: project, user: r.UserAt(project, r.Members-1), allowed: true}
	bystander := question{project: project, user: r.UserAt(project, 0), allowed: true}
	body := stub.Fields{"username": r.Username(leaver.user)}

	time.Sleep(revocationPause)
	var accepted, lastYes, firstNo time.Time
	over := make(chan struct{})
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error {
		reply, err := provider.Post(groupCtx, path+"/revoke", body)
		if err != nil {
			return err
		}
		if len(reply.Webhooks) != 1 || reply.Webhooks[0].Status != http.StatusAccepted {
			return errors.New("a webhook was not accepted")
		}
		accepted = reply.Webhooks[0].AcceptedAt
		return nil
	})
	group.Go(func() error {
		defer close(over)
		for ; ; time.Sleep(revocationPoll) {
			allowed, err := r.check(groupCtx, leaver)
			if !allowed {
				firstNo = time.Now()
				return err
			}
			lastYes = time.Now()
		}
	})
	group.Go(func() error {
		for {
			if bystander.verify(r.check(groupCtx, bystander)) != nil {
				sample.bystanderFailures++
			}
			select {
			case <-over:
				return nil
			case <-time.After(revocationPoll):
			}
		}
	})
	if err := group.Wait(); err != nil {
		return sample, err
	}
	sample.lastYes, sample.firstNo = max(lastYes.Sub(accepted), 0), firstNo.Sub(accepted)

	time.Sleep(revocationPause)
	if _, err := provider.Post(ctx, path+"/grant", body); err != nil {
		return sample, err
	}
	return sample, localserver.Await(ctx, "a grant", func(ctx context.Context) error { return leaver.verify(r.check(ctx, leaver)) })
}
