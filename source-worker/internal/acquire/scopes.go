package acquire

import (
	"slices"
	"sync"

	"roster.internal/source-worker/internal/source"
)

// scopes are the enrolled scopes, as far as this worker has heard. They guide checks of the token, and decide nothing.
type scopes struct {
	mu sync.Mutex
	// known is replaced, never edited.
	known []source.ID
}

func (s *scopes) replace(enrolled []source.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known = enrolled
}

func (s *scopes) add(scope source.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.known, scope) {
		s.known = append(slices.Clip(s.known), scope)
	}
}

func (s *scopes) list() []source.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.known
}

// toCheck is never empty: the zero scope stands for the token alone.
func (s *scopes) toCheck() []source.ID {
	if known := s.list(); len(known) > 0 {
		return known
	}
	return []source.ID{{}}
}
