package owner_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/project-owner/internal/owner"
	"roster.internal/shared/rpc"
	"roster.internal/shared/service"
	"roster.internal/shared/settings"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	budget = 2 * time.Minute
	lease  = 10 * time.Second
	// patience bounds every wait for something that should happen at once.
	patience = 20 * time.Second

	administrator = "project-administrator"
	developer     = "developer"
)

var home = &projectv1.Source{Provider: "waldur", Instance: "main", Scope: "home"}

// fixture is real owners on real PostgreSQL and NATS. The test plays the worker, the Party service and the clock.
type fixture struct {
	*testing.T
	clock       *clockwork.FakeClock
	broker      *testenv.Broker
	databaseURL string
	parties     *partyService
	// owner is the replica that newFixture started.
	owner *replica

	reader, edge, worker, operator *broker.Client
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixtureWithoutOwner(t)
	f.owner = f.startOwner()
	f.enrol(home)
	return f
}

func newFixtureWithoutOwner(t *testing.T) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{
		T:           t,
		clock:       clockwork.NewFakeClockAt(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)),
		broker:      testenv.NATS(t, "reader", "stranger"),
		databaseURL: testenv.Postgres(t),
	}
	f.reader, f.edge = f.broker.Client(t, "reader"), f.broker.Client(t, broker.EdgeCaller)
	f.worker, f.operator = f.broker.Client(t, broker.WorkerCaller), f.broker.Client(t, broker.OperatorCaller)
	f.parties = startPartyService(f)
	return f
}

// replica is one running owner.
type replica struct {
	runtime *service.Runtime
	stop    func()
}

func (f *fixture) startOwner() *replica {
	f.Helper()
	r := f.launchOwner()
	f.awaitReady(r)
	return r
}

func (f *fixture) launchOwner() *replica {
	config := owner.Config{
		Broker:          rpc.Broker{NATSURL: f.broker.URL, NATSPassword: settings.Secret(f.broker.Password(broker.OwnerCaller)), StreamReplicas: 1},
		DatabaseURL:     settings.Secret(f.databaseURL),
		FreshnessBudget: budget,
		Grants:          "reader=reader",
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	r := &replica{runtime: service.NewRuntime(f.log()), stop: func() { cancel(); <-done }}
	go func() {
		defer close(done)
		if err := owner.Run(ctx, config, r.runtime, f.clock); err != nil {
			f.Errorf("the owner stopped: %v", err)
		}
	}()
	f.Cleanup(r.stop)
	return r
}

func (f *fixture) awaitReady(r *replica) {
	f.Helper()
	f.await(func() bool { return r.runtime.Readiness(f.Context()) == nil })
}

func (f *fixture) log() *slog.Logger { return slog.New(slog.NewTextHandler(f.Output(), nil)) }

// await waits for something that a background job brings about.
func (f *fixture) await(condition func() bool) {
	f.Helper()
	deadline := time.After(patience)
	for tick := time.Tick(5 * time.Millisecond); !condition(); {
		select {
		case <-tick:
		case <-deadline:
			f.Fatal("the condition never came true")
		}
	}
}

func (f *fixture) serve(caller string, grants rpc.Grants, register func(*rpc.Server)) {
	f.Helper()
	server := rpc.NewServer(f.broker.Client(f, caller), grants, f.log(), nil)
	register(server)
	require.NoError(f, server.Start(f.Context()))
	f.Cleanup(server.Drain)
}

func (f *fixture) database() *pgx.Conn {
	f.Helper()
	conn, err := pgx.Connect(f.Context(), f.databaseURL)
	require.NoError(f, err)
	f.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func (f *fixture) exec(sql string, args ...any) {
	f.Helper()
	_, err := f.database().Exec(f.Context(), sql, args...)
	require.NoError(f, err)
}

// corrupt changes stored material while the owner is down. A running one goes on using the copy that it has verified.
func (f *fixture) corrupt(sql string) {
	f.Helper()
	f.owner.stop()
	f.exec(sql)
	f.owner = f.startOwner()
}

func (f *fixture) count(table string) (rows int) {
	f.Helper()
	conn := f.database()
	require.NoError(f, conn.QueryRow(f.Context(), "SELECT count(*) FROM "+table).Scan(&rows))
	require.NoError(f, conn.Close(f.Context()))
	return rows
}

func call[Req, Resp any](f *fixture, client *broker.Client, op broker.Operation[Req, Resp], request *Req) *Resp {
	f.Helper()
	response, err := op.Call(f.Context(), client, request)
	require.NoError(f, err)
	return response
}

// refusal gives the code with which a request fails.
func refusal[Req, Resp any](f *fixture, client *broker.Client, op broker.Operation[Req, Resp], request *Req) broker.Code {
	f.Helper()
	_, err := op.Call(f.Context(), client, request)
	require.Error(f, err)
	return broker.CodeOf(err)
}

// verdict is a check's reason, or else its error code.
func (f *fixture) verdict(projectID string, who *person, capability string) string {
	return f.verdictOn(&projectv1.CheckProjectCapabilityRequest{ProjectId: projectID, PartyId: who.partyID, Capability: capability})
}

func (f *fixture) verdictOn(request *projectv1.CheckProjectCapabilityRequest) string {
	response, err := projectv1.CheckProjectCapability.Call(f.Context(), f.reader, request)
	if err != nil {
		return string(broker.CodeOf(err))
	}
	if response.Allowed != (response.Reason == "granted") {
		f.Errorf("allowed is %v with the reason %s", response.Allowed, response.Reason)
	}
	return response.Reason
}

func (f *fixture) mayView(projectID string, who *person) string {
	return f.verdict(projectID, who, "project.view")
}

func (f *fixture) snapshot(projectID string) *projectv1.GetProjectIntegrationSnapshotResponse {
	f.Helper()
	return call(f, f.reader, projectv1.GetProjectIntegrationSnapshot, &projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: projectID})
}

func (f *fixture) record(projectID string) *projectv1.ProjectRecord {
	f.Helper()
	return call(f, f.operator, projectv1.ShowProject, &projectv1.ShowProjectRequest{ProjectId: projectID}).Record
}

func (f *fixture) enrol(source *projectv1.Source) *projectv1.EnrolSourceResponse {
	f.Helper()
	return call(f, f.operator, projectv1.EnrolSource, &projectv1.EnrolSourceRequest{Source: source})
}

func (f *fixture) close(projectID string) {
	f.Helper()
	call(f, f.operator, projectv1.CloseProject, &projectv1.CloseProjectRequest{ProjectId: projectID})
}

func (f *fixture) setWithdrawn(projectID string, withdrawn bool) {
	f.Helper()
	call(f, f.operator, projectv1.SetProjectWithdrawn, &projectv1.SetProjectWithdrawnRequest{ProjectId: projectID, Withdrawn: withdrawn})
}

// inBackground starts fn and gives a function that waits for its result.
func inBackground[T any](fn func() T) func() T {
	result := make(chan T, 1)
	go func() { result <- fn() }()
	return func() T { return <-result }
}
