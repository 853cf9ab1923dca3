package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"roster.internal/devstack/longrun"
	"roster.internal/devstack/stack"
	"roster.internal/devstack/stub"
)

// longestPause is long enough for connections to be given up, and for deliveries to go to another worker.
const longestPause = 7 * time.Second

// fault breaks something, and returns once it has stopped doing so.
type fault struct {
	name   string
	inject func(ctx context.Context, w *world, random *rand.Rand) error
	// kills means that the time to recover from it is limited.
	kills bool
}

var (
	slowReads   = providerFault("delay the end of each read", 6*time.Second, stub.Fields{"kind": "delay", "delay": "600ms", "endpoint": "me"})
	cutAnswers  = providerFault("cut the provider's answers", 2*time.Second, stub.Fields{"kind": "cut"})
	longOutage  = providerFault("outlast the evidence with an outage", budget+2*time.Second, stub.Fields{"kind": "outage"})
	brokerCrash = fault{name: "kill two NATS nodes", inject: killQuorum}
)

func allFaults() []fault {
	faults := []fault{
		slowReads, cutAnswers, longOutage, brokerCrash,
		providerFault("delay the provider's answers", 2*time.Second, stub.Fields{"kind": "delay", "delay": "300ms"}),
		providerFault("corrupt the provider's answers", 2*time.Second, stub.Fields{"kind": "corrupt"}),
		providerFault("truncate the provider's teams", time.Second, stub.Fields{"kind": "truncated", "endpoint": "list_users"}),
		restart(stack.Postgres), kill(stack.Postgres), restart(stack.Valkey), kill(stack.Valkey),
	}
	for _, service := range []string{stack.Owner, stack.Worker, stack.Edge, stack.Party, stack.NATS} {
		faults = append(faults, kill(service), kill(service), pause(service))
	}
	return faults
}

func (w *world) anyReplica(service string, random *rand.Rand) *stack.Process {
	replicas := w.Processes(service)
	return replicas[random.IntN(len(replicas))]
}

func kill(service string) fault {
	return fault{name: "kill " + service, kills: true, inject: func(_ context.Context, w *world, random *rand.Rand) error {
		return w.anyReplica(service, random).Kill()
	}}
}

func killQuorum(_ context.Context, w *world, random *rand.Rand) error {
	nodes, order := w.Processes(stack.NATS), random.Perm(3)
	return errors.Join(nodes[order[0]].Kill(), nodes[order[1]].Kill())
}

func restart(service string) fault {
	return fault{name: "restart " + service, inject: func(ctx context.Context, w *world, _ *rand.Rand) error {
		return w.Process(service).Restart(ctx)
	}}
}

func pause(service string) fault {
	return fault{name: "pause " + service, inject: func(ctx context.Context, w *world, random *rand.Rand) error {
		process, share := w.anyReplica(service, random), random.Float64()
		return errors.Join(process.Pause(), longrun.Sleep(ctx, time.Duration(share*share*float64(longestPause))), process.Resume())
	}}
}

func providerFault(name string, lasts time.Duration, body stub.Fields) fault {
	return fault{name: name, inject: func(ctx context.Context, w *world, _ *rand.Rand) error {
		_, err := w.provider.Post(ctx, "faults", body)
		return errors.Join(err, longrun.Sleep(ctx, lasts), w.provider.ClearFaults(ctx))
	}}
}
