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
}

// Table is one replica's copy.
type Table[K ~[16]byte, V any] struct {
	source Source[K, V]
	config *pgx.ConnConfig
	group  *coalesce.Group[K, *V]

	changesSQL string

	// mu covers the rest. Reads come one at a time, so they never wait for each other.
	mu sync.Mutex
	// The copy is good for the life of this connection: after a crash, transaction ids may be used again.
	conn *pgx.Conn
	seen position
	// A row is in rows while it is current, and then in outdated until it is loaded again. size counts both.
	rows, outdated map[K]*V
	size           int
}

type position struct {
	snapshot string
	// file changes when the table is replaced, as by a restore.
	file uint32
}

// New makes an empty copy. It uses one connection of its own, made like the pool's.
func New[K ~[16]byte, V any](pool *pgxpool.Pool, source Source[K, V]) *Table[K, V] {
	t := &Table[K, V]{
		source: source,
		config: pool.Config().ConnConfig,
		// The upper bound leaves out ids that a restore has brought in from another server.
		changesSQL: fmt.Sprintf(`
			SELECT pg_relation_filenode('%[1]s'), ARRAY(
				SELECT id FROM %[1]s
				WHERE changed >= pg_snapshot_xmax($1::text::pg_snapshot) AND changed < pg_snapshot_xmax(pg_current_snapshot())
				UNION ALL
				SELECT id FROM %[1]s WHERE changed = ANY (ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot))))`, source.Table),
	}
	t.forget()
	t.group = coalesce.New(coalesce.Limits{Keys: maxKeys, Reads: 1, Timeout: readTimeout}, t.read)
	return t
}

// Get gives each row as it is at some moment after the call, or nil where there is none.
func (t *Table[K, V]) Get(ctx context.Context, ids ...K) ([]*V, error) {
	return t.group.Get(ctx, ids...)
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

func (t *Table[K, V]) read(ctx context.Context, ids []K) ([]*V, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	established := t.conn != nil
	values, err := t.readCurrent(ctx, ids)
	if err != nil && established && ctx.Err() == nil {
		// The server may have restarted since the last read.
		t.disconnect()
		values, err = t.readCurrent(ctx, ids)
	}
	if err != nil {
		t.disconnect()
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
	changed, err := t.advance(ctx)
	if err != nil {
		return nil, err
	}
	for _, id := range changed {
		if value := t.rows[id]; value != nil {
			t.outdated[id] = value
			delete(t.rows, id)
		}
	}
	if err := t.load(ctx, ids); err != nil {
		return nil, err
	}
	values := make([]*V, len(ids))
	for i, id := range ids {
		values[i] = t.rows[id]
	}
	for id := range t.rows {
		if t.size <= t.source.Budget {
			break
		}
		t.remove(t.rows, id)
	}
	return values, nil
}

// advance moves to the server's present snapshot, and gives the rows that have changed since the last.
func (t *Table[K, V]) advance(ctx context.Context) (changed []K, err error) {
	before := t.seen
	t.seen.snapshot, err = currentSnapshot(ctx, t.conn.PgConn())
	if err != nil || t.seen.snapshot == before.snapshot {
		return nil, err
	}
	err = t.conn.QueryRow(ctx, t.changesSQL, cmp.Or(before.snapshot, t.seen.snapshot)).Scan(&t.seen.file, &changed)
	if t.seen.file != before.file {
		t.forget()
	}
	return changed, err
}

// load adds the wanted rows that are not current, and some of the outdated ones.
func (t *Table[K, V]) load(ctx context.Context, wanted []K) error {
	missing := map[K]bool{}
	for id := range t.outdated {
		if missing[id] = true; len(missing) == maxReloads {
			break
		}
	}
	for _, id := range wanted {
		if t.rows[id] == nil {
			missing[id] = true
		}
	}
	if len(missing) == 0 {
		return nil
	}

	ids, copies := make([]K, 0, len(missing)), make([]*V, 0, len(missing))
	for id := range missing {
		ids, copies = append(ids, id), append(copies, t.remove(t.outdated, id))
	}
	loaded, err := t.source.Load(ctx, t.conn, ids, copies)
	if err != nil {
		return err
	}
	for id, value := range loaded {
		t.rows[id] = value
		t.size += t.source.Size(value)
	}
	return nil
}

func (t *Table[K, V]) remove(from map[K]*V, id K) *V {
	value := from[id]
	if value != nil {
		delete(from, id)
		t.size -= t.source.Size(value)
	}
	return value
}

func (t *Table[K, V]) forget() { t.rows, t.outdated, t.size = map[K]*V{}, map[K]*V{}, 0 }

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
