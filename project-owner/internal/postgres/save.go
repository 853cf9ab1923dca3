package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"roster.internal/project-owner/internal/outbox"
	"roster.internal/project-owner/internal/project"
)

var saveProjects = overwriteProjects(keyColumns, `incarnation, due_at, state, `+headColumns+`, `+workColumns)

// overwriteProjects makes one statement for many Projects, which takes an array for each column.
// Every row exists. Unlike a join, an upsert finds it by its id whatever the planner believes.
func overwriteProjects(fixed, changing string) string {
	var arrays []string
	for name := range strings.SplitSeq(fixed+","+changing, ",") {
		// The second argument only gives the parameter its column's type.
		arrays = append(arrays, fmt.Sprintf("unnest(coalesce($%d, ARRAY[(NULL::projects).%s]))", len(arrays)+1, name))
	}
	return fmt.Sprintf(`INSERT INTO projects (%s, %[2]s) SELECT %[3]s ON CONFLICT (id) DO UPDATE SET (%[2]s) = (excluded.%[4]s)`,
		fixed, changing, strings.Join(arrays, ", "), strings.ReplaceAll(changing, ",", ", excluded."))
}

func (t *transaction) Reserve(ctx context.Context, enrolment project.Enrolment, externalIDs []string, now time.Time) (int, error) {
	source := enrolment.Source
	tag, err := t.Exec(ctx, `
		INSERT INTO projects (provider, instance, scope, generation, external_id, priority, requested_at, due_at, incarnation)
		SELECT $1, $2, $3, $4, external_id, $6, $7, $7, (SELECT incarnation()) FROM unnest($5::text[]) AS external_id
		ORDER BY external_id
		ON CONFLICT (external_id, instance, provider) DO NOTHING`,
		source.Provider, source.Instance, source.Scope, enrolment.Generation, externalIDs, project.Import, now)
	if err != nil {
		return 0, fmt.Errorf("reserve projects: %w", err)
	}
	return int(tag.RowsAffected()), nil
}

func (t *transaction) Save(ctx context.Context, projects ...*project.Project) error {
	if len(projects) == 0 {
		return nil
	}
	incarnation, err := queryValue[int64](ctx, t, `SELECT incarnation()`)
	if err != nil {
		return fmt.Errorf("save projects: %w", err)
	}

	var batch pgx.Batch
	batch.Queue(saveProjects, transpose(projects, func(p *project.Project) []any {
		derived := []any{&incarnation, zeronull.Timestamptz(p.DueAt()), p.State(t.now)}
		return slices.Concat(keyFields(&p.Head), derived, headFields(&p.Head), workFields(&p.Work))
	})...)
	intents := make([]outbox.Intent, 0, len(projects))
	for _, p := range projects {
		for _, event := range p.Events {
			if event.Changed {
				queueRows(&batch, p.ID, event.Rows)
			}
			queueHistory(&batch, event)
			more, err := t.store.intentsOf(event)
			if err != nil {
				return err
			}
			intents = append(intents, more...)
		}
		p.Events = nil
	}
	if len(intents) > 0 {
		queueIntents(&batch, intents, t.now)
		t.announced = true
	}
	if err := t.SendBatch(ctx, &batch).Close(); err != nil {
		return fmt.Errorf("save projects: %w", err)
	}
	return nil
}

func queueRows(batch *pgx.Batch, id project.ID, rows []project.Row) {
	batch.Queue(`DELETE FROM members WHERE project_id = $1`, id)
	batch.Queue(`
		INSERT INTO members (project_id, `+rowColumns+`, position)
		SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::uuid[], $7::bigint[], $8::bigint[]) WITH ORDINALITY`,
		id,
		column(rows, func(r project.Row) string { return r.UserID }),
		column(rows, func(r project.Row) string { return r.Role.String() }),
		column(rows, func(r project.Row) string { return r.UnsupportedRole }),
		column(rows, func(r project.Row) zeronull.Timestamptz { return zeronull.Timestamptz(r.ExpiresAt) }),
		column(rows, func(r project.Row) zeronull.UUID { return zeronull.UUID(r.Party) }),
		column(rows, func(r project.Row) int64 { return int64(r.Binding.ID) }),
		column(rows, func(r project.Row) int64 { return int64(r.Binding.Revision) }),
	)
}

// StoredAccess is one role of one Party in the access history.
type StoredAccess struct {
	Party uuid.UUID `json:"party"`
	Role  string    `json:"role"`
}

func queueHistory(batch *pgx.Batch, event project.Event) {
	change := event.Access
	if len(change.Gained)+len(change.Lost) == 0 {
		return
	}
	stored := func(a project.Access) StoredAccess { return StoredAccess{uuid.UUID(a.Party), a.Role.String()} }
	batch.Queue(`INSERT INTO access_history (project_id, authority_revision, revision, at, cause, gained, lost) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
		event.Head.ID, event.Head.AuthorityRevision, event.Head.Revision, event.At, change.Cause,
		column(change.Gained, stored), column(change.Lost, stored))
}
