// Package mirror keeps rows of a PostgreSQL table in memory, and proves them current on every read.
//
// Each read asks the server for its transaction snapshot. If that is the one seen last time, nothing has been
// committed and memory is exact. If not, the difference between the two snapshots names the transactions that may have
// committed, and so the rows to load again. Nothing expires and nothing is invalidated in the background.
//
// The table needs a uuid primary key `id` and an indexed column `changed xid8` that a trigger sets to
// pg_current_xact_id() whenever the row, or anything loaded with it, changes. Rows are never deleted.
package mirror

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"roster.internal/shared/coalesce"
)

const (
	// maxKeys is the most ids that share one read.
	maxKeys = 2000
	// maxReloads keeps a read short: further changed rows that nobody has asked for are left to the next.
	maxReloads  = 250
	readTimeout = 3 * time.Second
)

// Source describes a table. Values are shared between readers and must never be changed.
type Source[K ~[16]byte, V any] struct {
	Table string
	// Load reads those of the rows that exist. outdated holds the present copy of each, or nil, in case a part can be reused.
	Load func(ctx context.Context, conn *pgx.Conn, ids []K, outdated []*V) (map[K]*V, error)
	// Size estimates a value's bytes, and Budget bounds their sum. Past it, arbitrary rows are dropped.
	Size   func(*V) int
	Budget int
	// Version, if set, is a bigint expression that is read along with the changes.
	Version string
	// Index, if set, has the whole table loaded, and not only the rows that are asked for.
	Index Index[V]
}

// Index is derived from every row of a table. Its methods are called one at a time.
type Index[V any] interface {
	// Replace tells of a newer copy of a row. Either may be nil.
	Replace(older, newer *V)
	// CaughtUp says that Replace has told of all that was committed before a time.
	CaughtUp(asOf time.Time)
	// Clear takes all that back. Once the table has outgrown its budget, nothing more is told.
	Clear()
}

// Table is one replica's copy.
type Table[K ~[16]byte, V any] struct {
	source Source[K, V]
	config *pgx.ConnConfig
	group  *coalesce.Group[K, *V]

	changesSQL string
	version    atomic.Int64

	// mu covers the rest. Reads come one at a time, so they never wait for each other.
	mu sync.Mutex
	// The copy is good for the life of this connection: after a crash, transaction ids may be used again.
	conn *pgx.Conn
	seen position
	// A row is in rows while it is current, and then in outdated until it is loaded again. size counts both.
	rows, outdated map[K]*V
	size           int
	// index is nil unless every row is in one of the two: in outdated as nil, if it has yet to be loaded.
	index Index[V]
}

type position struct {
	snapshot string
	// table changes when a restore replaces the table, and again when it brings back the triggers.
	table string
}

// New makes an empty copy. It uses one connection of its own, made like the pool's.
func New[K ~[16]byte, V any](pool *pgxpool.Pool, source Source[K, V]) *Table[K, V] {
	t := &Table[K, V]{
		source: source,
		config: pool.Config().ConnConfig,
		// The upper bound leaves out ids that a restore has brought in from another server.
		changesSQL: fmt.Sprintf(`
			SELECT concat_ws('/', pg_relation_filenode('%[1]s'), (SELECT max(oid) FROM pg_trigger WHERE tgrelid = '%[1]s'::regclass)), %[2]s, ARRAY(
				SELECT id FROM %[1]s
				WHERE changed >= pg_snapshot_xmax($1::text::pg_snapshot) AND changed < pg_snapshot_xmax(pg_current_snapshot())
				UNION ALL
				SELECT id FROM %[1]s WHERE changed = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot))))`, source.Table, cmp.Or(source.Version, "0")),
	}
	t.group = coalesce.New(coalesce.Limits{Keys: maxKeys, Reads: 1, Timeout: readTimeout}, t.read)
	return t
}

// Get gives each row as it is at some moment after the call, or nil where there is none.
func (t *Table[K, V]) Get(ctx context.Context, ids ...K) ([]*V, error) {
	return t.group.Get(ctx, ids...)
}

// GetVersioned also gives the Version, as read after the call and no later than the rows. It is zero if it has just changed.
func (t *Table[K, V]) GetVersioned(ctx context.Context, ids ...K) (_ []*V, version int64, _ error) {
	version = t.version.Load()
	values, err := t.Get(ctx, ids...)
	if t.version.Load() != version {
		version = 0
	}
	return values, version, err
}

// Sync catches up with the table. Doing so about once a second spares the first read after a quiet spell that work.
func (t *Table[K, V]) Sync(ctx context.Context) error {
	_, err := t.Get(ctx)
	for left := t.backlog(); left > 0 && err == nil; left -= maxReloads {
		_, err = t.Get(ctx)
	}
	return err
}

func (t *Table[K, V]) backlog() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.outdated)
}

// Close releases the connection.
func (t *Table[K, V]) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.disconnect()
}

func (t *Table[K, V]) read(ctx context.Context, ids []K) (values []*V, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A read that ends halfway, by an error or a panic, leaves a copy that cannot be trusted.
	defer func() {
		if values == nil {
			t.disconnect()
		}
	}()
	established := t.conn != nil
	values, err = t.readCurrent(ctx, ids)
	if err != nil && established && ctx.Err() == nil {
		// The server may have restarted since the last read.
		t.disconnect()
		values, err = t.readCurrent(ctx, ids)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", t.source.Table, err)
	}
	return values, nil
}

func (t *Table[K, V]) readCurrent(ctx context.Context, ids []K) (_ []*V, err error) {
	if t.conn == nil {
		if t.conn, err = pgx.ConnectConfig(ctx, t.config); err != nil {
			return nil, err
		}
	}
	began := time.Now()
	changed, err := t.advance(ctx)
	if err != nil {
		return nil, err
	}
	t.outdate(changed)
	if err := t.load(ctx, ids); err != nil {
		return nil, err
	}
	if t.index != nil && len(t.outdated) == 0 {
		t.index.CaughtUp(began)
	}
	values := make([]*V, len(ids))
	for i, id := range ids {
		values[i] = t.rows[id]
	}
	t.shrink()
	return values, nil
}

// advance moves to the server's present snapshot, and gives the rows that have changed since the last.
func (t *Table[K, V]) advance(ctx context.Context) (changed []K, err error) {
	before := t.seen
	t.seen.snapshot, err = currentSnapshot(ctx, t.conn.PgConn())
	if err != nil || t.seen.snapshot == before.snapshot {
		return nil, err
	}
	var version int64
	err = t.conn.QueryRow(ctx, t.changesSQL, cmp.Or(before.snapshot, t.seen.snapshot)).Scan(&t.seen.table, &version, &changed)
	t.version.Store(version)
	if err != nil || t.seen.table == before.table {
		return changed, err
	}
	t.forget()
	if t.index = t.source.Index; t.index == nil {
		return nil, nil
	}
	err = t.conn.QueryRow(ctx, `SELECT ARRAY(SELECT id FROM `+t.source.Table+`)`).Scan(&changed)
	if len(changed) == 0 {
		// A restore may be about to copy rows in, and they would not look changed. List them again after the next commit.
		t.seen.table = ""
	}
	return changed, err
}

func (t *Table[K, V]) disconnect() {
	if t.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = t.conn.Close(ctx) // The socket is closed whatever this says.
		t.conn = nil
	}
	t.seen = position{}
	t.forget()
}
