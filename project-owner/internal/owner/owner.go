// Package owner wires the project owner together, for main and for the tests alike.
package owner

import (
	"context"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/contracts/broker"
	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/natsapi"
	"roster.internal/project-owner/internal/outbox"
	"roster.internal/project-owner/internal/party"
	"roster.internal/project-owner/internal/postgres"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
	"roster.internal/project-owner/internal/wire"
	"roster.internal/project-owner/internal/worker"
	"roster.internal/shared/database"
	"roster.internal/shared/rpc"
	"roster.internal/shared/service"
)

// jobTimeout keeps a background job from hanging on a dependency that has frozen.
const jobTimeout = time.Minute

// Run serves until ctx ends, and then drains.
func Run(ctx context.Context, config Config, runtime *service.Runtime, clock clockwork.Clock) error {
	log := runtime.Log
	grants, err := natsapi.Grants(config.Grants)
	if err != nil {
		return err
	}
	client, err := config.Broker.Connect(broker.OwnerCaller, log)
	if err != nil {
		return err
	}
	defer client.Close()
	pool, err := database.Open(config.DatabaseURL.Reveal())
	if err != nil {
		return err
	}
	defer pool.Close()
	reader, err := postgres.NewReader(pool)
	if err != nil {
		return err
	}
	defer reader.Close()

	store := postgres.NewStore(pool, wire.Intents)
	publisher, err := outbox.NewPublisher(store, client.Conn(), config.Broker.StreamReplicas)
	if err != nil {
		return err
	}
	parties := &party.Client{Broker: client}
	checker := access.NewChecker(reader, parties, clock)
	keeper := &upkeep.Service{Store: store, Clock: clock, Budget: project.Budget(config.FreshnessBudget)}
	api := &natsapi.API{
		Checker:     checker,
		Invitations: access.NewInvitations(checker, worker.Client{Broker: client}),
		Upkeep:      keeper,
		Store:       store,
		Clock:       clock,
	}
	server := rpc.NewServer(client, grants, log, runtime.Metrics)
	api.Register(server)
	runtime.Metrics.MustRegister(healthCollector{store: store, clock: clock})

	if err := service.Await(ctx, log, "the database", store.Migrate); err != nil {
		return err
	}
	defer server.Drain()
	if err := service.Await(ctx, log, "the broker", server.Start); err != nil {
		return err
	}

	var jobs sync.WaitGroup
	repeat := func(what string, interval time.Duration, wake <-chan struct{}, job func(context.Context) error) {
		jobs.Go(func() {
			service.Repeat(ctx, log, what, interval, wake, func(ctx context.Context) error {
				ctx, cancel := context.WithTimeout(ctx, jobTimeout)
				defer cancel()
				return job(ctx)
			})
		})
	}
	repeat("publish events", 500*time.Millisecond, store.Committed(), publisher.Flush)
	repeat("follow binding changes", 250*time.Millisecond, nil, func(ctx context.Context) error { return keeper.FollowBindings(ctx, parties) })
	repeat("keep up with the database", time.Second, nil, reader.Sync)
	repeat("prune old records", time.Minute, nil, func(ctx context.Context) error { return store.Prune(ctx, clock.Now()) })
	repeat("look for a restored database", time.Second, nil, func(ctx context.Context) error {
		sources, err := keeper.RecoverFromRestore(ctx)
		if len(sources) > 0 {
			log.Warn("the database was restored or has failed over; all evidence is void until Projects are read again", "sources", len(sources))
		}
		return err
	})

	runtime.Ready(rpc.Connected(client), reader.Readable)
	jobs.Wait()
	return nil
}
