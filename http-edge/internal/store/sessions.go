package store

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/valkey-io/valkey-go"

	"roster.internal/http-edge/internal/canonical"
	"roster.internal/http-edge/internal/party"
	"roster.internal/shared/coalesce"
)

const (
	sessionPrefix = "edge:session:"
	// partyPrefix lists a Party's session keys, newest first.
	partyPrefix = "edge:party:"

	// SessionsPerParty bounds what one account can store. A further sign-in ends the oldest session.
	SessionsPerParty = 1000

	ticketBytes = 32
	// A session's use is recorded at most this many times per idle period, so nearly every request only reads.
	touchesPerIdle = 60

	maxSharedReads = 500
	readTimeout    = 3 * time.Second
)

// ErrNoSession is a ticket that is unknown, ended or expired. A Valkey that does not answer is another error.
var ErrNoSession = errors.New("no session")

// Sessions maps opaque tickets to Parties.
type Sessions struct {
	client         valkey.Client
	clock          clockwork.Clock
	idle, lifetime time.Duration
	// Requests that are waiting share one command.
	reads *coalesce.Group[string, valkey.ValkeyMessage]
}

// NewSessions makes sessions that end when unused for idle, and at the latest after lifetime.
func NewSessions(client valkey.Client, clock clockwork.Clock, idle, lifetime time.Duration) *Sessions {
	limits := coalesce.Limits{Keys: maxSharedReads, Reads: 1, Timeout: readTimeout}
	reads := coalesce.New(limits, func(ctx context.Context, keys []string) ([]valkey.ValkeyMessage, error) {
		return client.Do(ctx, client.B().Mget().Key(keys...).Build()).ToArray()
	})
	return &Sessions{client: client, clock: clock, idle: idle, lifetime: lifetime, reads: reads}
}

// Create starts a session and gives its ticket.
func (s *Sessions) Create(ctx context.Context, who party.Identity) (string, error) {
	secret := make([]byte, ticketBytes)
	rand.Read(secret)
	ticket, now := base64.RawURLEncoding.EncodeToString(secret), s.clock.Now()
	created := session{who: who, began: now, used: now}

	key, list, build := hashedKey(sessionPrefix, ticket), partyPrefix+who.ID, s.client.B()
	results := s.client.DoMulti(ctx,
		build.Multi().Build(),
		build.Set().Key(key).Value(created.encode()).Px(s.remaining(created, now)).Build(),
		build.Lpush().Key(list).Element(key).Build(),
		build.Pexpire().Key(list).Milliseconds(s.lifetime.Milliseconds()).Build(),
		build.Lrange().Key(list).Start(SessionsPerParty).Stop(-1).Build(),
		build.Ltrim().Key(list).Start(0).Stop(SessionsPerParty-1).Build(),
		build.Exec().Build(),
	)
	replies, err := results[len(results)-1].ToArray()
	if err != nil {
		return "", fmt.Errorf("store a session: %w", err)
	}
	surplus, err := replies[3].AsStrSlice()
	if err == nil && len(surplus) > 0 {
		err = s.client.Do(ctx, build.Del().Key(surplus...).Build()).Error()
	}
	if err != nil {
		return "", fmt.Errorf("end a Party's oldest session: %w", err)
	}
	return ticket, nil
}

// Use gives the Party of a live session, and puts off its idle expiry.
func (s *Sessions) Use(ctx context.Context, ticket string) (party.Identity, error) {
	if len(ticket) != base64.RawURLEncoding.EncodedLen(ticketBytes) {
		return party.Identity{}, ErrNoSession
	}
	key := hashedKey(sessionPrefix, ticket)
	replies, err := s.reads.Get(ctx, key)
	var stored string
	if err == nil {
		stored, err = replies[0].ToString()
	}
	if valkey.IsValkeyNil(err) {
		return party.Identity{}, ErrNoSession
	}
	if err != nil {
		return party.Identity{}, fmt.Errorf("read a session: %w", err)
	}
	found, ok := decodeSession(stored)
	now := s.clock.Now()
	if !ok || s.remaining(found, now) < time.Millisecond {
		return party.Identity{}, ErrNoSession
	}
	if now.Sub(found.used) >= s.idle/touchesPerIdle {
		found.used = now
		// XX keeps this from reviving a session that has just ended. If it fails, the next request tries again.
		s.client.Do(ctx, s.client.B().Set().Key(key).Value(found.encode()).Xx().Px(s.remaining(found, now)).Build())
	}
	return found.who, nil
}

// End ends a session, if there is one.
func (s *Sessions) End(ctx context.Context, ticket string) error {
	if err := s.client.Do(ctx, s.client.B().Del().Key(hashedKey(sessionPrefix, ticket)).Build()).Error(); err != nil {
		return fmt.Errorf("end a session: %w", err)
	}
	return nil
}

func (s *Sessions) remaining(of session, now time.Time) time.Duration {
	return min(of.used.Add(s.idle).Sub(now), of.began.Add(s.lifetime).Sub(now))
}

// session is stored as three 64-bit numbers and the Party's id.
type session struct {
	who         party.Identity
	began, used time.Time
}

func (s session) encode() string {
	record := binary.BigEndian.AppendUint64(nil, uint64(s.began.UnixMilli()))
	record = binary.BigEndian.AppendUint64(record, uint64(s.used.UnixMilli()))
	record = binary.BigEndian.AppendUint64(record, s.who.AuthVersion)
	return string(record) + s.who.ID
}

func decodeSession(record string) (session, bool) {
	const numberBytes = 3 * 8
	if len(record) < numberBytes || !canonical.UUID(record[numberBytes:]) {
		return session{}, false
	}
	number := func(i int) uint64 { return binary.BigEndian.Uint64([]byte(record[8*i : 8*i+8])) }
	return session{
		began: time.UnixMilli(int64(number(0))),
		used:  time.UnixMilli(int64(number(1))),
		who:   party.Identity{AuthVersion: number(2), ID: record[numberBytes:]},
	}, true
}
