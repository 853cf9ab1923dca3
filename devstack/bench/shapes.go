package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

const stormChangesPerSecond = 25

var (
	largeTeams = stub.Seed{Projects: 200, Members: 256, Managers: 2, Users: 12_800, Offset: 2_000_000, UserOffset: 2_000_000}
	busyParty  = stub.Seed{Projects: 1000, Members: 1, Managers: 1, Users: 1, Offset: 3_000_000, UserOffset: 3_000_000}
)

func (b *bench) measureShapes(ctx context.Context) error {
	if err := b.prepareUsual(ctx); err != nil {
		return err
	}
	large, err := b.populate(ctx, largeTeams, b.importQuickly)
	if err != nil {
		return err
	}
	busy, err := b.populate(ctx, busyParty, b.importQuickly)
	if err != nil {
		return err
	}
	site, err := signIn(ctx, b.suite, large)
	if err != nil {
		return err
	}
	return cmp.Or(
		b.measure(ctx, "check_c64_hot_project", checks(b.usual, 64, func(random *rand.Rand) question { return askAbout(usual, 0, random) })),
		b.measure(ctx, "check_c64_json", checks(jsonRoster{b.usual}, 64, uniform(usual))),
		b.measure(ctx, "check_c64_256_members", checks(large, 64, uniform(largeTeams))),
		b.measure(ctx, "list_members_256", memberLists(large, largeTeams)),
		b.measure(ctx, "http_members_256", site.memberLists()),
		b.measure(ctx, "list_projects_1000", projectLists(busy, busyParty)),
		b.measureStorm(ctx),
	)
}

// jsonRoster asks as a client without Protobuf would.
type jsonRoster struct{ roster }

func (r jsonRoster) check(ctx context.Context, q question) (bool, error) {
	request := r.request(q)
	reply, err := r.client.Conn().RequestMsgWithContext(ctx, &nats.Msg{
		Subject: projectv1.CheckProjectCapability.Subject(stack.DemoCaller),
		Header:  nats.Header{broker.ContentTypeHeader: {broker.JSONContentType}},
		Data:    fmt.Appendf(nil, `{"project_id":"%s","party_id":"%s","capability":"%s"}`, request.ProjectId, request.PartyId, request.Capability),
	})
	if err != nil {
		return false, err
	}
	var answer struct{ Allowed *bool }
	if err := json.Unmarshal(reply.Data, &answer); err != nil || answer.Allowed == nil {
		return false, fmt.Errorf("no decision: %s", reply.Data)
	}
	return *answer.Allowed, nil
}

// measureStorm checks while someone whom nobody asks about joins and leaves Projects. A refusal as stale is counted;
// a wrong answer still ends the run.
func (b *bench) measureStorm(ctx context.Context) error {
	var refusals atomic.Int64
	strict := checks(b.usual, 64, uniform(usual))
	lenient := load{inFlight: strict.inFlight, do: func(ctx context.Context, random *rand.Rand) error {
		err := strict.do(ctx, random)
		if broker.CodeOf(err) == broker.StaleAuthority {
			refusals.Add(1)
			return nil
		}
		return err
	}}

	measured := make(chan struct{})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(measured)
		return b.measure(ctx, "check_c64_storm", lenient)
	})
	group.Go(func() error {
		pace := time.NewTicker(time.Second / stormChangesPerSecond)
		defer pace.Stop()
		change := func(project int, verb string) error {
			<-pace.C
			_, err := stub.Client(b.suite.StubURL).Post(ctx, "projects/"+usual.ExternalID(project)+"/"+verb, stub.Fields{"username": "visitor"})
			return err
		}
		// The visitor leaves a Project some seconds after joining it, so that the two changes need a read each.
		const stay = 2 * stormChangesPerSecond
		joined, left := 0, 0
		for joining := true; joining || left < joined; {
			select {
			case <-measured:
				joining = false
			default:
				if err := change(joined, "grant"); err != nil {
					return err
				}
				joined++
			}
			if joined-left > stay || !joining && left < joined {
				if err := change(left, "revoke"); err != nil {
					return err
				}
				left++
			}
		}
		return nil
	})
	err := group.Wait()
	b.report.note("storm/checks_refused_as_stale", float64(refusals.Load()))
	return err
}
