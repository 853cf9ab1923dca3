package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/project"
)

var oneSnapshot = pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}

// Project gives a Project with its rows, even one that is only reserved. The rows are not verified.
func (s *Store) Project(ctx context.Context, id project.ID) (p *project.Project, err error) {
	err = pgx.BeginTxFunc(ctx, s.pool, oneSnapshot, func(tx pgx.Tx) error {
		if p, err = queryFirst(ctx, tx, scanProject, selectProjects+`WHERE id = $1`, id); err != nil {
			return fmt.Errorf("read project %s: %w", id, err)
		}
		if p == nil {
			return project.ErrUnknownProject
		}
		return loadRows(ctx, tx, p)
	})
	return p, err
}

// FindExternal gives the Projects, reserved ones too, that any instance knows by the id.
func (s *Store) FindExternal(ctx context.Context, externalID string) ([]*project.Head, error) {
	return queryAll(ctx, s.pool, scanHead, selectHeads+`WHERE external_id = $1`, externalID)
}

// Directory pages through the Projects that have material, in id order.
func (s *Store) Directory(ctx context.Context, after project.ID, limit int) ([]*project.Head, error) {
	return queryAll(ctx, s.pool, scanHead, selectHeads+`WHERE id > $1 AND revision > 0 ORDER BY id LIMIT $2`, after, limit)
}
