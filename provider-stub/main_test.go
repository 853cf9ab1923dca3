package main

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"roster.internal/shared/service"
	"roster.internal/shared/settings"
)

func TestStartNamesEveryBadSetting(t *testing.T) {
	_, err := settings.Load[config]([]string{"STUB_TOKEN=two words", "STUB_WEBHOOK_URL=notices/the-secret"})
	for _, name := range []string{"APP_ENV", "STUB_TOKEN", "STUB_WEBHOOK_URL"} {
		require.ErrorContains(t, err, name)
	}
	require.NotContains(t, err.Error(), "the-secret")

	_, err = settings.Load[config]([]string{"APP_ENV=local", "STUB_TOKEN=" + testToken})
	require.NoError(t, err)
}

func TestStateSurvivesARestart(t *testing.T) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	c := config{Addr: settings.Address(free.Addr().String()), Token: testToken, Demo: true, StateFile: filepath.Join(t.TempDir(), "stub", "state")}

	session := func(use func(*stub)) {
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		runtime, stopped := service.NewRuntime(slog.New(slog.DiscardHandler)), make(chan error, 1)
		go func() { stopped <- run(ctx, c, runtime) }()
		require.Eventually(t, func() bool { return runtime.Readiness(ctx) == nil }, 30*time.Second, time.Millisecond)
		use(&stub{t: t, url: "http://" + string(c.Addr), client: &http.Client{Transport: &http.Transport{}}, authorization: "Token " + testToken})
		stop()
		require.NoError(t, <-stopped)
	}
	var team string
	session(func(s *stub) {
		s.control(onGlacier+"revoke", `{"username":"bob"}`)
		team = s.get(glacierTeam).body
	})
	session(func(s *stub) { require.Equal(t, team, s.get(glacierTeam).body) })
}

func TestDamagedStateFileStopsTheStart(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state")
	require.NoError(t, os.WriteFile(path, []byte("not a state file"), 0o600))
	_, err := openWorld(config{StateFile: path, Demo: true}, clockwork.NewFakeClock())
	require.ErrorContains(t, err, "STUB_STATE_FILE")
	require.ErrorContains(t, err, "damaged")
}
