package project

import "time"

const (
	// MaxFailures is where the counter stops and probing begins.
	MaxFailures   = 8
	firstBackoff  = time.Second
	probeInterval = 5 * time.Minute
	// readSpacing collapses a burst of notices into a few reads.
	readSpacing = 200 * time.Millisecond
	// followUpDelay allows for a notice that was sent before the provider committed.
	followUpDelay = 5 * time.Second
)

// Priority orders due reads, lowest first.
type Priority int16

// The priorities.
const (
	// AfterNotice is a read that queries, or an operator, are waiting for.
	AfterNotice Priority = iota
	AfterBinding
	Routine
	// Import comes last, so that it never lets a known Project go stale.
	Import
)

// Work is the schedule of a Project's reads. A zero time means that no such read is owed.
type Work struct {
	Lease    Lease
	Priority Priority

	RequestedAt time.Time
	// Again means that a read was requested after the open claim was made, so that claim does not settle it.
	Again      bool
	FollowUpAt time.Time
	RenewalAt  time.Time
	// Moving means that another enrolled scope lists the Project. It is read even if its own source is withdrawn.
	Moving bool

	// While Failures is above zero, RetryAt alone decides the next read.
	Failures int
	Failure  Failure
	RetryAt  time.Time
}

// State is due, claimed, succeeded, retrying or probing.
func (w *Work) State(now time.Time) string {
	switch next := w.next(); {
	case w.Lease.live(now):
		return "claimed"
	case w.Failures >= MaxFailures:
		return "probing"
	case w.Failures > 0:
		return "retrying"
	case !w.RequestedAt.IsZero() || (!next.IsZero() && !next.After(now)):
		return "due"
	}
	return "succeeded"
}

func (w *Work) next() time.Time {
	next := earliest(w.RequestedAt, w.FollowUpAt, w.RenewalAt)
	switch {
	case w.Lease.open():
		return w.Lease.Until
	case w.Failures > 0:
		next = w.RetryAt
	}
	if spaced := w.Lease.ClaimedAt.Add(readSpacing); !next.IsZero() && next.Before(spaced) {
		return spaced
	}
	return next
}

func (w *Work) request(priority Priority, now time.Time) {
	w.RequestedAt = earliest(w.RequestedAt, now)
	w.Priority = min(w.Priority, priority)
	w.Again = w.Lease.open()
}

func (w *Work) succeed() {
	w.Failures, w.Failure, w.RetryAt = 0, "", time.Time{}
	if !w.Lease.ClaimedAt.Before(w.FollowUpAt) {
		w.FollowUpAt = time.Time{}
	}
	if !w.Again {
		w.RequestedAt, w.Priority, w.Moving = time.Time{}, Routine, false
	}
	w.Lease.end()
}

func (w *Work) fail(failure Failure, now time.Time) {
	w.Failures, w.Failure = min(w.Failures+1, MaxFailures), failure
	w.RetryAt = now.Add(firstBackoff << (w.Failures - 1))
	if w.Failures == MaxFailures {
		w.RetryAt = now.Add(probeInterval)
	}
	w.Priority, w.Moving = max(w.Priority, Routine), false
	w.Lease.end()
}
