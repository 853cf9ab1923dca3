package stack

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/localserver"
)

// Facts of provider-stub's demo data.
const (
	// DemoCustomer is enrolled whenever the stub is used, unless WALDUR_CUSTOMERS says otherwise.
	DemoCustomer = "c1000000000040008000000000000001"
	// DemoExternalID is the provider's id of the Project that DemoAdministrator administers.
	DemoExternalID    = "a1000000000040008000000000000001"
	DemoAdministrator = "alice"
)

var demoUsers = []struct{ username, name string }{
	{DemoAdministrator, "Alice Lindqvist"},
	{"bob", "Bob Okafor"},
	{"carol", "Carol Nguyen"},
	{"dave", "Dave Moreau"},
	{"erin", "Erin Castellanos"},
}

// mirrorPatience is how long a start waits for the demo's Projects.
const mirrorPatience = 20 * time.Second

func demoUserChoices() string {
	var choices []string
	for _, user := range demoUsers {
		choices = append(choices, user.username+"="+user.name)
	}
	return strings.Join(choices, ",")
}

func (s *Stack) hasDemoTeams() bool { return s.options.Demo && s.options.usesStub() }

// signInDemoUsers makes them Parties, once, so that teams show names from the
// start. Accepting the policy is left to each of them.
func (s *Stack) signInDemoUsers(ctx context.Context) error {
	if !s.hasDemoTeams() || !s.options.usesOwnIssuer() {
		return nil
	}
	for _, user := range demoUsers {
		if s.state.Parties[user.username] != "" {
			continue
		}
		session, err := s.SignIn(ctx, user.username)
		if err != nil {
			return err
		}
		s.state.Parties[user.username] = session.PartyID
	}
	s.Parties = s.state.Parties
	return s.state.save()
}

// awaitDemoProjects waits for a fresh copy. The teams are there to be played with,
// so a Project that somebody broke on purpose is worth a warning but not a refusal.
func (s *Stack) awaitDemoProjects(ctx context.Context) error {
	if !s.hasDemoTeams() {
		return nil
	}
	operator, err := s.Connect(broker.OperatorCaller)
	if err != nil {
		return err
	}
	defer operator.Close()

	patience, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	if err := localserver.Await(patience, "the demo Projects", func(ctx context.Context) error { return Mirrored(ctx, operator) }); err != nil && ctx.Err() == nil {
		s.options.Log.Warn("not every Project is fresh; rosterctl status says why", "error", err)
	}

	reader, err := s.Connect(DemoCaller)
	if err != nil {
		return err
	}
	defer reader.Close()
	binding, err := projectv1.ResolveProjectProviderBinding.Call(ctx, reader, &projectv1.ResolveProjectProviderBindingRequest{
		Provider: "waldur", Instance: s.Instance, ExternalId: DemoExternalID,
	})
	if err != nil {
		return fmt.Errorf("find the demo Project: %w", err)
	}
	s.DemoProject = binding.GetProjectId()
	return nil
}

// Mirrored returns nil if every source has been surveyed and no Project awaits a
// read. It needs the operator's client, and suits localserver.Await.
func Mirrored(ctx context.Context, operator *broker.Client) error {
	status, err := projectv1.GetStatus.Call(ctx, operator, &projectv1.GetStatusRequest{Limit: 1})
	if err != nil {
		return err
	}
	if len(status.GetSources()) == 0 {
		return errors.New("no source is enrolled")
	}
	for _, source := range status.GetSources() {
		if source.GetEnrolment().GetWithdrawn() {
			continue
		}
		if source.GetSurvey() == nil {
			return errors.New("a source has not been surveyed")
		}
		for _, state := range []string{"importing", "pending", "expired"} {
			if count := source.GetProjects()[state]; count > 0 {
				return fmt.Errorf("%d Projects are %s", count, state)
			}
		}
	}
	return nil
}
