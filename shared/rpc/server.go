// Package rpc serves broker operations to the callers that are granted them.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel/trace"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/deadline"
)

const (
	// maxTimeout caps the deadline that a caller can ask for.
	maxTimeout = 30 * time.Second
	// What may wait for dispatch. Dispatch never blocks, so this fills only while the process gets no CPU.
	pendingMessages, pendingBytes = 16 << 10, 16 << 20
)

// ErrNotOurs leaves a request for another group of replicas to answer.
var ErrNotOurs = broker.Errorf(broker.Unavailable, "another group of replicas answers this")

// Limits bound one operation on one replica.
type Limits struct {
	// InFlight is how many requests are handled at once. Any more are shed as unavailable.
	InFlight int
	// BodyBytes is the largest request.
	BodyBytes int
}

// Server is one replica's share of a service's operations.
type Server struct {
	// Public, if set before Start, maps a handler's error to the failure that the caller may see. When it gives nil,
	// the error is logged and the caller sees unavailable. By default only a *broker.Error is public.
	Public func(error) *broker.Error
	// Queue, if set before Start, names this replica's group. Each group gets every request, and all but one must
	// give ErrNotOurs.
	Queue string

	conn   *nats.Conn
	grants Grants
	log    *slog.Logger
	// faultLog keeps an outage from flooding the log.
	faultLog  *rate.Limiter
	durations *prometheus.HistogramVec
	failures  *prometheus.CounterVec
	endpoints []*endpoint
	workers   sync.WaitGroup
	deadlines deadline.Pool
}

// NewServer makes a server without operations.
func NewServer(client *broker.Client, grants Grants, log *slog.Logger, metrics prometheus.Registerer) *Server {
	return &Server{
		Public: func(err error) *broker.Error {
			failure, _ := errors.AsType[*broker.Error](err)
			return failure
		},
		Queue:    "roster",
		conn:     client.Conn(),
		grants:   grants,
		log:      log,
		faultLog: rate.NewLimiter(2, 20),
		durations: promauto.With(metrics).NewHistogramVec(prometheus.HistogramOpts{
			Name:    "roster_request_duration_seconds",
			Help:    "Time taken by broker requests that were admitted.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 4, 8),
		}, []string{"operation"}),
		failures: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "roster_request_failures_total",
			Help: "Broker requests that got an error, by its code.",
		}, []string{"operation", "code"}),
	}
}

// Handle adds an operation. Call it before Start.
func Handle[Req, Resp any](s *Server, op broker.Operation[Req, Resp], limits Limits, handler func(context.Context, *Req) (*Resp, error)) {
	s.endpoints = append(s.endpoints, &endpoint{
		server:   s,
		name:     op.Name,
		prefix:   op.Subject(""),
		granted:  s.grants.callersOf(op.Name),
		limits:   limits,
		jobs:     make(chan job, limits.InFlight),
		duration: s.durations.WithLabelValues(op.Name),
		handle: func(ctx context.Context, body []byte, format format) (proto.Message, error) {
			request := new(Req)
			if err := format.unmarshal(body, any(request).(proto.Message)); err != nil {
				return nil, malformedBody{err}
			}
			response, err := handler(ctx, request)
			return any(response).(proto.Message), err
		},
	})
}

// Failure gives what a caller may see of an error. It is the one place where a cause is logged and hidden.
// A handler needs it only for a failure that it puts inside a reply.
func (s *Server) Failure(ctx context.Context, operation string, err error) *broker.Error {
	if malformed, ok := errors.AsType[malformedBody](err); ok {
		return broker.Errorf(broker.InvalidArgument, "%.200s", malformed.Error())
	}
	if failure := s.Public(err); failure != nil {
		return failure
	}
	if s.faultLog.Allow() {
		s.log.Error("request failed", "operation", operation, "error", err, "trace_id", trace.SpanContextFromContext(ctx).TraceID())
	}
	return errInternal
}

// Start subscribes to every operation, and returns once the broker knows of that.
func (s *Server) Start(ctx context.Context) error {
	for _, endpoint := range s.endpoints {
		if endpoint.subscription != nil {
			continue
		}
		subscription, err := s.conn.QueueSubscribe(endpoint.prefix+"*", s.Queue, endpoint.dispatch)
		if err != nil {
			return fmt.Errorf("subscribe to %s: %w", endpoint.name, err)
		}
		endpoint.subscription = subscription
		subscription.SetClosedHandler(func(string) { close(endpoint.jobs); s.workers.Done() })
		s.workers.Add(1)
		if err := subscription.SetPendingLimits(pendingMessages, pendingBytes); err != nil {
			return fmt.Errorf("limit %s: %w", endpoint.name, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, broker.DefaultTimeout)
	defer cancel()
	if err := s.conn.FlushWithContext(ctx); err != nil {
		return fmt.Errorf("confirm the subscriptions: %w", err)
	}
	return nil
}

// Drain leaves the queue groups and answers every request that has already arrived.
// The connection stays open, because handlers may need it.
func (s *Server) Drain() {
	connected := s.conn.IsConnected()
	for _, endpoint := range s.endpoints {
		if endpoint.subscription != nil && (!connected || endpoint.subscription.Drain() != nil) {
			_ = endpoint.subscription.Unsubscribe() // Fails only if it is closed already.
		}
	}
	s.workers.Wait()
	if connected {
		_ = s.conn.FlushTimeout(time.Second) // Nothing more can be done for these replies.
	}
}
