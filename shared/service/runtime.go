package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/pprof"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"roster.internal/shared/settings"
)

const probeTimeout = 2 * time.Second

// Check reports why a dependency cannot be used now.
type Check func(ctx context.Context) error

// Runtime is what a service reports to.
type Runtime struct {
	Log     *slog.Logger
	Metrics *prometheus.Registry

	// checks is nil until the service has started.
	checks atomic.Pointer[[]Check]
}

// NewRuntime makes a Runtime with the process's standard metrics.
func NewRuntime(log *slog.Logger) *Runtime {
	metrics := prometheus.NewRegistry()
	metrics.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return &Runtime{Log: log, Metrics: metrics}
}

// Ready says that the service has started. From now on it is ready whenever all the checks pass.
func (r *Runtime) Ready(checks ...Check) {
	r.checks.Store(&checks)
	r.Log.Info("ready")
}

// Readiness is what /readyz reports.
func (r *Runtime) Readiness(ctx context.Context) error {
	checks := r.checks.Load()
	if checks == nil {
		return errors.New("starting")
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var failures []error
	for _, check := range *checks {
		failures = append(failures, check(ctx))
	}
	return errors.Join(failures...)
}

// Handler serves the operations port. Once running ends, the service is draining and no longer ready.
func (r *Runtime) Handler(running context.Context) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, request *http.Request) {
		if running.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
		} else if err := r.Readiness(request.Context()); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	})
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.Metrics, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError}))
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	return mux
}

// probe lets a container without curl check its own service.
func probe(ops settings.Address) error {
	client := http.Client{Timeout: 2 * probeTimeout, Transport: &http.Transport{}}
	response, err := client.Get("http://" + string(ops) + "/readyz")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(response.Body, 4096))
		return fmt.Errorf("not ready: %s", strings.TrimSpace(string(reason)))
	}
	return nil
}
