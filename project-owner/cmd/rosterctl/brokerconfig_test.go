package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/shared/brokerconf"
)

func readFile(t *testing.T, path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return strings.TrimSpace(string(content))
}

func TestABrokerStartsFromTheWrittenConfiguration(t *testing.T) {
	t.Parallel()
	w, dir := &world{T: t}, filepath.Join(t.TempDir(), "the broker")
	w.run(exitOK, "broker-config", dir, "--caller", "Billing,retired")
	first, retired := readFile(t, dir, passwordsDir, "billing"), readFile(t, dir, passwordsDir, "retired")
	edited := readFile(t, dir, serverFile) + "\nmax_connections: 99"
	require.NoError(t, os.WriteFile(filepath.Join(dir, serverFile), []byte(edited), 0o644))

	said := w.says(exitOK, "broker-config", dir, "--event-reader", "portal", "--remove", "retired")
	require.Equal(t, first, readFile(t, dir, passwordsDir, "billing"))
	require.Equal(t, edited, readFile(t, dir, serverFile))
	require.NoFileExists(t, filepath.Join(dir, passwordsDir, "retired"))

	options, err := server.ProcessConfigFile(filepath.Join(dir, serverFile))
	require.NoError(t, err)
	options.Port, options.NoSigs = server.RANDOM_PORT, true
	running, err := server.NewServer(options)
	require.NoError(t, err)
	running.Start()
	t.Cleanup(func() { running.Shutdown(); running.WaitForShutdown() })
	require.True(t, running.ReadyForConnections(30*time.Second))
	require.True(t, running.JetStreamEnabled())

	patient := []nats.Option{nats.Timeout(30 * time.Second), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})}
	for _, name := range append(brokerconf.SuiteUsers(), "billing", "portal") {
		password := readFile(t, dir, passwordsDir, name)
		require.NotContains(t, readFile(t, dir, usersFile)+said, password)
		info, err := os.Stat(filepath.Join(dir, passwordsDir, name))
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())

		client, err := broker.Connect(running.ClientURL(), name, password, patient...)
		require.NoError(t, err, name)
		_, err = client.Conn().SubscribeSync(broker.EventPrefix + ".>")
		require.NoError(t, err)
		require.NoError(t, client.Conn().Flush())
		require.Equal(t, name == "portal", client.Conn().LastError() == nil, name)
		client.Close()
	}
	_, err = broker.Connect(running.ClientURL(), "retired", retired, patient...)
	require.ErrorIs(t, err, nats.ErrAuthorization)
}

func TestABadCallerWritesNothing(t *testing.T) {
	w, dir := &world{T: t}, filepath.Join(t.TempDir(), "broker")
	for _, flag := range []string{"--caller=../portal", "--caller=a.b", "--event-reader=http-edge", "--remove=portal"} {
		require.Contains(t, w.says(exitFailed, "broker-config", dir, flag), "cannot")
		require.NoDirExists(t, dir)
	}
}
