// Package project holds the rules of membership, freshness and capabilities. It does no I/O and reads no clock.
package project

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
)

type (
	// ID is a Project's canonical UUID.
	ID [16]byte
	// PartyID is a person's canonical UUID.
	PartyID [16]byte
	// Token names one claim, and the acquisition that comes of it.
	Token [16]byte

	// Revision versions a Project's material. Zero means that no read has succeeded.
	Revision uint64
	// AuthorityRevision versions a Project's status and evidence.
	AuthorityRevision uint64
	// Generation versions an enrolment.
	Generation uint64
	// Sequence orders claims, and whatever supersedes them, across the whole database.
	Sequence uint64
)

func (id ID) String() string      { return uuid.UUID(id).String() }
func (id PartyID) String() string { return uuid.UUID(id).String() }
func (t Token) String() string    { return uuid.UUID(t).String() }

// Compare orders Projects as their UUIDs sort.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// Compare orders Parties as their UUIDs sort.
func (id PartyID) Compare(other PartyID) int { return bytes.Compare(id[:], other[:]) }

// ParseUUID reads any kind of id. field names it in the error.
func ParseUUID[T ~[16]byte](field, text string) (T, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	// Parse skips the braces around a UUID unseen.
	if err != nil || !utf8.ValidString(text) {
		return T{}, Errorf(Invalid, "%s must be a UUID", field)
	}
	return T(id), nil
}

// maxLabel bounds every name or identifier that comes from outside, except a Project's name.
const maxLabel = 200

// CheckLabel refuses an identifier that is empty, long, or unfit for a log or a table.
func CheckLabel(field, text string) error {
	if text == "" || len(text) > maxLabel || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Errorf(Invalid, "%s must be 1 to %d bytes of text without control characters", field, maxLabel)
	}
	return nil
}

// storable reports whether PostgreSQL can hold the text.
func storable(text string) bool { return utf8.ValidString(text) && !strings.ContainsRune(text, 0) }
