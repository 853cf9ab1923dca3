package postgres

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"roster.internal/project-owner/internal/project"
)

// Each list of columns stands beside pointers to the fields that it is both read into and written from.

const (
	keyColumns      = `id, provider, instance, external_id`
	identityColumns = keyColumns + `, incarnation <> (SELECT incarnation())`
	headColumns     = `scope, generation, source_withdrawn, name, lifecycle, revision, fingerprint,
		authority_revision, status, read_expected_by, withheld, evidence_generation, evidence_acquisition,
		evidence_sequence, evidence_revision, evidence_fingerprint, valid_until`
	leaseColumns = `claim_token, claim_sequence, claimed_at, lease_until`
	workColumns  = leaseColumns + `, priority, requested_at, again, follow_up_at, renewal_at, moving, failures, failure, retry_at`
	rowColumns   = `user_id, role, unsupported_role, expires_at, party_id, binding_id, binding_revision`

	selectHeads    = `SELECT ` + identityColumns + `, ` + headColumns + ` FROM projects `
	selectProjects = `SELECT ` + identityColumns + `, ` + headColumns + `, ` + workColumns + ` FROM projects `
	selectMembers  = `SELECT project_id, ` + rowColumns + ` FROM members WHERE project_id = ANY ($1) ORDER BY project_id, position`
)

func keyFields(h *project.Head) []any {
	return []any{&h.ID, &h.Enrolment.Source.Provider, &h.Enrolment.Source.Instance, &h.ExternalID}
}

func identityFields(h *project.Head) []any { return append(keyFields(h), &h.Restored) }

func headFields(h *project.Head) []any {
	enrolment, evidence := &h.Enrolment, &h.Evidence
	return []any{
		&enrolment.Source.Scope, &enrolment.Generation, &enrolment.Withdrawn, &h.Name, &h.Lifecycle, &h.Revision, (*digest)(&h.Fingerprint),
		&h.AuthorityRevision, &h.Marked, nullable(&h.ReadExpectedBy), &h.Withheld, &evidence.Generation, (*zeronull.UUID)(&evidence.Acquisition),
		&evidence.Sequence, &evidence.Revision, (*digest)(&evidence.Fingerprint), nullable(&evidence.ValidUntil),
	}
}

func leaseFields(l *project.Lease) []any {
	return []any{(*zeronull.UUID)(&l.Token), &l.Sequence, nullable(&l.ClaimedAt), nullable(&l.Until)}
}

func workFields(w *project.Work) []any {
	return append(leaseFields(&w.Lease), &w.Priority, nullable(&w.RequestedAt), &w.Again, nullable(&w.FollowUpAt),
		nullable(&w.RenewalAt), &w.Moving, &w.Failures, &w.Failure, nullable(&w.RetryAt))
}

func rowFields(r *project.Row) []any {
	return []any{
		&r.UserID, (*role)(&r.Role), &r.UnsupportedRole, nullable(&r.ExpiresAt), (*zeronull.UUID)(&r.Party), &r.Binding.ID, &r.Binding.Revision,
	}
}

func scanHead(row pgx.CollectableRow) (*project.Head, error) {
	h := new(project.Head)
	err := row.Scan(slices.Concat(identityFields(h), headFields(h))...)
	// Most Projects have these in common. One copy of each stays in the processor's cache, where thousands would not.
	source := &h.Enrolment.Source
	for _, text := range []*string{&source.Provider, &source.Instance, &source.Scope, (*string)(&h.Lifecycle), (*string)(&h.Marked)} {
		*text = unique.Make(*text).Value()
	}
	return h, err
}

func scanProject(row pgx.CollectableRow) (*project.Project, error) {
	p := new(project.Project)
	return p, row.Scan(slices.Concat(identityFields(&p.Head), headFields(&p.Head), workFields(&p.Work))...)
}

// collectMembers groups the result of selectMembers.
func collectMembers(rows pgx.Rows) (map[project.ID][]project.Row, error) {
	members := map[project.ID][]project.Row{}
	var id project.ID
	var row project.Row
	_, err := pgx.ForEachRow(rows, append([]any{&id}, rowFields(&row)...), func() error {
		members[id] = append(members[id], row)
		return nil
	})
	return members, err
}

// column turns a list into one array parameter.
func column[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}

// transpose turns a list, which must not be empty, into one array parameter for each field.
func transpose[T any](items []T, fields func(T) []any) []any {
	rows := column(items, fields)
	arrays := make([]any, len(rows[0]))
	for i := range arrays {
		arrays[i] = pgtype.FlatArray[any](column(rows, func(row []any) any { return row[i] }))
	}
	return arrays
}

// assignments makes "(a, b) = ($first, $first+1)".
func assignments(columns string, first int) string {
	placeholders := make([]string, strings.Count(columns, ",")+1)
	for i := range placeholders {
		placeholders[i] = fmt.Sprint("$", first+i)
	}
	return "(" + columns + ") = (" + strings.Join(placeholders, ", ") + ")"
}

// nullable stores the zero time as NULL.
func nullable(at *time.Time) *zeronull.Timestamptz { return (*zeronull.Timestamptz)(at) }

// digest is a SHA-256 sum in a bytea column. One of the wrong length simply matches nothing.
type digest [32]byte

func (d *digest) ScanBytes(stored []byte) error {
	*d = digest{}
	copy(d[:], stored)
	return nil
}

func (d *digest) BytesValue() ([]byte, error) { return d[:], nil }

// role is a role in a text column. An unknown name becomes no role, which the fingerprint then exposes.
type role project.Roles

func (r *role) ScanBytes(stored []byte) error {
	parsed, _ := project.ParseRole(string(stored))
	*r = role(parsed)
	return nil
}
