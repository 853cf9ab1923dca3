package store

import (
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"roster.internal/http-edge/internal/party"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var alice = party.Identity{ID: "11111111-1111-4111-8111-111111111111", AuthVersion: 3}

func TestOnePartyCannotFillValkey(t *testing.T) {
	options, err := Options(testenv.Valkey(t), "")
	require.NoError(t, err)
	client, err := Connect(options)
	require.NoError(t, err)
	defer client.Close()
	sessions := NewSessions(client, clockwork.NewFakeClock(), time.Hour, time.Hour)

	tickets := make([]string, SessionsPerParty+2)
	for i := range tickets {
		tickets[i], err = sessions.Create(t.Context(), alice)
		require.NoError(t, err)
	}
	_, err = sessions.Use(t.Context(), tickets[1])
	require.ErrorIs(t, err, ErrNoSession)
	who, err := sessions.Use(t.Context(), tickets[2])
	require.NoError(t, err)
	require.Equal(t, alice, who)

	keys, err := client.Do(t.Context(), client.B().Dbsize().Build()).AsInt64()
	require.NoError(t, err)
	require.EqualValues(t, SessionsPerParty+1, keys, "the sessions and their list")
}

func FuzzDecodeSession(f *testing.F) {
	f.Add(session{who: alice, began: time.UnixMilli(1), used: time.UnixMilli(2)}.encode())
	f.Add("")
	f.Fuzz(func(t *testing.T, record string) {
		if decoded, ok := decodeSession(record); ok {
			require.Equal(t, record, decoded.encode())
		}
	})
}
