package rpc_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/trace"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type (
	request  = projectv1.GetProjectsRequest
	response = projectv1.GetProjectsResponse
)

const patience = 10 * time.Second

var operation = projectv1.GetProjects

// serve answers one operation, two at a time, for the caller billing.
func serve(t *testing.T, handler func(context.Context, *request) (*response, error)) (*rpc.Server, *broker.Client) {
	t.Helper()
	nats := testenv.NATS(t, "billing")
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server := rpc.NewServer(nats.Client(t, broker.OwnerCaller), rpc.Grants{"billing": {operation.Name}}, log, nil)
	rpc.Handle(server, operation, rpc.Limits{InFlight: 2, BodyBytes: 100}, handler)
	require.NoError(t, server.Start(t.Context()))
	t.Cleanup(server.Drain)

	client, err := rpc.Broker{NATSURL: nats.URL, NATSPassword: settings.Secret(nats.Password("billing"))}.Connect("billing", log)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return server, client
}

func echo(_ context.Context, r *request) (*response, error) {
	return &response{NextCursor: r.Cursor}, nil
}

func send(t *testing.T, client *broker.Client, body string, header nats.Header) *nats.Msg {
	t.Helper()
	reply, err := client.Conn().RequestMsg(&nats.Msg{Subject: operation.Subject("billing"), Data: []byte(body), Header: header}, patience)
	require.NoError(t, err)
	return reply
}

func TestJSONUsesProtoNamesAndWritesDefaultsOut(t *testing.T) {
	_, client := serve(t, echo)
	header := nats.Header{"content-type": {"Application/JSON; charset=utf-8"}}
	require.JSONEq(t, `{"items": [], "next_cursor": "x"}`, string(send(t, client, `{"cursor": "x"}`, header).Data))
	require.JSONEq(t, `{"items": [], "next_cursor": ""}`, string(send(t, client, ``, header).Data))
	require.Contains(t, string(send(t, client, `{"cursro": "x"}`, header).Data), `"retryable"`)
}

func TestBadRequestsAreInvalidArguments(t *testing.T) {
	_, client := serve(t, echo)
	json := nats.Header{broker.ContentTypeHeader: {broker.JSONContentType}}
	for name, reply := range map[string]*nats.Msg{
		"not Protobuf":     send(t, client, "\xff\xff", nil),
		"not JSON":         send(t, client, "\xff{", json),
		"an unknown field": send(t, client, `{"cursro": "x"}`, json),
		"deep nesting":     send(t, client, strings.Repeat("[", 90), json),
		"too large":        send(t, client, `{"cursor": "`+strings.Repeat("x", 100)+`"}`, json),
		"a bad timeout":    send(t, client, "", nats.Header{broker.TimeoutHeader: {"soon"}}),
	} {
		require.Equal(t, "invalid_argument", reply.Header.Get(broker.ErrorHeader), name)
	}
}

func TestOnlyPublicFailuresReachTheCaller(t *testing.T) {
	_, client := serve(t, func(_ context.Context, r *request) (*response, error) {
		switch r.Cursor {
		case "public":
			return nil, broker.Errorf(broker.NotFound, "no such thing")
		case "private":
			return nil, errors.New("SELECT secret")
		case "huge":
			return &response{NextCursor: strings.Repeat("x", 2<<20)}, nil
		}
		panic("SELECT secret")
	})
	_, err := operation.Call(t.Context(), client, &request{Cursor: "public"})
	require.EqualError(t, err, "not_found: no such thing")
	for _, cursor := range []string{"private", "huge", "panic"} {
		_, err := operation.Call(t.Context(), client, &request{Cursor: cursor})
		require.EqualError(t, err, "unavailable: a dependency failed or took too long")
	}
}

func TestDeadlineAndTraceReachTheHandler(t *testing.T) {
	contexts := make(chan context.Context, 1)
	_, client := serve(t, func(ctx context.Context, r *request) (*response, error) {
		contexts <- ctx
		return echo(ctx, r)
	})
	parent := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}})
	ctx, cancel := context.WithTimeout(trace.ContextWithSpanContext(t.Context(), parent), time.Hour)
	defer cancel()
	_, err := operation.Call(ctx, client, &request{})
	require.NoError(t, err)

	handled := <-contexts
	deadline, _ := handled.Deadline()
	require.WithinRange(t, deadline, time.Now().Add(broker.DefaultTimeout), time.Now().Add(30*time.Second))
	require.Equal(t, parent.TraceID(), trace.SpanContextFromContext(handled).TraceID())
}

