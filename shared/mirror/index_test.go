package mirror_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// totals is an index that counts the rows and adds them up.
type totals struct {
	rows, sum int
	asOf      time.Time
}

func (i *totals) Replace(older, newer *int) {
	if older != nil {
		i.rows, i.sum = i.rows-1, i.sum-*older
	}
	if newer != nil {
		i.rows, i.sum = i.rows+1, i.sum+*newer
	}
}

func (i *totals) CaughtUp(asOf time.Time) { i.asOf = asOf }
func (i *totals) Clear()                  { *i = totals{} }

func TestAnIndexIsCaughtUpOnlyOnceItHasEveryCommit(t *testing.T) {
	const many = 1000
	var index totals
	c := newIndexedCounters(t, 2*many, &index)
	for _, step := range []struct {
		change    string
		rows, sum int
	}{
		{`INSERT INTO counters (id) SELECT gen_random_uuid() FROM generate_series(1, 992)`, many, 0},
		{`UPDATE counters SET n = 2, changed = pg_current_xact_id()`, many, 2 * many},
		{`INSERT INTO counters (id, n) SELECT gen_random_uuid(), 1 FROM generate_series(1, 1000)`, 2 * many, 3 * many},
		{`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`, 2 * many, 3 * many},
		{`TRUNCATE counters; INSERT INTO counters SELECT gen_random_uuid(), 5, '3' FROM generate_series(1, 1000)`, many, 5 * many},
	} {
		c.exec(step.change)
		committed := time.Now()
		c.get(0)
		require.False(t, index.asOf.After(committed), "one read does not load so many rows: %s", step.change)
		require.NoError(t, c.table.Sync(t.Context()))
		require.True(t, index.asOf.After(committed), step.change)
		require.Equal(t, []int{step.rows, step.sum}, []int{index.rows, index.sum}, step.change)
	}
}

func TestAnIndexFollowsARestoreThatCommitsStepByStep(t *testing.T) {
	var index totals
	c := newIndexedCounters(t, rows, &index)
	for _, step := range []struct {
		change string
		sum    int
	}{
		{`TRUNCATE counters`, 0},
		{`INSERT INTO counters VALUES (gen_random_uuid(), 5, '3')`, 5},
		{`UPDATE counters SET n = 6`, 5},
		{`CREATE TRIGGER restored BEFORE UPDATE ON counters FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()`, 6},
	} {
		c.exec(step.change)
		require.NoError(t, c.table.Sync(t.Context()))
		require.Equal(t, step.sum, index.sum, step.change)
	}
}

func TestAnIndexIsGivenUpWhenTheTableOutgrowsItsBudget(t *testing.T) {
	var index totals
	c := newIndexedCounters(t, rows, &index)
	require.NoError(t, c.table.Sync(t.Context()))
	require.Equal(t, rows, index.rows)

	c.exec(`INSERT INTO counters (id, n) VALUES ($1, 7)`, id(rows))
	for range 2 {
		require.Equal(t, []int{0, 7}, c.get(0, rows))
		require.Zero(t, index)
	}
}
