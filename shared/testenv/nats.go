package testenv

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/require"

	"roster.internal/contracts/broker"
	"roster.internal/shared/brokerconf"
	"roster.internal/shared/localserver"
)

// Broker is a NATS server with JetStream and the permissions of production.
type Broker struct {
	URL string
}

// NATS starts a broker for one test. It knows the suite's own users, and the extra
// callers as event readers.
func NATS(t testing.TB, extraCallers ...string) *Broker {
	t.Helper()
	b := &Broker{}
	options := localserver.NATSOptions{Dir: t.TempDir()}
	names := append(brokerconf.SuiteUsers(), extraCallers...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		options.Users = append(options.Users, brokerconf.User{
			Name: name, Password: b.Password(name), EventReader: slices.Contains(extraCallers, name),
		})
	}
	config, err := options.Config()
	require.NoError(t, err)
	server, err := localserver.StartNATS(config, filepath.Join(options.Dir, "nats.log"))
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	b.URL = server.URL()
	return b
}

// Password is the caller's password.
func (*Broker) Password(caller string) string { return caller + "-" + password }

// Conn connects as the caller, with its inbox, until the test ends.
func (b *Broker) Conn(t testing.TB, caller string, options ...nats.Option) *nats.Conn {
	t.Helper()
	conn, err := nats.Connect(b.URL, append([]nats.Option{
		nats.UserInfo(caller, b.Password(caller)),
		nats.CustomInboxPrefix(broker.InboxPrefix(caller)),
	}, options...)...)
	require.NoError(t, err)
	t.Cleanup(conn.Close)
	return conn
}

// Client makes requests as the caller.
func (b *Broker) Client(t testing.TB, caller string) *broker.Client {
	t.Helper()
	return broker.NewClient(b.Conn(t, caller), caller)
}
