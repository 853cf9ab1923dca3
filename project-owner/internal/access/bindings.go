package access

import (
	"sync"

	"roster.internal/project-owner/internal/project"
)

// maxBoundTeams keeps boundTeams within about 10 MiB.
const maxBoundTeams = 200_000

// boundTeams is the material whose bindings all stand at one version of the Party service's bindings.
// While the service reports that version, nobody need ask it about each member again.
type boundTeams struct {
	mu      sync.Mutex
	version project.BindingsVersion
	teams   map[project.Fingerprint]bool
}

// has reports whether the answer's material is among them, at the version that came with its Party.
func (b *boundTeams) has(at Answer) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.version == at.Party.BindingsVersion && b.teams[at.Standing.Fingerprint]
}

func (b *boundTeams) add(at Answer) {
	version := at.Party.BindingsVersion
	if version == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.version != version || len(b.teams) == maxBoundTeams {
		b.version, b.teams = version, map[project.Fingerprint]bool{}
	}
	b.teams[at.Standing.Fingerprint] = true
}
