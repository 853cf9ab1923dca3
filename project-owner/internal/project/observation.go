package project

import (
	"slices"
	"time"
)

const (
	// MaxSkew is how far a worker's clock may run ahead of the owner's.
	MaxSkew   = 5 * time.Second
	maxGrants = 2048
	maxName   = 2000
)

// Failure is why a read failed, in words that hold nothing of the provider's.
type Failure string

// The failures that the owner itself can find.
const (
	ForeignScope    Failure = "foreign_scope"
	TooManyMembers  Failure = "too_many_members"
	SourceMalformed Failure = "source_malformed"
	ClockSkew       Failure = "clock_skew"
	CommitError     Failure = "commit_error"
)

var reportedFailures = []Failure{
	"source_not_found", "source_denied", "source_error", "source_unstable", "party_error",
	SourceMalformed, ForeignScope, TooManyMembers,
}

// ParseFailure reads a failure that a worker reports.
func ParseFailure(name string) (Failure, error) {
	if !slices.Contains(reportedFailures, Failure(name)) {
		return "", Errorf(Invalid, "the failure must be one of %v", reportedFailures)
	}
	return Failure(name), nil
}

// Observation is what one complete read showed, with the grants as the provider listed them.
type Observation struct {
	ExternalID string
	Source     Source
	Name       string
	Removed    bool
	Grants     []Row
	ObservedAt time.Time
}

// Material gives what the observation means at now, or why it cannot be used.
func (o Observation) Material(now time.Time) (Material, Failure) {
	switch {
	case o.ObservedAt.After(now.Add(MaxSkew)):
		return Material{}, ClockSkew
	case len(o.Name) > maxName || !storable(o.Name):
		return Material{}, SourceMalformed
	case len(o.Grants) > maxGrants:
		return Material{}, TooManyMembers
	}

	material := Material{Name: o.Name, Lifecycle: Active, Source: o.Source, Rows: canonicalRows(o.Grants, now)}
	if o.Removed {
		material.Lifecycle = Removed
	}
	if len(material.Rows) > MaxRows {
		return Material{}, TooManyMembers
	}
	if material.check() != nil {
		return Material{}, SourceMalformed
	}
	return material, ""
}

// canonicalRows drops expired grants, sorts the rest, and merges duplicates into the one that lasts longest.
func canonicalRows(grants []Row, now time.Time) []Row {
	rows := make([]Row, 0, len(grants))
	for _, row := range grants {
		// PostgreSQL keeps microseconds.
		row.ExpiresAt = row.ExpiresAt.UTC().Truncate(time.Microsecond)
		if expiryOf(row.ExpiresAt).after(now) {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		if order := compareRows(a, b); order != 0 {
			return order
		}
		return expiryOf(b.ExpiresAt).compare(expiryOf(a.ExpiresAt))
	})
	return slices.CompactFunc(rows, func(a, b Row) bool {
		return compareRows(a, b) == 0 && a.Party == b.Party && a.Binding == b.Binding
	})
}
