// Package api is the edge's HTTP interface.
package api

import (
	"context"
	"io/fs"
	"log/slog"
	"net/netip"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gofiber/fiber/v2"
	"github.com/jonboulle/clockwork"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel/trace"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/deadline"
	"roster.internal/http-edge/internal/gateway"
	"roster.internal/http-edge/internal/party"
	"roster.internal/http-edge/internal/projects"
	"roster.internal/http-edge/internal/signin"
	"roster.internal/http-edge/internal/store"
)

const (
	// maxHeaderBytes leaves room for the cookies of other applications on the same domain.
	maxHeaderBytes = 32 << 10
	maxBodyBytes   = 4 << 10

	readTimeout, writeTimeout = 10 * time.Second, 30 * time.Second
	// idleTimeout outlasts the minute for which proxies commonly keep a connection.
	idleTimeout = 75 * time.Second

	// slowTimeout is for requests that wait on Waldur or the identity provider.
	slowTimeout = 15 * time.Second

	contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

// Projects is the owner, or the fixture overlay on it. Package projects lists its errors.
type Projects interface {
	List(ctx context.Context, who party.Identity, limit uint32, cursor string) (projects.Page, error)
	Project(ctx context.Context, who party.Identity, projectID string) (projects.Project, error)
	Members(ctx context.Context, who party.Identity, projectID string) (projects.Members, error)
	Invitations(ctx context.Context, who party.Identity, projectID string) (projects.Invitations, error)
}

// Limits bound one replica.
type Limits struct {
	Connections int
	// InFlight is how many requests are handled at once. Sign-ins and invitation reads are slow, so each kind has an
	// eighth as many places of its own and cannot take these.
	InFlight int
	// SignInRate is in requests a minute from one client address.
	SignInRate int
}

// Options are all that a Server needs.
type Options struct {
	// Origin is the edge as browsers see it. Nothing is taken from a request's Host or forwarding headers instead.
	Origin *url.URL
	// TrustedProxies may name a client's address in X-Forwarded-For.
	TrustedProxies []netip.Prefix
	Limits         Limits

	Sessions *store.Sessions
	Ledger   *store.Ledger
	Provider *signin.Provider
	Gate     gateway.Gate
	Parties  *party.Service
	Projects Projects
	Page     fs.FS

	Clock   clockwork.Clock
	Log     *slog.Logger
	Metrics prometheus.Registerer
	Tracer  trace.Tracer
}

// Server answers browsers and gateways.
type Server struct {
	Options
	app       *fiber.App
	origin    string
	metrics   metrics
	signIns   *rateLimiter
	draining  atomic.Bool
	deadlines deadline.Pool
}

// New makes a Server.
func New(options Options) (*Server, error) {
	s := &Server{
		Options: options,
		origin:  options.Origin.String(),
		metrics: newMetrics(options.Metrics),
		signIns: newRateLimiter(options.Limits.SignInRate, options.Clock),
	}
	files, err := loadFiles(options.Page)
	if err != nil {
		return nil, err
	}
	s.app = fiber.New(fiber.Config{
		DisableStartupMessage:        true,
		DisablePreParseMultipartForm: true,
		CaseSensitive:                true,
		BodyLimit:                    maxBodyBytes,
		ReadBufferSize:               maxHeaderBytes,
		// Otherwise every open connection would hold a buffer of that size.
		ReduceMemoryUsage: true,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		ErrorHandler:      s.unrouted,
	})
	s.route(files)

	// Fiber refuses a method that it has never heard of in plain text, without calling the error handler.
	router := s.app.Server().Handler
	s.app.Server().Handler = func(request *fasthttp.RequestCtx) {
		if slices.Contains(fiber.DefaultMethods, string(request.Method())) {
			router(request)
			return
		}
		c := s.app.AcquireCtx(request)
		defer s.app.ReleaseCtx(c)
		_ = s.unrouted(c, fiber.ErrMethodNotAllowed) // It never fails.
	}
	return s, nil
}

func (s *Server) route(files files) {
	quick := newLane(s.Limits.InFlight, broker.DefaultTimeout)
	signIns := newLane(s.Limits.InFlight/8, slowTimeout)
	invitations := newLane(s.Limits.InFlight/8, slowTimeout)
	const get, post = fiber.MethodGet, fiber.MethodPost

	for _, r := range []route{
		{method: get, path: loginPath, lane: signIns, handle: s.login, query: []string{"login_hint", "return_to", redirectedParameter}, navigation: true},
		{method: get, path: CallbackPath, lane: signIns, handle: s.callback, anyQuery: true, navigation: true},
		{method: post, path: "/auth/logout", lane: quick, handle: s.logout, query: []string{"everywhere"}},

		{method: get, path: "/api/v1/me", lane: quick, handle: s.me},
		{method: post, path: "/api/v1/me/policy-acceptance", lane: quick, handle: s.acceptPolicy},
		{method: get, path: "/api/v1/me/projects", lane: quick, handle: s.listProjects, query: []string{"limit", "cursor"}},
		{method: get, path: "/api/v1/projects/:projectId", lane: quick, handle: s.project},
		{method: get, path: "/api/v1/projects/:projectId/members", lane: quick, handle: s.members},
		{method: get, path: "/api/v1/projects/:projectId/invitations", lane: invitations, handle: s.invitations},

		{method: get, path: "/openapi.yaml", lane: quick, handle: files.document.serve, anyQuery: true},
		{method: get, path: "/", lane: quick, handle: files.index.serve, anyQuery: true},
		{method: get, path: "/projects/:projectId", lane: quick, handle: files.index.serve, anyQuery: true},
	} {
		s.add(r)
	}
	for path, file := range files.assets {
		s.add(route{method: get, path: path, lane: quick, handle: file.serve, anyQuery: true})
	}
}

func (s *Server) secure() bool { return s.Origin.Scheme == "https" }

// finish sets the headers that every answer has.
func (s *Server) finish(c *fiber.Ctx) {
	header := &c.Response().Header
	if len(header.Peek(fiber.HeaderCacheControl)) == 0 {
		header.Add(fiber.HeaderCacheControl, "private, no-store")
	}
	header.Add(fiber.HeaderXContentTypeOptions, "nosniff")
	header.Add(fiber.HeaderCrossOriginResourcePolicy, "same-origin")
	if s.secure() {
		header.Add(fiber.HeaderStrictTransportSecurity, "max-age=31536000")
	}
	if s.draining.Load() {
		header.SetConnectionClose()
	}
}

// protectDocument sets the headers that matter only to what a browser renders.
func protectDocument(c *fiber.Ctx) {
	c.Set(fiber.HeaderContentSecurityPolicy, contentSecurityPolicy)
	c.Set(fiber.HeaderXFrameOptions, "DENY")
	c.Set(fiber.HeaderReferrerPolicy, "same-origin")
	c.Set("Cross-Origin-Opener-Policy", "same-origin")
}
