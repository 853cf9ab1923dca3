package postgres

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/party"
)

// maxFound bounds each half of Find's answer.
const maxFound = 16

// Find gives the Parties and provider users that a Party id, subject, username or provider user id names, and those
// they are bound to or contend with. The Parties that the query names itself come first.
func (s *Store) Find(ctx context.Context, query string) ([]party.Record, []party.User, error) {
	id, _ := uuid.Parse(query) // The zero id is nobody's.
	// Only renamed users are indexed by username; the others are found by match_name.
	users, err := queryUsers(ctx, s.pool, `
		WHERE binding_id IN (
			WITH named AS (SELECT id, username FROM parties WHERE id = $2 OR subject = $1 OR username = $1)
			SELECT binding_id FROM provider_users
			WHERE user_id = $1 OR match_name = $1 OR (username = $1 AND username <> match_name)
			UNION SELECT binding_id FROM named JOIN provider_users ON party_id = named.id
			UNION SELECT binding_id FROM named JOIN provider_users ON match_name = named.username)
		ORDER BY binding_id LIMIT $3`, query, id, maxFound)
	if err != nil {
		return nil, nil, err
	}

	rows, _ := s.pool.Query(ctx, `
		SELECT `+recordColumns+` FROM parties p
		WHERE id = $2 OR subject = $1 OR username = $1 OR id = ANY ($3) OR username = ANY ($4)
		ORDER BY id = $2 DESC, subject = $1 DESC, last_sign_in_at DESC LIMIT $5`,
		query, id,
		column(users, func(u party.User) party.ID { return u.Party }),
		column(users, func(u party.User) string { return u.MatchName }), maxFound)
	records, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (record party.Record, err error) {
		err = row.Scan(recordFields(&record)...)
		return record, err
	})
	if err != nil {
		return nil, nil, err
	}

	standings, err := s.standings.Get(ctx, column(records, func(r party.Record) party.ID { return r.ID })...)
	for i, standing := range standings {
		if standing != nil {
			records[i].Standing = *standing
		}
	}
	return records, users, err
}

// Summarise counts Parties and provider users.
func (s *Store) Summarise(ctx context.Context) (summary party.Summary, err error) {
	err = s.pool.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE rtrim(issuer, '/') <> $1),
		       (SELECT count(DISTINCT party_id) FROM provider_users WHERE state = 'established'),
		       (SELECT coalesce(jsonb_object_agg(state, n), '{}') FROM (SELECT state, count(*) n FROM provider_users GROUP BY state) s)
		FROM parties`, s.trust.Issuer).Scan(&summary.Parties, &summary.PartiesOfOtherIssuers, &summary.PartiesWithBinding, &summary.Users)
	return summary, err
}
