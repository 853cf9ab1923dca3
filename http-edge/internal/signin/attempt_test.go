package signin

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var now = time.Date(2027, 1, 4, 9, 0, 0, 0, time.UTC)

func TestAttemptsShareNoValue(t *testing.T) {
	values := map[string]bool{}
	for range 2 {
		attempt := NewAttempt("/", now)
		values[attempt.State()], values[attempt.nonce()], values[attempt.verifier()] = true, true, true
	}
	require.Len(t, values, 6)
}

func FuzzParseAttempt(f *testing.F) {
	for _, returnTo := range []string{"/", "/projects/x?a=b#c", "//other.test", `/\other.test`} {
		f.Add(NewAttempt(returnTo, now).Cookie())
	}
	f.Add("a.9223372036854775807.Lw")
	f.Fuzz(func(t *testing.T, cookie string) {
		attempt, ok := ParseAttempt(cookie, now)
		if !ok {
			return
		}
		require.WithinRange(t, attempt.Expiry, now, now.Add(2*AttemptLife))
		if target, err := url.Parse(attempt.ReturnTo); err == nil {
			require.Empty(t, target.Scheme+target.Host)
		}
		again, ok := ParseAttempt(attempt.Cookie(), now)
		require.True(t, ok)
		require.Equal(t, attempt.State(), again.State())
	})
}
