package api

import (
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/gofiber/fiber/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jonboulle/clockwork"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// maxRateKeys bounds a rate limiter's memory. The key used longest ago is forgotten first.
const maxRateKeys = 16 << 10

// lane bounds how many requests of one kind are handled at once, and for how long. Nothing queues for it.
type lane struct {
	places  *semaphore.Weighted
	timeout time.Duration
}

func newLane(places int, timeout time.Duration) *lane {
	return &lane{places: semaphore.NewWeighted(int64(max(places, 1))), timeout: timeout}
}

func (l *lane) enter() bool { return l.places.TryAcquire(1) }
func (l *lane) leave()      { l.places.Release(1) }

// rateLimiter gives each key so many requests a minute, which it may use all at once.
type rateLimiter struct {
	perMinute int
	clock     clockwork.Clock
	buckets   *lru.Cache[string, *rate.Limiter]
}

func newRateLimiter(perMinute int, clock clockwork.Clock) *rateLimiter {
	buckets, _ := lru.New[string, *rate.Limiter](maxRateKeys) // Fails only for a size below 1.
	return &rateLimiter{perMinute: perMinute, clock: clock, buckets: buckets}
}

func (l *rateLimiter) allow(key string) bool {
	bucket, known := l.buckets.Get(key)
	if !known {
		bucket = rate.NewLimiter(rate.Limit(l.perMinute)/60, l.perMinute)
		if raced, lost, _ := l.buckets.PeekOrAdd(key, bucket); lost {
			bucket = raced
		}
	}
	return bucket.AllowN(l.clock.Now(), 1)
}

// clientOf names who sent a request, for rate limits.
func (s *Server) clientOf(c *fiber.Ctx) string {
	peer, _ := netip.AddrFromSlice(c.Context().RemoteIP())
	var forwarded []string
	for _, line := range c.Request().Header.PeekAll(fiber.HeaderXForwardedFor) {
		forwarded = append(forwarded, string(line))
	}
	return clientNetwork(peer, strings.Join(forwarded, ","), s.TrustedProxies).String()
}

// clientNetwork follows X-Forwarded-For from its end for as long as a trusted proxy wrote it. Anything before that
// is the client's own text. One IPv6 client commonly has a whole /64.
func clientNetwork(peer netip.Addr, forwardedFor string, trusted []netip.Prefix) netip.Prefix {
	client := peer.Unmap()
	for slices.ContainsFunc(trusted, func(proxy netip.Prefix) bool { return proxy.Contains(client) }) {
		comma := strings.LastIndexByte(forwardedFor, ',')
		hop := strings.TrimSpace(forwardedFor[comma+1:])
		address, err := netip.ParseAddr(hop)
		if err != nil {
			withPort, err := netip.ParseAddrPort(hop)
			if err != nil {
				break
			}
			address = withPort.Addr()
		}
		client, forwardedFor = address.Unmap(), forwardedFor[:max(comma, 0)]
	}
	network, _ := client.Prefix(min(client.BitLen(), 64)) // The length always fits.
	return network
}
