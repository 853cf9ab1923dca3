// Package testenv gives tests real servers. PostgreSQL and Valkey start on first
// use and serve the whole test binary: as local programs, or as containers when
// TEST_SERVERS=containers. NATS is embedded. A package that uses it has
//
//	func TestMain(m *testing.M) { testenv.Main(m) }
package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"roster.internal/shared/localserver"
)

// startTimeout leaves time to install a server or pull its image.
const startTimeout = 10 * time.Minute

// A source starts servers and returns their host:port.
type source interface {
	postgres(ctx context.Context) (addr string, err error)
	valkey(ctx context.Context) (addr string, err error)
}

var (
	password = rand.Text()
	servers  source // nil unless Main is running

	postgresAddr = startOnce(source.postgres)
	valkeyAddr   = startOnce(source.valkey)

	postgresDatabases, valkeyDatabases atomic.Int64

	teardownMu sync.Mutex
	teardown   []func()
)

// Main runs the tests, stops the servers that they started, and exits.
func Main(m *testing.M) {
	switch kind := os.Getenv("TEST_SERVERS"); kind {
	case "", "local":
		servers = programs{}
	case "containers":
		servers = containers{}
	default:
		fmt.Fprintf(os.Stderr, "TEST_SERVERS is %q: use local or containers\n", kind)
		os.Exit(2)
	}
	code := m.Run()
	for i := len(teardown) - 1; i >= 0; i-- {
		teardown[i]()
	}
	os.Exit(code)
}

// Postgres returns the URL of a new, empty database.
func Postgres(t testing.TB) string {
	t.Helper()
	addr := postgresAddr(t)
	admin := func(statement string) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, postgresURL(addr, localserver.PostgresAdmin))
		require.NoError(t, err)
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statement)
		require.NoError(t, err)
	}
	name := fmt.Sprintf("test_%d", postgresDatabases.Add(1))
	admin("CREATE DATABASE " + name)
	t.Cleanup(func() { admin("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)") })
	return postgresURL(addr, name)
}

// Valkey returns the URL of a numbered database that no other running test uses.
func Valkey(t testing.TB) string {
	t.Helper()
	return localserver.ValkeyURL(valkeyAddr(t), password, int(valkeyDatabases.Add(1)%localserver.ValkeyDatabases))
}

func postgresURL(addr, database string) string {
	return localserver.PostgresURL(addr, localserver.PostgresAdmin, password, database)
}

func startOnce(start func(source, context.Context) (string, error)) func(testing.TB) string {
	started := sync.OnceValues(func() (string, error) {
		ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
		defer cancel()
		return start(servers, ctx)
	})
	return func(t testing.TB) string {
		t.Helper()
		require.NotNil(t, servers, "this package needs: func TestMain(m *testing.M) { testenv.Main(m) }")
		addr, err := started()
		require.NoError(t, err)
		return addr
	}
}

func atExit(stop func()) {
	teardownMu.Lock()
	defer teardownMu.Unlock()
	teardown = append(teardown, stop)
}
