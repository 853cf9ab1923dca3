package api

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
)

// route is one operation. Strings that a handler takes from c are valid only until it returns.
type route struct {
	method, path string
	lane         *lane
	handle       func(ctx context.Context, c *fiber.Ctx) error
	// query lists the parameters that the operation takes, unless it takes anyQuery.
	query    []string
	anyQuery bool
	// navigation means that browsers go here, and get their errors as a page.
	navigation bool
}

type metrics struct {
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	return metrics{
		durations: promauto.With(registry).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "roster_http_request_duration_seconds",
			Help:    "Time taken by HTTP requests.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"route"}),
		failures: promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
			Name: "roster_http_request_failures_total",
			Help: "HTTP requests that got an error, by its status and code.",
		}, []string{"route", "status", "code"}),
	}
}

func (m metrics) count(route string, failure *problem) {
	m.failures.WithLabelValues(route, strconv.Itoa(failure.status), failure.code).Inc()
}

// add serves a route. Spans, metrics and logs name only its template: a real URL may hold a code or a login hint.
func (s *Server) add(r route) {
	template := strings.ReplaceAll(r.path, ":projectId", "{projectId}")
	spanName := r.method + " " + template
	spanOptions := []trace.SpanStartOption{
		trace.WithSpanKind(trace.SpanKindServer),
		trace.WithAttributes(attribute.String("http.request.method", r.method), attribute.String("http.route", template)),
	}
	duration := s.metrics.durations.WithLabelValues(template)
	logFault, logRefusal := &rate.Sometimes{Interval: time.Second}, &rate.Sometimes{Interval: time.Second}

	handler := func(c *fiber.Ctx) error {
		began := time.Now()
		// Fiber does not notice a client that hangs up, so only this deadline ends the work.
		ctx := incomingTrace(s.deadlines.At(began.Add(r.lane.timeout)), c)
		ctx, span := s.Tracer.Start(ctx, spanName, spanOptions...)
		defer span.End()

		if err := s.run(ctx, r, c); err != nil {
			failure, expected := problemOf(err)
			if !expected {
				logFault.Do(func() {
					s.Log.Error("request failed", "route", template, "error", err, "trace_id", span.SpanContext().TraceID())
				})
			} else if failure.code == signInFailed {
				logRefusal.Do(func() { s.Log.Warn("sign-in refused", "reason", err) })
			}
			if failure.status >= http.StatusInternalServerError {
				span.SetStatus(codes.Error, failure.code)
			}
			s.metrics.count(template, failure)
			failure.write(c, r.navigation && fromBrowser(c))
		}
		s.finish(c)

		if span.IsRecording() {
			span.SetAttributes(attribute.Int("http.response.status_code", c.Response().StatusCode()))
		}
		duration.Observe(time.Since(began).Seconds())
		return nil
	}
	s.app.Add(r.method, r.path, handler)
	if r.method == fiber.MethodGet && !r.navigation {
		s.app.Head(r.path, handler)
	}
}

// run admits a request and handles it.
func (s *Server) run(ctx context.Context, r route, c *fiber.Ctx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if r.method != fiber.MethodGet && s.crossSite(c) {
		return errCrossSite
	}
	if err := r.checkQuery(c); err != nil {
		return err
	}
	if !r.lane.enter() {
		return errOverloaded
	}
	defer r.lane.leave()
	return r.handle(ctx, c)
}

// crossSite trusts two headers that a page cannot set. A client that sends neither is not a browser.
func (s *Server) crossSite(c *fiber.Ctx) bool {
	origin, site := c.Get(fiber.HeaderOrigin), c.Get("Sec-Fetch-Site")
	return (origin != "" && origin != s.origin) || (site != "" && site != "same-origin" && site != "none")
}

func (r route) checkQuery(c *fiber.Ctx) error {
	if r.anyQuery || len(c.Request().URI().QueryString()) == 0 {
		return nil
	}
	if len(r.query) == 0 {
		return invalidArgument("This operation takes no query parameters.")
	}
	var seen []string
	for name := range c.Request().URI().QueryArgs().All() {
		if !slices.Contains(r.query, string(name)) || slices.Contains(seen, string(name)) {
			return invalidArgument("This operation takes only these query parameters, once each: " + strings.Join(r.query, ", ") + ".")
		}
		seen = append(seen, string(name))
	}
	return nil
}

func incomingTrace(ctx context.Context, c *fiber.Ctx) context.Context {
	parent := c.Get("Traceparent")
	if parent == "" {
		return ctx
	}
	// Spans outlive the request's buffers.
	carrier := propagation.MapCarrier{"traceparent": strings.Clone(parent), "tracestate": strings.Clone(c.Get("Tracestate"))}
	return propagation.TraceContext{}.Extract(ctx, carrier)
}

func fromBrowser(c *fiber.Ctx) bool {
	return strings.Contains(c.Get(fiber.HeaderAccept), fiber.MIMETextHTML)
}
