package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"roster.internal/project-owner/internal/project"
)

const (
	sourceColumns = `label, generation, withdrawn, since, survey_due_at, survey_finished_at, survey_took, survey_requests,
		survey_failure, ` + leaseColumns
	selectSources = `SELECT provider, instance, scope, incarnation <> (SELECT incarnation()), ` + sourceColumns + ` FROM sources `
)

var updateSource = `UPDATE sources SET incarnation = CASE WHEN $4 THEN incarnation ELSE incarnation() END, ` +
	assignments(sourceColumns, 5) + ` ` + ofSource

func sourceFields(s *project.ManagedSource) []any {
	survey := &s.LastSurvey
	return append([]any{
		&s.Source.Provider, &s.Source.Instance, &s.Source.Scope, &s.Restored,
		&s.Label, &s.Generation, &s.Withdrawn, &s.Since, nullable(&s.SurveyDueAt), nullable(&survey.FinishedAt), &survey.Took, &survey.Requests,
		&survey.Failure,
	}, leaseFields(&s.Lease)...)
}

func scanSource(row pgx.CollectableRow) (*project.ManagedSource, error) {
	s := new(project.ManagedSource)
	return s, row.Scan(sourceFields(s)...)
}

func (t *transaction) ShareSource(ctx context.Context, source project.Source) (*project.ManagedSource, error) {
	return queryFirst(ctx, t, scanSource, selectSources+ofSource+`FOR SHARE`, source.Provider, source.Instance, source.Scope)
}

func (t *transaction) LockSource(ctx context.Context, source project.Source) (*project.ManagedSource, error) {
	return queryFirst(ctx, t, scanSource, selectSources+ofSource+`FOR NO KEY UPDATE`, source.Provider, source.Instance, source.Scope)
}

func (t *transaction) LockOrAddSource(ctx context.Context, source project.Source) (*project.ManagedSource, error) {
	_, err := t.Exec(ctx, `INSERT INTO sources (provider, instance, scope, incarnation) VALUES ($1, $2, $3, incarnation()) ON CONFLICT DO NOTHING`,
		source.Provider, source.Instance, source.Scope)
	if err != nil {
		return nil, fmt.Errorf("add source: %w", err)
	}
	return t.LockSource(ctx, source)
}

func (t *transaction) LockDueSource(ctx context.Context, instance project.Instance, now time.Time) (*project.ManagedSource, error) {
	return queryFirst(ctx, t, scanSource, selectSources+ofInstance+`
		AND NOT withdrawn AND survey_due_at <= $3 AND (claim_token IS NULL OR lease_until <= $3) AND incarnation = (SELECT incarnation())
		ORDER BY survey_due_at LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED`, instance.Provider, instance.Name, now)
}

func (t *transaction) SaveSource(ctx context.Context, source *project.ManagedSource) error {
	if _, err := t.Exec(ctx, updateSource, sourceFields(source)...); err != nil {
		return fmt.Errorf("save source: %w", err)
	}
	return nil
}

func (t *transaction) EnrolledScopes(ctx context.Context, instance project.Instance) ([]string, error) {
	return queryAll(ctx, t, pgx.RowTo[string], `SELECT scope FROM sources `+ofInstance+`AND NOT withdrawn`, instance.Provider, instance.Name)
}

func (t *transaction) HasActiveProjects(ctx context.Context, source project.Source) (bool, error) {
	return queryValue[bool](ctx, t, `SELECT EXISTS (SELECT FROM projects `+ofSource+`AND lifecycle = 'active')`,
		source.Provider, source.Instance, source.Scope)
}

// RestoredSources lists the sources that came out of a backup and have not been recovered.
func (s *Store) RestoredSources(ctx context.Context) ([]project.Source, error) {
	return queryAll(ctx, s.pool, pgx.RowToStructByPos[project.Source],
		`SELECT provider, instance, scope FROM sources WHERE incarnation <> (SELECT incarnation())`)
}
