package deadline

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAContextEndsAtItsDeadlineOrJustAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		for wait := time.Duration(0); wait < 3*grain; wait += grain / 8 {
			asked := time.Now()
			ctx := pool.At(asked.Add(wait))
			<-ctx.Done()
			require.ErrorIs(t, ctx.Err(), context.DeadlineExceeded)
			require.WithinRange(t, time.Now(), asked.Add(wait), asked.Add(wait+grain))
			time.Sleep(time.Millisecond)
		}
	})
}

func TestNearDeadlinesShareAContextUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var pool Pool
		soon := time.Now().Add(10 * grain)
		require.Same(t, pool.At(soon), pool.At(soon.Add(grain/2)))
		later := pool.At(soon.Add(grain))
		require.NotSame(t, pool.At(soon), later)

		<-later.Done()
		require.Error(t, pool.At(soon).Err())
		synctest.Wait()
		require.Empty(t, pool.contexts)
	})
}