func TestARequestWithoutADeadlineGivesUpOnASilentService(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	_, client := serve(t, func(ctx context.Context, r *request) (*response, error) {
		<-release
		return echo(ctx, r)
	})
	failures := make(chan error)
	contexts := []context.Context{t.Context(), context.WithoutCancel(t.Context())}
	for _, ctx := range contexts {
		go func() {
			_, err := operation.Call(ctx, client, &request{})
			failures <- err
		}()
	}
	for range contexts {
		require.ErrorIs(t, <-failures, context.DeadlineExceeded)
	}
}

func TestAFullServerShedsLoadAndADrainFinishesWhatItHas(t *testing.T) {
	entered, release := make(chan struct{}), make(chan struct{})
	server, client := serve(t, func(ctx context.Context, r *request) (*response, error) {
		entered <- struct{}{}
		<-release
		return echo(ctx, r)
	})
	results := make(chan error)
	for range 2 {
		go func() {
			_, err := operation.Call(t.Context(), client, &request{})
			results <- err
		}()
		<-entered
	}
	_, err := operation.Call(t.Context(), client, &request{})
	require.EqualError(t, err, "unavailable: too many requests are waiting")

	go server.Drain()
	for !errors.Is(err, nats.ErrNoResponders) {
		_, err = operation.Call(t.Context(), client, &request{})
		require.Equal(t, broker.Unavailable, broker.CodeOf(err))
	}
	close(release)
	require.NoError(t, <-results)
	require.NoError(t, <-results)
}

func TestNoReplyGoesOutsideTheCallersInbox(t *testing.T) {
	nats := testenv.NATS(t, "billing", "portal")
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	server := rpc.NewServer(nats.Client(t, broker.OwnerCaller), rpc.Grants{"billing": {operation.Name}}, log, nil)
	rpc.Handle(server, operation, rpc.Limits{InFlight: 2, BodyBytes: 100}, echo)
	require.NoError(t, server.Start(t.Context()))

	billing, portal := nats.Client(t, "billing"), nats.Client(t, "portal")
	victim, err := portal.Conn().SubscribeSync("_INBOX_portal.victim")
	require.NoError(t, err)
	require.NoError(t, portal.Conn().Flush())
	require.NoError(t, billing.Conn().PublishRequest(operation.Subject("billing"), victim.Subject, nil))

	// The server takes requests in order, so by the time of this answer it has dealt with the first.
	send(t, billing, "", nil)
	server.Drain()
	require.NoError(t, portal.Conn().Flush())
	delivered, _, err := victim.Pending()
	require.NoError(t, err)
	require.Zero(t, delivered)
}

func TestEachGroupOfReplicasAnswersOnlyItsOwnRequests(t *testing.T) {
	nats := testenv.NATS(t, "billing")
	groups := []string{"north", "south"}
	for _, group := range groups {
		server := rpc.NewServer(nats.Client(t, broker.OwnerCaller), rpc.Grants{"billing": {operation.Name}}, slog.New(slog.DiscardHandler), nil)
		server.Queue = group
		rpc.Handle(server, operation, rpc.Limits{InFlight: 64, BodyBytes: 100}, func(ctx context.Context, r *request) (*response, error) {
			if r.Cursor != group {
				return nil, rpc.ErrNotOurs
			}
			return echo(ctx, r)
		})
		require.NoError(t, server.Start(t.Context()))
		t.Cleanup(server.Drain)
	}
	client := nats.Client(t, "billing")
	for i := range 20 {
		reply, err := operation.Call(t.Context(), client, &request{Cursor: groups[i%2]})
		require.NoError(t, err)
		require.Equal(t, groups[i%2], reply.NextCursor)
	}
}

func TestGrantsAsPeopleWriteThem(t *testing.T) {
	operations, groups := []string{"GetProjects", "CloseProject"}, map[string][]string{"reader": {"GetProjects"}}
	grants := rpc.Grants{}
	require.NoError(t, grants.Extend(" Billing = Reader ;\nportal=getprojects, CloseProject,;", operations, groups))
	require.Equal(t, rpc.Grants{"billing": {"GetProjects"}, "portal": {"GetProjects", "CloseProject"}}, grants)

	for _, bad := range []string{"billing", "billing=", "=reader", "a.b=reader", "*=reader", "billing=Everything"} {
		require.Error(t, rpc.Grants{}.Extend(bad, operations, groups), bad)
	}
}
