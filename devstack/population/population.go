// Package population fills a running suite with seeded Projects, the way real ones arrive: people sign in, and the
// worker reads their teams from the provider.
package population

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// FirstAuthVersion is that of a Party whose sessions have never been ended.
const FirstAuthVersion = 1

const parallelRequests = 16

// Population is a seed with Roster's ids for its users and Projects, by their numbers in the seed.
type Population struct {
	stub.Seed
	PartyIDs, ProjectIDs []string
}

// SignIn makes a Party of each of the seed's users.
func SignIn(ctx context.Context, suite *stack.Stack, seed stub.Seed) (*Population, error) {
	edge, err := suite.Connect(broker.EdgeCaller)
	if err != nil {
		return nil, err
	}
	defer edge.Close()
	p := &Population{Seed: seed, PartyIDs: make([]string, seed.Users)}
	return p, ForEach(ctx, seed.Users, func(ctx context.Context, user int) error {
		name := seed.Username(user)
		reply, err := partyv1.SignIn.Call(ctx, edge, &partyv1.SignInRequest{
			Issuer: suite.Issuer, Subject: name, Claims: map[string]string{"sub": name, "name": "Person " + name},
		})
		p.PartyIDs[user] = reply.GetParty().GetPartyId()
		return err
	})
}

// Import creates the Projects at the provider, and returns once Roster has read them all.
func (p *Population) Import(ctx context.Context, suite *stack.Stack) error {
	operator, err := suite.Connect(broker.OperatorCaller)
	if err != nil {
		return err
	}
	defer operator.Close()
	before, err := CountProjects(ctx, operator)
	if err != nil {
		return err
	}
	if _, err := stub.Client(suite.StubURL).Post(ctx, "seed", p.Seed); err != nil {
		return err
	}
	// Nothing announces a seed, so bring the next inventory forward.
	source := &projectv1.Source{Provider: "waldur", Instance: suite.Instance, Scope: stack.DemoCustomer}
	if _, err := projectv1.EnrolSource.Call(ctx, operator, &projectv1.EnrolSourceRequest{Source: source, AtStart: true}); err != nil {
		return err
	}
	for {
		now, err := CountProjects(ctx, operator)
		if err != nil {
			return err
		}
		missing := before.Read() + p.Projects - now.Read()
		if missing <= 0 {
			return p.Resolve(ctx, suite)
		}
		time.Sleep(100*time.Millisecond + min(time.Duration(missing)*time.Millisecond/10, 2*time.Second))
	}
}

// Resolve looks up the ids of Projects that have been imported.
func (p *Population) Resolve(ctx context.Context, suite *stack.Stack) error {
	reader, err := suite.Connect(stack.DemoCaller)
	if err != nil {
		return err
	}
	defer reader.Close()
	p.ProjectIDs = make([]string, p.Projects)
	return ForEach(ctx, p.Projects, func(ctx context.Context, project int) error {
		binding, err := projectv1.ResolveProjectProviderBinding.Call(ctx, reader, &projectv1.ResolveProjectProviderBindingRequest{
			Provider: "waldur", Instance: suite.Instance, ExternalId: p.ExternalID(project),
		})
		if p.ProjectIDs[project] = binding.GetProjectId(); err == nil && binding.GetProjectId() == "" {
			return fmt.Errorf("project %s has not been read", p.ExternalID(project))
		}
		return err
	})
}

// Counts are the numbers of Projects by state.
type Counts map[string]int

// CountProjects needs the operator's client.
func CountProjects(ctx context.Context, operator *broker.Client) (Counts, error) {
	status, err := projectv1.GetStatus.Call(ctx, operator, &projectv1.GetStatusRequest{Limit: 1})
	counts := Counts{}
	for _, source := range status.GetSources() {
		for state, count := range source.GetProjects() {
			counts[state] += int(count)
		}
	}
	return counts, err
}

// Read counts the active Projects that have material.
func (c Counts) Read() int { return c["ready"] + c["pending"] + c["expired"] }

// ForEach calls do for 0 to n-1, several at a time, until one fails.
func ForEach(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
