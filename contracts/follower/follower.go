// Package follower keeps a copy of every Project's public view, for provisioning and display.
//
// It never authorises. It does not see a Party's suspension or a revoked binding, and it lags behind the owner:
// to decide whether somebody may act, call CheckProjectCapability.
//
// Its caller must be an event reader that is granted GetProjects and GetProjectIntegrationSnapshot.
package follower

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/projectv1"
)

const (
	eventSubjects = broker.EventPrefix + ".>"
	// eventBuffer is how many events may wait. Any more are dropped, and every Project is then read again.
	eventBuffer   = 1 << 16
	readsAtOnce   = 8
	directoryPage = 1000
)

// Options may all be left unset.
type Options struct {
	// Now is the clock by which evidence expires. The default is time.Now.
	Now func() time.Time
	// OnChange hears of a Project that has appeared, changed, gone stale, become fresh or vanished, but not of mere
	// renewals. It may call Get. The follower waits for it.
	OnChange func(projectID string)
	// OnError hears of failed requests, which are tried again.
	OnError func(error)
}

// Follower is the copy. Its methods are safe for concurrent use.
type Follower struct {
	client  *broker.Client
	options Options
	ledger  *ledger
}

// New makes a Follower, which knows nothing until it runs.
func New(client *broker.Client, options Options) *Follower {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.OnChange == nil {
		options.OnChange = func(string) {}
	}
	if options.OnError == nil {
		options.OnError = func(error) {}
	}
	return &Follower{client: client, options: options, ledger: newLedger()}
}

// Project is one Project as last heard of. It is the caller's to keep.
type Project struct {
	View *projectv1.ProjectView
	// Authority has its status evaluated now, so ready turns into expired at valid_until.
	Authority *projectv1.Authority
	// Stale means that the status is not ready, or that a missed change has yet to be repaired.
	Stale bool
}

// Get gives a Project. The error is not_found for one that the owner does not have, and unavailable while the
// follower cannot tell.
func (f *Follower) Get(projectID string) (Project, error) {
	return f.ledger.get(projectID, f.options.Now())
}

// IDs lists the Projects in order. The error is unavailable until the owner's directory has been read.
func (f *Follower) IDs() ([]string, error) { return f.ledger.ids() }

// Run follows until ctx ends, and then returns nil. It outlasts outages of the broker and the owner, and fails only
// if it cannot subscribe, lacks a right, or its client is closed. Call it once.
func (f *Follower) Run(ctx context.Context) error {
	conn := f.client.Conn()
	events := make(chan *nats.Msg, eventBuffer)
	// Subscribe before reading, or a change between the two would be in neither.
	subscription, err := conn.ChanSubscribe(eventSubjects, events)
	if err != nil {
		return fmt.Errorf("subscribe to the events: %w", err)
	}
	defer func() { _ = subscription.Unsubscribe() }() // Fails only on a closed connection.
	losses := conn.Stats().Reconnects
	if err := confirmSubscription(conn); err != nil {
		return err
	}

	ticker := time.NewTicker(retryDelay)
	defer ticker.Stop()
	for resting := false; ctx.Err() == nil; {
		for range len(events) {
			f.hear(<-events)
		}
		if !resting {
			progress, err := f.catchUp(ctx)
			if broker.CodeOf(err) == broker.Forbidden {
				return err
			} else if err != nil && ctx.Err() == nil {
				f.options.OnError(err)
			}
			resting = err != nil && !progress
		}
		for _, id := range f.ledger.takeChanges(f.options.Now()) {
			f.options.OnChange(id)
		}

		var busy <-chan struct{}
		if !resting && f.ledger.hasWork() {
			busy = atOnce
		}
		select {
		case <-ctx.Done():
		case <-busy:
		case event := <-events:
			f.hear(event)
		case <-ticker.C:
			dropped, err := subscription.Dropped()
			if err != nil {
				return fmt.Errorf("follow the events: %w", err)
			}
			// The last event of a Project leaves no gap behind when it is lost.
			if total := conn.Stats().Reconnects + uint64(dropped); total != losses {
				losses = total
				f.ledger.doubtAll()
			}
			f.ledger.tick(f.options.Now())
			resting = false
		}
	}
	return nil
}

var atOnce = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// confirmSubscription is needed because the broker refuses a subscription only by an asynchronous error.
func confirmSubscription(conn *nats.Conn) error {
	if err := conn.FlushTimeout(broker.DefaultTimeout); err != nil {
		return fmt.Errorf("subscribe to the events: %w", err)
	}
	if err := conn.LastError(); errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), eventSubjects) {
		return broker.Errorf(broker.Forbidden, "this broker user is not an event reader")
	}
	return nil
}

func (f *Follower) hear(event *nats.Msg) { f.ledger.hear(event.Subject, event.Data, f.options.Now()) }

// catchUp does a little of the reading that is owed, so that events are not kept waiting. No event is applied
// meanwhile, so a snapshot is newer than all that the ledger holds, even if a restore has lowered its revision.
func (f *Follower) catchUp(ctx context.Context) (progress bool, err error) {
	if f.ledger.needsDirectory() {
		ids, err := f.readDirectory(ctx)
		if err != nil {
			return false, fmt.Errorf("list the Projects: %w", err)
		}
		f.ledger.setDirectory(ids, f.options.Now())
	}

	ids := f.ledger.takeDoubts(readsAtOnce)
	failures := make([]error, len(ids))
	var reads sync.WaitGroup
	for i, id := range ids {
		reads.Go(func() { failures[i] = f.readProject(ctx, id) })
	}
	reads.Wait()
	for _, failure := range failures {
		progress, err = progress || failure == nil, cmp.Or(err, failure)
	}
	return progress, err
}

func (f *Follower) readProject(ctx context.Context, id string) error {
	snapshot, err := projectv1.GetProjectIntegrationSnapshot.Call(ctx, f.client, &projectv1.GetProjectIntegrationSnapshotRequest{ProjectId: id})
	switch {
	case broker.CodeOf(err) == broker.NotFound:
		f.ledger.forget(id)
		return nil
	case err == nil && (snapshot.GetProject().GetProjectId() != id || snapshot.GetAuthority() == nil):
		err = broker.Errorf(broker.Unavailable, "the owner's snapshot is incomplete")
	case err == nil:
		f.ledger.setSnapshot(snapshot, f.options.Now())
		return nil
	}
	return fmt.Errorf("read Project %s: %w", id, err)
}

func (f *Follower) readDirectory(ctx context.Context) (ids []string, err error) {
	for request := (&projectv1.GetProjectsRequest{Limit: directoryPage}); ; {
		page, err := projectv1.GetProjects.Call(ctx, f.client, request)
		if err != nil {
			return nil, err
		}
		for _, item := range page.GetItems() {
			ids = append(ids, item.GetProjectId())
		}
		if request.Cursor = page.GetNextCursor(); request.Cursor == "" {
			return ids, nil
		}
	}
}
