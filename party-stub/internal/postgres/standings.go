package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/party"
)

// standingsBudget holds about 900,000 Parties with a name and a binding each.
const standingsBudget = 128 << 20

// standingSize counts the struct, its place in the map, and what it points to.
func standingSize(s *party.Standing) int { return 64 + 48 + len(s.Name) + 16*cap(s.Bindings) }

// Standings gives each Party as it is at some moment after the call, or nil for an unknown one.
// The values are shared and must not be changed. bindingsVersion is zero if a binding has only just changed.
func (s *Store) Standings(ctx context.Context, ids []party.ID) (_ []*party.Standing, bindingsVersion int64, _ error) {
	return s.standings.GetVersioned(ctx, ids...)
}

// Sync catches up with other writers, to spare the next request that work.
func (s *Store) Sync(ctx context.Context) error { return s.standings.Sync(ctx) }

func (s *Store) loadStandings(ctx context.Context, conn *pgx.Conn, ids []party.ID, _ []*party.Standing) (map[party.ID]*party.Standing, error) {
	// OFFSET 0 keeps the join a lookup for each Party.
	rows, _ := conn.Query(ctx, `
		SELECT p.id, p.revision, p.auth_version, NOT p.suspended, p.accepted_policy = $2,
		       p.name, p.name_revision, p.projection = 'current', coalesce(u.binding_id, 0), coalesce(u.revision, 0)
		FROM parties p LEFT JOIN LATERAL (
			SELECT binding_id, revision FROM provider_users WHERE party_id = p.id AND state = 'established' OFFSET 0) u ON true
		WHERE p.id = ANY ($1)`, ids, s.policyVersion)

	var (
		id       party.ID
		row      party.Standing
		binding  party.Binding
		standing = make(map[party.ID]*party.Standing, len(ids))
	)
	_, err := pgx.ForEachRow(rows, []any{
		&id, &row.Revision, &row.AuthVersion, &row.Eligible, &row.PolicyAccepted,
		&row.Name, &row.NameRevision, &row.NameCurrent, &binding.ID, &binding.Revision,
	}, func() error {
		if standing[id] == nil {
			standing[id] = withRoomForBinding(row)
		}
		if binding.ID != 0 {
			standing[id].Bindings = append(standing[id].Bindings, binding)
		}
		return nil
	})
	return standing, err
}

// withRoomForBinding keeps the usual one binding beside its Party, which spares each request a cache miss.
func withRoomForBinding(standing party.Standing) *party.Standing {
	both := &struct {
		party.Standing
		room [1]party.Binding
	}{Standing: standing}
	both.Bindings = both.room[:0]
	return &both.Standing
}
