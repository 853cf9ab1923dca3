package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxRows is the most member rows that a Project can have.
const MaxRows = 256

// Lifecycle is empty until a read has succeeded.
type Lifecycle string

// The lifecycles.
const (
	Active  Lifecycle = "active"
	Removed Lifecycle = "removed"
	Closed  Lifecycle = "closed"
)

// Binding is the Party service's statement, at one revision, of who a provider user is.
type Binding struct {
	ID, Revision uint64
}

// Row is one role of one provider user.
type Row struct {
	UserID string
	// Exactly one of Role and UnsupportedRole is set.
	Role            Roles
	UnsupportedRole string
	// ExpiresAt is zero when the grant does not expire.
	ExpiresAt time.Time
	// Party and Binding are zero when the user is unresolved.
	Party   PartyID
	Binding Binding
}

// Resolved reports whether the row's user is bound to a Party.
func (r Row) Resolved() bool { return r.Party != PartyID{} }

// Grants reports whether the row gives a Party a role.
func (r Row) Grants() bool { return r.Resolved() && r.Role != 0 }

func (r Row) check() error {
	switch {
	case CheckLabel("user", r.UserID) != nil:
		return errors.New("a row has no usable user id")
	case (r.Role == 0) == (r.UnsupportedRole == ""), !storable(r.UnsupportedRole):
		return errors.New("a row needs exactly one role")
	case r.Resolved() != (r.Binding.Revision != 0):
		return errors.New("a row has half a binding")
	}
	return nil
}

func compareRows(a, b Row) int {
	if order := strings.Compare(a.UserID, b.UserID); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.Role, b.Role), strings.Compare(a.UnsupportedRole, b.UnsupportedRole))
}

// Material is what a Project is. It holds nothing about when or how it was read.
type Material struct {
	Name      string
	Lifecycle Lifecycle
	Source    Source
	// Rows are sorted by user and role, and no two have both in common.
	Rows []Row
}

// check reports the first broken invariant.
func (m Material) check() error {
	if len(m.Rows) > MaxRows {
		return fmt.Errorf("%d member rows", len(m.Rows))
	}
	for i, row := range m.Rows {
		if err := row.check(); err != nil {
			return err
		}
		if i == 0 {
			continue
		}
		before := m.Rows[i-1]
		if compareRows(before, row) >= 0 {
			return errors.New("rows repeat or are out of order")
		}
		if before.UserID == row.UserID && (before.Party != row.Party || before.Binding != row.Binding) {
			return errors.New("a user has two bindings")
		}
	}
	return nil
}

// Fingerprint identifies material by its content.
type Fingerprint [sha256.Size]byte

func (f Fingerprint) String() string { return hex.EncodeToString(f[:]) }

// Fingerprint is stored and checked on every load, so changing this encoding needs a migration.
func (m Material) Fingerprint() Fingerprint {
	encoded := make([]byte, 0, 4096)
	text := func(values ...string) {
		for _, value := range values {
			encoded = append(binary.AppendUvarint(encoded, uint64(len(value))), value...)
		}
	}
	text(m.Name, string(m.Lifecycle), m.Source.Provider, m.Source.Instance, m.Source.Scope)
	for _, row := range m.Rows {
		text(row.UserID, row.Role.String(), row.UnsupportedRole)
		encoded = binary.AppendVarint(encoded, row.ExpiresAt.UnixMicro())
		encoded = append(encoded, row.Party[:]...)
		encoded = binary.AppendUvarint(binary.AppendUvarint(encoded, row.Binding.ID), row.Binding.Revision)
	}
	return sha256.Sum256(encoded)
}

// Unresolved counts the rows whose user is bound to no Party.
func (m Material) Unresolved() int {
	count := 0
	for _, row := range m.Rows {
		if !row.Resolved() {
			count++
		}
	}
	return count
}

// GovernanceIssues lists what whoever runs the Project should look into.
func (m Material) GovernanceIssues() []string {
	var issues []string
	administers := func(row Row) bool { return row.Resolved() && row.Role == Administrator }
	if m.Lifecycle == Active && !slices.ContainsFunc(m.Rows, administers) {
		issues = append(issues, "no_administrator")
	}
	if m.Unresolved() > 0 {
		issues = append(issues, "unresolved_members")
	}
	if slices.ContainsFunc(m.Rows, func(row Row) bool { return row.Role == 0 }) {
		issues = append(issues, "unsupported_role")
	}
	return issues
}
