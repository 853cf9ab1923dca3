package service

import (
	"runtime/debug"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAProcessGetsAnotherProcessorBeforeItRunsOut(t *testing.T) {
	for used, want := range map[time.Duration]int{0: 1, 700: 1, 900: 2, 1500: 2, 1900: 3} {
		require.Equal(t, want, processorsFor(used*time.Millisecond, time.Second), used)
	}
}

func TestTheCapOnlyLowersGOGC(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	for given, want := range map[int]int{50: 50, 200: 200, 400: 200, -1: -1} {
		debug.SetGCPercent(given)
		CapGCPercent(200)
		require.Equal(t, want, debug.SetGCPercent(100))
	}
}
