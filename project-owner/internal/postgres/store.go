// Package postgres keeps Projects in PostgreSQL.
package postgres

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"roster.internal/project-owner/internal/outbox"
	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
	"roster.internal/shared/database"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the Project database, as writers and reports use it.
type Store struct {
	pool      *pgxpool.Pool
	intentsOf func(project.Event) ([]outbox.Intent, error)
	committed chan struct{}
}

// NewStore makes a Store that records each event as the intents given for it.
func NewStore(pool *pgxpool.Pool, intentsOf func(project.Event) ([]outbox.Intent, error)) *Store {
	return &Store{pool: pool, intentsOf: intentsOf, committed: make(chan struct{}, 1)}
}

// Migrate brings the schema up to date.
func (s *Store) Migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	return database.Migrate(ctx, s.pool, files)
}

// Committed signals that this replica has added intents to the outbox.
func (s *Store) Committed() <-chan struct{} { return s.committed }

// transaction is an upkeep.Tx.
type transaction struct {
	pgx.Tx
	store     *Store
	now       time.Time
	announced bool
}

const deadlockDetected = "40P01"

// Transact commits what change did, or nothing.
func (s *Store) Transact(ctx context.Context, now time.Time, change func(upkeep.Tx) error) error {
	tx := &transaction{store: s, now: now}
	err := pgx.BeginFunc(ctx, s.pool, func(begun pgx.Tx) error {
		tx.Tx = begun
		return change(tx)
	})
	// A change about a user locks two sets of Projects, and so can cross one that locks a whole source.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == deadlockDetected {
		return s.Transact(ctx, now, change)
	}
	if err == nil && tx.announced {
		select {
		case s.committed <- struct{}{}:
		default:
		}
	}
	// Class 22 is bad data and class 54 a value that is too large.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && (strings.HasPrefix(refusal.Code, "22") || strings.HasPrefix(refusal.Code, "54")) {
		return fmt.Errorf("%w: %w", upkeep.ErrUnstorable, err)
	}
	return err
}

func (t *transaction) NextSequence(ctx context.Context) (project.Sequence, error) {
	return queryValue[project.Sequence](ctx, t, `SELECT nextval('acquisition_order')`)
}

// BindingCursor is how far the Party service's binding changes have been followed.
func (s *Store) BindingCursor(ctx context.Context) (uint64, error) {
	return queryValue[uint64](ctx, s.pool, `SELECT cursor FROM binding_feed`)
}

func (t *transaction) MoveBindingCursor(ctx context.Context, from, to uint64) (bool, error) {
	tag, err := t.Exec(ctx, `UPDATE binding_feed SET cursor = $2 WHERE cursor = $1`, from, to)
	return tag.RowsAffected() == 1, err
}

// querier is a pool, a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func queryAll[T any](ctx context.Context, db querier, scan pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, _ := db.Query(ctx, sql, args...) // The rows report the error.
	return pgx.CollectRows(rows, scan)
}

// queryFirst gives nil when there is no row.
func queryFirst[T any](ctx context.Context, db querier, scan pgx.RowToFunc[*T], sql string, args ...any) (*T, error) {
	all, err := queryAll(ctx, db, scan, sql, args...)
	if len(all) == 0 {
		return nil, err
	}
	return all[0], err
}

func queryValue[T any](ctx context.Context, db querier, sql string, args ...any) (T, error) {
	rows, _ := db.Query(ctx, sql, args...) // The rows report the error.
	return pgx.CollectExactlyOneRow(rows, pgx.RowTo[T])
}
