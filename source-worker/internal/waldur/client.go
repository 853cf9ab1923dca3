// Package waldur reads Projects, teams and invitations from Waldur's REST API, and parses its webhooks.
//
// Errors wrap the sentinels of package source and hold nothing that Waldur sent.
package waldur

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"roster.internal/shared/coalesce"
	"roster.internal/source-worker/internal/source"
	"roster.internal/source-worker/internal/throttle"
)

// Provider is the name under which Waldur's sources are enrolled.
const Provider = "waldur"

const (
	maxTries = 3
	// maxRetryAfter is the longest pause that a request sits out. A longer one fails it.
	maxRetryAfter = 5 * time.Second
)

// endpoint is a kind of request, with the limits on one answer.
type endpoint struct {
	name     string
	timeout  time.Duration
	maxBytes int64
}

var (
	meEndpoint            = endpoint{"me", 5 * time.Second, 4 << 20}
	projectEndpoint       = endpoint{"project", 10 * time.Second, 1 << 20}
	teamEndpoint          = endpoint{"project_users", 10 * time.Second, 4 << 20}
	invitationsEndpoint   = endpoint{"invitations", 10 * time.Second, 4 << 20}
	rolesEndpoint         = endpoint{"roles", 10 * time.Second, 4 << 20}
	projectsEndpoint      = endpoint{"projects", 30 * time.Second, 8 << 20}
	customerUsersEndpoint = endpoint{"customer_users", 30 * time.Second, 16 << 20}
)

// Options say which Waldur to read, and how.
type Options struct {
	// Origin has no trailing slash. The token is sent nowhere else.
	Origin  string
	Token   *Token
	Roles   Roles
	Budget  *throttle.Budget
	Clock   clockwork.Clock
	Metrics prometheus.Registerer
}

// Client reads one Waldur. It is safe for concurrent use.
type Client struct {
	origin   string
	token    *Token
	roles    Roles
	budget   *throttle.Budget
	clock    clockwork.Clock
	http     *http.Client
	requests *prometheus.CounterVec
	// meanTime is a moving average, in nanoseconds.
	meanTime atomic.Int64
	// Checks are shared within a priority only, so that an urgent one never queues behind an import.
	reachChecks [source.Priorities]*coalesce.Group[reachQuestion, error]
}

// New makes a Client.
func New(options Options) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	transport.MaxResponseHeaderBytes = 64 << 10
	c := &Client{
		origin: options.Origin,
		token:  options.Token,
		roles:  options.Roles,
		budget: options.Budget,
		clock:  options.Clock,
		http: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		requests: promauto.With(options.Metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "roster_provider_requests_total",
			Help: "Requests to the provider, by HTTP status; none when no answer came.",
		}, []string{"endpoint", "status"}),
	}
	for priority := range source.Priorities {
		c.reachChecks[priority] = coalesce.New(coalesce.Limits{Keys: maxSharedChecks, Reads: 1, Timeout: reachTimeout}, c.answerReach(priority))
	}
	return c
}

// RequestTime is the recent mean time of one request.
func (c *Client) RequestTime() time.Duration { return time.Duration(c.meanTime.Load()) }

// request is one GET.
type request struct {
	endpoint
	path  string
	query url.Values
}

// get decodes the answer, and rides out a blip.
func get[T any](ctx context.Context, c *Client, job *source.Job, r request) (answer T, _ http.Header, _ error) {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier = 50*time.Millisecond, 4
	header, err := backoff.Retry(ctx, func() (http.Header, error) {
		answer = *new(T) // Nothing of a broken answer may show through the next.
		return c.try(ctx, job, r, &answer)
	}, backoff.WithBackOff(policy), backoff.WithMaxTries(maxTries))
	if err != nil {
		return *new(T), nil, fmt.Errorf("read %s: %w", r.name, err)
	}
	return answer, header, nil
}

