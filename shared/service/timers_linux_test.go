//go:build !cgo

package service

import (
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestTimersAreLooseOnlyWhileThereIsOneProcessor(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, step := range []struct {
		processors int
		want       time.Duration
	}{{1, looseSlack}, {2, usualSlack}} {
		useProcessors(step.processors)
		slack, err := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0)
		require.NoError(t, err)
		require.Equal(t, step.want, time.Duration(slack))
	}
}
