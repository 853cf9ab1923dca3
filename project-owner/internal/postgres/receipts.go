package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/upkeep"
)

const receiptColumns = `kind, id, digest, result, reason, revision, at, expires_at`

func receiptFields(r *upkeep.Receipt) []any {
	return []any{&r.Kind, &r.ID, (*digest)(&r.Digest), &r.Outcome.Result, &r.Outcome.Reason, &r.Outcome.Revision, &r.At, &r.ExpiresAt}
}

func (t *transaction) LockReceipt(ctx context.Context, kind, id string) (*upkeep.Receipt, error) {
	receipt := new(upkeep.Receipt)
	// Two statements: the second must look after the wait for the first has ended.
	var batch pgx.Batch
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtext($1), hashtext($2))`, kind, id)
	batch.Queue(`SELECT `+receiptColumns+` FROM receipts WHERE kind = $1 AND id = $2`, kind, id).QueryRow(func(row pgx.Row) error {
		err := row.Scan(receiptFields(receipt)...)
		if errors.Is(err, pgx.ErrNoRows) {
			receipt, err = nil, nil
		}
		return err
	})
	if err := t.SendBatch(ctx, &batch).Close(); err != nil {
		return nil, fmt.Errorf("look for a receipt: %w", err)
	}
	return receipt, nil
}

func (t *transaction) AddReceipt(ctx context.Context, receipt upkeep.Receipt) error {
	if _, err := t.Exec(ctx, `INSERT INTO receipts (`+receiptColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, receiptFields(&receipt)...); err != nil {
		return fmt.Errorf("add a receipt: %w", err)
	}
	return nil
}

func (t *transaction) Quarantine(ctx context.Context, delivery upkeep.Delivery, reason string, now time.Time) error {
	_, err := t.Exec(ctx, `
		INSERT INTO quarantine (provider, instance, identity, fingerprint, reason, at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT DO NOTHING`,
		delivery.Instance.Provider, delivery.Instance.Name, delivery.Identity, delivery.Fingerprint[:], reason, now)
	if err != nil {
		return fmt.Errorf("quarantine a delivery: %w", err)
	}
	return nil
}
