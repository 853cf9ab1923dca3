package waldur

import (
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxTokenFile = 4 << 10

// A token may be pasted with its scheme. A personal access token begins with its expiry.
var (
	tokenPattern         = regexp.MustCompile(`^(?:(?i:token|bearer) +)?([!-~]{1,1000})$`)
	personalTokenPattern = regexp.MustCompile(`^w_(\d{1,11})_`)
)

// Token is the credential for Waldur, fixed or kept in a file that may be replaced at any time.
type Token struct {
	// path is empty for a fixed token.
	path string

	mu   sync.Mutex
	last credential
}

type credential struct {
	header string
	// expires is zero unless the token says.
	expires time.Time
	// version goes up each time the token is replaced.
	version uint64
}

// FixedToken never changes.
func FixedToken(text string) (*Token, error) {
	parsed, err := parseToken(text)
	if err != nil {
		return nil, err
	}
	return &Token{last: parsed}, nil
}

// FileToken follows a file, which must hold a token now.
func FileToken(path string) (*Token, error) {
	parsed, err := readToken(path)
	if err != nil {
		return nil, err
	}
	return &Token{path: path, last: parsed}, nil
}

// Contains reports whether the token holds text, without giving the token away.
func (t *Token) Contains(text string) bool { return strings.Contains(t.current().header, text) }

// current keeps the last good token while the file is missing or empty, as it is in the middle of a replacement.
func (t *Token) current() credential {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.path != "" {
		if parsed, err := readToken(t.path); err == nil && parsed.header != t.last.header {
			parsed.version = t.last.version + 1
			t.last = parsed
		}
	}
	return t.last
}

func readToken(path string) (credential, error) {
	file, err := os.Open(path)
	if err != nil {
		return credential{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxTokenFile))
	if err != nil {
		return credential{}, err
	}
	return parseToken(string(content))
}

func parseToken(text string) (credential, error) {
	match := tokenPattern.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")))
	if match == nil {
		return credential{}, errors.New("must hold one token, of at most 1,000 printable characters without spaces")
	}
	key := match[1]
	if !strings.HasPrefix(key, "w_") {
		return credential{header: "Token " + key}, nil
	}
	parsed := credential{header: "Bearer " + key}
	if match := personalTokenPattern.FindStringSubmatch(key); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64) // The pattern allows nothing that fails.
		parsed.expires = time.Unix(seconds, 0).UTC()
	}
	return parsed, nil
}

// TokenVersion changes when the token is replaced. A check of reach says nothing about reads made with another token.
func (c *Client) TokenVersion() uint64 { return c.token.current().version }

// TokenExpiry is zero unless the token says when it expires.
func (c *Client) TokenExpiry() time.Time { return c.token.current().expires }
