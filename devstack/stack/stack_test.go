package stack_test

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/shared/localserver"
)

// requireYes waits for the suite to say that alice may manage her Project.
func requireYes(t *testing.T, suite *stack.Stack, caller string) {
	t.Helper()
	client, err := suite.Connect(caller)
	require.NoError(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var decision *projectv1.CheckProjectCapabilityResponse
	require.NoError(t, localserver.Await(ctx, "an answer", func(ctx context.Context) (err error) {
		decision, err = projectv1.CheckProjectCapability.Call(ctx, client, &projectv1.CheckProjectCapabilityRequest{
			ProjectId: suite.DemoProject, PartyId: suite.Parties["alice"], Capability: "project.access.manage",
		})
		return err
	}))
	require.True(t, decision.GetAllowed(), decision.GetReason())
}

// occupy listens where a URL points.
func occupy(t *testing.T, address string) net.Listener {
	t.Helper()
	parsed, err := url.Parse(address)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", parsed.Host)
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestARestartKeepsDataAndCopesWithTakenPorts(t *testing.T) {
	options := stack.Options{Dir: t.TempDir(), BinDir: stacktest.BinDir(t), Demo: true}
	first := stacktest.Start(t, options)
	alice, err := first.SignIn(t.Context(), "alice")
	require.NoError(t, err)
	stacktest.HoldToContract(t, alice)
	members := "/api/v1/projects/" + first.DemoProject + "/members"
	require.ErrorContains(t, alice.Get(t.Context(), members, nil), "policy_acceptance_required")
	require.NoError(t, alice.AcceptPolicy(t.Context()))
	first.Stop()

	squatter := occupy(t, first.Issuer)
	_, err = stack.Start(t.Context(), options)
	require.ErrorContains(t, err, "part of each user's identity")
	squatter.Close()

	occupy(t, first.AdminDatabaseURL)
	second := stacktest.Start(t, options)
	require.NotEqual(t, first.AdminDatabaseURL, second.AdminDatabaseURL)
	require.Equal(t, first.NATSURL, second.NATSURL)
	require.Equal(t, first.Passwords, second.Passwords)
	require.Equal(t, first.DemoProject, second.DemoProject)
	require.NoError(t, alice.Get(t.Context(), members, nil), "the session and the acceptance are kept")
}

func TestEveryProcessOfAReplicatedSuiteComesBack(t *testing.T) {
	suite := stacktest.Start(t, stack.Options{
		Demo: true, NATSNodes: 3,
		Replicas: map[string]int{stack.Owner: 2, stack.Worker: 2, stack.Party: 2, stack.Edge: 2},
	})
	require.Len(t, suite.Processes(), 14)

	reader, err := suite.Connect(stack.DemoCaller)
	require.NoError(t, err)
	defer reader.Close()
	js, err := jetstream.New(reader.Conn())
	require.NoError(t, err)
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		events, err := js.Stream(context.Background(), broker.EventStream)
		require.NoError(t, err)
		require.Equal(t, 3, events.CachedInfo().Config.Replicas)
	}, time.Minute, 50*time.Millisecond)

	killed := map[string]int{}
	for _, process := range suite.Processes() {
		killed[process.Name] = process.Pid()
		require.NoError(t, process.Kill())
	}
	require.NoError(t, suite.WaitReady(t.Context()))
	for _, process := range suite.Processes() {
		require.NotEqual(t, killed[process.Name], process.Pid(), process.Name)
		pidFile, err := os.ReadFile(filepath.Join(suite.Dir, process.Name+".pid"))
		require.NoError(t, err)
		require.Equal(t, fmt.Sprintln(process.Pid()), string(pidFile))
	}
	requireYes(t, suite, stack.DemoCaller)

	owner := suite.Process(stack.Owner)
	require.NoError(t, owner.Pause())
	owner.Stop()
	require.Zero(t, owner.Pid())
	requireYes(t, suite, stack.DemoCaller)
	require.NoError(t, owner.Start(t.Context()))
}

func TestCallersAndServicesGetOnlyWhatIsTheirs(t *testing.T) {
	suite := stacktest.Start(t, stack.Options{Demo: true, Callers: []string{"billing"}, Env: map[string]string{
		"OWNER_GRANTS": "billing=CheckProjectCapability",
		// As in a shell that has read another stack's env file.
		"NATS_USER": "demo", "NATS_PASSWORD": "stale",
	}})
	requireYes(t, suite, "billing")
	requireYes(t, suite, stack.DemoCaller)

	billing, err := suite.Connect("billing")
	require.NoError(t, err)
	defer billing.Close()
	_, err = projectv1.GetProjects.Call(t.Context(), billing, &projectv1.GetProjectsRequest{})
	require.Equal(t, broker.Forbidden, broker.CodeOf(err))

	trespass, err := pgx.ParseConfig(suite.PartyDatabaseURL)
	require.NoError(t, err)
	trespass.Database = "project_owner_demo"
	_, err = pgx.ConnectConfig(t.Context(), trespass)
	require.ErrorContains(t, err, "permission denied")
}

func TestAnOutsideWaldurThatIsDownDoesNotHoldUpTheStart(t *testing.T) {
	port, err := localserver.FreePort()
	require.NoError(t, err)
	suite := stacktest.Start(t, stack.Options{Demo: true, Env: map[string]string{
		"WALDUR_URL": "http://" + localserver.Addr(port) + "/", "WALDUR_TOKEN": "a-token", "WALDUR_CUSTOMERS": stack.DemoCustomer,
	}})
	require.Equal(t, "127.0.0.1", suite.Instance)
	require.Nil(t, suite.Process(stack.Provider))
}

func TestBadOptionsAreNamedAndNothingIsWritten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "stack")
	_, err := stack.Start(t.Context(), stack.Options{
		Dir: dir, BinDir: t.TempDir(), Port: 70000, NATSNodes: 2,
		Callers:  []string{"a.b", "rosterctl"},
		Replicas: map[string]int{stack.Postgres: 2},
		Env:      map[string]string{"WALDUR_TOKEN": "x", "OIDC_ISSUER": "aai.example.org"},
	})
	for _, want := range []string{"STACK_PORT", "not 2", `"a.b"`, `"rosterctl"`, `replicas of "postgres"`, "WALDUR_URL: required", "OIDC_ISSUER: must be a URL", "make build"} {
		require.ErrorContains(t, err, want)
	}
	require.NoDirExists(t, dir)
}
