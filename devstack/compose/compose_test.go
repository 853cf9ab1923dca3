//go:build compose

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/browser"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stacktest"
	"roster.internal/shared/localserver"
)

// compose runs under a project name of its own, so a developer's volumes are safe.
func compose(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("docker", append([]string{"compose", "--project-name", "roster-test"}, args...)...)
	cmd.Dir = stacktest.Checkout()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "docker compose %s\n%s%s", args, output, &stderr)
	return string(output)
}

func eventually(t *testing.T, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 100*time.Millisecond)
}

// signIn returns once the user's Projects include the demo's.
func signIn(t *testing.T, edge, username string) (session *browser.Session, projectID string) {
	t.Helper()
	session, err := browser.SignIn(t.Context(), edge, username)
	require.NoError(t, err)
	stacktest.HoldToContract(t, session)
	require.NoError(t, session.AcceptPolicy(t.Context()))
	eventually(t, func(t *assert.CollectT) {
		var page struct {
			Items []struct {
				ID   string `json:"project_id"`
				Name string
			}
		}
		require.NoError(t, session.Get(context.Background(), "/api/v1/me/projects", &page))
		for _, project := range page.Items {
			if project.Name == "Glacier models" {
				projectID = project.ID
			}
		}
		require.NotEmpty(t, projectID)
	})
	return session, projectID
}

func memberNames(t *testing.T, session *browser.Session, projectID string) (names []string) {
	t.Helper()
	var members struct {
		Items []struct {
			Name string `json:"asserted_name"`
		}
	}
	eventually(t, func(t *assert.CollectT) {
		require.NoError(t, session.Get(context.Background(), "/api/v1/projects/"+projectID+"/members", &members))
	})
	for _, member := range members.Items {
		names = append(names, member.Name)
	}
	return names
}

func TestTheComposeStack(t *testing.T) {
	for _, variable := range []string{"STACK_PORT", "ISSUER_PORT", "STUB_PORT", "NATS_PORT"} {
		port, err := localserver.FreePort()
		require.NoError(t, err)
		t.Setenv(variable, fmt.Sprint(port))
	}
	edge := "http://127.0.0.1:" + os.Getenv("STACK_PORT")
	compose(t, "down", "--volumes")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(compose(t, "logs", "--tail", "20"))
		}
		compose(t, "down", "--volumes")
	})

	t.Log("from sign-in to members")
	compose(t, "up", "--build", "--wait")
	alice, project := signIn(t, edge, "alice")
	require.Equal(t, []string{"Alice Lindqvist"}, memberNames(t, alice, project))

	t.Log("a service and the operator are answered")
	client, err := broker.Connect("nats://127.0.0.1:"+os.Getenv("NATS_PORT"), stack.DemoCaller, "insecure-demo-caller")
	require.NoError(t, err)
	defer client.Close()
	decision, err := projectv1.CheckProjectCapability.Call(t.Context(), client, &projectv1.CheckProjectCapabilityRequest{
		ProjectId: project, PartyId: alice.PartyID, Capability: "run.create",
	})
	require.NoError(t, err)
	require.True(t, decision.GetAllowed())
	require.Contains(t, compose(t, "run", "--rm", "rosterctl", "status", "--json"), stack.DemoCustomer)

	t.Log("nothing runs as root or is published beyond loopback")
	for _, service := range strings.Fields(compose(t, "ps", "--services")) {
		require.NotRegexp(t, `Uid:\s+0\s`, compose(t, "exec", "-T", service, "cat", "/proc/1/status"), service)
	}
	published := compose(t, "ps", "--format", "{{range .Publishers}}{{.URL}} {{end}}")
	require.Equal(t, []string{"127.0.0.1", "127.0.0.1", "127.0.0.1", "127.0.0.1"}, strings.Fields(published))

	t.Log("data and sessions survive down and up, here with two owners and two workers")
	compose(t, "down")
	compose(t, "up", "--wait", "--scale", "project-owner=2", "--scale", "source-worker=2")
	require.Len(t, strings.Fields(compose(t, "ps", "--quiet", "project-owner", "source-worker")), 4)
	_, bobsProject := signIn(t, edge, "bob")
	require.Equal(t, project, bobsProject)
	require.ElementsMatch(t, []string{"Alice Lindqvist", "Bob Okafor"}, memberNames(t, alice, project))

	t.Log("one setting turns the fixtures on")
	t.Setenv("API_PROJECT_READ_FIXTURES", "true")
	compose(t, "up", "--wait")
	synthetic := memberNames(t, alice, project)
	require.Len(t, synthetic, 2)
	require.NotContains(t, synthetic, "Alice Lindqvist")
}
