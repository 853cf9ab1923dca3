package main

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/shared/service"
	"roster.internal/shared/settings"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	issuer   = "https://aai.example.org"
	provider = "waldur"
	instance = "main"
	stranger = "portal"
	nobody   = "7b0e6f0c-0000-4000-8000-000000000000"
)

// suite is a database and a broker, with replicas of the service in their real wiring and a client for each caller.
type suite struct {
	testing.TB
	databaseURL string
	nats        *testenv.Broker
	// stop ends the first replica.
	stop func()

	owner, worker, edge, operator *broker.Client
}

func start(t testing.TB, environ ...string) *suite {
	s := &suite{TB: t, databaseURL: testenv.Postgres(t), nats: testenv.NATS(t, stranger)}
	s.owner, s.worker = s.nats.Client(t, broker.OwnerCaller), s.nats.Client(t, broker.WorkerCaller)
	s.edge, s.operator = s.nats.Client(t, broker.EdgeCaller), s.nats.Client(t, broker.OperatorCaller)
	s.stop = s.replica(environ...)
	return s
}

func (s *suite) replica(environ ...string) (stop func()) {
	config, err := settings.Load[config](append([]string{
		"NATS_URL=" + s.nats.URL,
		"NATS_PASSWORD=" + s.nats.Password(broker.PartyCaller),
		"PARTY_DATABASE_URL=" + s.databaseURL,
		"PARTY_TRUSTED_ISSUER=" + issuer,
		"PARTY_POLICY_URL=https://example.org/policy",
	}, environ...))
	require.NoError(s, err)

	ctx, cancel := context.WithCancel(context.Background())
	runtime := service.NewRuntime(slog.New(slog.NewTextHandler(s.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	result := make(chan error, 1)
	go func() { result <- run(ctx, config, runtime) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(s, <-result)
	})
	s.Cleanup(stop)
	require.Eventually(s, func() bool { return runtime.Readiness(ctx) == nil }, 30*time.Second, 5*time.Millisecond)
	return stop
}

func (s *suite) restart(environ ...string) {
	s.stop()
	s.stop = s.replica(environ...)
}

func (s *suite) database() *pgx.Conn {
	conn, err := pgx.Connect(s.Context(), s.databaseURL)
	require.NoError(s, err)
	s.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func call[Req, Resp any](s *suite, op broker.Operation[Req, Resp], client *broker.Client, request *Req) *Resp {
	s.Helper()
	response, err := op.Call(s.Context(), client, request)
	require.NoError(s, err)
	return response
}

func codeOf[Req, Resp any](s *suite, op broker.Operation[Req, Resp], client *broker.Client, request *Req) broker.Code {
	_, err := op.Call(s.Context(), client, request)
	return broker.CodeOf(err)
}

// signIn takes the claims as names and values, and gives the Party's id.
func (s *suite) signIn(subject string, claims ...string) string {
	s.Helper()
	request := &partyv1.SignInRequest{Issuer: issuer, Subject: subject, Claims: map[string]string{}}
	for i := 0; i < len(claims); i += 2 {
		request.Claims[claims[i]] = claims[i+1]
	}
	return call(s, partyv1.SignIn, s.edge, request).GetParty().GetPartyId()
}

func (s *suite) party(id string) *partyv1.Party {
	s.Helper()
	request := &partyv1.GetPartiesRequest{PartyIds: []string{id}, WithBindings: true, WithNames: true, WithPolicy: true}
	return call(s, partyv1.GetParties, s.owner, request).GetParties()[0]
}

// reports takes user ids and usernames.
func reports(users ...string) *partyv1.ResolveBindingsRequest {
	request := &partyv1.ResolveBindingsRequest{Provider: provider, Instance: instance}
	for i := 0; i < len(users); i += 2 {
		request.Users = append(request.Users, &partyv1.ProviderUser{UserId: users[i], Username: users[i+1]})
	}
	return request
}

func (s *suite) resolve(userID, username string) *partyv1.Resolution {
	s.Helper()
	return call(s, partyv1.ResolveBindings, s.worker, reports(userID, username)).GetResolutions()[0]
}

func (s *suite) setRevoked(userID string, revoked bool) *partyv1.BindingRecord {
	s.Helper()
	user := &partyv1.UserReference{Provider: provider, Instance: instance, UserId: userID}
	return call(s, partyv1.SetBindingRevoked, s.operator, &partyv1.SetBindingRevokedRequest{User: user, Revoked: revoked}).GetBinding()
}

func (s *suite) setSuspended(id string, suspended bool) *partyv1.Party {
	s.Helper()
	return call(s, partyv1.SetSuspended, s.operator, &partyv1.SetSuspendedRequest{PartyId: id, Suspended: suspended}).GetParty()
}

func (s *suite) find(query string) *partyv1.FindPersonResponse {
	s.Helper()
	return call(s, partyv1.FindPerson, s.operator, &partyv1.FindPersonRequest{Query: query})
}

func (s *suite) state(userID string) string {
	s.Helper()
	return s.find(userID).GetBindings()[0].GetState()
}

// changes reads one page of the feed and moves the cursor.
func (s *suite) changes(cursor *uint64) (userIDs []string) {
	s.Helper()
	page := call(s, partyv1.ListBindingChanges, s.owner, &partyv1.ListBindingChangesRequest{Cursor: *cursor})
	*cursor = page.GetCursor()
	for _, user := range page.GetUsers() {
		userIDs = append(userIDs, user.GetUserId())
	}
	return userIDs
}
