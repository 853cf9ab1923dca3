package upkeep

import (
	"context"
	"fmt"
	"time"

	"roster.internal/project-owner/internal/project"
)

// BindingFeed is the Party service's list of the provider users whose binding has changed.
type BindingFeed interface {
	BindingChanges(ctx context.Context, cursor uint64) (users map[project.Instance][]string, next uint64, err error)
}

// FollowBindings has the Projects of those users read again, until the feed has no more.
// Answers never wait for this: each one asks the Party service whether its bindings still stand.
func (s *Service) FollowBindings(ctx context.Context, feed BindingFeed) error {
	for {
		cursor, err := s.Store.BindingCursor(ctx)
		if err != nil {
			return err
		}
		users, next, err := feed.BindingChanges(ctx, cursor)
		if err != nil {
			return fmt.Errorf("ask for binding changes: %w", err)
		}
		if next == cursor {
			return nil
		}
		moved, err := transact(ctx, s, func(tx Tx, now time.Time) (bool, error) {
			if moved, err := tx.MoveBindingCursor(ctx, cursor, next); !moved {
				return false, err
			}
			return true, rereadHolders(ctx, tx, users, now)
		})
		if err != nil || !moved {
			return err
		}
	}
}

func rereadHolders(ctx context.Context, tx Tx, users map[project.Instance][]string, now time.Time) error {
	reread := func(p *project.Project, _ project.Sequence) {
		if p.Lifecycle != project.Removed {
			p.RequestRead(project.AfterBinding, now)
		}
	}
	for instance, userIDs := range users {
		if err := reachUsers(ctx, tx, instance, userIDs, reread, reread); err != nil {
			return err
		}
	}
	return nil
}
