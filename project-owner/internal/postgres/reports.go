package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/project"
	"roster.internal/project-owner/internal/upkeep"
)

const (
	// stateNow adds to the state that was saved what can change without a write. It takes the time as $1.
	stateNow = `CASE WHEN state = 'ready' AND (valid_until <= $1 OR incarnation <> (SELECT incarnation())) THEN 'expired' ELSE state END`
	stale    = stateNow + ` IN ('pending', 'failed', 'expired')`
	failing  = `failures > 0 AND state NOT IN ('closed', 'withdrawn')`
)

// Tally is how many of a source's Projects are in one state.
type Tally struct {
	project.Source
	State string
	Count uint32
}

// Health is what is cheap enough to measure on every scrape.
type Health struct {
	Tallies []Tally
	Outbox  uint32
	// OldestIntent and LastNotice are zero when there is none.
	OldestIntent time.Time
	Quarantined  uint32
	LastNotice   time.Time
}

// Health counts Projects, unpublished events and quarantined deliveries.
func (s *Store) Health(ctx context.Context, now time.Time) (health Health, err error) {
	health.Tallies, err = queryAll(ctx, s.pool, pgx.RowToStructByPos[Tally],
		`SELECT provider, instance, scope, `+stateNow+`, count(*) FROM projects GROUP BY 1, 2, 3, 4`, now)
	if err != nil {
		return health, err
	}
	return health, s.pool.QueryRow(ctx, `
		SELECT count(*), min(at), (SELECT count(*) FROM quarantine), (SELECT max(at) FROM receipts WHERE kind = $1) FROM outbox`,
		upkeep.NoticeReceipt).Scan(&health.Outbox, nullable(&health.OldestIntent), &health.Quarantined, nullable(&health.LastNotice))
}

// Sources lists every source, withdrawn ones too.
func (s *Store) Sources(ctx context.Context) ([]*project.ManagedSource, error) {
	return queryAll(ctx, s.pool, scanSource, selectSources+`ORDER BY provider, instance, scope`)
}

// Troubled gives Projects that are stale or whose reads fail, the worst first, with their rows.
func (s *Store) Troubled(ctx context.Context, now time.Time, limit int) ([]*project.Project, error) {
	return s.withRows(ctx, `WHERE `+stale+` OR (`+failing+`) ORDER BY failures DESC, valid_until, id LIMIT $2`, now, limit)
}

// Failing pages through the Projects whose last read failed, with their rows.
func (s *Store) Failing(ctx context.Context, after project.ID, limit int) ([]*project.Project, error) {
	return s.withRows(ctx, `WHERE id > $1 AND `+failing+` ORDER BY id LIMIT $2`, after, limit)
}

func (s *Store) withRows(ctx context.Context, clauses string, args ...any) (projects []*project.Project, err error) {
	err = pgx.BeginTxFunc(ctx, s.pool, oneSnapshot, func(tx pgx.Tx) error {
		if projects, err = queryAll(ctx, tx, scanProject, selectProjects+clauses, args...); err != nil {
			return err
		}
		return loadRows(ctx, tx, projects...)
	})
	return projects, err
}

// AffectedParties counts the Parties with a row in a stale Project.
func (s *Store) AffectedParties(ctx context.Context, now time.Time) (uint32, error) {
	return queryValue[uint32](ctx, s.pool,
		`SELECT count(DISTINCT party_id) FROM members WHERE project_id = ANY (ARRAY(SELECT id FROM projects WHERE `+stale+`))`, now)
}

// RoleCount is how many rows have one unsupported role.
type RoleCount struct {
	Role string
	Rows uint32
}

// UnsupportedRoles gives the commonest unsupported roles in active Projects.
func (s *Store) UnsupportedRoles(ctx context.Context, limit int) ([]RoleCount, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[RoleCount], `
		SELECT unsupported_role, count(*) FROM members JOIN projects ON id = project_id
		WHERE unsupported_role <> '' AND lifecycle = 'active' GROUP BY 1 ORDER BY 2 DESC LIMIT $1`, limit)
}

// Unadministered counts the active Projects in which no Party is an administrator, and names the first.
type Unadministered struct {
	Count uint32
	First project.ID
	Name  string
}

// Unadministered is nil when there is no such Project.
func (s *Store) Unadministered(ctx context.Context) (*Unadministered, error) {
	return queryFirst(ctx, s.pool, pgx.RowToAddrOfStructByPos[Unadministered], `
		SELECT count(*) OVER (), id, name FROM projects WHERE lifecycle = 'active' AND state <> 'withdrawn'
		AND NOT EXISTS (SELECT FROM members WHERE project_id = id AND role = $1 AND party_id IS NOT NULL)
		ORDER BY id LIMIT 1`, project.Administrator.String())
}

// HistoryEntry is one change of a Project's access.
type HistoryEntry struct {
	AuthorityRevision project.AuthorityRevision
	Revision          project.Revision
	At                time.Time
	Cause             project.AccessCause
	Gained, Lost      []StoredAccess
}

// History gives the changes before an authority revision, newest first.
func (s *Store) History(ctx context.Context, id project.ID, before project.AuthorityRevision, limit int) ([]HistoryEntry, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[HistoryEntry], `
		SELECT authority_revision, revision, at, cause, gained, lost FROM access_history
		WHERE project_id = $1 AND authority_revision < $2 ORDER BY authority_revision DESC LIMIT $3`, id, before, limit)
}

// QuarantinedDelivery is a webhook that was set aside.
type QuarantinedDelivery struct {
	Instance, Identity string
	Fingerprint        []byte
	Reason             string
	At                 time.Time
}

// Quarantined gives the newest quarantined deliveries.
func (s *Store) Quarantined(ctx context.Context, limit int) ([]QuarantinedDelivery, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[QuarantinedDelivery],
		`SELECT instance, identity, fingerprint, reason, at FROM quarantine ORDER BY at DESC LIMIT $1`, limit)
}
