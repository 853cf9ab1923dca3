// Package world holds what the imitated Waldur knows: customers, Projects, users, grants and
// invitations, with indexes that make a page of a long list cheap.
package world

import (
	"sync"

	"github.com/jonboulle/clockwork"
)

// World guards a [State] for concurrent use.
type World struct {
	clock   clockwork.Clock
	changed chan struct{}

	mu    sync.RWMutex
	state *State
}

// New returns a World that has only the built-in roles.
func New(clock clockwork.Clock) *World {
	return &World{clock: clock, changed: make(chan struct{}, 1), state: newState()}
}

// A Command checks a change against the state and describes it, without making it.
// So a refused command changes nothing, and a change can be announced before it shows.
type Command func(s *State, now Instant) (Plan, error)

// A Plan is a change that is known to be possible.
type Plan struct {
	events []Event
	apply  func()
}

// Event is something that Waldur would announce. Fields that do not apply are zero.
type Event struct {
	Type        string
	At          Instant
	Project     ID
	ProjectName string
	Customer    ID
	User        ID
	Username    string
	Role        string
}

// The types of [Event].
const (
	RoleGranted     = "role_granted"
	RoleRevoked     = "role_revoked"
	RoleUpdated     = "role_updated"
	ProjectCreated  = "project_creation_succeeded"
	ProjectUpdated  = "project_update_succeeded"
	ProjectDeleted  = "project_deletion_succeeded"
	UserActivated   = "user_activated"
	UserDeactivated = "user_deactivated"
	UserUpdated     = "user_update_succeeded"
)

// Read calls read with the state, which it must neither change nor keep.
func (w *World) Read(read func(*State)) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	read(w.state)
}

// Preview returns the events that the command would cause now.
func (w *World) Preview(command Command) ([]Event, error) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	plan, err := command(w.state, At(w.clock.Now()))
	return plan.events, err
}

// Do carries the command out and returns its events.
func (w *World) Do(command Command) ([]Event, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	plan, err := command(w.state, At(w.clock.Now()))
	if err != nil {
		return nil, err
	}
	plan.apply()
	select {
	case w.changed <- struct{}{}:
	default:
	}
	return plan.events, nil
}

// Changed yields once for any number of changes since it was last received from.
func (w *World) Changed() <-chan struct{} { return w.changed }
