package world

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
)

// The reasons for which a command is refused.
var (
	ErrInvalid  = errors.New("invalid")
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
)

// maxText is the longest name, username, role or address, in characters.
const maxText = 500

// ID is a UUID, which Waldur writes as 32 hex digits without hyphens.
type ID [16]byte

// ParseID accepts a UUID with or without hyphens.
func ParseID(text string) (ID, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil {
		return ID{}, fmt.Errorf("%w: not a UUID", ErrInvalid)
	}
	return ID(id), nil
}

// NewID returns a random ID.
func NewID() ID { return ID(uuid.New()) }

// numberedID returns <kind>000000000040008000<n as 12 hex digits>.
func numberedID(kind byte, n int) ID {
	id := ID{0: kind, 6: 0x40}
	binary.BigEndian.PutUint64(id[8:], 1<<63|uint64(n))
	return id
}

func (id ID) String() string { return hex.EncodeToString(id[:]) }

// IsZero reports whether the ID is unset.
func (id ID) IsZero() bool { return id == ID{} }

// MarshalText writes the ID as Waldur does.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText is [ParseID].
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// Instant is a time in microseconds since 1970, Waldur's precision. Zero means never.
// It takes a third of the space of a time.Time, which counts with millions of grants.
type Instant int64

// At converts a time. The zero time gives the zero Instant.
func At(t time.Time) Instant {
	if t.IsZero() {
		return 0
	}
	return Instant(cmp.Or(t.UnixMicro(), 1)) // the epoch itself is long past, not never
}

// Time is the inverse of [At], in UTC.
func (i Instant) Time() time.Time {
	if i == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(i)).UTC()
}

// checkText refuses blank and overlong text. Anything else is kept exactly, hostile or not,
// because a real provider can hold it too.
func checkText(field, text string) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > maxText {
		return fmt.Errorf("%w: %s must have 1 to %d characters", ErrInvalid, field, maxText)
	}
	return nil
}

// CheckRange refuses a number outside [least, most], naming its field.
func CheckRange(field string, n, least, most int) error {
	if n < least || n > most {
		return fmt.Errorf("%w: %s must be from %d to %d", ErrInvalid, field, least, most)
	}
	return nil
}
