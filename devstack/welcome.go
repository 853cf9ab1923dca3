package main

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"text/template"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
)

const natsWithoutInstalling = "go run github.com/nats-io/natscli/nats@v0.5.0"

// Each example is one line that needs nothing from the shell it is pasted into.
var welcomeText = template.Must(template.New("welcome").Funcs(template.FuncMap{"word": stack.ShellWord}).Parse(`
Roster is ready. Ctrl-C stops it.

  Web page      {{.EdgeURL}}{{if .Parties}}  (sign in as alice, bob, carol, dave or erin){{end}}
{{- if .StubURL}}
  Change teams  {{.StubURL}}  (a stand-in for Waldur)
{{- end}}
  Data and logs {{.Dir}}
{{if .HasDemo}}
Sign in as {{.User}}, accept the policy and read a Project's members:

  curl -fsSL -c {{word .Cookies}} -o /dev/null {{word (print .EdgeURL "/auth/login?login_hint=" .User)}}
  curl -fsS -b {{word .Cookies}} -H {{word (print "Origin: " .EdgeURL)}} -H 'Content-Type: application/json' -d {{word (printf "{\"version\":%q}" .PolicyVersion)}} {{.EdgeURL}}/api/v1/me/policy-acceptance
  curl -fsS -b {{word .Cookies}} {{.EdgeURL}}/api/v1/projects/{{.DemoProject}}/members

Ask, as another service would, whether {{.User}} may start a run there:

  {{.NATS}} {{.CheckSubject}} '{"project_id":"{{.DemoProject}}","party_id":"{{index .Parties .User}}","capability":"run.create"}'
{{else}}
Read the HTTP contract:

  curl -fsS {{.EdgeURL}}/openapi.yaml

List the Projects mirrored so far, as another service would:

  {{.NATS}} {{.DirectorySubject}} '{}'
{{end}}
See how fresh everything is:

  (set -a; . {{word .EnvFile}}; {{word .Rosterctl}} status)

`))

// welcome says where to go and what to try.
func welcome(ctx context.Context, out io.Writer, suite *stack.Stack, binDir string) error {
	policyVersion, err := policyVersion(ctx, suite)
	if err != nil {
		return err
	}
	return welcomeText.Execute(out, struct {
		*stack.Stack
		HasDemo                                 bool
		User, PolicyVersion, Cookies, Rosterctl string
		NATS, CheckSubject, DirectorySubject    string
	}{
		Stack:            suite,
		HasDemo:          suite.DemoProject != "" && len(suite.Parties) > 0,
		User:             stack.DemoAdministrator,
		PolicyVersion:    policyVersion,
		Cookies:          filepath.Join(suite.Dir, "cookies"),
		Rosterctl:        filepath.Join(binDir, "rosterctl"),
		NATS:             natsRequest(suite),
		CheckSubject:     projectv1.CheckProjectCapability.Subject(stack.DemoCaller),
		DirectorySubject: projectv1.GetProjects.Subject(stack.DemoCaller),
	})
}

func policyVersion(ctx context.Context, suite *stack.Stack) (string, error) {
	if len(suite.Parties) == 0 {
		return "", nil
	}
	edge, err := suite.Connect(broker.EdgeCaller)
	if err != nil {
		return "", err
	}
	defer edge.Close()
	reply, err := partyv1.GetParties.Call(ctx, edge, &partyv1.GetPartiesRequest{
		PartyIds: []string{suite.Parties[stack.DemoAdministrator]}, WithPolicy: true,
	})
	if err != nil {
		return "", fmt.Errorf("read the policy: %w", err)
	}
	return reply.GetPolicy().GetVersion(), nil
}

// natsRequest is a command up to its subject. It reads the password from the env
// file, which keeps it out of terminals and captured output.
func natsRequest(suite *stack.Stack) string {
	program := "nats"
	if _, err := exec.LookPath(program); err != nil {
		if _, err := exec.LookPath("go"); err == nil {
			program = natsWithoutInstalling
		}
	}
	return fmt.Sprintf(`%s -s %s --user %s --password "$(sed -n s/^NATS_PASSWORD=//p %s)" --inbox-prefix %s request -H Content-Type:application/json`,
		program, suite.NATSURL, stack.DemoCaller, stack.ShellWord(suite.EnvFile()), broker.InboxPrefix(stack.DemoCaller))
}
