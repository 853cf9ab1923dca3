package waldur

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"roster.internal/provider-stub/internal/world"
)

// Reach says how much a token may see.
type Reach string

// The reaches. docs/provider-stub.md says what each sees.
const (
	Support       Reach = "support"
	Owner         Reach = "owner"
	Reader        Reach = "reader"
	ProjectsOnly  Reach = "projects_only"
	OutsideSubnet Reach = "outside_subnet"
	Member        Reach = "member"
	Weakened      Reach = "weakened"
	Revoked       Reach = "revoked"
)

var reaches = []Reach{Support, Owner, Reader, ProjectsOnly, OutsideSubnet, Member, Weakened, Revoked}

const (
	maxTokens      = 1000
	maxTokenLength = 200
	personalPrefix = "w_"
)

// Access is what a token stands for.
type Access struct {
	Reach     Reach
	Customers []world.ID    // where a customer role is held; empty means everywhere
	Username  string        // whose token it is; Member needs one
	Idle      time.Duration // a login token lapses when unused for this long; zero means never
}

// Tokens holds the credentials that the API accepts. Where a key is asked for, the empty one
// means the configured token, or what that was rotated to.
type Tokens struct {
	clock clockwork.Clock

	mu         sync.Mutex
	configured string
	byKey      map[string]*token
}

type token struct {
	Access
	renewed time.Time
}

// NewTokens accepts one key, with the reach of a support user.
func NewTokens(key string, clock clockwork.Clock) (*Tokens, error) {
	t := &Tokens{clock: clock, configured: key, byKey: map[string]*token{}}
	return t, t.Set(key, Access{Reach: Support})
}

// Set adds a token or changes its access.
func (t *Tokens) Set(key string, access Access) error {
	switch {
	case !slices.Contains(reaches, access.Reach):
		return fmt.Errorf("%w: reach must be one of %v", world.ErrInvalid, reaches)
	case access.Reach == Member && access.Username == "":
		return fmt.Errorf("%w: the reach %s needs a username", world.ErrInvalid, Member)
	case access.Idle < 0:
		return fmt.Errorf("%w: idle must not be negative", world.ErrInvalid)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	key = t.resolve(key)
	if err := CheckKey(key); err != nil {
		return err
	}
	if t.byKey[key] == nil && len(t.byKey) == maxTokens {
		return fmt.Errorf("%w: there are %d tokens already", world.ErrConflict, maxTokens)
	}
	t.byKey[key] = &token{access, t.clock.Now()}
	return nil
}

// Rotate gives a token a new key. The old one stops working at once.
func (t *Tokens) Rotate(key, newKey string) error {
	if err := CheckKey(newKey); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	key = t.resolve(key)
	old := t.byKey[key]
	if old == nil {
		return fmt.Errorf("%w: no such token", world.ErrNotFound)
	}
	delete(t.byKey, key)
	t.byKey[newKey] = &token{old.Access, t.clock.Now()}
	if key == t.configured {
		t.configured = newKey
	}
	return nil
}

func (t *Tokens) resolve(key string) string {
	if key == "" {
		return t.configured
	}
	return key
}

// CheckKey refuses a key that could not be sent in a header.
func CheckKey(key string) error {
	if key == "" || len(key) > maxTokenLength || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fmt.Errorf("%w: a token is 1 to %d printable ASCII characters without spaces", world.ErrInvalid, maxTokenLength)
	}
	return nil
}

// authenticate checks an Authorization header. The refusal is Waldur's message, or empty.
func (t *Tokens) authenticate(header string) (access Access, key, refusal string) {
	scheme, key, found := strings.Cut(header, " ")
	if !found {
		return Access{}, "", "Authentication credentials were not provided."
	}
	rest, personal := strings.CutPrefix(key, personalPrefix)
	wantScheme := "Token"
	if personal {
		wantScheme = "Bearer"
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	now, known := t.clock.Now(), t.byKey[key]
	switch {
	case known == nil, known.Reach == Revoked, !strings.EqualFold(scheme, wantScheme), personal && pastExpiry(rest, now):
		return Access{}, "", "Invalid token."
	case personal, known.Idle == 0:
	case now.Sub(known.renewed) >= known.Idle:
		return Access{}, "", "Token has expired."
	case now.Sub(known.renewed) >= known.Idle/2:
		known.renewed = now
	}
	return known.Access, key, ""
}

// pastExpiry reads the "<unix time>_<random>" of a personal token. Other forms never expire.
func pastExpiry(key string, now time.Time) bool {
	digits, _, _ := strings.Cut(key, "_")
	expiry, err := strconv.ParseInt(digits, 10, 64)
	return err == nil && expiry <= now.Unix()
}
