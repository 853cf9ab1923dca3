package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace/noop"
)

// This test is not parallel, since the tracer provider is global.
func TestEachRequestIsOneSpanThatContinuesToTheOwner(t *testing.T) {
	const traceID, parentID = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	recorder := tracetest.NewSpanRecorder()
	otel.SetTracerProvider(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)))
	t.Cleanup(func() { otel.SetTracerProvider(noop.NewTracerProvider()) })
	e := startEdge(t, nil)
	e.member("alice").get(invitationsPath, "traceparent", "00-"+traceID+"-"+parentID+"-01").is(200)

	var names []string
	// The Docker client that may have started Valkey has spans of its own.
	spans := slices.DeleteFunc(recorder.Ended(), func(span sdktrace.ReadOnlySpan) bool { return span.InstrumentationScope().Name != "roster" })
	for _, span := range spans {
		names = append(names, span.Name())
		for _, secret := range append([]string{"alice", projectID}, e.secrets...) {
			require.NotContains(t, fmt.Sprint(span.Attributes(), span.Events(), span.Status()), secret)
		}
	}
	require.Equal(t, []string{"GET /auth/login", "GET /auth/callback", "POST " + policyPath, "GET /api/v1/projects/{projectId}/invitations"}, names)
	read := spans[3]
	require.Equal(t, parentID, read.Parent().SpanID().String())
	require.Contains(t, read.Attributes(), attribute.Int("http.response.status_code", 200))
	require.Equal(t, "00-"+traceID+"-"+read.SpanContext().SpanID().String()+"-01", e.owner.received("ListProjectInvitations")[0].Header.Get("traceparent"))
}

func TestMetricsNameRoutesAndReadsAreNotLogged(t *testing.T) {
	t.Parallel()
	e := startEdge(t, nil)
	c := e.member("alice")
	logged := e.log.String()
	c.get(membersPath).is(200)
	e.client().get(membersPath).is(401)
	c.get("/anything/" + projectID).is(404)
	require.Equal(t, logged, e.log.String())

	scrape := httptest.NewRecorder()
	e.runtime.Handler(t.Context()).ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range []string{
		`roster_http_request_duration_seconds_count{route="/api/v1/projects/{projectId}/members"} 2`,
		`roster_http_request_failures_total{code="unauthenticated",route="/api/v1/projects/{projectId}/members",status="401"} 1`,
		`roster_http_request_failures_total{code="not_found",route="none",status="404"} 1`,
	} {
		require.Contains(t, scrape.Body.String(), line)
	}
	require.NotContains(t, scrape.Body.String(), projectID)
}
