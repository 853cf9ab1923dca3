package postgres

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sync"
	"time"

	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
)

// membership says that a Party has a row in a Project.
type membership struct {
	party   project.PartyID
	project project.ID
}

func (m membership) compare(other membership) int {
	return cmp.Or(m.party.Compare(other.party), m.project.Compare(other.project))
}

// memberships is a mirror.Index of the Projects in which each Party has a row.
type memberships struct {
	mu sync.RWMutex
	// Parties share these sorted lists. With one for each, they would be most of the garbage collector's work.
	shelves [1 << 15][]membership
	// All that was committed before asOf is here. It is zero until every Project has been loaded.
	asOf time.Time
}

var shelfSeed = maphash.MakeSeed()

// find gives the shelf and the place at which the membership is, or else would be.
func (m *memberships) find(wanted membership) (shelf *[]membership, place int, found bool) {
	shelf = &m.shelves[maphash.Comparable(shelfSeed, wanted.party)%uint64(len(m.shelves))]
	place, found = slices.BinarySearchFunc(*shelf, wanted, membership.compare)
	return shelf, place, found
}

func (m *memberships) list(span access.Span) (ids []project.ID, asOf time.Time) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	shelf, first, found := m.find(membership{span.Party, span.After})
	if found {
		first++
	}
	end := first
	for end < min(first+span.Limit, len(*shelf)) && (*shelf)[end].party == span.Party {
		end++
	}
	return column((*shelf)[first:end], func(held membership) project.ID { return held.project }), m.asOf
}

func (m *memberships) Replace(older, newer *project.Standing) {
	if older != nil && newer != nil && newer.SharesRows(older) {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, party := range onlyIn(older, newer) {
		shelf, place, _ := m.find(membership{party, older.ID})
		*shelf = slices.Delete(*shelf, place, place+1)
	}
	for _, party := range onlyIn(newer, older) {
		gained := membership{party, newer.ID}
		shelf, place, _ := m.find(gained)
		if held := len(*shelf); held == cap(*shelf) {
			// Doubling would leave a third of the index empty.
			*shelf = append(make([]membership, 0, held+held/8+2), *shelf...)
		}
		*shelf = slices.Insert(*shelf, place, gained)
	}
}

// onlyIn lists the Parties that have a row in one standing and none in the other. Either may be nil.
func onlyIn(one, other *project.Standing) []project.PartyID {
	if one == nil {
		return nil
	}
	return slices.DeleteFunc(one.Parties(), func(party project.PartyID) bool { return other != nil && other.HasRowFor(party) })
}

func (m *memberships) CaughtUp(asOf time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asOf = asOf
}

func (m *memberships) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	clear(m.shelves[:])
	m.asOf = time.Time{}
}
