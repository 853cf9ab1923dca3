package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/party"
)

func queryUsers(ctx context.Context, db querier, where string, args ...any) ([]party.User, error) {
	rows, _ := db.Query(ctx, `
		SELECT provider, instance, user_id, username, match_name, binding_id, revision, state,
		       coalesce(party_id, '00000000-0000-0000-0000-000000000000')
		FROM provider_users `+where, args...)
	var (
		u     party.User
		users []party.User
	)
	_, err := pgx.ForEachRow(rows, []any{
		&u.Instance.Provider, &u.Instance.Name, &u.UserID, &u.Username, &u.MatchName,
		&u.Binding.ID, &u.Binding.Revision, (*string)(&u.State), &u.Party,
	}, func() error {
		users = append(users, u)
		return nil
	})
	return users, err
}

// lookUp gives the stored user for each report, or a zero one.
func lookUp(ctx context.Context, db querier, reports []party.Report) ([]party.User, error) {
	found, err := queryUsers(ctx, db, `WHERE user_id = ANY ($1)`, column(reports, func(r party.Report) string { return r.UserID }))
	if err != nil {
		return nil, err
	}
	byKey := make(map[party.UserKey]*party.User, len(found))
	for i := range found {
		byKey[found[i].UserKey] = &found[i]
	}
	return column(reports, func(r party.Report) party.User {
		if user := byKey[r.UserKey]; user != nil {
			return *user
		}
		return party.User{}
	}), nil
}

// Resolve records provider users and gives their bindings, in order. Unless one is new or renamed, it only reads.
func (s *Store) Resolve(ctx context.Context, reports []party.Report) ([]party.User, error) {
	users, err := lookUp(ctx, s.pool, reports)
	if err != nil {
		return nil, fmt.Errorf("look up provider users: %w", err)
	}
	if slices.EqualFunc(users, reports, func(user party.User, report party.Report) bool { return user.Report == report }) {
		return users, nil
	}
	// One report can change the binding of another, so all of them are read again.
	if users, err = s.reports.Get(ctx, reports...); err != nil {
		return nil, fmt.Errorf("record provider users: %w", err)
	}
	return users, nil
}

func (s *Store) recordReports(ctx context.Context, reports []party.Report) (users []party.User, err error) {
	err = s.matching(ctx, func(tx pgx.Tx) error {
		known, err := lookUp(ctx, tx, reports)
		if err != nil {
			return err
		}
		var (
			news       = map[party.UserKey]party.Report{}
			unreported = map[party.UserKey]bool{}
			names      []string
		)
		for i, report := range reports {
			if known[i].Report != report {
				news[report.UserKey] = report
				unreported[report.UserKey] = known[i].Binding.ID == 0
				names = append(names, report.Username, known[i].MatchName)
			}
		}
		if err := saveReports(ctx, tx, slices.Collect(maps.Values(news))); err != nil {
			return err
		}
		if err := settle(ctx, tx, names, unreported); err != nil {
			return err
		}
		users, err = lookUp(ctx, tx, reports)
		return err
	})
	return users, err
}

func saveReports(ctx context.Context, tx pgx.Tx, reports []party.Report) error {
	_, err := tx.Exec(ctx, `
		INSERT INTO provider_users AS u (provider, instance, user_id, username, match_name)
		SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $4::text[])
		ON CONFLICT (user_id, provider, instance) DO UPDATE
		SET username = excluded.username,
		    match_name = CASE WHEN u.state = 'established' THEN u.match_name ELSE excluded.username END`,
		column(reports, func(r party.Report) string { return r.Instance.Provider }),
		column(reports, func(r party.Report) string { return r.Instance.Name }),
		column(reports, func(r party.Report) string { return r.UserID }),
		column(reports, func(r party.Report) string { return r.Username }))
	return err
}

// SetRevoked revokes a user's binding or lifts that. Doing it twice changes nothing.
func (s *Store) SetRevoked(ctx context.Context, key party.UserKey, revoked bool) (user party.User, err error) {
	wanted := []party.Report{{UserKey: key}}
	err = s.matching(ctx, func(tx pgx.Tx) error {
		before, err := lookUp(ctx, tx, wanted)
		if err != nil {
			return err
		}
		if user = before[0]; user.Binding.ID == 0 {
			return party.ErrUnknownUser
		}
		if err := saveUsers(ctx, tx, []party.User{user.WithRevoked(revoked)}, nil); err != nil {
			return err
		}
		if err := settle(ctx, tx, []string{user.MatchName, user.Username}, nil); err != nil {
			return err
		}
		after, err := lookUp(ctx, tx, wanted)
		if err == nil {
			user = after[0]
		}
		return err
	})
	return user, err
}

// Changes gives up to limit users whose binding changed after the cursor, in commit order, and the next cursor.
// A cursor beyond the feed's head is from before a restore, and starts over.
func (s *Store) Changes(ctx context.Context, cursor uint64, limit int) (keys []party.UserKey, next uint64, err error) {
	rows, _ := s.pool.Query(ctx, `
		SELECT coalesce(u.feed_position, m.feed_head), coalesce(provider, ''), coalesce(instance, ''), coalesce(user_id, '')
		FROM matching m LEFT JOIN LATERAL (
			SELECT * FROM provider_users
			WHERE feed_position > CASE WHEN $1::numeric > m.feed_head THEN 0 ELSE least($1::numeric, m.feed_head)::bigint END
			ORDER BY feed_position LIMIT $2) u ON true
		ORDER BY 1`, cursor, limit)
	var key party.UserKey
	_, err = pgx.ForEachRow(rows, []any{&next, &key.Instance.Provider, &key.Instance.Name, &key.UserID}, func() error {
		if key.UserID != "" {
			keys = append(keys, key)
		}
		return nil
	})
	return keys, next, err
}
