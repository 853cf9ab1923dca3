// Command provider-stub stands in for Waldur in development, tests and benchmarks.
package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/control"
	"roster.internal/provider-stub/internal/statefile"
	"roster.internal/provider-stub/internal/waldur"
	"roster.internal/provider-stub/internal/webhook"
	"roster.internal/provider-stub/internal/world"
	"roster.internal/shared/service"
)

const drainLimit = 2 * time.Second

func main() { service.Main("provider-stub", run) }

func run(ctx context.Context, c config, runtime *service.Runtime) error {
	controls, err := assemble(ctx, c, clockwork.NewRealClock())
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", string(c.Addr))
	if err != nil {
		return fmt.Errorf("STUB_ADDR: %w", err)
	}
	runtime.Log.Info("listening", "addr", listener.Addr().String())
	runtime.Ready()
	if c.StateFile == "" {
		return serve(ctx, listener, controls.Handler())
	}

	// Saving stops after serving has, so that the last save holds every change that was answered.
	saving, stopSaving := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan error, 1)
	go func() {
		defer stopSaving()
		served <- serve(ctx, listener, controls.Handler())
	}()
	if err := statefile.Keep(saving, c.StateFile, controls.World, controls.Clock); err != nil {
		return fmt.Errorf("STUB_STATE_FILE: %w", err)
	}
	return <-served
}

func assemble(ctx context.Context, c config, clock clockwork.Clock) (control.Controls, error) {
	w, err := openWorld(c, clock)
	if err != nil {
		return control.Controls{}, err
	}
	tokens, badToken := waldur.NewTokens(c.Token.Reveal(), clock)
	webhooks := webhook.NewSender(ctx, clock)
	badURL := webhooks.Retarget(func(t *webhook.Target) { t.URL = c.WebhookURL.Reveal() })
	return control.Controls{World: w, API: waldur.New(w, tokens, clock), Webhooks: webhooks, Clock: clock}, errors.Join(badToken, badURL)
}

func openWorld(c config, clock clockwork.Clock) (*world.World, error) {
	w := world.New(clock)
	if c.StateFile != "" {
		found, err := statefile.Load(c.StateFile, w)
		if err != nil {
			return nil, fmt.Errorf("STUB_STATE_FILE: %w", err)
		}
		if found {
			return w, nil
		}
	}
	if c.Demo {
		return w, w.AddDemo()
	}
	return w, nil
}

func serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 5 * time.Second,
		MaxHeaderBytes:    64 << 10,
		// Requests that a fault holds back are released when the drain begins.
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainLimit)
	defer cancel()
	if server.Shutdown(drain) == nil {
		return nil
	}
	return server.Close()
}
