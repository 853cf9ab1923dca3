package follower

import (
	"time"

	"google.golang.org/protobuf/proto"

	"roster.internal/contracts/eventsv1"
	"roster.internal/contracts/projectv1"
)

const (
	retryDelay = time.Second
	// auditInterval bounds how long a lost event goes unnoticed where no evidence is about to run out.
	auditInterval = 5 * time.Minute

	ready, expired = "ready", "expired"
)

// entry is one Project. Its view and authority are nil until it has been read, and are replaced but never changed.
type entry struct {
	view      *projectv1.ProjectView
	authority *projectv1.Authority
	// announced is a view whose ProjectAuthorityChanged is still to come.
	announced *eventsv1.ProjectChanged
	// behind means that the owner is known to have moved on.
	behind bool
	// readAt is when to read the snapshot, unless an event comes first.
	readAt time.Time
	// queued means that it is among the ledger's doubts.
	queued bool
	// reported is what OnChange last heard of.
	reported outline
}

// outline is what makes a change worth reporting.
type outline struct {
	revision         uint64
	fingerprint      string
	status           string
	withdrawn, stale bool
}

func (e *entry) status(now time.Time) string {
	if e.authority.GetStatus() == ready && !now.Before(e.validUntil()) {
		return expired
	}
	return e.authority.GetStatus()
}

func (e *entry) validUntil() time.Time { return e.authority.GetEvidence().GetValidUntil().AsTime() }

func (e *entry) stale(now time.Time) bool { return e.behind || e.status(now) != ready }

func (e *entry) outline(now time.Time) outline {
	if e.view == nil {
		return outline{}
	}
	return outline{e.view.GetRevision(), e.authority.GetEvidence().GetFingerprint(), e.status(now), e.authority.GetWithdrawn(), e.stale(now)}
}

func (e *entry) project(now time.Time) Project {
	authority := proto.CloneOf(e.authority)
	authority.Status = e.status(now)
	return Project{View: proto.CloneOf(e.view), Authority: authority, Stale: e.stale(now)}
}

func (e *entry) set(view *projectv1.ProjectView, authority *projectv1.Authority, now time.Time) {
	e.view, e.authority, e.announced, e.behind = view, authority, nil, false
	e.readAt = now.Add(auditInterval)
	if e.status(now) == ready {
		// A healthy Project is renewed before this. If no renewal is heard of, its event may have been lost.
		e.readAt = e.validUntil()
	}
}

// apply takes the event if it is the very next step, and otherwise reports that only a snapshot will do.
// An older event may be a duplicate, but it may also come from a restored database.
func (e *entry) apply(event eventsv1.Event, now time.Time) (applied bool) {
	envelope, held := event.GetEnvelope(), e.authority.GetAuthorityRevision()
	if !e.behind && envelope.GetAuthorityRevision() == held+1 {
		switch event := event.(type) {
		case *eventsv1.ProjectChanged:
			e.announced, e.readAt = event, now.Add(retryDelay)
			return true
		case *eventsv1.ProjectAuthorityChanged:
			view := e.view
			if e.announced != nil {
				view = e.announced.GetProject()
			}
			if view != nil && view.GetRevision() == envelope.GetRevision() && event.GetAuthority() != nil {
				e.set(view, event.GetAuthority(), now)
				return true
			}
		}
	}
	e.behind = e.behind || envelope.GetAuthorityRevision() > held
	return false
}