// try makes the request once. Its error is permanent unless another try may do better.
func (c *Client) try(ctx context.Context, job *source.Job, r request, target any) (http.Header, error) {
	release, err := c.budget.Acquire(ctx, job.Priority)
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	defer release()
	job.Requests.Add(1)

	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	token := c.token.current()
	response, err := c.send(ctx, r, token)
	if err != nil {
		return nil, interrupted(ctx, err)
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		_, _ = io.CopyN(io.Discard, response.Body, 4<<10) // Only so that the connection can be used again.
		if response.StatusCode == http.StatusUnauthorized && c.token.current() != token {
			return nil, source.ErrRejected
		}
		return nil, c.refusal(response)
	}
	body := &limitedBody{reader: response.Body, left: r.maxBytes}
	switch err := decode(body, target); {
	case err == nil:
		return response.Header, nil
	case body.broken != nil:
		return nil, interrupted(ctx, body.broken)
	case body.left < 0:
		return nil, backoff.Permanent(fmt.Errorf("%w: over %d MiB", source.ErrMalformed, r.maxBytes>>20))
	default:
		return nil, err
	}
}

func (c *Client) send(ctx context.Context, r request, token credential) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, http.MethodGet, c.origin+r.path+"?"+r.query.Encode(), nil)
	if err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("Authorization", token.header)
	out.Header.Set("User-Agent", "roster-source-worker")

	status, began := "none", c.clock.Now()
	if trace.SpanContextFromContext(ctx).IsValid() {
		ctx, span := otel.Tracer("roster").Start(ctx, "waldur "+r.name, trace.WithSpanKind(trace.SpanKindClient))
		propagation.TraceContext{}.Inject(ctx, propagation.HeaderCarrier(out.Header))
		defer func() {
			span.SetAttributes(attribute.String("roster.provider.status", status))
			span.End()
		}()
	}
	response, err := c.http.Do(out)
	if err == nil {
		status = strconv.Itoa(response.StatusCode)
		took := int64(c.clock.Since(began))
		if !c.meanTime.CompareAndSwap(0, took) {
			c.meanTime.Add((took - c.meanTime.Load()) / 16)
		}
	}
	c.requests.WithLabelValues(r.name, status).Inc()
	return response, err
}

// refusal gives the meaning of a status other than 200.
func (c *Client) refusal(response *http.Response) error {
	status := response.StatusCode
	because := func(kind error) error { return fmt.Errorf("%w (HTTP %d)", kind, status) }
	switch {
	case status == http.StatusUnauthorized:
		return backoff.Permanent(because(source.ErrRejected))
	case status == http.StatusForbidden:
		return backoff.Permanent(because(source.ErrDenied))
	case status == http.StatusNotFound:
		return backoff.Permanent(because(source.ErrNotFound))
	case status >= 300 && status < 400:
		return backoff.Permanent(fmt.Errorf("%w: redirects are not followed", because(source.ErrUnavailable)))
	case status != http.StatusTooManyRequests && status != http.StatusRequestTimeout && status < 500:
		return backoff.Permanent(because(source.ErrUnavailable))
	}
	switch pause := c.retryAfter(response.Header.Get("Retry-After")); {
	case pause > maxRetryAfter:
		return backoff.Permanent(because(source.ErrUnavailable))
	case pause > 0:
		return fmt.Errorf("%w: %w", because(source.ErrUnavailable), &backoff.RetryAfterError{Duration: pause})
	default:
		return because(source.ErrUnavailable)
	}
}

func (c *Client) retryAfter(value string) time.Duration {
	// A number that is too large comes back as the largest.
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return c.clock.Until(date)
	}
	return 0
}

// interrupted describes a broken exchange. One that ran out of time is not tried again.
func interrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return backoff.Permanent(fmt.Errorf("%w: %w", source.ErrUnavailable, ctx.Err()))
	}
	return fmt.Errorf("%w: %s", source.ErrUnavailable, describeTransport(err))
}

// describeTransport passes on what our own side found. Other errors of net/http may quote the peer.
func describeTransport(err error) string {
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Error()
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return failure.Error()
	}
	return "the connection broke, or did not carry HTTP"
}
