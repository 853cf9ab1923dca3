package upkeep

import (
	"context"
	"slices"
	"time"

	"roster.internal/project-owner/internal/project"
)

// SurveyAssignment is a claim on a whole source.
type SurveyAssignment struct {
	Claim project.Claim
	// Sweep is false while there is nothing that a sweep could confirm.
	Sweep bool
}

// ClaimSurvey hands out a source whose survey is due, or nil.
func (s *Service) ClaimSurvey(ctx context.Context, instance project.Instance) (*SurveyAssignment, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (*SurveyAssignment, error) {
		source, err := tx.LockDueSource(ctx, instance, now)
		if err != nil || source == nil {
			return nil, err
		}
		sequence, err := tx.NextSequence(ctx)
		if err != nil {
			return nil, err
		}
		sweep, err := tx.HasActiveProjects(ctx, source.Source)
		if err != nil {
			return nil, err
		}
		return &SurveyAssignment{Claim: source.Claim(sequence, now), Sweep: sweep}, tx.SaveSource(ctx, source)
	})
}

func extendSurvey(ctx context.Context, tx Tx, claim project.Claim, now time.Time) (bool, error) {
	source, err := tx.LockSource(ctx, claim.Source)
	if err != nil || source == nil || !source.Admits(claim, now) {
		return false, err
	}
	source.Lease.Extend(now)
	return true, tx.SaveSource(ctx, source)
}

type sourceReader func(context.Context, project.Source) (*project.ManagedSource, error)

func (s *Service) admitSurvey(ctx context.Context, read sourceReader, claim project.Claim) (*project.ManagedSource, error) {
	source, err := read(ctx, claim.Source)
	if err == nil && (source == nil || !source.Admits(claim, s.Clock.Now())) {
		return nil, project.ErrClaimLost
	}
	return source, err
}

// RecordInventory schedules a read for each listed Project that is new, removed or in another source, and counts them.
// Being absent from an inventory means nothing.
func (s *Service) RecordInventory(ctx context.Context, claim project.Claim, externalIDs []string) (int, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (int, error) {
		source, err := s.admitSurvey(ctx, tx.ShareSource, claim)
		if err != nil {
			return 0, err
		}
		unsettled, err := tx.Unsettled(ctx, source.Source, externalIDs)
		if err != nil || len(unsettled) == 0 {
			return 0, err
		}
		reserved, err := tx.Reserve(ctx, source.Enrolment, unsettled, now)
		if err != nil {
			return 0, err
		}
		misplaced, err := tx.LockMisplaced(ctx, source.Source, unsettled)
		if err != nil {
			return 0, err
		}
		return reserved + len(misplaced), changeAll(ctx, tx, misplaced, func(p *project.Project, _ project.Sequence) {
			p.SeenIn(source.Source)
			p.RequestRead(project.Routine, now)
		})
	})
}

// ConfirmSweep renews the Projects that a sweep saw unchanged, and counts them. The evidence names the sweep,
// so it serves as the receipt: sending the same observations again renews nothing.
func (s *Service) ConfirmSweep(ctx context.Context, claim project.Claim, observations []project.Observation) (int, error) {
	byExternalID := make(map[string]project.Observation, len(observations))
	externalIDs := make([]string, len(observations))
	for i, observation := range observations {
		byExternalID[observation.ExternalID], externalIDs[i] = observation, observation.ExternalID
	}
	return transact(ctx, s, func(tx Tx, now time.Time) (confirmed int, err error) {
		source, err := s.admitSurvey(ctx, tx.ShareSource, claim)
		if err != nil {
			return 0, err
		}
		projects, err := tx.LockIdle(ctx, claim.Source.Deployment(), externalIDs)
		if err != nil {
			return 0, err
		}
		audited := slices.DeleteFunc(slices.Clone(projects), func(p *project.Project) bool { return !p.DueForAudit() })
		if err := tx.LoadRows(ctx, audited...); err != nil {
			return 0, err
		}
		for _, p := range projects {
			if p.Confirm(source, byExternalID[p.ExternalID], s.Budget, now) {
				confirmed++
			}
		}
		return confirmed, tx.Save(ctx, projects...)
	})
}

// SurveyEnd is how a survey ended.
type SurveyEnd struct {
	Released bool
	Failure  project.Failure
	Requests uint32
}

// FinishSurvey ends the claim, and gives what the sweep did not confirm reads of their own.
// If that is cut short, those Projects are still read before their evidence runs out.
func (s *Service) FinishSurvey(ctx context.Context, claim project.Claim, end SurveyEnd) error {
	readTheRest, err := transact(ctx, s, func(tx Tx, now time.Time) (readTheRest bool, err error) {
		source, err := s.admitSurvey(ctx, tx.LockSource, claim)
		if err != nil {
			return false, err
		}
		if end.Released {
			source.Release()
		} else {
			readTheRest = source.Finish(end.Failure, end.Requests, s.Budget, now)
		}
		return readTheRest, tx.SaveSource(ctx, source)
	})
	if err != nil || !readTheRest {
		return err
	}
	return inChunks(func(after project.ID) ([]*project.Project, error) {
		return transact(ctx, s, func(tx Tx, now time.Time) ([]*project.Project, error) {
			projects, err := tx.LockUnconfirmed(ctx, claim.Source, claim.Sequence, after, chunk)
			if err != nil {
				return nil, err
			}
			return projects, changeAll(ctx, tx, projects, func(p *project.Project, _ project.Sequence) {
				p.MissSweep(claim.Sequence, s.Budget, now)
			})
		})
	})
}
