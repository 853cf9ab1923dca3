package brokerconf_test

import (
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"roster.internal/shared/brokerconf"
	"roster.internal/shared/localserver"
)

func TestBadUsersAreRefusedByName(t *testing.T) {
	for want, users := range map[string][]brokerconf.User{
		"no broker users":                nil,
		`"a.b" is not a valid caller`:    {{Name: "a.b", Password: "x"}},
		`"*" is not a valid caller`:      {{Name: "*", Password: "x"}},
		`"portal" is named twice`:        {{Name: "portal", Password: "x"}, {Name: "portal", Password: "y"}},
		`"portal" has no password`:       {{Name: "portal"}},
		`"portal" holds a control chara`: {{Name: "portal", Password: "x\x00"}},
	} {
		_, err := brokerconf.Render(users)
		require.ErrorContains(t, err, want)
	}
}

func TestEveryFormOfPasswordSignsIn(t *testing.T) {
	const awkward = `p"a\s#s} $word`
	hash, err := bcrypt.GenerateFromPassword([]byte("hashed"), bcrypt.MinCost)
	require.NoError(t, err)
	t.Setenv("PORTAL_PASSWORD", "from-environment")
	options := localserver.NATSOptions{Dir: t.TempDir(), Users: []brokerconf.User{
		{Name: "literal", Password: awkward},
		{Name: "bcrypt", Password: string(hash)},
		{Name: "variable", Password: "$PORTAL_PASSWORD"},
	}}
	config, err := options.Config()
	require.NoError(t, err)
	broker, err := localserver.StartNATS(config, options.Dir+"/log")
	require.NoError(t, err)
	t.Cleanup(broker.Stop)

	for user, password := range map[string]string{"literal": awkward, "bcrypt": "hashed", "variable": "from-environment"} {
		conn, err := nats.Connect(broker.URL(), nats.UserInfo(user, password))
		require.NoError(t, err, user)
		conn.Close()
		_, err = nats.Connect(broker.URL(), nats.UserInfo(user, "wrong"))
		require.ErrorIs(t, err, nats.ErrAuthorization, user)
	}
	_, err = nats.Connect(broker.URL())
	require.ErrorIs(t, err, nats.ErrAuthorization)
}

func FuzzPasswordsStayOneValue(f *testing.F) {
	for _, seed := range []string{`plain`, `"}, {user: "x`, `\`, `\x41`, `$2a$11$abc`, `$not a variable`, `päss`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, password string) {
		password += "." // so that it is never a variable
		config, err := brokerconf.Render([]brokerconf.User{{Name: "portal", Password: password}})
		if err != nil {
			require.ErrorContains(t, err, "control character")
			return
		}
		var options server.Options
		require.NoError(t, options.ProcessConfigString(config))
		require.Len(t, options.Users, 1)
		require.Equal(t, password, options.Users[0].Password)
	})
}
