// Package database opens and migrates a service's PostgreSQL database.
package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Open makes a pool that connects when first used. Its errors leave out the URL, which holds a password.
// plannerOff names more planner methods to turn off.
func Open(url string, plannerOff ...string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("not a PostgreSQL URL, or a certificate file that it names cannot be read")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 8
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 3 * time.Second
	}
	// A replica that freezes inside a transaction must not hold its locks against the others.
	config.ConnConfig.RuntimeParams["idle_in_transaction_session_timeout"] = "5s"
	// Statements look rows up by an index. Plan each once, and the same way whether the table is new or huge.
	config.ConnConfig.RuntimeParams["plan_cache_mode"] = "force_generic_plan"
	for _, method := range append(plannerOff, "enable_seqscan", "jit") {
		config.ConnConfig.RuntimeParams[method] = "off"
	}
	return pgxpool.NewWithConfig(context.Background(), config)
}

// CheckURL reports what Open would, for a configuration's Validate.
func CheckURL(setting, url string) error {
	pool, err := Open(url)
	if err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	pool.Close()
	return nil
}

// Migrate applies the goose migrations at the root of files. Replicas that start together take turns.
func Migrate(ctx context.Context, pool *pgxpool.Pool, files fs.FS) error {
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(pool)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithSessionLocker(locker))
	if err != nil {
		return fmt.Errorf("read migrations: %w", err)
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}
