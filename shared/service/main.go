// Package service runs a process the way operators expect: settings, logs, probes, metrics, traces and a drain.
package service

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"roster.internal/shared/settings"
)

// Version is set by the linker in a release.
var Version = "dev"

// drainLimit is how long a service gets to finish after SIGTERM.
const drainLimit = 20 * time.Second

// Run is the body of a service. It calls Runtime.Ready once it serves, and drains and returns when ctx ends.
type Run[T any] func(ctx context.Context, config T, runtime *Runtime) error

// Main is the whole of a service's main function. It exits with 2 for bad settings and 1 for any other failure.
func Main[T settings.Config](name string, run Run[T]) {
	flags := flag.NewFlagSet(name, flag.ExitOnError)
	version := flags.Bool("version", false, "")
	health := flags.Bool("health", false, "")
	flags.Usage = func() { printHelp(os.Stdout, name, settings.Describe[T]()) }
	_ = flags.Parse(os.Args[1:]) // Exits on error.
	if *version {
		fmt.Println(name, Version)
		return
	}
	if flags.NArg() > 0 {
		exit(2, fmt.Errorf("%s takes no arguments; --help lists its settings", name))
	}

	config, err := settings.Load[T](os.Environ())
	if err != nil {
		exit(2, fmt.Errorf("%s cannot start with these settings:\n%w", name, err))
	}
	if *health {
		if err := probe(config.Base().OpsAddr); err != nil {
			exit(1, err)
		}
		return
	}

	log := slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: config.Base().LogLevel})).With("service", name)
	slog.SetDefault(log)
	if err := serve(name, config, NewRuntime(log), run); err != nil {
		log.Error("stopped", "error", err)
		os.Exit(1)
	}
	log.Info("stopped")
}

func serve[T settings.Config](name string, config T, runtime *Runtime, run Run[T]) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()

	go FitProcessors(ctx)

	flushTraces, err := startTracing(ctx, name)
	if err != nil {
		return err
	}
	defer flushTraces()

	listener, err := net.Listen("tcp", string(config.Base().OpsAddr))
	if err != nil {
		return fmt.Errorf("OPS_ADDR: %w", err)
	}
	ops := &http.Server{Handler: runtime.Handler(ctx), ReadHeaderTimeout: 5 * time.Second}
	go func() { _ = ops.Serve(listener) }() // Returns when closed below.
	defer ops.Close()

	runtime.Log.Info("starting", "version", Version, "ops_addr", listener.Addr().String())
	result := make(chan error, 1)
	go func() { result <- run(ctx, config, runtime) }()
	select {
	case err = <-result:
	case <-ctx.Done():
		select {
		case err = <-result:
		case <-time.After(drainLimit):
			return errors.New("the drain did not finish in time")
		}
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

func printHelp(out io.Writer, name string, described []settings.Setting) {
	fmt.Fprintf(out, "Usage: %s [--help | --version | --health]\n\n", name)
	fmt.Fprint(out, "--health asks the running service whether it is ready. Settings come from the environment:\n\n")
	settings.Print(out, described)
}

func exit(code int, err error) {
	fmt.Fprintln(os.Stderr, err)
	os.Exit(code)
}
