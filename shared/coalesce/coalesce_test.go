package coalesce_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"roster.internal/shared/coalesce"
)

// steppedSource answers each read only when the test lets it, with the keys times the number of the read.
type steppedSource struct {
	reads [][]int
	step  chan error
}

func (s *steppedSource) read(ctx context.Context, keys []int) ([]int, error) {
	s.reads = append(s.reads, keys)
	values := make([]int, len(keys))
	for i, key := range keys {
		values[i] = key * len(s.reads)
	}
	select {
	case err := <-s.step:
		return values, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type result struct {
	values []int
	err    error
}

// get returns once the request is waiting.
func get(ctx context.Context, group *coalesce.Group[int, int], keys ...int) <-chan result {
	done := make(chan result, 1)
	go func() {
		values, err := group.Get(ctx, keys...)
		done <- result{values, err}
	}()
	synctest.Wait()
	return done
}

func withGroup(t *testing.T, test func(*testing.T, *coalesce.Group[int, int], *steppedSource)) {
	synctest.Test(t, func(t *testing.T) {
		source := &steppedSource{step: make(chan error)}
		test(t, coalesce.New(coalesce.Limits{Keys: 3, Reads: 1, Timeout: time.Minute}, source.read), source)
	})
}

func TestWaitingRequestsShareTheNextReadAndNeverTheOneUnderWay(t *testing.T) {
	withGroup(t, func(t *testing.T, group *coalesce.Group[int, int], source *steppedSource) {
		first := get(t.Context(), group, 1)
		sameKey, pair, overflow := get(t.Context(), group, 1), get(t.Context(), group, 2, 3), get(t.Context(), group, 4)
		for range 3 {
			source.step <- nil
		}
		require.Equal(t, result{values: []int{1}}, <-first)
		require.Equal(t, result{values: []int{2}}, <-sameKey)
		require.Equal(t, result{values: []int{4, 6}}, <-pair)
		require.Equal(t, result{values: []int{12}}, <-overflow)
		require.Equal(t, [][]int{{1}, {1, 2, 3}, {4}}, source.reads)
	})
}

func TestReadsOverlapUpToTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := &steppedSource{step: make(chan error)}
		group := coalesce.New(coalesce.Limits{Keys: 3, Reads: 2, Timeout: time.Minute}, source.read)
		first, second := get(t.Context(), group, 1), get(t.Context(), group, 1)
		third, fourth := get(t.Context(), group, 1), get(t.Context(), group, 2)
		require.Equal(t, [][]int{{1}, {1}}, source.reads)

		for range 3 {
			source.step <- nil
		}
		require.Equal(t, []result{{values: []int{1}}, {values: []int{2}}, {values: []int{3}}, {values: []int{6}}},
			[]result{<-first, <-second, <-third, <-fourth})
	})
}

func TestAFailedReadFailsOnlyItsOwnRequests(t *testing.T) {
	withGroup(t, func(t *testing.T, group *coalesce.Group[int, int], source *steppedSource) {
		failed, hung, next := get(t.Context(), group, 1), get(t.Context(), group, 1, 2, 3), get(t.Context(), group, 1)
		broken := errors.New("broken")
		source.step <- broken
		require.Equal(t, result{err: broken}, <-failed)
		require.Equal(t, result{err: context.DeadlineExceeded}, <-hung)
		source.step <- nil
		require.Equal(t, result{values: []int{3}}, <-next)
	})
}

func TestARequestThatGivesUpCostsNoReadAndFailsNoOther(t *testing.T) {
	withGroup(t, func(t *testing.T, group *coalesce.Group[int, int], source *steppedSource) {
		impatient, giveUp := context.WithCancel(t.Context())
		get(t.Context(), group, 1)
		alone, sharing, patient := get(impatient, group, 2, 3, 4), get(impatient, group, 5), get(t.Context(), group, 6)
		giveUp()
		require.ErrorIs(t, (<-alone).err, context.Canceled)
		require.ErrorIs(t, (<-sharing).err, context.Canceled)
		source.step <- nil
		source.step <- nil
		require.Equal(t, result{values: []int{12}}, <-patient)
		require.Equal(t, [][]int{{1}, {5, 6}}, source.reads)
	})
}

func TestAReadThatMisbehavesIsAnErrorAndTheGroupGoesOn(t *testing.T) {
	group := coalesce.New(coalesce.Limits{Keys: 3, Reads: 1, Timeout: time.Minute}, func(_ context.Context, keys []int) ([]int, error) { return keys[:1/keys[0]], nil })
	_, err := group.Get(t.Context(), 0)
	require.ErrorContains(t, err, "panicked")
	_, err = group.Get(t.Context(), 2)
	require.ErrorContains(t, err, "0 values for 1 keys")
	values, err := group.Get(t.Context(), 1)
	require.NoError(t, err)
	require.Equal(t, []int{1}, values)
}
