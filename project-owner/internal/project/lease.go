package project

import (
	"time"

	"github.com/google/uuid"
)

const (
	// LeaseTime is how long a worker can be silent before its work goes to another.
	LeaseTime = 10 * time.Second
	// maxClaimTime ends the claim of a worker that is alive but stuck. No evidence lasts longer.
	maxClaimTime = MaxBudget
)

// Claim is a worker's right to make one read, of a Project or of a whole source.
type Claim struct {
	Token      Token
	Source     Source
	Generation Generation
	Sequence   Sequence

	// The rest is zero in a claim on a source.
	Project          ID
	ExternalID       string
	ExpectedRevision Revision
	Urgent           bool
}

// Lease is the owner's side of the latest claim.
type Lease struct {
	// Token is zero once the claim has ended or been superseded.
	Token Token
	// Sequence is the place of the latest claim, or of whatever has since made it out of date.
	Sequence  Sequence
	ClaimedAt time.Time
	Until     time.Time
}

func newLease(sequence Sequence, now time.Time) Lease {
	return Lease{Token: Token(uuid.New()), Sequence: sequence, ClaimedAt: now, Until: now.Add(LeaseTime)}
}

func (l *Lease) open() bool { return l.Token != Token{} }

func (l *Lease) live(now time.Time) bool { return l.open() && now.Before(l.Until) }

func (l *Lease) admits(claim Claim, now time.Time) bool {
	return l.live(now) && claim.Token == l.Token && claim.Sequence == l.Sequence
}

// Extend gives an admitted claim a new lease time.
func (l *Lease) Extend(now time.Time) {
	l.Until = earliest(now.Add(LeaseTime), l.ClaimedAt.Add(maxClaimTime))
}

func (l *Lease) end() { l.Token, l.Until = Token{}, time.Time{} }

// supersede fences every read, sweeps included, that was claimed before sequence.
func (l *Lease) supersede(sequence Sequence) {
	l.end()
	l.Sequence = sequence
}

// earliest ignores zero times.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, at := range times {
		if !at.IsZero() && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}
