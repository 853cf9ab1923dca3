package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/eventsv1"
	"roster.internal/contracts/projectv1"
	"roster.internal/shared/localserver"
)

// events is the event stream in its own order, without repeats. It is safe for concurrent use.
type events struct {
	mu   sync.Mutex
	seen map[string]bool
	// By Project: the revisions of its ProjectChanged, and the authority revisions of its ProjectAuthorityChanged.
	material, authority map[string][]uint64
	// last is each Project's latest authority revision in an event of any kind.
	last       map[string]uint64
	violations []violation
}

// follow reads the stream as it grows, since it keeps only the latest events of each Project.
func (w *world) follow(ctx context.Context) (stop func(), _ error) {
	w.events.seen, w.events.last = map[string]bool{}, map[string]uint64{}
	w.events.material, w.events.authority = map[string][]uint64{}, map[string][]uint64{}
	js, err := jetstream.New(w.caller.Conn())
	if err != nil {
		return nil, err
	}
	consumer, err := js.OrderedConsumer(ctx, broker.EventStream, jetstream.OrderedConsumerConfig{})
	if err != nil {
		return nil, fmt.Errorf("follow the events: %w", err)
	}
	consuming, err := consumer.Consume(w.events.add, jetstream.PullExpiry(2*time.Second))
	if err != nil {
		return nil, err
	}
	return consuming.Stop, nil
}

func (e *events) add(message jetstream.Msg) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var event eventsv1.Event = &eventsv1.ProjectAccessChanged{}
	switch strings.Split(message.Subject(), ".")[3] {
	case "ProjectChanged":
		event = &eventsv1.ProjectChanged{}
	case "ProjectAuthorityChanged":
		event = &eventsv1.ProjectAuthorityChanged{}
	}
	if err := proto.Unmarshal(message.Data(), event); err != nil {
		e.violations = append(e.violations, violation{brokenEvents, err.Error()})
		return
	}
	envelope := event.GetEnvelope()
	if e.seen[envelope.GetEventId()] {
		return
	}
	project, revision := envelope.GetProjectId(), envelope.GetAuthorityRevision()
	if revision < e.last[project] {
		e.violations = append(e.violations, violation{brokenEvents, fmt.Sprintf("%s: %d came after %d", message.Subject(), revision, e.last[project])})
	}
	e.seen[envelope.GetEventId()], e.last[project] = true, revision
	switch event.(type) {
	case *eventsv1.ProjectChanged:
		e.material[project] = append(e.material[project], envelope.GetRevision())
	case *eventsv1.ProjectAuthorityChanged:
		e.authority[project] = append(e.authority[project], revision)
	}
}

// checkEvents holds each Project's events to the owner's snapshot.
func (w *world) checkEvents(ctx context.Context) (violations []violation, _ error) {
	patience, cancel := context.WithTimeout(ctx, recoveryLimit)
	defer cancel()
	for _, id := range w.ProjectIDs {
		snapshot, err := projectv1.GetProjectIntegrationSnapshot.Call(ctx, w.caller, &projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: id})
		if err != nil {
			return nil, err
		}
		if err := localserver.Await(patience, "the events of "+id, func(context.Context) error { return w.events.reach(snapshot) }); err != nil {
			violations = append(violations, violation{brokenEvents, err.Error()})
		}
	}
	w.events.mu.Lock()
	defer w.events.mu.Unlock()
	return append(violations, w.events.violations...), nil
}

func (e *events) reach(snapshot *projectv1.GetProjectIntegrationSnapshotResponse) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	id := snapshot.GetProject().GetProjectId()
	if err := complete(e.material[id], snapshot.GetProject().GetRevision()); err != nil {
		return err
	}
	return complete(e.authority[id], snapshot.GetAuthority().GetAuthorityRevision())
}

func (e *events) count() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.seen)
}

// complete fails unless the revisions count up from 1, at least as far as latest.
func complete(revisions []uint64, latest uint64) error {
	for i, revision := range revisions {
		if revision != uint64(i+1) {
			return fmt.Errorf("revision %d came after %d", revision, i)
		}
	}
	if uint64(len(revisions)) < latest {
		return fmt.Errorf("they end at revision %d of %d", len(revisions), latest)
	}
	return nil
}
