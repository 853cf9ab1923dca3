package upkeep

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"roster.internal/project-owner/internal/project"
)

// amendTimeout lets a change of enrolment reach every Project of a large source, even if its caller stops waiting.
const amendTimeout = 5 * time.Minute

// Amendment is a source after a command.
type Amendment struct {
	Source  *project.ManagedSource
	Changed bool
}

// Enrol adds a source, changes its label or undoes its withdrawal.
func (s *Service) Enrol(ctx context.Context, source project.Source, label string) (Amendment, error) {
	return s.amend(ctx, source, Tx.LockOrAddSource, func(m *project.ManagedSource, sequence project.Sequence, now time.Time) bool {
		return m.Amend(label, false, sequence, now)
	})
}

// EnrolAtStart adds a source that a worker is configured with. A known one stays as the operator left it.
func (s *Service) EnrolAtStart(ctx context.Context, source project.Source) (Amendment, error) {
	return s.amend(ctx, source, Tx.LockOrAddSource, func(m *project.ManagedSource, sequence project.Sequence, now time.Time) bool {
		m.SurveyDueAt = now
		return m.Amend("", m.Withdrawn, sequence, now)
	})
}

// Withdraw makes every Project of a source answer no, and stops its reads.
func (s *Service) Withdraw(ctx context.Context, source project.Source) (Amendment, error) {
	return s.amend(ctx, source, Tx.LockSource, func(m *project.ManagedSource, sequence project.Sequence, now time.Time) bool {
		return m.Amend("", true, sequence, now)
	})
}

func (s *Service) amend(
	ctx context.Context, source project.Source,
	lock func(Tx, context.Context, project.Source) (*project.ManagedSource, error),
	change func(*project.ManagedSource, project.Sequence, time.Time) bool,
) (Amendment, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), amendTimeout)
	defer cancel()
	return transact(ctx, s, func(tx Tx, now time.Time) (Amendment, error) {
		managed, err := lock(tx, ctx, source)
		if err != nil {
			return Amendment{}, err
		}
		if managed == nil {
			return Amendment{}, project.ErrUnknownSource
		}
		sequence, err := tx.NextSequence(ctx)
		if err != nil {
			return Amendment{}, err
		}
		amendment := Amendment{Source: managed, Changed: change(managed, sequence, now)}
		if err := tx.SaveSource(ctx, managed); err != nil || !amendment.Changed {
			return amendment, err
		}
		return amendment, reenrolProjects(ctx, tx, managed.Enrolment, now)
	})
}

func reenrolProjects(ctx context.Context, tx Tx, enrolment project.Enrolment, now time.Time) error {
	return inChunks(func(after project.ID) ([]*project.Project, error) {
		projects, err := tx.LockInSource(ctx, enrolment.Source, after, chunk)
		if err != nil {
			return nil, err
		}
		if err := tx.LoadRows(ctx, projects...); err != nil {
			return nil, err
		}
		return projects, changeAll(ctx, tx, projects, func(p *project.Project, sequence project.Sequence) {
			p.Reenrol(enrolment, sequence, now)
		})
	})
}

// Probe brings a Project's next read forward, and reports whether the receipt id had done so before.
func (s *Service) Probe(ctx context.Context, id project.ID, expected project.Generation, receiptID project.Token) (replayed bool, err error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (bool, error) {
		digest := sha256.Sum256(fmt.Appendf(nil, "%s %d", id, expected))
		receipt := Receipt{Kind: "probe", ID: receiptID.String(), Digest: digest, At: now, ExpiresAt: now.Add(probeReceiptLife)}
		_, replayed, err := once(ctx, tx, receipt, func() (Outcome, error) {
			_, err := command(ctx, tx, id, func(p *project.Project, _ project.Sequence) (bool, error) { return true, p.Probe(expected, now) })
			return Outcome{Result: Accepted}, err
		})
		return replayed, err
	})
}

// SetWithdrawn withdraws one Project or undoes that, and reports whether it changed anything.
func (s *Service) SetWithdrawn(ctx context.Context, id project.ID, withdrawn bool) (bool, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (bool, error) {
		return command(ctx, tx, id, func(p *project.Project, sequence project.Sequence) (bool, error) {
			return p.SetWithheld(withdrawn, sequence, now)
		})
	})
}

// Close ends a Project for good, and reports whether it was open.
func (s *Service) Close(ctx context.Context, id project.ID) (bool, error) {
	return transact(ctx, s, func(tx Tx, now time.Time) (bool, error) {
		return command(ctx, tx, id, func(p *project.Project, sequence project.Sequence) (bool, error) { return p.Close(sequence, now) })
	})
}

func command(ctx context.Context, tx Tx, id project.ID, change func(*project.Project, project.Sequence) (bool, error)) (bool, error) {
	p, err := lockWithRows(ctx, tx, id)
	if err != nil {
		return false, err
	}
	sequence, err := tx.NextSequence(ctx)
	if err != nil {
		return false, err
	}
	changed, err := change(p, sequence)
	if err != nil || !changed {
		return false, err
	}
	return true, tx.Save(ctx, p)
}
