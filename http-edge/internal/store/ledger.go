package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/valkey-io/valkey-go"
)

const (
	spentPrefix = "edge:spent:"
	ledgerKey   = "edge:ledger"
	// spentMargin keeps an entry for the sake of a replica whose clock is behind.
	spentMargin = time.Minute
)

// ErrSpent is something that has been used before.
var ErrSpent = errors.New("it has been used before")

// ledgerStart gives the time, in milliseconds, since which the ledger is complete. A server that was restarted,
// flushed or promoted may have lost entries, so that starts it anew.
var ledgerStart = valkey.NewLuaScript(`
local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if redis.call('HGET', KEYS[1], 'run') ~= run then
	redis.call('HSET', KEYS[1], 'run', run, 'start', ARGV[1])
end
return redis.call('HGET', KEYS[1], 'start')`)

// Ledger lets something be used once across all replicas.
type Ledger struct {
	client valkey.Client
	clock  clockwork.Clock
}

// NewLedger makes a Ledger.
func NewLedger(client valkey.Client, clock clockwork.Clock) *Ledger {
	return &Ledger{client: client, clock: clock}
}

// Spend records the use of something that is worthless after expiry, or gives ErrSpent.
func (l *Ledger) Spend(ctx context.Context, id string, expiry time.Time) error {
	keep := max(l.clock.Until(expiry), 0) + spentMargin
	err := l.client.Do(ctx, l.client.B().Set().Key(hashedKey(spentPrefix, id)).Value("").Nx().Px(keep).Build()).Error()
	if valkey.IsValkeyNil(err) {
		return ErrSpent
	}
	if err != nil {
		return fmt.Errorf("record a single use: %w", err)
	}
	return nil
}

// Covers fails unless the ledger has lost nothing that was spent at or after a time.
func (l *Ledger) Covers(ctx context.Context, since time.Time) error {
	start, err := l.start(ctx)
	if err == nil && since.UnixMilli() <= start {
		return errors.New("the record of single uses has only just begun: Valkey is new or was restarted")
	}
	return err
}

// Keep starts a lost ledger anew, so that the next request does not have to fail for that.
func (l *Ledger) Keep(ctx context.Context) error {
	_, err := l.start(ctx)
	return err
}

func (l *Ledger) start(ctx context.Context) (unixMilli int64, err error) {
	now := strconv.FormatInt(l.clock.Now().UnixMilli(), 10)
	unixMilli, err = ledgerStart.Exec(ctx, l.client, []string{ledgerKey}, []string{now}).AsInt64()
	if err != nil {
		return 0, fmt.Errorf("read when the record of single uses began: %w", err)
	}
	return unixMilli, nil
}
