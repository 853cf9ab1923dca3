package rpc

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
)

var (
	errOverloaded = broker.Errorf(broker.Unavailable, "too many requests are waiting")
	errInternal   = broker.Errorf(broker.Unavailable, "a dependency failed or took too long")
	errForbidden  = broker.Errorf(broker.Forbidden, "this caller is not granted the operation")
)

// endpoint is one operation with its own subscription and workers, so that no operation can crowd out another.
type endpoint struct {
	server *Server
	name   string
	// prefix is the subject without the caller.
	prefix       string
	granted      map[string]bool
	limits       Limits
	handle       func(ctx context.Context, body []byte, format format) (proto.Message, error)
	subscription *nats.Subscription
	duration     prometheus.Observer

	jobs     chan job
	inFlight atomic.Int64
	// workers is used by dispatch alone. Workers are kept, because growing a stack for each request is costly.
	workers int64
}

type job struct {
	request *nats.Msg
	arrived time.Time
}

// dispatch admits a request or refuses it. It never blocks.
func (e *endpoint) dispatch(request *nats.Msg) {
	caller, ok := callerOf(e.prefix, request.Subject, request.Reply)
	switch {
	case !ok:
		e.server.failures.WithLabelValues(e.name, "foreign_reply_subject").Inc()
	case !e.granted[caller]:
		e.fail(request, errForbidden)
	case len(request.Data) > e.limits.BodyBytes:
		e.fail(request, broker.Errorf(broker.InvalidArgument, "the body is over %d bytes", e.limits.BodyBytes))
	case e.inFlight.Load() >= int64(e.limits.InFlight):
		e.fail(request, errOverloaded)
	default:
		if e.inFlight.Add(1) > e.workers {
			e.workers++
			e.server.workers.Go(e.work)
		}
		e.jobs <- job{request, time.Now()}
	}
}

func (e *endpoint) work() {
	for job := range e.jobs {
		body, failure := e.answer(job)
		// Free the place first: the reply may bring the caller's next request at once.
		e.inFlight.Add(-1)
		switch failure {
		case nil:
			e.reply(job.request, body, "")
		case ErrNotOurs:
		default:
			e.fail(job.request, failure)
		}
		e.duration.Observe(time.Since(job.arrived).Seconds())
	}
}

func (e *endpoint) answer(job job) (body []byte, failure *broker.Error) {
	timeout, failure := timeoutOf(job.request)
	if failure != nil {
		return nil, failure
	}
	ctx := e.server.deadlines.At(job.arrived.Add(timeout))

	// Only a caller that traces pays for a span.
	if job.request.Header.Get("traceparent") != "" {
		var span trace.Span
		ctx = propagation.TraceContext{}.Extract(ctx, headerCarrier(job.request.Header))
		ctx, span = otel.Tracer("roster").Start(ctx, e.name, trace.WithSpanKind(trace.SpanKindServer))
		defer func() {
			if failure != nil {
				span.SetStatus(codes.Error, string(failure.Code))
			}
			span.End()
		}()
	}

	body, err := e.invoke(ctx, job.request)
	if err != nil {
		return nil, e.server.Failure(ctx, e.name, err)
	}
	return body, nil
}

func (e *endpoint) invoke(ctx context.Context, request *nats.Msg) (body []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	format := formatOf(request)
	response, err := e.handle(ctx, request.Data, format)
	if err != nil {
		return nil, err
	}
	if body, err = format.marshal(response); err != nil {
		return nil, fmt.Errorf("encode the reply: %w", err)
	}
	// Over this limit the reply would be dropped, and the caller left waiting.
	if limit := e.server.conn.MaxPayload(); len(body) > 64<<10 && int64(len(body)) > limit-1024 {
		return nil, fmt.Errorf("a reply of %d bytes is over the broker's limit of %d", len(body), limit)
	}
	return body, nil
}

func (e *endpoint) fail(request *nats.Msg, failure *broker.Error) {
	e.server.failures.WithLabelValues(e.name, string(failure.Code)).Inc()
	wire := failure.Proto()
	wire.Message = strings.ToValidUTF8(wire.Message, "?")
	body, _ := formatOf(request).marshal(wire) // Valid strings always encode.
	e.reply(request, body, failure.Code)
}

func (e *endpoint) reply(request *nats.Msg, body []byte, code broker.Code) {
	reply := nats.Msg{Subject: request.Reply, Data: body}
	if json := formatOf(request) == jsonFormat; json || code != "" {
		reply.Header = nats.Header{}
		if json {
			reply.Header.Set(broker.ContentTypeHeader, broker.JSONContentType)
		}
		if code != "" {
			reply.Header.Set(broker.ErrorHeader, string(code))
		}
	}
	_ = e.server.conn.PublishMsg(&reply) // A lost connection is logged where it is noticed; the caller times out.
}

func timeoutOf(request *nats.Msg) (time.Duration, *broker.Error) {
	text := header(request, broker.TimeoutHeader)
	if text == "" {
		return broker.DefaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		return 0, broker.Errorf(broker.InvalidArgument, "%s must be a positive duration such as 500ms", broker.TimeoutHeader)
	}
	return min(timeout, maxTimeout), nil
}
