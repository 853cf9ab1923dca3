// Command party-stub is a small, durable Party service: it knows who people are and which provider users are theirs.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/broker"
	"roster.internal/party-stub/internal/devoidc"
	"roster.internal/party-stub/internal/natsapi"
	"roster.internal/party-stub/internal/postgres"
	"roster.internal/shared/rpc"
	"roster.internal/shared/service"
)

const httpTimeout = 10 * time.Second

func main() {
	service.CapGCPercent(120)
	service.Main(broker.PartyCaller, run)
}

func run(ctx context.Context, config config, runtime *service.Runtime) error {
	log := runtime.Log
	grants, err := natsapi.Grants(config.Grants)
	if err != nil {
		return err
	}
	store, err := postgres.Open(config.DatabaseURL.Reveal(), config.trust(), config.PolicyVersion)
	if err != nil {
		return err
	}
	defer store.Close()
	client, err := config.Connect(broker.PartyCaller, log)
	if err != nil {
		return err
	}
	defer client.Close()
	if err := service.Await(ctx, log, "the database", store.Prepare); err != nil {
		return err
	}

	server := rpc.NewServer(client, grants, log, runtime.Metrics)
	(&natsapi.API{Store: store, Trust: config.trust(), Policy: config.policy()}).Register(server)
	defer server.Drain()
	if err := service.Await(ctx, log, "the broker", server.Start); err != nil {
		return err
	}

	jobs, ctx := errgroup.WithContext(ctx)
	if config.OIDCAddr != "" {
		if err := startIdentityProvider(ctx, jobs, config, store, log); err != nil {
			return err
		}
	}
	jobs.Go(func() error {
		service.Repeat(ctx, log, "read the Parties", time.Second, nil, store.Sync)
		return nil
	})
	runtime.Ready(store.Ping, rpc.Connected(client))
	return jobs.Wait()
}

// startIdentityProvider serves the development identity provider until ctx ends.
func startIdentityProvider(ctx context.Context, jobs *errgroup.Group, config config, store *postgres.Store, log *slog.Logger) error {
	server := &http.Server{ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, MaxHeaderBytes: 64 << 10}
	if err := service.Await(ctx, log, "the signing key", func(ctx context.Context) (err error) {
		server.Handler, err = devoidc.New(ctx, config.identityProvider(), store, clockwork.NewRealClock(), log)
		return err
	}); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", string(config.OIDCAddr))
	if err != nil {
		return fmt.Errorf("PARTY_OIDC_ADDR: %w", err)
	}
	log.Warn("the development identity provider signs anyone in as anyone", "issuer", config.OIDCIssuer)

	jobs.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("serve the development identity provider: %w", err)
		}
		return nil
	})
	jobs.Go(func() error {
		<-ctx.Done()
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), httpTimeout)
		defer cancel()
		return server.Shutdown(drain)
	})
	return nil
}
