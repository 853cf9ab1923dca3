package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	quarantineLife = 30 * 24 * time.Hour
	quarantineRows = 10_000
	historyLife    = 400 * 24 * time.Hour
)

// Prune deletes what is past its retention, so that storage follows real changes and not uptime.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	var batch pgx.Batch
	batch.Queue(`DELETE FROM receipts WHERE expires_at <= $1`, now)
	batch.Queue(`DELETE FROM quarantine WHERE at <= $1`, now.Add(-quarantineLife))
	batch.Queue(`DELETE FROM quarantine WHERE at < (SELECT at FROM quarantine ORDER BY at DESC OFFSET $1 LIMIT 1)`, quarantineRows-1)
	batch.Queue(`DELETE FROM access_history WHERE at <= $1`, now.Add(-historyLife))
	if err := s.pool.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("prune: %w", err)
	}
	return nil
}
