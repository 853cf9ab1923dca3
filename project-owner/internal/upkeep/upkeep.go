// Package upkeep makes every change to Projects and sources, each in one transaction.
package upkeep

import (
	"context"
	"errors"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/project-owner/internal/project"
)

// chunk is how many Projects a bulk change holds in memory at once.
const chunk = 500

// Service changes the Project database. Replicas need no coordination beyond its locks.
type Service struct {
	Store  Store
	Clock  clockwork.Clock
	Budget project.Budget
}

// ErrUnstorable marks a value that the database refuses, and would refuse again.
var ErrUnstorable = errors.New("the database refused the value")

// Store owns the transactions. Any error but ErrUnstorable, or one from change, merits a retry.
type Store interface {
	// Transact commits what change did, or nothing if it fails. now dates whatever the store has to recover.
	Transact(ctx context.Context, now time.Time, change func(Tx) error) error
	// BindingCursor is how far the Party service's binding changes have been followed.
	BindingCursor(ctx context.Context) (uint64, error)
	// RestoredSources lists the sources that came out of a backup and have not been recovered.
	RestoredSources(ctx context.Context) ([]project.Source, error)
}

// Tx is one transaction. To avoid deadlocks, take a receipt first, then a source, then Projects.
type Tx interface {
	Receipts
	Sources
	Projects
	// NextSequence gives a place in order after every one given before. Lock first what it will be applied to.
	NextSequence(ctx context.Context) (project.Sequence, error)
	// MoveBindingCursor reports false if another replica has moved it first.
	MoveBindingCursor(ctx context.Context, from, to uint64) (bool, error)
}

// Sources reads and writes enrolments. An unknown source is nil.
type Sources interface {
	// ShareSource keeps the enrolment from changing until the transaction ends.
	ShareSource(ctx context.Context, source project.Source) (*project.ManagedSource, error)
	LockSource(ctx context.Context, source project.Source) (*project.ManagedSource, error)
	// LockOrAddSource gives a new source generation zero.
	LockOrAddSource(ctx context.Context, source project.Source) (*project.ManagedSource, error)
	// LockDueSource passes over sources that another transaction holds.
	LockDueSource(ctx context.Context, instance project.Instance, now time.Time) (*project.ManagedSource, error)
	SaveSource(ctx context.Context, source *project.ManagedSource) error
	EnrolledScopes(ctx context.Context, instance project.Instance) ([]string, error)
	HasActiveProjects(ctx context.Context, source project.Source) (bool, error)
}

// Projects locks and writes Projects. They come without their rows, and unknown ones are left out.
type Projects interface {
	// Unsettled gives the external ids that Reserve or LockMisplaced would act on. It locks nothing.
	Unsettled(ctx context.Context, source project.Source, externalIDs []string) ([]string, error)
	// Reserve gives each new external id its UUID and a first read, and counts them.
	Reserve(ctx context.Context, enrolment project.Enrolment, externalIDs []string, now time.Time) (int, error)
	Lock(ctx context.Context, ids ...project.ID) ([]*project.Project, error)
	LockExternal(ctx context.Context, instance project.Instance, externalID string) ([]*project.Project, error)
	// LockIdle passes over Projects that another transaction holds.
	LockIdle(ctx context.Context, instance project.Instance, externalIDs []string) ([]*project.Project, error)
	// LockDue gives due Projects up to a priority, most pressing first, passing over those held elsewhere.
	LockDue(ctx context.Context, instance project.Instance, upTo project.Priority, limit int, now time.Time) ([]*project.Project, error)
	// LockMisplaced gives those of the Projects that are on record as removed or in another source.
	LockMisplaced(ctx context.Context, source project.Source, externalIDs []string) ([]*project.Project, error)
	LockClaimed(ctx context.Context, instance project.Instance) ([]*project.Project, error)
	// LockHolders gives the Projects with a row for any of the provider users.
	LockHolders(ctx context.Context, instance project.Instance, userIDs []string) ([]*project.Project, error)
	// LockInSource pages through a source in id order.
	LockInSource(ctx context.Context, source project.Source, after project.ID, limit int) ([]*project.Project, error)
	// LockUnconfirmed pages through a source's ready Projects that nothing has touched since the sequence.
	LockUnconfirmed(ctx context.Context, source project.Source, since project.Sequence, after project.ID, limit int) ([]*project.Project, error)
	LoadRows(ctx context.Context, projects ...*project.Project) error
	// Save writes the Projects, which must all be different ones, with their events and their access history.
	Save(ctx context.Context, projects ...*project.Project) error
}

// transact runs change at one moment of the owner's clock.
func transact[T any](ctx context.Context, s *Service, change func(tx Tx, now time.Time) (T, error)) (T, error) {
	var result T
	now := s.Clock.Now()
	err := s.Store.Transact(ctx, now, func(tx Tx) (err error) {
		result, err = change(tx, now)
		return err
	})
	return result, err
}

// lockWithRows locks one Project, which may be only reserved.
func lockWithRows(ctx context.Context, tx Tx, id project.ID) (*project.Project, error) {
	projects, err := tx.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	if len(projects) == 0 {
		return nil, project.ErrUnknownProject
	}
	return projects[0], tx.LoadRows(ctx, projects[0])
}

// changeAll applies change to locked Projects, at one new place in order, and saves them.
func changeAll(ctx context.Context, tx Tx, projects []*project.Project, change func(*project.Project, project.Sequence)) error {
	if len(projects) == 0 {
		return nil
	}
	sequence, err := tx.NextSequence(ctx)
	if err != nil {
		return err
	}
	for _, p := range projects {
		change(p, sequence)
	}
	return tx.Save(ctx, projects...)
}

// inChunks calls step with the last Project of the chunk before, until a chunk comes back short.
func inChunks(step func(after project.ID) ([]*project.Project, error)) error {
	for after := (project.ID{}); ; {
		projects, err := step(after)
		if err != nil || len(projects) < chunk {
			return err
		}
		after = projects[len(projects)-1].ID
	}
}
