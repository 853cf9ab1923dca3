package postgres

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/outbox"
	"roster.internal/project-owner/internal/project"
)

func queueIntents(batch *pgx.Batch, intents []outbox.Intent, now time.Time) {
	batch.Queue(`
		INSERT INTO outbox (project_id, event_id, subject, body, at)
		SELECT project_id, event_id, subject, body, $5
		FROM unnest($1::uuid[], $2::text[], $3::text[], $4::bytea[]) WITH ORDINALITY AS intents (project_id, event_id, subject, body, place)
		ORDER BY place`,
		column(intents, func(i outbox.Intent) project.ID { return i.Project }),
		column(intents, func(i outbox.Intent) string { return i.EventID }),
		column(intents, func(i outbox.Intent) string { return i.Subject }),
		column(intents, func(i outbox.Intent) []byte { return i.Body }),
		now)
}

// Drain hands the oldest intents to publish and deletes those that it returns. One replica does so at a time.
func (s *Store) Drain(ctx context.Context, limit int, publish func([]outbox.Intent) ([]outbox.Intent, error)) error {
	var publishErr error
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		if leads, err := queryValue[bool](ctx, tx, `SELECT pg_try_advisory_xact_lock(hashtextextended('outbox', 0))`); !leads {
			return err
		}
		intents, err := queryAll(ctx, tx, pgx.RowToStructByPos[outbox.Intent],
			`SELECT id, project_id, event_id, subject, body FROM outbox ORDER BY id LIMIT $1`, limit)
		if err != nil || len(intents) == 0 {
			return err
		}
		intents, publishErr = publish(intents)
		_, err = tx.Exec(ctx, `DELETE FROM outbox WHERE id = ANY ($1)`, column(intents, func(i outbox.Intent) int64 { return i.Place }))
		return err
	})
	return errors.Join(publishErr, err)
}
