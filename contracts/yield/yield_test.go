package yield

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestYieldingEndsWhenTheBatchStopsGrowingOrAtTheLimit(t *testing.T) {
	yieldsToReach := func(finalSize int) int {
		looks := 0
		WhileGrowing(func() int { looks++; return min(looks, finalSize) })
		return looks - 1
	}
	require.Equal(t, []int{1, 3, maxYields}, []int{yieldsToReach(1), yieldsToReach(3), yieldsToReach(1000)})
}
