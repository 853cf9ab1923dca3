package project

import (
	"cmp"
	"slices"
	"time"
)

// Cause is what advanced a Project's authority revision.
type Cause string

// The causes.
const (
	FirstAcquisition Cause = "first_acquisition"
	NoticeAccepted   Cause = "notice_accepted"
	ReadSucceeded    Cause = "read_succeeded"
	ReadFailed       Cause = "read_failed"
	Operator         Cause = "operator"
	DatabaseRestored Cause = "database_restored"
)

// AccessCause is why Parties gained or lost roles.
type AccessCause string

// The causes of a change of access.
const (
	ByRead          AccessCause = "read"
	ByRemoval       AccessCause = "removed"
	ByClosure       AccessCause = "closed"
	ByWithdrawal    AccessCause = "withdrawn"
	ByReinstatement AccessCause = "reinstated"
)

// Event is one step of a Project's authority revision, with all that changed in it.
type Event struct {
	Cause Cause
	At    time.Time
	// Head is the Project after the step.
	Head Head
	// Changed means that the material has a new revision, with these Rows.
	Changed bool
	Rows    []Row
	// Affected are the Parties whose grants differ in any way, expiry and binding included.
	Affected []PartyID
	Access   AccessChange
}

// AccessChange says who gained or lost which role.
type AccessChange struct {
	Cause        AccessCause
	Gained, Lost []Access
}

// Access is one role of one Party.
type Access struct {
	Party PartyID
	Role  Roles
}

// announce advances the authority revision. A Project that is only reserved has none: nobody knows of it yet.
func (p *Project) announce(cause Cause, now time.Time) *Event {
	if !p.Acquired() {
		return &Event{}
	}
	p.AuthorityRevision++
	p.Events = append(p.Events, Event{Cause: cause, At: now, Head: p.Head})
	return &p.Events[len(p.Events)-1]
}

// access gives the rows through which anybody may act in the Project.
func (p *Project) access() []Row {
	if p.Lifecycle != Active || p.Withdrawn() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.Rows), func(row Row) bool { return !row.Grants() })
}

func (e *Event) withMaterial(rows []Row) *Event {
	e.Changed, e.Rows = true, rows
	return e
}

func (e *Event) withAccess(cause AccessCause, before, after []Row) {
	type grant struct {
		Access
		binding Binding
		expires expiry
	}
	accessOf := func(row Row) Access { return Access{row.Party, row.Role} }
	grantOf := func(row Row) grant { return grant{accessOf(row), row.Binding, expiryOf(row.ExpiresAt)} }
	byPartyAndRole := func(a, b Access) int { return cmp.Or(a.Party.Compare(b.Party), cmp.Compare(a.Role, b.Role)) }

	e.Access = AccessChange{Cause: cause, Gained: difference(after, before, accessOf), Lost: difference(before, after, accessOf)}
	slices.SortFunc(e.Access.Gained, byPartyAndRole)
	slices.SortFunc(e.Access.Lost, byPartyAndRole)

	for _, changed := range slices.Concat(difference(after, before, grantOf), difference(before, after, grantOf)) {
		e.Affected = append(e.Affected, changed.Party)
	}
	slices.SortFunc(e.Affected, PartyID.Compare)
	e.Affected = slices.Compact(e.Affected)
}

// difference gives the distinct keys that are among rows and not among others.
func difference[K comparable](rows, others []Row, key func(Row) K) []K {
	seen := make(map[K]bool, len(others))
	for _, row := range others {
		seen[key(row)] = true
	}
	var only []K
	for _, row := range rows {
		if k := key(row); !seen[k] {
			seen[k] = true
			only = append(only, k)
		}
	}
	return only
}
