package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"roster.internal/party-stub/internal/party"
)

const recordColumns = `p.id, p.revision, p.auth_version, NOT p.suspended, p.issuer, p.subject, p.last_sign_in_at`

func recordFields(r *party.Record) []any {
	return []any{&r.ID, &r.Revision, &r.AuthVersion, &r.Eligible, &r.Issuer, &r.Subject, &r.LastSignIn}
}

// SignIn enrols or updates a Party, and settles the bindings that its username bears on.
func (s *Store) SignIn(ctx context.Context, identity party.Identity) (party.Record, error) {
	records, err := s.signIns.Get(ctx, identity)
	if err != nil {
		return party.Record{}, fmt.Errorf("sign in: %w", err)
	}
	return records[0], nil
}

func (s *Store) signInAll(ctx context.Context, identities []party.Identity) ([]party.Record, error) {
	latest := make(map[party.Login]party.Identity, len(identities))
	for _, identity := range identities {
		latest[identity.Login] = identity
	}
	distinct := slices.Collect(maps.Values(latest))

	records := make(map[party.Login]party.Record, len(distinct))
	err := s.matching(ctx, func(tx pgx.Tx) error {
		// During a rolling change of the Trust, a replica that still has the old one must not write it back.
		// A claim that is absent may only have failed to arrive, so it unbinds nobody.
		// The subquery in RETURNING sees the row as it was before this statement.
		rows, _ := tx.Query(ctx, `
			INSERT INTO parties AS p (issuer, subject, name, username)
			SELECT issuer, subject, name, nullif(username, '')
			FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) AS given (issuer, subject, name, username)
			WHERE EXISTS (SELECT FROM matching WHERE trusted_issuer = $5 AND username_claim = $6)
			ON CONFLICT (subject, issuer) DO UPDATE
			SET name = excluded.name, projection = 'current', last_sign_in_at = now(),
			    username = CASE WHEN p.suspended THEN p.username ELSE coalesce(excluded.username, p.username) END
			RETURNING `+recordColumns+`, coalesce(p.username, ''), coalesce((SELECT username FROM parties WHERE id = p.id), '')`,
			column(distinct, func(i party.Identity) string { return i.Issuer }),
			column(distinct, func(i party.Identity) string { return i.Subject }),
			column(distinct, func(i party.Identity) string { return i.Name }),
			column(distinct, func(i party.Identity) string { return i.Username }),
			s.trust.Issuer, s.trust.Claim)

		var (
			record        party.Record
			after, before string
			names         []string
		)
		if _, err := pgx.ForEachRow(rows, append(recordFields(&record), &after, &before), func() error {
			records[record.Login] = record
			if after != before {
				names = append(names, after, before)
			}
			return nil
		}); err != nil {
			return err
		}
		if len(records) == 0 {
			return errors.New("a replica has since started with another PARTY_TRUSTED_ISSUER or PARTY_USERNAME_CLAIM")
		}
		return settle(ctx, tx, names, nil)
	})
	return column(identities, func(i party.Identity) party.Record { return records[i.Login] }), err
}

// AcceptPolicy records that a current Party accepts the Store's policy version.
func (s *Store) AcceptPolicy(ctx context.Context, id party.ID, authVersion uint64) error {
	_, err := updateParty(ctx, s.pool, `SET accepted_policy = $3 WHERE id = $1 AND auth_version = $2::numeric AND NOT suspended`,
		id, authVersion, s.policyVersion)
	if errors.Is(err, party.ErrUnknownParty) {
		return party.ErrNotCurrent
	}
	return err
}

// EndSessions advances the auth version.
func (s *Store) EndSessions(ctx context.Context, id party.ID) (party.Record, error) {
	return updateParty(ctx, s.pool, `SET auth_version = auth_version + 1 WHERE id = $1`, id)
}

// SetProjection marks the identity projection until the next sign-in.
func (s *Store) SetProjection(ctx context.Context, id party.ID, state party.Projection) error {
	_, err := updateParty(ctx, s.pool, `SET projection = $2 WHERE id = $1`, id, state)
	return err
}

// Reinstate makes a suspended Party eligible again.
func (s *Store) Reinstate(ctx context.Context, id party.ID) (party.Record, error) {
	return updateParty(ctx, s.pool, `SET suspended = false WHERE id = $1`, id)
}

// Suspend makes a Party ineligible and ends its sessions. If another Party claims the same username at this moment,
// the suspended one gives up its claim: that is how an operator decides between the two.
func (s *Store) Suspend(ctx context.Context, id party.ID) (record party.Record, err error) {
	err = s.matching(ctx, func(tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `
			SELECT username FROM parties p
			WHERE id = $1 AND (SELECT count(*) FROM parties WHERE username = p.username) > 1`, id)
		contested, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			return err
		}
		record, err = updateParty(ctx, tx, `
			SET suspended = true, auth_version = auth_version + (NOT suspended)::int,
			    username = CASE WHEN NOT $2 THEN username END
			WHERE id = $1`, id, len(contested) > 0)
		if err != nil {
			return err
		}
		return settle(ctx, tx, contested, nil)
	})
	return record, err
}

func updateParty(ctx context.Context, db querier, change string, args ...any) (record party.Record, err error) {
	err = db.QueryRow(ctx, `UPDATE parties p `+change+` RETURNING `+recordColumns, args...).Scan(recordFields(&record)...)
	if errors.Is(err, pgx.ErrNoRows) {
		return record, party.ErrUnknownParty
	}
	return record, err
}
