package postgres

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/project"
)

const (
	// Taking locks in one order keeps transactions from deadlocking.
	inOrder    = ` ORDER BY id FOR NO KEY UPDATE`
	ofInstance = `WHERE provider = $1 AND instance = $2 `
	ofSource   = ofInstance + `AND scope = $3 `
	misplaced  = `((scope <> $3 OR lifecycle = 'removed') AND lifecycle <> 'closed' AND NOT withheld)`
)

// lock selects Projects for a change. One that came out of a backup is recovered before anyone sees it.
func (t *transaction) lock(ctx context.Context, clauses string, args ...any) ([]*project.Project, error) {
	projects, err := queryAll(ctx, t, scanProject, selectProjects+clauses, args...)
	if err != nil {
		return nil, fmt.Errorf("lock projects: %w", err)
	}
	restored := slices.DeleteFunc(slices.Clone(projects), func(p *project.Project) bool { return !p.Restored })
	if err := t.LoadRows(ctx, restored...); err != nil {
		return nil, err
	}
	for _, p := range restored {
		p.RecoverFromRestore(t.now)
	}
	return projects, t.Save(ctx, restored...)
}

func (t *transaction) Lock(ctx context.Context, ids ...project.ID) ([]*project.Project, error) {
	return t.lock(ctx, `WHERE id = ANY ($1)`+inOrder, ids)
}

func (t *transaction) LockExternal(ctx context.Context, instance project.Instance, externalID string) ([]*project.Project, error) {
	return t.lock(ctx, ofInstance+`AND external_id = $3 FOR NO KEY UPDATE`, instance.Provider, instance.Name, externalID)
}

func (t *transaction) LockIdle(ctx context.Context, instance project.Instance, externalIDs []string) ([]*project.Project, error) {
	return t.lock(ctx, ofInstance+`AND external_id = ANY ($3) FOR NO KEY UPDATE SKIP LOCKED`, instance.Provider, instance.Name, externalIDs)
}

func (t *transaction) LockDue(ctx context.Context, instance project.Instance, upTo project.Priority, limit int, now time.Time) ([]*project.Project, error) {
	// Asked for several priorities at once, PostgreSQL would sort every due Project instead of stopping at the limit.
	var due []*project.Project
	for priority := project.AfterNotice; priority <= upTo && len(due) < limit; priority++ {
		more, err := t.lock(ctx, ofInstance+`AND priority = $3 AND due_at <= $4 ORDER BY due_at LIMIT $5 FOR NO KEY UPDATE SKIP LOCKED`,
			instance.Provider, instance.Name, priority, now, limit-len(due))
		if err != nil {
			return nil, err
		}
		due = append(due, more...)
	}
	return due, nil
}

func (t *transaction) Unsettled(ctx context.Context, source project.Source, externalIDs []string) ([]string, error) {
	return queryAll(ctx, t, pgx.RowTo[string], `SELECT unnest($4::text[]) EXCEPT
		SELECT external_id FROM projects `+ofInstance+`AND external_id = ANY ($4) AND NOT `+misplaced, source.Provider, source.Instance, source.Scope, externalIDs)
}

func (t *transaction) LockMisplaced(ctx context.Context, source project.Source, externalIDs []string) ([]*project.Project, error) {
	return t.lock(ctx, ofInstance+`AND external_id = ANY ($4) AND `+misplaced+inOrder, source.Provider, source.Instance, source.Scope, externalIDs)
}

func (t *transaction) LockClaimed(ctx context.Context, instance project.Instance) ([]*project.Project, error) {
	return t.lock(ctx, ofInstance+`AND claim_token IS NOT NULL`+inOrder, instance.Provider, instance.Name)
}

func (t *transaction) LockHolders(ctx context.Context, instance project.Instance, userIDs []string) ([]*project.Project, error) {
	return t.lock(ctx, ofInstance+`AND id = ANY (ARRAY(SELECT project_id FROM members WHERE user_id = ANY ($3)))`+inOrder,
		instance.Provider, instance.Name, userIDs)
}

func (t *transaction) LockInSource(ctx context.Context, source project.Source, after project.ID, limit int) ([]*project.Project, error) {
	return t.lock(ctx, ofSource+`AND id > $4 ORDER BY id LIMIT $5 FOR NO KEY UPDATE`, source.Provider, source.Instance, source.Scope, after, limit)
}

func (t *transaction) LockUnconfirmed(ctx context.Context, source project.Source, since project.Sequence, after project.ID, limit int) ([]*project.Project, error) {
	return t.lock(ctx, ofSource+`AND id > $4 AND claim_sequence < $6 AND status = 'ready' AND lifecycle = 'active' AND NOT withheld
		ORDER BY id LIMIT $5 FOR NO KEY UPDATE SKIP LOCKED`, source.Provider, source.Instance, source.Scope, after, limit, since)
}

func (t *transaction) LoadRows(ctx context.Context, projects ...*project.Project) error {
	return loadRows(ctx, t, projects...)
}

func loadRows(ctx context.Context, db querier, projects ...*project.Project) error {
	var ids []project.ID
	for _, p := range projects {
		if p.Acquired() {
			ids = append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	rows, _ := db.Query(ctx, selectMembers, ids)
	members, err := collectMembers(rows)
	if err != nil {
		return fmt.Errorf("load member rows: %w", err)
	}
	for _, p := range projects {
		p.Rows = members[p.ID]
	}
	return nil
}
