package testenv_test

import (
	"net/url"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/valkey-io/valkey-go"

	"roster.internal/shared/localserver"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestEachPostgresDatabaseStartsEmpty(t *testing.T) {
	for range 2 {
		conn, err := pgx.Connect(t.Context(), testenv.Postgres(t))
		require.NoError(t, err)
		_, err = conn.Exec(t.Context(), "CREATE TABLE only_once ()")
		require.NoError(t, err)
		// The connection stays open: clearing up must cope with that.
	}
}

func TestEachValkeyDatabaseStartsEmpty(t *testing.T) {
	for range 2 {
		client, err := valkey.NewClient(valkey.MustParseURL(testenv.Valkey(t)))
		require.NoError(t, err)
		t.Cleanup(client.Close)
		count, err := client.Do(t.Context(), client.B().Incr().Key("visits").Build()).AsInt64()
		require.NoError(t, err)
		require.EqualValues(t, 1, count)
	}
}

func TestServersRefuseAWrongPassword(t *testing.T) {
	withWrongPassword := func(raw string) string {
		parsed, err := url.Parse(raw)
		require.NoError(t, err)
		parsed.User = url.UserPassword(parsed.User.Username(), "wrong")
		return parsed.String()
	}
	require.ErrorContains(t, localserver.PingPostgres(t.Context(), withWrongPassword(testenv.Postgres(t))), "password authentication failed")
	require.ErrorContains(t, localserver.PingValkey(t.Context(), withWrongPassword(testenv.Valkey(t))), "WRONGPASS")
}
