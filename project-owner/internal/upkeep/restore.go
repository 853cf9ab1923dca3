package upkeep

import (
	"context"
	"time"

	"roster.internal/project-owner/internal/project"
)

// RecoverFromRestore tells followers of a restore, has the sources surveyed at once, and lists them.
// Safety does not wait for it: a restored Project is stale from the moment it is read.
func (s *Service) RecoverFromRestore(ctx context.Context) ([]project.Source, error) {
	sources, err := s.Store.RestoredSources(ctx)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		if err := s.recoverSource(ctx, source); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

func (s *Service) recoverSource(ctx context.Context, source project.Source) error {
	// Locking a restored Project recovers it.
	err := inChunks(func(after project.ID) ([]*project.Project, error) {
		return transact(ctx, s, func(tx Tx, _ time.Time) ([]*project.Project, error) {
			return tx.LockInSource(ctx, source, after, chunk)
		})
	})
	if err != nil {
		return err
	}
	return s.Store.Transact(ctx, s.Clock.Now(), func(tx Tx) error {
		managed, err := tx.LockSource(ctx, source)
		if err != nil || managed == nil {
			return err
		}
		sequence, err := tx.NextSequence(ctx)
		if err != nil {
			return err
		}
		managed.Restored = false
		managed.Resurvey(sequence, s.Clock.Now())
		return tx.SaveSource(ctx, managed)
	})
}
