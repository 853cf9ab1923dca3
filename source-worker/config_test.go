package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/settings"
)

type env map[string]string

// load starts from the least that production needs.
func load(changes env) (config, error) {
	all := env{"NATS_URL": "nats://broker.test", "NATS_PASSWORD": "p", "WALDUR_URL": "https://waldur.test", "WALDUR_TOKEN": "key"}
	maps.Copy(all, changes)
	var pairs []string
	for name, value := range all {
		pairs = append(pairs, name+"="+value)
	}
	return settings.Load[config](pairs)
}

func tokenFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestByDefaultNothingIsEnrolledAndWebhooksAreOff(t *testing.T) {
	config, err := load(nil)
	require.NoError(t, err)
	require.Empty(t, config.Customers.ids)
	require.Empty(t, config.NoticeSecret)
	require.EqualValues(t, "127.0.0.1:8081", config.NoticeAddr)
}

func TestSettingsWorkAsPeopleTypeThem(t *testing.T) {
	config, err := load(env{
		"WALDUR_URL":       " HTTPS://Waldur.Test/api/\n",
		"WALDUR_TOKEN":     "Token key\n",
		"WALDUR_INSTANCE":  " Waldur.Test ",
		"WALDUR_CUSTOMERS": "C1000000-0000-4000-8000-000000000001, c1000000000040008000000000000001\nc1000000000040008000000000000002,",
		"WALDUR_ROLES":     " PROJECT.MANAGER = Project-Administrator ,\r\n",
	})
	require.NoError(t, err)
	require.Equal(t, "https://waldur.test", config.origin())
	require.EqualValues(t, "waldur.test", config.Instance)
	require.Equal(t, "[c1000000000040008000000000000001 c1000000000040008000000000000002]", fmt.Sprint(config.Customers.ids))
}

func TestAcceptedSettings(t *testing.T) {
	for _, changes := range []env{
		{"WALDUR_URL": "http://localhost:8090"},
		{"WALDUR_URL": "http://[::1]:8090/"},
		{"WALDUR_URL": "http://provider-stub", "WALDUR_TOKEN": "insecure-demo-token", "APP_ENV": "development"},
		{"WALDUR_TOKEN": "", "WALDUR_TOKEN_FILE": tokenFile(t, "\ufeffkey\r\n")},
		{"WALDUR_RATE_LIMIT": "1", "WALDUR_CONCURRENCY": "1"},
		{"WALDUR_RATE_LIMIT": "1000000", "WALDUR_CONCURRENCY": "256"},
		{"WORKER_NOTICE_SECRET": strings.Repeat("s", 16) + "\n"},
	} {
		config, err := load(changes)
		require.NoError(t, err, changes)
		require.Positive(t, config.reads(), changes)
	}
}

