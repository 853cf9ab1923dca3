package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var production = env{
	"NATS_URL": "nats://broker.test", "NATS_PASSWORD": "p", "VALKEY_URL": "rediss://valkey.test", "EDGE_PUBLIC_ORIGIN": "https://roster.test",
	"OIDC_ISSUER": "https://login.test", "OIDC_CLIENT_ID": "roster", "OIDC_CLIENT_SECRET": "s",
}

func TestDefaultsAreSafe(t *testing.T) {
	config, err := load(production)
	require.NoError(t, err)
	require.False(t, config.fixturesOn())
	require.Empty(t, config.TrustedProxies)
	require.Empty(t, config.GatewayKeysFile)
}

func TestAcceptedSettings(t *testing.T) {
	for _, settings := range []env{
		{"APP_ENV": "local", "API_PROJECT_READ_FIXTURES": "true"},
		{"API_PROJECT_READ_FIXTURES": "false"},
		{"EDGE_PUBLIC_ORIGIN": "http://localhost:8080/", "OIDC_ISSUER": "http://[::1]:9000/realm/\n"},
		{"APP_ENV": "development", "EDGE_PUBLIC_ORIGIN": "http://workstation.test", "EDGE_OIDC_BACKCHANNEL_URL": "http://party-stub:9000"},
	} {
		_, err := load(production, settings)
		require.NoError(t, err)
	}
}

func TestRefusedSettingIsNamed(t *testing.T) {
	development, on := env{"APP_ENV": "development"}, env{"APP_ENV": "development", "API_PROJECT_READ_FIXTURES": "true"}
	junk := writeFile(t, []byte("junk"))
	for _, test := range []struct {
		name   string
		values []string
		beside env
	}{
		{"API_PROJECT_READ_FIXTURES", []string{"TRUE", "True", "1", "yes", " true", "true\n", "0", "False", " "}, development},
		{"API_PROJECT_READ_FIXTURES", []string{"true"}, nil},
		{"API_PROJECT_READ_FIXTURES", []string{"true"}, env{"APP_ENV": "production"}},
		{"API_PROJECT_READ_FIXTURES", []string{"true"}, env{"APP_ENV": "staging"}},
		{"API_PROJECT_MEMBERS_FIXTURE", []string{"invitations", "500", "../members"}, on},
		{"API_PROJECT_INVITATIONS_FIXTURE", []string{"members", "members-name-absent", "403"}, on},
		{"API_PROJECT_MEMBERS_FIXTURE", []string{"members", "503"}, development},
		{"API_PROJECT_INVITATIONS_FIXTURE", []string{"invitations", "401"}, env{"APP_ENV": "local", "API_PROJECT_READ_FIXTURES": "false"}},
		{"EDGE_PUBLIC_ORIGIN", []string{"", "roster.test", "http://roster.test", "http://localhost.other.test", "https://roster.test/app"}, nil},
		{"OIDC_ISSUER", []string{"", "http://login.test"}, nil},
		{"EDGE_OIDC_BACKCHANNEL_URL", []string{"http://login.test"}, nil},
		{"OIDC_CLIENT_SECRET", []string{"", "insecure-demo-secret"}, nil},
		{"EDGE_OIDC_SCOPES", []string{"profile"}, nil},
		{"VALKEY_URL", []string{"", "valkey.test:6379", "redis://u:hunter2@valkey.test:port", "redis://u:insecure-demo@valkey.test"}, nil},
		{"VALKEY_CA_FILE", []string{junk, junk + ".missing"}, nil},
		{"VALKEY_CA_FILE", []string{junk}, env{"VALKEY_URL": "redis://valkey.test"}},
		{"EDGE_GATEWAY_KEYS_FILE", []string{junk, junk + ".missing"}, nil},
		{"EDGE_TRUSTED_PROXIES", []string{"proxy.test", "10.0.0.0/33"}, nil},
		{"EDGE_SESSION_IDLE", []string{"0", "soon"}, nil},
		{"EDGE_SESSION_LIFETIME", []string{"-1h"}, nil},
		{"EDGE_MAX_CONNECTIONS", []string{"0"}, nil},
		{"EDGE_MAX_IN_FLIGHT", []string{"0"}, nil},
		{"EDGE_SIGN_IN_RATE", []string{"0"}, nil},
		{"EDGE_DRAIN_DELAY", []string{"-1s", "1m"}, nil},
	} {
		for _, value := range test.values {
			_, err := load(production, test.beside, env{test.name: value})
			require.Error(t, err, "%s=%q", test.name, value)
			require.True(t, strings.HasPrefix(err.Error(), test.name+": "), err)
			require.NotContains(t, err.Error(), "\n", "only that setting is blamed")
			require.NotContains(t, err.Error(), "hunter2")
		}
	}
}

func TestAllMissingSettingsAreNamedTogether(t *testing.T) {
	_, err := load()
	for name := range production {
		require.ErrorContains(t, err, name+": required")
	}
}
