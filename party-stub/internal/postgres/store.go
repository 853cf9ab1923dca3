// Package postgres keeps Parties and bindings in the service's own database.
package postgres

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"roster.internal/party-stub/internal/party"
	"roster.internal/shared/coalesce"
	"roster.internal/shared/database"
	"roster.internal/shared/mirror"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	// maxWriteBatch is the most sign-ins or reports that are joined into one transaction.
	maxWriteBatch = 1000
	writeTimeout  = 10 * time.Second
)

// Store is one replica's access to the database. It is safe for concurrent use.
type Store struct {
	pool          *pgxpool.Pool
	trust         party.Trust
	policyVersion string

	standings *mirror.Table[party.ID, party.Standing]
	// These writes take turns on one lock anyway, so those that are waiting share a transaction.
	signIns *coalesce.Group[party.Identity, party.Record]
	reports *coalesce.Group[party.Report, party.User]
}

// Open makes a Store that connects when first used. Call Prepare before anything else.
func Open(url string, trust party.Trust, policyVersion string) (*Store, error) {
	// A first import grows the tables from nothing to hundreds of thousands of rows, faster than their statistics follow.
	pool, err := database.Open(url, "enable_hashjoin", "enable_mergejoin")
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool, trust: trust, policyVersion: policyVersion}
	s.standings = mirror.New(pool, mirror.Source[party.ID, party.Standing]{
		Table: "parties", Load: s.loadStandings, Size: standingSize, Budget: standingsBudget,
		Version: "(SELECT bindings_version FROM matching)",
	})
	s.signIns = coalesce.New(coalesce.Limits{Keys: maxWriteBatch, Reads: 1, Timeout: writeTimeout}, s.signInAll)
	s.reports = coalesce.New(coalesce.Limits{Keys: maxWriteBatch, Reads: 1, Timeout: writeTimeout}, s.recordReports)
	return s, nil
}

// Prepare migrates the database and brings the bindings into line with the Store's Trust.
func (s *Store) Prepare(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	if err := database.Migrate(ctx, s.pool, files); err != nil {
		return err
	}
	if err := s.adoptTrust(ctx); err != nil {
		return fmt.Errorf("adopt the trusted issuer and claim: %w", err)
	}
	return nil
}

// Ping is a readiness check.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Close releases the connections.
func (s *Store) Close() {
	s.standings.Close()
	s.pool.Close()
}

// column gives one field of each row, as an argument for unnest.
func column[Row, Field any](rows []Row, field func(Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i, row := range rows {
		fields[i] = field(row)
	}
	return fields
}
