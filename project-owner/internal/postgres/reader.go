package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
	"roster.internal/shared/coalesce"
	"roster.internal/shared/mirror"
)

const (
	// cacheBudget holds about 180,000 Projects of 20 members. Their memberships take up to half as much again.
	cacheBudget = 256 << 20
	// candidateLists is how many Parties' lists share one query.
	candidateLists   = 64
	candidateTimeout = 3 * time.Second
)

// Reader is the Project database as decisions use it. It has its own connections, so writers cannot crowd it out.
type Reader struct {
	pool        *pgxpool.Pool
	standings   *mirror.Table[project.ID, project.Standing]
	memberships *memberships
	// candidates asks the database whenever memberships is behind.
	candidates *coalesce.Group[access.Span, []project.ID]
}

// NewReader makes a Reader that connects like pool does.
func NewReader(pool *pgxpool.Pool) (*Reader, error) {
	config := pool.Config()
	config.MaxConns, config.MinConns = 1, 0
	own, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	r := &Reader{pool: own, memberships: new(memberships)}
	r.standings = mirror.New(pool, mirror.Source[project.ID, project.Standing]{
		Table:  "projects",
		Load:   loadStandings,
		Size:   (*project.Standing).Size,
		Budget: cacheBudget,
		Index:  r.memberships,
	})
	r.candidates = coalesce.New(coalesce.Limits{Keys: candidateLists, Reads: 1, Timeout: candidateTimeout}, r.readCandidates)
	return r, nil
}

// Close releases the connections.
func (r *Reader) Close() {
	r.standings.Close()
	r.pool.Close()
}

// Readable is a readiness check.
func (r *Reader) Readable(ctx context.Context) error {
	_, err := r.standings.Get(ctx)
	return err
}

// Sync catches up with other writers, to spare the next request that work.
func (r *Reader) Sync(ctx context.Context) error { return r.standings.Sync(ctx) }

// Standings gives one for each id, nil where no Project has material.
func (r *Reader) Standings(ctx context.Context, ids ...project.ID) ([]*project.Standing, error) {
	return r.standings.Get(ctx, ids...)
}

// RememberedCandidates gives the Projects of a span as they were at asOf or later, or none.
func (r *Reader) RememberedCandidates(span access.Span) (_ []project.ID, asOf time.Time) {
	if ids, asOf := r.memberships.list(span); !asOf.IsZero() {
		return ids, asOf
	}
	return nil, time.Time{}
}

// Candidates gives the Projects of a span as they are at some moment after the call.
func (r *Reader) Candidates(ctx context.Context, span access.Span) ([]project.ID, error) {
	lists, err := r.candidates.Get(ctx, span)
	if err != nil {
		return nil, fmt.Errorf("list a Party's projects: %w", err)
	}
	return lists[0], nil
}

func (r *Reader) readCandidates(ctx context.Context, spans []access.Span) ([][]project.ID, error) {
	rows, _ := r.pool.Query(ctx, `
		SELECT place, ARRAY(SELECT DISTINCT project_id FROM members WHERE party_id = party AND project_id > after ORDER BY project_id LIMIT most)
		FROM unnest($1::uuid[], $2::uuid[], $3::int[]) WITH ORDINALITY AS asked (party, after, most, place)`,
		column(spans, func(s access.Span) pgtype.UUID { return pgtype.UUID{Bytes: s.Party, Valid: true} }),
		column(spans, func(s access.Span) pgtype.UUID { return pgtype.UUID{Bytes: s.After, Valid: true} }),
		column(spans, func(s access.Span) int32 { return int32(s.Limit) }))
	lists := make([][]project.ID, len(spans))
	var place int
	var ids pgtype.FlatArray[pgtype.UUID]
	_, err := pgx.ForEachRow(rows, []any{&place, &ids}, func() error {
		lists[place-1] = column(ids, func(id pgtype.UUID) project.ID { return id.Bytes })
		return nil
	})
	return lists, err
}

// loadStandings reads the rows only of those Projects for which it holds no sound copy at the present revision.
func loadStandings(ctx context.Context, conn *pgx.Conn, ids []project.ID, outdated []*project.Standing) (map[project.ID]*project.Standing, error) {
	held := make(map[project.ID]*project.Standing, len(ids))
	var renewable, unknown []project.ID
	for i, standing := range outdated {
		if standing != nil && standing.Corrupt == nil {
			held[ids[i]], renewable = standing, append(renewable, ids[i])
		} else {
			unknown = append(unknown, ids[i])
		}
	}

	standings := make(map[project.ID]*project.Standing, len(ids))
	if len(renewable) > 0 {
		heads, err := queryAll(ctx, conn, scanHead, selectAcquired, renewable)
		if err != nil {
			return nil, err
		}
		for _, head := range heads {
			if standing := held[head.ID]; standing.Revision == head.Revision {
				standings[head.ID] = standing.Renewed(*head)
			} else {
				unknown = append(unknown, head.ID)
			}
		}
	}
	if len(unknown) == 0 {
		return standings, nil
	}
	return standings, loadWhole(ctx, conn, unknown, standings)
}

const selectAcquired = selectHeads + `WHERE id = ANY ($1) AND revision > 0`

// loadWhole reads heads and rows in one snapshot and round trip.
func loadWhole(ctx context.Context, conn *pgx.Conn, ids []project.ID, into map[project.ID]*project.Standing) error {
	var heads []*project.Head
	var members map[project.ID][]project.Row
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
	batch.Queue(selectAcquired, ids).Query(func(rows pgx.Rows) (err error) {
		heads, err = pgx.CollectRows(rows, scanHead)
		return err
	})
	batch.Queue(selectMembers, ids).Query(func(rows pgx.Rows) (err error) {
		members, err = collectMembers(rows)
		return err
	})
	batch.Queue(`COMMIT`)
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		return err
	}
	now := time.Now()
	for _, head := range heads {
		into[head.ID] = project.NewStanding(*head, members[head.ID], now)
	}
	return nil
}
