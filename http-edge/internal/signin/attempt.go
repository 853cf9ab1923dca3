package signin

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	// AttemptLife is how long a person has at the identity provider.
	AttemptLife = 15 * time.Minute
	// MaxReturnBytes is the length of the longest path to come back to.
	MaxReturnBytes = 1024
)

// Attempt is one sign-in under way. Only its browser keeps it, in a cookie, so beginning one stores nothing.
//
// The state, the nonce and the PKCE verifier are each a hash of that whole cookie, which holds a random secret. No
// other browser can finish the attempt, and this one cannot alter it.
type Attempt struct {
	Expiry   time.Time
	ReturnTo string
	secret   string
}

// NewAttempt begins a sign-in that ends at returnTo, which must be a LocalPath.
func NewAttempt(returnTo string, now time.Time) Attempt {
	return Attempt{Expiry: now.Add(AttemptLife).Truncate(time.Millisecond), ReturnTo: returnTo, secret: rand.Text()}
}

// Cookie is the attempt as the value of a cookie.
func (a Attempt) Cookie() string {
	return a.secret + "." + strconv.FormatInt(a.Expiry.UnixMilli(), 10) + "." + base64.RawURLEncoding.EncodeToString([]byte(a.ReturnTo))
}

// ParseAttempt reads a cookie, and reports whether it is an attempt that can still be finished.
func ParseAttempt(cookie string, now time.Time) (Attempt, bool) {
	parts := strings.SplitN(cookie, ".", 3)
	if len(parts) != 3 {
		return Attempt{}, false
	}
	expiry, expiryErr := strconv.ParseInt(parts[1], 10, 64)
	returnTo, returnErr := base64.RawURLEncoding.DecodeString(parts[2])
	attempt := Attempt{secret: parts[0], Expiry: time.UnixMilli(expiry), ReturnTo: string(returnTo)}
	// Twice the life allows for the clock of the replica that began it.
	left := attempt.Expiry.Sub(now)
	if expiryErr != nil || returnErr != nil || left <= 0 || left > 2*AttemptLife || !LocalPath(attempt.ReturnTo) {
		return Attempt{}, false
	}
	return attempt, true
}

// State names the attempt in the identity provider's redirect.
func (a Attempt) State() string { return a.derive("state") }

func (a Attempt) nonce() string    { return a.derive("nonce") }
func (a Attempt) verifier() string { return a.derive("verifier") }

func (a Attempt) derive(purpose string) string {
	sum := sha256.Sum256([]byte(purpose + ":" + a.Cookie()))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// LocalPath reports whether a browser that is sent to path stays on this origin.
// Browsers read a backslash as a slash, and skip tabs and line breaks.
func LocalPath(path string) bool {
	return len(path) <= MaxReturnBytes && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && utf8.ValidString(path) &&
		!strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}