func TestRefusedSettingsAreNamed(t *testing.T) {
	fromFile := func(path string) env { return env{"WALDUR_TOKEN": "", "WALDUR_TOKEN_FILE": path} }
	for _, test := range []struct {
		changes env
		want    string
	}{
		{env{"WALDUR_URL": ""}, "WALDUR_URL: required"},
		{env{"WALDUR_URL": "waldur.test"}, "WALDUR_URL: must be a URL"},
		{env{"WALDUR_URL": "http://waldur.test"}, "WALDUR_URL: must use https"},
		{env{"WALDUR_URL": "https://me:hunter2@waldur.test"}, "WALDUR_URL: must not hold credentials"},
		{env{"WALDUR_TOKEN": ""}, "WALDUR_TOKEN: set either"},
		{env{"WALDUR_TOKEN_FILE": tokenFile(t, "key")}, "WALDUR_TOKEN: set either"},
		{env{"WALDUR_TOKEN": "hunter2 and more"}, "WALDUR_TOKEN: must hold one token"},
		{env{"WALDUR_TOKEN": "insecure-demo-token"}, "WALDUR_TOKEN: a demo secret"},
		{fromFile(tokenFile(t, "insecure-demo-token")), "WALDUR_TOKEN_FILE: a demo secret"},
		{fromFile(tokenFile(t, "\n")), "WALDUR_TOKEN_FILE: must hold one token"},
		{fromFile(filepath.Join(t.TempDir(), "missing")), "WALDUR_TOKEN_FILE: open"},
		{fromFile(t.TempDir()), "WALDUR_TOKEN_FILE: read"},
		{env{"WALDUR_CUSTOMERS": "Glacier Institute"}, `WALDUR_CUSTOMERS: "Glacier" is not`},
		{env{"WALDUR_CUSTOMERS": strings.Repeat("0", 32)}, "WALDUR_CUSTOMERS: "},
		{env{"WALDUR_INSTANCE": "our waldur"}, "WALDUR_INSTANCE: must be"},
		{env{"WALDUR_INSTANCE": "waldur.>"}, "WALDUR_INSTANCE: must be"},
		{env{"WALDUR_INSTANCE": strings.Repeat("w", 64)}, "WALDUR_INSTANCE: must be"},
		{env{"WALDUR_ROLES": "PROJECT.MANAGER"}, `WALDUR_ROLES: "PROJECT.MANAGER" is not`},
		{env{"WALDUR_ROLES": "PROJECT.MANAGER=owner"}, `WALDUR_ROLES: "PROJECT.MANAGER=owner" is not`},
		{env{"WALDUR_ROLES": "=developer"}, `WALDUR_ROLES: "=developer" is not`},
		{env{"WALDUR_ROLES": "A=developer,A=project-administrator"}, `WALDUR_ROLES: "A" is given two roles`},
		{env{"WALDUR_ROLES": ","}, "WALDUR_ROLES: maps no role"},
		{env{"WALDUR_RATE_LIMIT": "0.5"}, "WALDUR_RATE_LIMIT: must be from"},
		{env{"WALDUR_RATE_LIMIT": "NaN"}, "WALDUR_RATE_LIMIT: must be from"},
		{env{"WALDUR_RATE_LIMIT": "1000001"}, "WALDUR_RATE_LIMIT: must be from"},
		{env{"WALDUR_RATE_LIMIT": "fast"}, "WALDUR_RATE_LIMIT: "},
		{env{"WALDUR_CONCURRENCY": "0"}, "WALDUR_CONCURRENCY: must be from"},
		{env{"WALDUR_CONCURRENCY": "257"}, "WALDUR_CONCURRENCY: must be from"},
		{env{"WORKER_NOTICE_ADDR": "8081"}, "WORKER_NOTICE_ADDR: "},
		{env{"WORKER_NOTICE_SECRET": "hunter2"}, "WORKER_NOTICE_SECRET: must be"},
		{env{"WORKER_NOTICE_SECRET": "hunter2/hunter2/hunter2"}, "WORKER_NOTICE_SECRET: must be"},
		{env{"WORKER_NOTICE_SECRET": strings.Repeat("s", 129)}, "WORKER_NOTICE_SECRET: must be"},
		{env{"WORKER_NOTICE_SECRET": "insecure-demo-notices"}, "WORKER_NOTICE_SECRET: a demo secret"},
		{env{"NATS_STREAM_REPLICAS": "6"}, "NATS_STREAM_REPLICAS: must be"},
	} {
		_, err := load(test.changes)
		require.ErrorContains(t, err, test.want)
		require.NotContains(t, err.Error(), "\n", "only the bad setting is named")
		require.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAllBadSettingsAreReportedTogether(t *testing.T) {
	changes := env{"WALDUR_URL": "ftp://x", "WALDUR_TOKEN": "", "WALDUR_ROLES": "x", "WALDUR_CONCURRENCY": "-1"}
	_, err := load(changes)
	for name := range changes {
		require.ErrorContains(t, err, name+": ")
	}
}
