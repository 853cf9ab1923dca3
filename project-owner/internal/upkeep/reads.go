package upkeep

import (
	"context"
	"errors"
	"slices"
	"time"

	"roster.internal/project-owner/internal/project"
)

// Assignment is work for one worker.
type Assignment struct {
	Claims []project.Claim
	// EnrolledScopes are those that a Project may have moved to.
	EnrolledScopes []string
}

// ClaimReads hands out up to limit due reads.
func (s *Service) ClaimReads(ctx context.Context, instance project.Instance, limit int, urgentOnly bool) (Assignment, error) {
	upTo := project.Import
	if urgentOnly {
		upTo = project.Routine - 1
	}
	return transact(ctx, s, func(tx Tx, now time.Time) (assignment Assignment, err error) {
		due, err := tx.LockDue(ctx, instance, upTo, limit, now)
		if err != nil || len(due) == 0 {
			return assignment, err
		}
		if assignment.EnrolledScopes, err = tx.EnrolledScopes(ctx, instance); err != nil {
			return assignment, err
		}
		err = changeAll(ctx, tx, due, func(p *project.Project, sequence project.Sequence) {
			assignment.Claims = append(assignment.Claims, p.Claim(sequence, now))
		})
		return assignment, err
	})
}

// Extend renews the leases of the claims, and gives those that are lost.
func (s *Service) Extend(ctx context.Context, claims []project.Claim) (lost []project.Claim, err error) {
	for _, claim := range claims {
		// One transaction each: holding one lock while waiting for another could stall a notice.
		held, err := transact(ctx, s, func(tx Tx, now time.Time) (bool, error) {
			if claim.Project == (project.ID{}) {
				return extendSurvey(ctx, tx, claim, now)
			}
			return extendRead(ctx, tx, claim, now)
		})
		if err != nil {
			return nil, err
		}
		if !held {
			lost = append(lost, claim)
		}
	}
	return lost, nil
}

func extendRead(ctx context.Context, tx Tx, claim project.Claim, now time.Time) (bool, error) {
	projects, err := tx.Lock(ctx, claim.Project)
	if err != nil || !slices.ContainsFunc(projects, func(p *project.Project) bool { return p.Admits(claim, now) }) {
		return false, err
	}
	projects[0].Work.Lease.Extend(now)
	return true, tx.Save(ctx, projects...)
}

// Read is how a claimed read ended: with an observation, with a failure, or with neither when it was given up.
type Read struct {
	Claim       project.Claim
	Digest      Digest
	Observation *project.Observation
	Failure     project.Failure
}

// Record commits a read with its receipt, evidence and events. Sent again, it gets the first outcome.
func (s *Service) Record(ctx context.Context, read Read) (Outcome, error) {
	outcome, err := s.record(ctx, read)
	if errors.Is(err, ErrUnstorable) {
		read.Observation, read.Failure = nil, project.CommitError
		return s.record(ctx, read)
	}
	return outcome, err
}

func (s *Service) record(ctx context.Context, read Read) (Outcome, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (Outcome, error) {
		receipt := Receipt{Kind: "read", ID: read.Claim.Token.String(), Digest: read.Digest, At: now, ExpiresAt: now.Add(readReceiptLife)}
		outcome, _, err := once(ctx, tx, receipt, func() (Outcome, error) { return s.admitAndApply(ctx, tx, read) })
		return outcome, err
	})
}

func (s *Service) admitAndApply(ctx context.Context, tx Tx, read Read) (_ Outcome, err error) {
	var destination *project.ManagedSource
	if read.Observation != nil && read.Observation.Source != read.Claim.Source {
		if destination, err = tx.ShareSource(ctx, read.Observation.Source); err != nil {
			return Outcome{}, err
		}
	}
	p, err := lockWithRows(ctx, tx, read.Claim.Project)
	if errors.Is(err, project.ErrUnknownProject) {
		return Outcome{}, project.ErrClaimLost
	} else if err != nil {
		return Outcome{}, err
	}

	// The lease may have run out while we waited for the lock.
	now := s.Clock.Now()
	if !p.Admits(read.Claim, now) {
		return Outcome{}, project.ErrClaimLost
	}
	if read.Observation != nil && read.Observation.ExternalID != p.ExternalID {
		return Outcome{}, project.Errorf(project.Invalid, "the observation is of another Project than the claim")
	}
	result, failure := s.apply(p, read, destination, now)
	switch result {
	case Failed:
		p.Fail(failure, now)
	case Released:
		p.Release()
	}
	return Outcome{Result: result, Reason: string(failure), Revision: p.Revision}, tx.Save(ctx, p)
}

// apply observes what can be observed, and otherwise says why not. destination is set for a move to a known source.
func (s *Service) apply(p *project.Project, read Read, destination *project.ManagedSource, now time.Time) (Result, project.Failure) {
	if read.Failure != "" {
		return Failed, read.Failure
	}
	if read.Observation == nil {
		return Released, ""
	}

	enrolment := p.Enrolment
	if read.Observation.Source != enrolment.Source {
		if destination == nil || destination.Withdrawn {
			return Failed, project.ForeignScope
		}
		if destination.Since > read.Claim.Sequence {
			return Released, "" // The read began before that enrolment, so it is fenced.
		}
		enrolment = destination.Enrolment
	}
	if enrolment.Withdrawn {
		return Released, "" // It was read in case it had moved, and it has not.
	}

	material, failure := read.Observation.Material(now)
	switch {
	case failure != "":
		return Failed, failure
	case p.Observe(material, enrolment, s.Budget, now):
		return Changed, ""
	}
	return Unchanged, ""
}
