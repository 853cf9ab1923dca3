package main

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/settings"
)

var (
	connections         = []string{"NATS_URL=nats://127.0.0.1:1", "NATS_PASSWORD=x", "PARTY_DATABASE_URL=postgres://127.0.0.1:1/party"}
	developmentProvider = []string{
		"PARTY_OIDC_ADDR=127.0.0.1:0", "PARTY_OIDC_ISSUER=http://localhost:9000/idp/", "PARTY_OIDC_CLIENT_ID=roster",
		"PARTY_OIDC_CLIENT_SECRET=secret", "PARTY_OIDC_REDIRECT_URLS=http://localhost/a, http://localhost/b",
	}
)

func TestBadSettingsAreNamed(t *testing.T) {
	for want, environ := range map[string][]string{
		"PARTY_TRUSTED_ISSUER: required":           nil,
		"PARTY_POLICY_URL: required in production": nil,
		"PARTY_POLICY_URL: must be a URL":          {"PARTY_POLICY_URL=javascript:alert(1)"},
		"PARTY_USERNAME_CLAIM: an email address":   {"PARTY_USERNAME_CLAIM=email"},
		"PARTY_GRANTS:":                            {"PARTY_GRANTS=portal=Everything"},
		"PARTY_OIDC_ADDR: the development":         developmentProvider,
		"PARTY_OIDC_CLIENT_SECRET: required":       {"APP_ENV=local", "PARTY_OIDC_ADDR=127.0.0.1:0"},
		`PARTY_OIDC_REDIRECT_URLS: "/callback"`:    {"PARTY_OIDC_ADDR=127.0.0.1:0", "PARTY_OIDC_REDIRECT_URLS=/callback"},
		`PARTY_OIDC_USERS: "=Alice"`:               {"PARTY_OIDC_USERS==Alice"},
	} {
		_, err := settings.Load[config](slices.Concat(connections, environ))
		require.ErrorContains(t, err, want)
	}
}

func TestTheDevelopmentProviderSuppliesIssuerAndPolicy(t *testing.T) {
	config, err := settings.Load[config](slices.Concat(connections, developmentProvider, []string{"APP_ENV=development"}))
	require.NoError(t, err)
	require.Equal(t, "http://localhost:9000/idp", config.trust().Issuer)
	require.Equal(t, "http://localhost:9000/idp/policy", config.policy().GetUrl())
	require.Equal(t, []string{"http://localhost/a", "http://localhost/b"}, config.identityProvider().RedirectURLs)
}
