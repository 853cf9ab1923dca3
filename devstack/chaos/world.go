package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/devstack/browser"
	"roster.internal/devstack/population"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
	"roster.internal/shared/rpc"
	"roster.internal/shared/settings"
)

const budget = 10 * time.Second

// Nobody is in two of these Projects.
var teams = stub.Seed{Projects: 15, Members: changing + 1, Managers: 1, Users: 15 * (changing + 1)}

// world is a replicated suite, with the people who use it and the record of what they were told.
type world struct {
	*stack.Stack
	*population.Population
	provider stub.Client
	// The worker's credential is used only to look receipts up.
	caller, operator, worker *broker.Client
	// sessions are the managers', by Project.
	sessions []*browser.Session

	history *history
	notices notices
	events  events
}

// inWorld starts a world on the programs in binDir, for as long as work takes. Its logs are kept if that fails.
func inWorld(ctx context.Context, binDir string, work func(*world) error) (err error) {
	dir, err := os.MkdirTemp("", "roster-chaos-")
	if err != nil {
		return err
	}
	defer func() {
		if err != nil && ctx.Err() == nil {
			err = errors.Join(err, errors.New("the logs are in "+dir))
		} else {
			os.RemoveAll(dir)
		}
	}()
	suite, err := stack.Start(ctx, stack.Options{
		Dir: dir, BinDir: binDir, NATSNodes: 3,
		Replicas: map[string]int{stack.Owner: 2, stack.Worker: 2, stack.Edge: 2, stack.Party: 2},
		Env:      map[string]string{"OWNER_FRESHNESS_BUDGET": budget.String()},
	})
	if err != nil {
		return err
	}
	defer suite.Stop()

	w := &world{Stack: suite, provider: stub.Client(suite.StubURL), history: newHistory()}
	for name, client := range map[string]**broker.Client{stack.DemoCaller: &w.caller, broker.OperatorCaller: &w.operator, broker.WorkerCaller: &w.worker} {
		// As a service would, so that it too leaves a frozen node.
		if *client, err = (rpc.Broker{NATSURL: suite.NATSURL, NATSPassword: settings.Secret(suite.Passwords[name])}).Connect(name, quiet); err != nil {
			return err
		}
		defer (*client).Close()
	}
	if err := w.populate(ctx); err != nil {
		return err
	}
	return work(w)
}

func (w *world) populate(ctx context.Context) (err error) {
	if w.Population, err = population.SignIn(ctx, w.Stack, teams); err != nil {
		return err
	}
	if err := w.Import(ctx, w.Stack); err != nil {
		return err
	}
	for project := range w.Projects {
		session, err := w.SignIn(ctx, w.Username(w.userIn(seat{project, manager})))
		if err != nil {
			return err
		}
		if err := session.AcceptPolicy(ctx); err != nil {
			return err
		}
		w.sessions = append(w.sessions, session)
		for place, t := range [places]truth{manager: yes, developer: yes, changing: yes, outsider: no} {
			w.history.declare(seat{project, place}, t)
		}
	}
	return nil
}

// userIn makes the outsider the next Project's manager.
func (w *world) userIn(s seat) int { return w.UserAt(s.project, s.place) }

func (w *world) partyIn(s seat) string { return w.PartyIDs[w.userIn(s)] }

// underLoad runs work while people ask questions and teams change.
func (w *world) underLoad(ctx context.Context, work func() error) error {
	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	for range askers {
		running.Go(func() { w.keepAsking(ctx) })
	}
	for project := range w.Projects {
		running.Go(func() { stop(w.keepChanging(ctx, project)) })
	}
	err := cmp.Or(work(), context.Cause(ctx))
	stop(nil)
	running.Wait()
	return err
}
