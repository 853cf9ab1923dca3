package owner_test

import "time"

// This file is how the model changes. It says nothing of when a read is due: the owner may hand out any claim.

// modelClaim is the right to record what one read, or one sweep, saw when it was claimed.
type modelClaim struct {
	order     int
	claimedAt time.Time
}

func (m *model) next() int {
	m.order++
	return m.order
}

func (m *model) supersede(p *modelProject) { p.fence, p.leasedUntil = m.next(), time.Time{} }

func (m *model) enrolled(scope string) bool {
	return m.sources[scope] != nil && !m.sources[scope].withdrawn
}

func (m *model) reserve(p *modelProject, scope string) {
	if p.material.scope == "" {
		p.material.scope = scope
	}
}

// notice takes a hint about a Project that the provider has in the given scope.
func (m *model) notice(p *modelProject, scope string) (outcome string) {
	switch {
	case !m.enrolled(scope):
		m.supersede(p)
		return "ignored"
	case p.closed || p.withdrawn:
		return "ignored"
	}
	m.reserve(p, scope)
	m.supersede(p)
	p.doubt = "pending"
	return "accepted"
}

func (m *model) claim(p *modelProject) modelClaim {
	p.fence, p.leasedUntil = m.next(), m.now.Add(lease)
	return modelClaim{p.fence, m.now}
}

// record ends a read, which failed if seen is nil, and reports whether its claim still held.
func (m *model) record(p *modelProject, claim modelClaim, seen *modelMaterial) (admitted bool) {
	if p.fence != claim.order || !m.now.Before(p.leasedUntil) {
		return false
	}
	p.leasedUntil = time.Time{}
	switch {
	case seen == nil, seen.scope != p.material.scope && !m.enrolled(seen.scope):
		p.doubt = "failed"
	case m.enrolled(seen.scope) && m.sources[seen.scope].since < claim.order:
		m.vouch(p, *seen, claim)
	}
	return true
}

// confirm lets a sweep renew a Project, if it saw nothing new and nothing has happened since it began.
func (m *model) confirm(p *modelProject, sweep modelClaim, seen modelMaterial) (confirmed bool) {
	if !m.live(p) || p.doubt != "" || p.fence > sweep.order || m.now.Before(p.leasedUntil) || !m.kept(seen).equal(p.material) {
		return false
	}
	m.vouch(p, seen, sweep)
	p.fence = sweep.order
	return true
}

func (m *model) vouch(p *modelProject, seen modelMaterial, claim modelClaim) {
	if seen = m.kept(seen); p.revision == 0 || !seen.equal(p.material) {
		p.material = seen
		p.revision++
	}
	p.doubt, p.validUntil, p.generation = "", claim.claimedAt.Add(budget), m.sources[seen.scope].generation
}

func (m *model) amend(scope string, withdrawn bool) {
	source := m.sources[scope]
	source.generation, source.withdrawn, source.since = source.generation+1, withdrawn, m.next()
	for _, p := range m.projects {
		if p.material.scope == scope {
			m.supersede(p)
		}
	}
}

func (m *model) setWithdrawn(p *modelProject, withdrawn bool) {
	if p.withdrawn == withdrawn {
		return
	}
	m.supersede(p)
	if p.withdrawn = withdrawn; !withdrawn {
		p.doubt = "pending"
	}
}

func (m *model) close(p *modelProject) {
	m.supersede(p)
	p.closed = true
	p.revision++
}
