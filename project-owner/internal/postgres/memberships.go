package postgres

import (
	"slices"
	"sync"
	"time"

	"roster.internal/project-owner/internal/access"
	"roster.internal/project-owner/internal/project"
)

// memberships is a mirror.Index of the Projects in which each Party has a row.
type memberships struct {
	mu sync.RWMutex
	// Each Party's Projects are in order.
	projects map[project.PartyID][]project.ID
	// All that was committed before asOf is here. It is zero until every Project has been loaded.
	asOf time.Time
}

func (m *memberships) list(span access.Span) (_ []project.ID, asOf time.Time) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	ids := m.projects[span.Party]
	first, found := slices.BinarySearchFunc(ids, span.After, project.ID.Compare)
	if found {
		first++
	}
	return slices.Clone(ids[first:min(first+span.Limit, len(ids))]), m.asOf
}

func (m *memberships) Replace(older, newer *project.Standing) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, party := range onlyIn(older, newer) {
		place, _ := slices.BinarySearchFunc(m.projects[party], older.ID, project.ID.Compare)
		if m.projects[party] = slices.Delete(m.projects[party], place, place+1); len(m.projects[party]) == 0 {
			delete(m.projects, party)
		}
	}
	for _, party := range onlyIn(newer, older) {
		place, _ := slices.BinarySearchFunc(m.projects[party], newer.ID, project.ID.Compare)
		m.projects[party] = slices.Insert(m.projects[party], place, newer.ID)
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
	m.projects, m.asOf = map[project.PartyID][]project.ID{}, time.Time{}
}
