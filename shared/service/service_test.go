package service_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/service"
)

func TestReadyOnlyBetweenStartAndDrainAndWhileChecksPass(t *testing.T) {
	runtime := service.NewRuntime(slog.New(slog.DiscardHandler))
	running, drain := context.WithCancel(t.Context())
	status := func(path string) int {
		response := httptest.NewRecorder()
		runtime.Handler(running).ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		return response.Code
	}
	require.Equal(t, http.StatusServiceUnavailable, status("/readyz"))

	broken := errors.New("no database")
	runtime.Ready(func(context.Context) error { return broken })
	require.Equal(t, http.StatusServiceUnavailable, status("/readyz"))
	require.Equal(t, http.StatusOK, status("/healthz"))
	broken = nil
	require.Equal(t, http.StatusOK, status("/readyz"))

	drain()
	require.Equal(t, http.StatusServiceUnavailable, status("/readyz"))
	require.Equal(t, http.StatusOK, status("/metrics"))
}

func TestAwaitOutlastsALongOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(time.Hour)
		require.NoError(t, service.Await(t.Context(), slog.New(slog.DiscardHandler), "the database", func(context.Context) error {
			if time.Now().Before(back) {
				return errors.New("down")
			}
			return nil
		}))
		require.WithinDuration(t, back, time.Now(), 3*time.Second)
	})
}

func TestRepeatLogsAnOutageOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log bytes.Buffer
		ctx, stop := context.WithCancel(t.Context())
		runs := 0
		service.Repeat(ctx, slog.New(slog.NewTextHandler(&log, nil)), "publish", time.Second, nil, func(context.Context) error {
			switch runs++; {
			case runs < 5:
				return errors.New("down")
			case runs == 7:
				stop()
			}
			return nil
		})
		require.Equal(t, 1, strings.Count(log.String(), "cannot publish"))
		require.Equal(t, 1, strings.Count(log.String(), "can publish again"))
	})
}
