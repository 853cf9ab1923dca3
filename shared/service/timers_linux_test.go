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
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ask, told := make(chan struct{}), make(chan time.Duration)
	defer close(ask)
	go func() {
		runtime.LockOSThread()
		for range ask {
			told <- slackOfThisThread()
		}
	}()
	slackOfOtherThread := func() time.Duration { ask <- struct{}{}; return <-told }
	slackOfOtherThread()

	var fitted processors
	fitted.use(1)
	require.Equal(t, looseSlack, slackOfThisThread())
	require.Equal(t, monitorSlack, slackOfOtherThread())
	fitted.use(2)
	require.Equal(t, usualSlack, slackOfThisThread())
	require.Equal(t, usualSlack, slackOfOtherThread())
}

func slackOfThisThread() time.Duration {
	slack, _ := unix.PrctlRetInt(unix.PR_GET_TIMERSLACK, 0, 0, 0, 0) // A failure shows as a wrong value.
	return time.Duration(slack)
}
