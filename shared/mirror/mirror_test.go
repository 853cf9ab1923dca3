package mirror_test

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"roster.internal/shared/database"
	"roster.internal/shared/mirror"
	"roster.internal/shared/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	rows   = 8
	absent = -1
)

// counters is a mirrored table whose rows 0 to 7 start at zero.
type counters struct {
	*testing.T
	pool  *pgxpool.Pool
	table *mirror.Table[[16]byte, int]
	// loaded counts the rows that were asked of the database, and renewed those among them that had an outdated copy.
	loaded, renewed int
	cutOff          atomic.Bool
}

// lossyConn drops what is written while it is cut off.
type lossyConn struct {
	net.Conn
	cutOff *atomic.Bool
}

func (c lossyConn) Write(data []byte) (int, error) {
	if c.cutOff.Load() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

func id(n int) [16]byte { return [16]byte{byte(n), byte(n >> 8)} }

func newCounters(t *testing.T, budget int) *counters { return newIndexedCounters(t, budget, nil) }

func newIndexedCounters(t *testing.T, budget int, index mirror.Index[int]) *counters {
	c := &counters{T: t}
	opened, err := database.Open(testenv.Postgres(t))
	require.NoError(t, err)
	defer opened.Close()
	config := opened.Config()
	config.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return lossyConn{conn, &c.cutOff}, err
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	c.pool = pool
	c.exec(`CREATE TABLE counters (id uuid PRIMARY KEY, n int NOT NULL DEFAULT 0, changed xid8 NOT NULL DEFAULT pg_current_xact_id())`)
	for n := range rows {
		c.exec(`INSERT INTO counters (id) VALUES ($1)`, id(n))
	}
	c.table = mirror.New(pool, mirror.Source[[16]byte, int]{
		Table: "counters", Load: c.load, Size: func(*int) int { return 1 }, Budget: budget, Index: index,
	})
	t.Cleanup(c.table.Close)
	return c
}

func (c *counters) load(ctx context.Context, conn *pgx.Conn, ids [][16]byte, outdated []*int) (map[[16]byte]*int, error) {
	c.loaded += len(ids)
	for _, held := range outdated {
		if held != nil {
			c.renewed++
		}
	}
	found, _ := conn.Query(ctx, `SELECT id, n FROM counters WHERE id = ANY ($1)`, ids)
	values := map[[16]byte]*int{}
	var key [16]byte
	var n int
	_, err := pgx.ForEachRow(found, []any{&key, &n}, func() error {
		values[key] = new(n)
		return nil
	})
	return values, err
}

const increment = `UPDATE counters SET n = n + 1, changed = pg_current_xact_id() WHERE id = $1`

func (c *counters) exec(sql string, args ...any) {
	_, err := c.pool.Exec(c.Context(), sql, args...)
	require.NoError(c, err)
}

func (c *counters) get(numbers ...int) (values []int) {
	var ids [][16]byte
	for _, n := range numbers {
		ids = append(ids, id(n))
	}
	found, err := c.table.Get(c.Context(), ids...)
	require.NoError(c, err)
	for _, value := range found {
		if value == nil {
			value = new(absent)
		}
		values = append(values, *value)
	}
	return values
}

func TestOnlyChangedRowsAreLoadedAgain(t *testing.T) {
	c := newCounters(t, rows)
	require.Equal(t, []int{0, 0, 0}, c.get(0, 1, 0))
	require.Equal(t, []int{0, 0}, c.get(0, 1))
	require.Equal(t, 2, c.loaded)

	c.exec(increment, id(1))
	c.exec(increment, id(2))
	require.Equal(t, []int{0, 1}, c.get(0, 1))
	require.Equal(t, 3, c.loaded)
}

func TestAChangeToEveryRowKeepsReadsShortAndLosesNoCopy(t *testing.T) {
	const many = 1500
	c := newCounters(t, many)
	all, ids := make([]int, many), make([][16]byte, many)
	for n := range many {
		all[n], ids[n] = n, id(n)
	}
	c.exec(`INSERT INTO counters (id) SELECT unnest($1::uuid[])`, ids[rows:])
	c.get(all...)

	c.exec(`UPDATE counters SET n = 1, changed = pg_current_xact_id()`)
	require.Equal(t, []int{1, 1, 1}, c.get(0, many/2, many-1))
	require.Less(t, c.renewed, many/4)

	require.NoError(t, c.table.Sync(t.Context()))
	require.Equal(t, many, c.renewed)
	require.Equal(t, slices.Repeat([]int{1}, many), c.get(all...))
	require.Equal(t, 2*many, c.loaded)
}

func TestARowThatWasAbsentAppears(t *testing.T) {
	c := newCounters(t, rows)
	require.Equal(t, []int{absent}, c.get(rows))
	c.exec(`INSERT INTO counters (id) VALUES ($1)`, id(rows))
	require.Equal(t, []int{0}, c.get(rows))
}

func TestATransactionThatCommitsAfterALaterOneIsSeen(t *testing.T) {
	c := newCounters(t, rows)
	c.get(0, 1)
	slow, err := c.pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = slow.Exec(t.Context(), increment, id(0))
	require.NoError(t, err)

	for later := 1; later <= 2; later++ {
		c.exec(increment, id(1))
		require.Equal(t, []int{0, later}, c.get(0, 1))
	}
	require.NoError(t, slow.Commit(t.Context()))
	require.Equal(t, []int{1, 2}, c.get(0, 1))
}

func TestEveryWriterReadsItsOwnCommits(t *testing.T) {
	c := newCounters(t, rows)
	var writers sync.WaitGroup
	for row := range rows {
		writers.Go(func() {
			for want := 1; want <= 100; want++ {
				_, writeErr := c.pool.Exec(t.Context(), increment, id(row))
				got, err := c.table.Get(t.Context(), id(row))
				if writeErr != nil || err != nil || *got[0] != want {
					t.Errorf("commit %d of row %d was not read back: %v, %v", want, row, writeErr, err)
					return
				}
			}
		})
	}
	writers.Wait()
}

func TestAReplacedTableIsForgotten(t *testing.T) {
	c := newCounters(t, rows)
	c.get(0, 1)
	c.exec(`TRUNCATE counters`)
	c.exec(`INSERT INTO counters VALUES ($1, 7, '3')`, id(0))
	require.Equal(t, []int{7, absent}, c.get(0, 1))
}

func TestALostConnectionIsReplacedWithinTheRead(t *testing.T) {
	c := newCounters(t, rows)
	c.get(0)
	c.exec(`SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	require.Equal(t, []int{0}, c.get(0))
	require.Equal(t, 2, c.loaded, "the old copy is not trusted")
}

func TestASilentServerFailsTheReadAndNotTheNext(t *testing.T) {
	c := newCounters(t, rows)
	require.Equal(t, []int{0}, c.get(0))
	c.cutOff.Store(true)
	_, err := c.table.Get(t.Context(), id(0))
	require.Error(t, err)
	c.cutOff.Store(false)
	require.Equal(t, []int{0}, c.get(0))
}

func TestTheCopyStaysWithinItsBudget(t *testing.T) {
	c := newCounters(t, 3)
	for range 2 {
		require.Equal(t, make([]int, rows), c.get(0, 1, 2, 3, 4, 5, 6, 7))
	}
	require.Equal(t, rows+rows-3, c.loaded)
}
