package main

import (
	"bytes"
	"context"
	"log/slog"
	"maps"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
	"github.com/valkey-io/valkey-go"

	"roster.internal/http-edge/internal/store"
	"roster.internal/shared/service"
	"roster.internal/shared/settings"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const patience, pollInterval = 20 * time.Second, 5 * time.Millisecond

type env = map[string]string

// world is what edges depend on: real NATS and Valkey, an identity provider, and scripted services.
type world struct {
	t        testing.TB
	clock    *clockwork.FakeClock
	nats     *testenv.Broker
	valkey   valkey.Client
	provider *identityProvider
	parties  *parties
	owner    *responder
	settings env

	mu sync.Mutex
	// secrets are the values that no log may hold. Each edge's log is searched when its test ends.
	secrets []string
}

func newWorld(t testing.TB) *world {
	w := &world{t: t, clock: clockwork.NewFakeClockAt(time.Now().Truncate(time.Second)), nats: testenv.NATS(t)}
	w.provider, w.parties, w.owner = newIdentityProvider(w), newParties(w), newOwner(w)
	w.settings = env{
		"APP_ENV":            "development",
		"NATS_URL":           w.nats.URL,
		"NATS_PASSWORD":      w.secret(w.nats.Password("http-edge")),
		"VALKEY_URL":         w.secret(testenv.Valkey(t)),
		"OIDC_ISSUER":        w.provider.issuer,
		"OIDC_CLIENT_ID":     clientID,
		"OIDC_CLIENT_SECRET": w.secret(clientSecret),
	}
	w.secret("@example.org")

	options, err := store.Options(w.settings["VALKEY_URL"], "")
	require.NoError(t, err)
	w.valkey, err = valkey.NewClient(options)
	require.NoError(t, err)
	t.Cleanup(w.valkey.Close)
	w.command("FLUSHDB")
	return w
}

func (w *world) secret(value string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.secrets = append(w.secrets, value)
	return value
}

func (w *world) command(words ...string) valkey.ValkeyResult {
	result := w.valkey.Do(context.Background(), w.valkey.B().Arbitrary(words...).Build())
	require.NoError(w.t, result.Error())
	return result
}

func (w *world) keys(pattern string) []string {
	keys, err := w.command("KEYS", pattern).AsStrSlice()
	require.NoError(w.t, err)
	return keys
}

// edge is one replica, wired as in production.
type edge struct {
	*world
	addr, origin string
	runtime      *service.Runtime
	log          *logBuffer
	// stop does what SIGTERM does, and waits for the drain.
	stop func()
}

func startEdge(t testing.TB, overrides env) *edge { return newWorld(t).start(overrides) }

func (w *world) start(overrides env) *edge {
	e := w.launch(overrides)
	e.awaitReady()
	return e
}

func (w *world) launch(overrides env) *edge {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	e := &edge{world: w, addr: listener.Addr().String(), log: &logBuffer{}}
	config, err := load(w.settings, env{"EDGE_PUBLIC_ORIGIN": "http://" + e.addr}, overrides)
	require.NoError(w.t, err)
	e.origin = config.origin().String()
	e.runtime = service.NewRuntime(slog.New(slog.NewTextHandler(e.log, &slog.HandlerOptions{Level: slog.LevelDebug})))

	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- run(ctx, config, e.runtime, listener, w.clock) }()
	wait := sync.OnceValue(func() error { return <-result })
	e.stop = func() { cancel(); _ = wait() }
	w.t.Cleanup(func() {
		cancel()
		require.NoError(w.t, wait())
		for _, secret := range w.secrets {
			require.NotContains(w.t, e.log.String(), secret)
		}
	})
	return e
}

func (e *edge) readiness() error { return e.runtime.Readiness(context.Background()) }

func (e *edge) awaitReady() {
	require.Eventually(e.t, func() bool { return e.readiness() == nil }, patience, pollInterval)
}

// load reads a configuration from layers of settings. Later ones win.
func load(layers ...env) (config, error) {
	merged := env{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	var environ []string
	for name, value := range merged {
		environ = append(environ, name+"="+value)
	}
	return settings.Load[config](environ)
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(line)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
