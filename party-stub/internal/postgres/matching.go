package postgres

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/party"
)

// querier is the pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// matching runs a change that may affect bindings. Each of its statements sees all earlier such changes.
func (s *Store) matching(ctx context.Context, change func(pgx.Tx) error) error {
	locked := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT FROM matching FOR UPDATE`}
	return pgx.BeginTxFunc(ctx, s.pool, locked, change)
}

// settle decides again the bindings of all users that are matched under the names.
// The users in unreported are new in this transaction, so nobody needs to hear of a change to them.
func settle(ctx context.Context, tx pgx.Tx, names []string, unreported map[party.UserKey]bool) error {
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
	if len(names) == 0 {
		return nil
	}
	users, err := queryUsers(ctx, tx, `WHERE match_name = ANY ($1)`, names)
	if err != nil || len(users) == 0 {
		return err
	}
	claimants, err := claimantsOf(ctx, tx, names)
	if err != nil {
		return err
	}

	groups := map[string][]party.User{}
	for _, user := range users {
		groups[user.MatchName] = append(groups[user.MatchName], user)
	}
	var (
		changed []party.User
		again   []string
	)
	for name, group := range groups {
		for _, user := range party.Match(claimants[name], group) {
			changed = append(changed, user)
			if user.MatchName != name {
				again = append(again, name, user.MatchName)
			}
		}
	}
	if err := saveUsers(ctx, tx, changed, unreported); err != nil {
		return err
	}
	// A user moves only as it loses its binding, and never twice, so this ends.
	return settle(ctx, tx, again, unreported)
}

func claimantsOf(ctx context.Context, tx pgx.Tx, names []string) (map[string][]party.ID, error) {
	var (
		name      string
		id        party.ID
		claimants = map[string][]party.ID{}
	)
	rows, _ := tx.Query(ctx, `SELECT username, id FROM parties WHERE username = ANY ($1)`, names)
	_, err := pgx.ForEachRow(rows, []any{&name, &id}, func() error {
		claimants[name] = append(claimants[name], id)
		return nil
	})
	return claimants, err
}

// saveUsers writes bindings, and moves those with a new revision to the end of the feed.
func saveUsers(ctx context.Context, tx pgx.Tx, users []party.User, unreported map[party.UserKey]bool) error {
	if len(users) == 0 {
		return nil
	}
	// Every row exists. Unlike a join, an upsert finds it by its key whatever the planner believes.
	_, err := tx.Exec(ctx, `
		WITH saved AS (
			INSERT INTO provider_users AS u
			       (provider, instance, user_id, binding_id, username, match_name, state, party_id, revision, feed_position)
			OVERRIDING SYSTEM VALUE
			SELECT '', '', '', binding_id, username, match_name, state, nullif(party_id, '00000000-0000-0000-0000-000000000000'),
			       revision, CASE WHEN reported THEN (SELECT feed_head FROM matching) + n END
			FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::uuid[], $6::bigint[], $7::boolean[])
			     WITH ORDINALITY AS given (binding_id, username, match_name, state, party_id, revision, reported, n)
			ON CONFLICT (binding_id) DO UPDATE
			SET match_name = excluded.match_name, state = excluded.state, party_id = excluded.party_id, revision = excluded.revision,
			    feed_position = CASE WHEN excluded.revision = u.revision THEN u.feed_position ELSE excluded.feed_position END
			RETURNING feed_position)
		UPDATE matching SET feed_head = (SELECT max(feed_position) FROM saved)
		WHERE feed_head < (SELECT max(feed_position) FROM saved)`,
		column(users, func(u party.User) uint64 { return u.Binding.ID }),
		column(users, func(u party.User) string { return u.Username }),
		column(users, func(u party.User) string { return u.MatchName }),
		column(users, func(u party.User) string { return string(u.State) }),
		column(users, func(u party.User) party.ID { return u.Party }),
		column(users, func(u party.User) uint64 { return u.Binding.Revision }),
		column(users, func(u party.User) bool { return !unreported[u.UserKey] }))
	return err
}

// adoptTrust drops the claims that were made under another issuer or claim, and the bindings that rested on them.
// Only the subject is kept from a sign-in, so under any other claim people are bound again as they next sign in.
func (s *Store) adoptTrust(ctx context.Context) error {
	return s.matching(ctx, func(tx pgx.Tx) error {
		adopted, err := tx.Exec(ctx, `
			UPDATE matching SET trusted_issuer = $1, username_claim = $2 WHERE (trusted_issuer, username_claim) <> ($1, $2)`,
			s.trust.Issuer, s.trust.Claim)
		if err != nil || adopted.RowsAffected() == 0 {
			return err
		}
		if _, err := tx.Exec(ctx, `UPDATE parties SET username = CASE WHEN $2 AND rtrim(issuer, '/') = $1 THEN subject END`,
			s.trust.Issuer, s.trust.Claim == party.SubjectClaim); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, `SELECT DISTINCT match_name FROM provider_users`)
		names, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(names, maxWriteBatch) {
			if err := settle(ctx, tx, chunk, nil); err != nil {
				return err
			}
		}
		return nil
	})
}
