// The http-edge service signs people in, and answers their browsers and enrolled gateways over HTTP.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/valkey-io/valkey-go"
	"go.opentelemetry.io/otel"

	"roster.internal/contracts/broker"
	"roster.internal/http-edge/internal/api"
	"roster.internal/http-edge/internal/fixture"
	"roster.internal/http-edge/internal/gateway"
	"roster.internal/http-edge/internal/party"
	"roster.internal/http-edge/internal/projects"
	"roster.internal/http-edge/internal/signin"
	"roster.internal/http-edge/internal/store"
	"roster.internal/http-edge/web"
	"roster.internal/shared/rpc"
	"roster.internal/shared/service"
)

func main() {
	service.CapGCPercent(200)
	service.Main(broker.EdgeCaller, func(ctx context.Context, config config, runtime *service.Runtime) error {
		listener, err := net.Listen("tcp", string(config.Addr))
		if err != nil {
			return fmt.Errorf("EDGE_ADDR: %w", err)
		}
		defer listener.Close()
		return run(ctx, config, runtime, listener, clockwork.NewRealClock())
	})
}

func run(ctx context.Context, config config, runtime *service.Runtime, listener net.Listener, clock clockwork.Clock) error {
	client, err := config.Connect(broker.EdgeCaller, runtime.Log)
	if err != nil {
		return err
	}
	defer client.Close()
	storage, err := connectValkey(ctx, config, runtime.Log)
	if err != nil {
		return err
	}
	defer storage.Close()

	origin, ledger := config.origin(), store.NewLedger(storage, clock)
	keys, err := config.gatewayKeys()
	if err != nil {
		return err
	}
	gate := gateway.Gate{Keys: keys, Audience: origin.String(), Ledger: ledger, Clock: clock}
	provider, err := signin.NewProvider(signin.Client{
		Issuer:      string(config.Issuer),
		Backchannel: string(config.Backchannel),
		ID:          config.ClientID,
		Secret:      config.ClientSecret.Reveal(),
		RedirectURL: origin.String() + api.CallbackPath,
		Scopes:      config.scopes(),
	}, clock)
	if err != nil {
		return err
	}
	reads, err := projectReads(config, projects.NewOwner(client), clock, runtime.Log)
	if err != nil {
		return err
	}

	server, err := api.New(api.Options{
		Origin:         origin,
		TrustedProxies: config.TrustedProxies,
		Limits:         api.Limits{Connections: config.MaxConnections, InFlight: config.MaxInFlight, SignInRate: config.SignInRate},
		Sessions:       store.NewSessions(storage, clock, config.SessionIdle, config.SessionLifetime),
		Ledger:         ledger,
		Provider:       provider,
		Gate:           gate,
		Parties:        party.NewService(client),
		Projects:       reads,
		Page:           web.Files,
		Clock:          clock,
		Log:            runtime.Log,
		Metrics:        runtime.Metrics,
		Tracer:         otel.Tracer("roster"),
	})
	if err != nil {
		return err
	}

	if len(keys) > 0 {
		go service.Repeat(ctx, runtime.Log, "keep the record of used assertions", time.Second, nil, ledger.Keep)
	}
	runtime.Log.Info("listening", "addr", listener.Addr().String(), "public_origin", origin.String(), "gateway_keys", len(keys))
	runtime.Ready(rpc.Connected(client), store.Reachable(storage), gate.Open)

	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	context.AfterFunc(ctx, func() { time.AfterFunc(config.DrainDelay, stop) })
	return server.Serve(serving, listener)
}

func connectValkey(ctx context.Context, config config, log *slog.Logger) (client valkey.Client, err error) {
	options, err := store.Options(config.ValkeyURL.Reveal(), config.ValkeyCAFile)
	if err != nil {
		return nil, err
	}
	err = service.Await(ctx, log, "Valkey", func(context.Context) (err error) {
		client, err = store.Connect(options)
		return err
	})
	return client, err
}

func projectReads(config config, owner *projects.Owner, clock clockwork.Clock, log *slog.Logger) (api.Projects, error) {
	if !config.fixturesOn() {
		return owner, nil
	}
	members, invitations := config.scenarios()
	log.Warn("fixtures are on: the members and invitations reads are synthetic", "members", members, "invitations", invitations)
	return fixture.New(owner, members, invitations, clock)
}
