package postgres

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"roster.internal/party-stub/internal/party"
	"roster.internal/shared/database"
	"roster.internal/shared/testenv"
)

func TestPartiesStoredByTheFirstReleaseOpenWhole(t *testing.T) {
	ctx := t.Context()
	store, err := Open(testenv.Postgres(t), party.Trust{Issuer: "https://aai", Claim: "sub"}, "1")
	require.NoError(t, err)
	defer store.Close()

	released := fstest.MapFS{}
	for _, name := range []string{"001_parties.sql", "002_development_provider.sql"} {
		text, err := migrations.ReadFile("migrations/" + name)
		require.NoError(t, err)
		released[name] = &fstest.MapFile{Data: text}
	}
	require.NoError(t, database.Migrate(ctx, store.pool, released))
	var id party.ID
	require.NoError(t, store.pool.QueryRow(ctx, `
		WITH trust AS (UPDATE matching SET trusted_issuer = 'https://aai', username_claim = 'sub'),
		     alice AS (INSERT INTO parties (issuer, subject, username, name) VALUES ('https://aai', 'alice', 'alice', 'Alice') RETURNING id)
		INSERT INTO provider_users (provider, instance, user_id, username, match_name, state, party_id, revision)
		SELECT 'waldur', 'main', 'u1', 'alice', 'alice', 'established', id, 4 FROM alice RETURNING party_id`).Scan(&id))

	require.NoError(t, store.Prepare(ctx))
	require.NoError(t, store.Sync(ctx))
	standings, version, err := store.Standings(ctx, []party.ID{id})
	require.NoError(t, err)
	require.NotZero(t, version)
	require.Equal(t, "Alice", standings[0].Name)
	require.Equal(t, []party.Binding{{ID: 1, Revision: 4}}, standings[0].Bindings)
}
