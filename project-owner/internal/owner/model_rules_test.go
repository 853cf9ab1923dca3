package owner_test

import (
	"maps"
	"slices"
	"time"
)

// The model says which answers the owner may give. It knows the rules and nothing of the owner's code.
type model struct {
	now       time.Time
	partyDown bool
	parties   []*modelParty
	// bindings holds each provider user's binding as it is now.
	bindings []modelBinding
	sources  map[string]*modelSource
	projects []*modelProject
	// order counts the claims and whatever fences them.
	order int
}

const nobody = -1

type modelParty struct {
	id          string
	authVersion uint64
	eligible    bool
}

type modelBinding struct {
	party    int
	revision uint64
}

type modelSource struct {
	generation uint64
	withdrawn  bool
	// since is when this generation began, in the order of things.
	since int
}

// seat is one provider user in one role.
type seat struct {
	user int
	role string
}

// modelRow is what a read saw of a seat. A zero expiry never comes.
type modelRow struct {
	binding modelBinding
	expiry  time.Time
}

type modelMaterial struct {
	name, scope string
	removed     bool
	rows        map[seat]modelRow
}

func (a modelMaterial) equal(b modelMaterial) bool {
	return a.name == b.name && a.scope == b.scope && a.removed == b.removed && maps.Equal(a.rows, b.rows)
}

type modelProject struct {
	externalID, id string
	// material holds only the scope until a read succeeds, and not even that until the Project is reserved.
	material          modelMaterial
	revision          uint64
	closed, withdrawn bool
	// doubt is pending or failed from the event that caused it until a read succeeds.
	doubt      string
	validUntil time.Time
	generation uint64
	// fence is the place in order of the last claim, or of what has since made it useless.
	fence int
	// leasedUntil is zero unless that last claim is still open.
	leasedUntil time.Time
}

func (m *model) counts(row modelRow) bool { return row.expiry.IsZero() || m.now.Before(row.expiry) }

// kept is what remains of a read once expired grants are dropped.
func (m *model) kept(seen modelMaterial) modelMaterial {
	seen.rows = maps.Clone(seen.rows)
	maps.DeleteFunc(seen.rows, func(_ seat, row modelRow) bool { return !m.counts(row) })
	return seen
}

// endings lists the reasons for which a Project says no to everyone.
func (m *model) endings(p *modelProject) (reasons []string) {
	if p.closed {
		reasons = append(reasons, "project_closed")
	}
	if p.material.removed {
		reasons = append(reasons, "project_removed")
	}
	if source := m.sources[p.material.scope]; p.withdrawn || source != nil && source.withdrawn {
		reasons = append(reasons, "project_withdrawn")
	}
	return reasons
}

func (m *model) live(p *modelProject) bool { return p.revision > 0 && len(m.endings(p)) == 0 }

func (m *model) fresh(p *modelProject) bool {
	return p.doubt == "" && m.now.Before(p.validUntil) && p.generation == m.sources[p.material.scope].generation
}

// roles gives the roles that a Party may use, and for each of its other rows the reason why not.
func (m *model) roles(p *modelProject, party int) (expiries map[string][]time.Time, reasons []string) {
	expiries = map[string][]time.Time{}
	for seat, row := range p.material.rows {
		if row.binding.party != party {
			continue
		}
		before := len(reasons)
		if seat.role == "" {
			reasons = append(reasons, "role_unsupported")
		}
		if !m.counts(row) {
			reasons = append(reasons, "grant_expired")
		}
		if row.binding != m.bindings[seat.user] {
			reasons = append(reasons, "binding_changed")
		}
		if len(reasons) == before {
			expiries[seat.role] = append(expiries[seat.role], row.expiry)
		}
	}
	return expiries, reasons
}

// check gives the verdicts that are right: only "granted", or else any refusal whose cause is present.
// An authVersion of 0 means that the request gives none.
func (m *model) check(p *modelProject, party int, capability string, authVersion uint64) (verdicts []string, validUntil time.Time) {
	switch who := m.parties[party]; {
	case m.partyDown:
		verdicts = append(verdicts, "unavailable")
	case authVersion != 0 && (!who.eligible || who.authVersion != authVersion):
		return []string{"unauthenticated"}, time.Time{}
	case !who.eligible:
		verdicts = append(verdicts, "party_ineligible")
	}
	switch {
	case p.revision == 0:
		return append(verdicts, "not_found"), time.Time{}
	case !m.live(p):
		return append(verdicts, m.endings(p)...), time.Time{}
	case !m.fresh(p):
		return append(verdicts, "stale_authority"), time.Time{}
	case len(verdicts) > 0:
		return verdicts, time.Time{}
	}

	held, reasons := m.roles(p, party)
	granting := held[administrator]
	if capability != "project.access.manage" {
		granting = slices.Concat(granting, held[developer])
	} else if m.seated(p, party, developer) {
		reasons = append(reasons, "role_lacks_capability")
	}
	for _, expiry := range granting {
		if expiry.IsZero() || expiry.After(p.validUntil) {
			expiry = p.validUntil
		}
		if expiry.After(validUntil) {
			validUntil = expiry
		}
	}
	switch {
	case len(granting) > 0:
		return []string{"granted"}, validUntil
	case len(reasons) > 0:
		return reasons, time.Time{}
	}
	return []string{"not_a_member"}, time.Time{}
}

// seated reports whether the material gives a Party one of these roles, usable or not.
func (m *model) seated(p *modelProject, party int, roles ...string) bool {
	for seat, row := range p.material.rows {
		if row.binding.party == party && slices.Contains(roles, seat.role) {
			return true
		}
	}
	return false
}

// members gives each Party's roles by its id, and counts the unexpired rows that are in no item.
func (m *model) members(p *modelProject) (roles map[string][]string, pending uint32) {
	roles = map[string][]string{}
	for seat, row := range p.material.rows {
		switch {
		case !m.counts(row):
		case row.binding.party == nobody || row.binding != m.bindings[seat.user] || seat.role == "":
			pending++
		default:
			id := m.parties[row.binding.party].id
			roles[id] = slices.Compact(slices.Sorted(slices.Values(append(roles[id], seat.role))))
		}
	}
	return roles, pending
}

// status is what a snapshot says of the evidence.
func (m *model) status(p *modelProject) string {
	switch {
	case p.doubt != "":
		return p.doubt
	case m.fresh(p) && !p.closed:
		return "ready"
	}
	return "expired"
}
