package api

import (
	"net/netip"
	"strconv"
	"testing"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"
)

var proxies = []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}

func TestClientIsTheLastHopThatIsNoTrustedProxy(t *testing.T) {
	for _, test := range []struct{ peer, forwardedFor, client string }{
		{"192.0.2.1", "192.0.2.2", "192.0.2.1/32"},
		{"10.0.0.1", "", "10.0.0.1/32"},
		{"::ffff:10.0.0.1", "192.0.2.2", "192.0.2.2/32"},
		{"10.0.0.1", "192.0.2.9, 192.0.2.2:4711,10.0.0.2", "192.0.2.2/32"},
		{"10.0.0.1", "192.0.2.9, unknown", "10.0.0.1/32"},
		{"10.0.0.1", "[2001:db8::1]:443", "2001:db8::/64"},
		{"2001:db8::2", "", "2001:db8::/64"},
	} {
		require.Equal(t, test.client, clientNetwork(netip.MustParseAddr(test.peer), test.forwardedFor, proxies).String())
	}
}

func FuzzClientCannotChooseItsAddress(f *testing.F) {
	f.Add("192.0.2.9")
	f.Add("10.0.0.3,,[::1]:1")
	f.Fuzz(func(t *testing.T, own string) {
		proxy := netip.MustParseAddr("10.0.0.1")
		require.Equal(t, "192.0.2.2/32", clientNetwork(proxy, own+", 192.0.2.2", proxies).String())
		require.True(t, clientNetwork(proxy, own, proxies).IsValid())
	})
}

func TestRateLimiterRemembersABoundedNumberOfKeys(t *testing.T) {
	limiter := newRateLimiter(1, clockwork.NewFakeClock())
	require.True(t, limiter.allow("busy"))
	for i := range 2 * maxRateKeys {
		require.True(t, limiter.allow(strconv.Itoa(i)))
		require.False(t, limiter.allow("busy"))
	}
	require.Equal(t, maxRateKeys, limiter.buckets.Len())
}
