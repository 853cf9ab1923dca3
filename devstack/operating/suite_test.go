// Package operating_test uses the running suite as its operators and its followers do.
package operating_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/devstack/stub"
)

const (
	// patience bounds every wait for something that should take a few seconds at most.
	patience = time.Minute
	glacier  = stack.DemoExternalID
)

// suite is a running stack with the demo's teams.
type suite struct {
	*stack.Stack
	reader *broker.Client
}

// startSuite also makes the test parallel: these tests mostly wait.
func startSuite(t *testing.T, env map[string]string) *suite {
	t.Helper()
	t.Parallel()
	s := &suite{Stack: stacktest.Start(t, stack.Options{Demo: true, Env: env})}
	s.reader = s.connect(t, stack.DemoCaller)
	return s
}

func (s *suite) connect(t *testing.T, caller string) *broker.Client {
	t.Helper()
	client, err := s.Connect(caller)
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return client
}

func eventually(t *testing.T, holds func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, holds, patience, 50*time.Millisecond)
}

// change makes a change in provider-stub.
func (s *suite) change(t *testing.T, path string, fields stub.Fields) stub.Reply {
	t.Helper()
	reply, err := stub.Client(s.StubURL).Post(t.Context(), path, fields)
	require.NoError(t, err)
	return reply
}

func (s *suite) clearFaults(t *testing.T) {
	t.Helper()
	require.NoError(t, stub.Client(s.StubURL).ClearFaults(t.Context()))
}

// project has the provider's id and Roster's.
type project struct{ external, id string }

func (p project) path(change string) string { return "projects/" + p.external + "/" + change }

func (s *suite) glacier() project { return project{glacier, s.DemoProject} }

// addProject makes a Project that alice manages, and waits for it to be mirrored.
func (s *suite) addProject(t *testing.T, name string) project {
	t.Helper()
	p := project{external: s.change(t, "projects", stub.Fields{"name": name}).UUID}
	s.change(t, p.path("grant"), stub.Fields{"username": "alice", "role": stub.Manager})
	eventually(t, func(c *assert.CollectT) {
		binding, err := projectv1.ResolveProjectProviderBinding.Call(t.Context(), s.reader, &projectv1.ResolveProjectProviderBindingRequest{
			Provider: "waldur", Instance: s.Instance, ExternalId: p.external,
		})
		require.NoError(c, err)
		p.id = binding.GetProjectId()
		require.Equal(c, "granted", s.verdict(t.Context(), p, "alice"))
	})
	return p
}

// verdict is the reason of a demo user's project.view check, or else its error code.
func (s *suite) verdict(ctx context.Context, p project, username string) string {
	answer, err := projectv1.CheckProjectCapability.Call(ctx, s.reader, &projectv1.CheckProjectCapabilityRequest{
		ProjectId: p.id, PartyId: s.Parties[username], Capability: "project.view",
	})
	if err != nil {
		return fmt.Sprint(broker.CodeOf(err))
	}
	return answer.GetReason()
}

func (s *suite) awaitVerdict(t *testing.T, p project, username, want string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) { require.Equal(c, want, s.verdict(t.Context(), p, username)) })
}
