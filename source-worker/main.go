// Command source-worker reads Projects from Waldur for the project owner. It alone holds the provider's token.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/broker"
	"roster.internal/shared/rpc"
	"roster.internal/shared/service"
	"roster.internal/source-worker/internal/acquire"
	"roster.internal/source-worker/internal/natsapi"
	"roster.internal/source-worker/internal/notice"
	"roster.internal/source-worker/internal/owner"
	"roster.internal/source-worker/internal/party"
	"roster.internal/source-worker/internal/source"
	"roster.internal/source-worker/internal/throttle"
	"roster.internal/source-worker/internal/waldur"
)

func main() {
	service.CapGCPercent(100) // A sweep holds a whole scope while it makes garbage.
	service.Main(broker.WorkerCaller, run)
}

func run(ctx context.Context, config config, runtime *service.Runtime) error {
	token, err := config.token()
	if err != nil {
		return err
	}
	client, err := config.Connect(broker.WorkerCaller, runtime.Log)
	if err != nil {
		return err
	}
	defer client.Close()

	clock := clockwork.NewRealClock()
	instance := source.Instance{Provider: waldur.Provider, Name: string(config.Instance)}
	projectOwner := owner.New(client, instance)
	provider := waldur.New(waldur.Options{
		Origin:  config.origin(),
		Token:   token,
		Roles:   config.Roles,
		Budget:  throttle.New(clock, config.RateLimit, config.Concurrency),
		Clock:   clock,
		Metrics: runtime.Metrics,
	})
	worker := acquire.New(acquire.Options{
		Provider: provider,
		Owner:    projectOwner,
		Parties:  party.New(client, instance),
		Scopes:   config.Customers.ids,
		Reads:    config.reads(),
		Clock:    clock,
		Log:      runtime.Log,
		Metrics:  runtime.Metrics,
	})
	notices, err := notice.NewStream(notice.Options{
		Conn:     client.Conn(),
		Instance: instance,
		Replicas: config.StreamReplicas,
		Owner:    projectOwner,
		Reader:   worker,
		Clock:    clock,
		Log:      runtime.Log,
		Metrics:  runtime.Metrics,
	})
	if err != nil {
		return err
	}
	api := &natsapi.API{Instance: instance, Worker: worker, Provider: provider, RateLimit: config.RateLimit, Concurrency: config.Concurrency}

	group, ctx := errgroup.WithContext(ctx)
	if config.NoticeSecret != "" {
		// Webhooks need only the broker, so they are taken even while the owner is away.
		listener, err := net.Listen("tcp", string(config.NoticeAddr))
		if err != nil {
			return fmt.Errorf("WORKER_NOTICE_ADDR: %w", err)
		}
		api.Notices = notices
		group.Go(func() error {
			return serveHTTP(ctx, notices.Server(config.NoticeSecret.Reveal(), waldur.ParseWebhook), listener)
		})
	}
	group.Go(func() error {
		server := api.Server(client, runtime.Log, runtime.Metrics)
		defer server.Drain()
		if err := service.Await(ctx, runtime.Log, "the broker", server.Start); err != nil {
			return err
		}
		if err := service.Await(ctx, runtime.Log, "the owner", worker.Enrol); err != nil {
			return err
		}
		if api.Notices != nil {
			if err := service.Await(ctx, runtime.Log, "JetStream", notices.Ensure); err != nil {
				return err
			}
			group.Go(func() error { notices.Consume(ctx); return nil })
		}
		group.Go(func() error { worker.Run(ctx); return nil })
		runtime.Ready(rpc.Connected(client))
		<-ctx.Done()
		return nil
	})
	err = group.Wait()
	_ = client.Conn().FlushTimeout(time.Second) // A lost acknowledgement only means a replay.
	return err
}

// serveHTTP serves until ctx ends, and then finishes the requests that it has.
func serveHTTP(ctx context.Context, server *http.Server, listener net.Listener) error {
	stopped := make(chan error, 1)
	defer context.AfterFunc(ctx, func() { stopped <- server.Shutdown(context.WithoutCancel(ctx)) })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("take webhooks: %w", err)
	}
	return <-stopped
}
