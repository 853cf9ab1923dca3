package project

import (
	"slices"
	"time"
)

// Party is what the Party service says of a person. Revision is zero when it knows no such Party.
type Party struct {
	ID          PartyID
	Revision    uint64
	AuthVersion uint64
	Eligible    bool
	// Bindings are those established now.
	Bindings        []Binding
	BindingsVersion BindingsVersion
	Name            AssertedName
}

// BindingsVersion names one state of every Party's bindings. Zero names none.
type BindingsVersion uint64

// AssertedName is a current identity projection. Revision is zero when there is none, and Text nil when it has no name.
type AssertedName struct {
	Text     *string
	Revision uint64
}

// ErrNotCurrent means that the Party was suspended or signed out everywhere.
var ErrNotCurrent = Errorf(Unauthenticated, "the Party is not current at this auth version")

// CurrentAt reports whether a session with that auth version still stands for the Party.
func (p *Party) CurrentAt(authVersion uint64) bool { return p.Eligible && p.AuthVersion == authVersion }

// Reason explains a decision.
type Reason string

// The reasons.
const (
	Granted             Reason = "granted"
	ProjectRemoved      Reason = "project_removed"
	ProjectClosed       Reason = "project_closed"
	ProjectWithdrawn    Reason = "project_withdrawn"
	PartyUnknown        Reason = "party_unknown"
	PartyIneligible     Reason = "party_ineligible"
	NotAMember          Reason = "not_a_member"
	RoleUnsupported     Reason = "role_unsupported"
	RoleLacksCapability Reason = "role_lacks_capability"
	GrantExpired        Reason = "grant_expired"
	BindingChanged      Reason = "binding_changed"
)

// Decision is a yes or a no.
type Decision struct {
	Reason Reason
	// Roles are all those that count for the Party now.
	Roles Roles
	// ValidUntil is set on a yes.
	ValidUntil time.Time
}

// Allowed reports whether the decision is a yes.
func (d Decision) Allowed() bool { return d.Reason == Granted }

// Decide is the one place where a capability is granted. An error means that there is no answer.
func (s *Standing) Decide(party *Party, capability Capability, now time.Time) (Decision, error) {
	switch status := s.Status(now); {
	// A withdrawal is no part of the material, so it can be believed even when that cannot.
	case s.Corrupt != nil && !s.Withdrawn():
		return Decision{}, s.Corrupt
	case s.Lifecycle == Closed:
		return Decision{Reason: ProjectClosed}, nil
	case s.Withdrawn():
		return Decision{Reason: ProjectWithdrawn}, nil
	case s.Lifecycle == Removed:
		return Decision{Reason: ProjectRemoved}, nil
	case status != Ready:
		return Decision{}, Errorf(Stale, "the source status of Project %s is %s", s.ID, status)
	case party.Revision == 0:
		return Decision{Reason: PartyUnknown}, nil
	case !party.Eligible:
		return Decision{Reason: PartyIneligible}, nil
	}

	decision := Decision{Reason: NotAMember}
	var grantedUntil expiry
	needed := holders[capability]
	for _, seat := range s.seatsOf(party.ID) {
		obstacle := seat.obstacle(party, now)
		switch {
		case obstacle == "":
			decision.Roles |= seat.role
			if seat.role&needed != 0 {
				grantedUntil = max(grantedUntil, seat.expires)
			}
		case seat.role&needed != 0 || decision.Reason == NotAMember:
			// The row that would have granted it is the one worth explaining.
			decision.Reason = obstacle
		}
	}

	switch {
	case decision.Roles&needed != 0:
		decision.Reason, decision.ValidUntil = Granted, s.Evidence.ValidUntil
		if !grantedUntil.after(decision.ValidUntil) {
			decision.ValidUntil = time.UnixMicro(int64(grantedUntil))
		}
	case decision.Roles != 0 && (decision.Reason == NotAMember || decision.Reason == RoleUnsupported):
		decision.Reason = RoleLacksCapability
	}
	return decision, nil
}

// obstacle says why the row does not count for the Party at now, or nothing if it does.
func (s seat) obstacle(party *Party, now time.Time) Reason {
	switch {
	case s.role == 0:
		return RoleUnsupported
	case !s.expires.after(now):
		return GrantExpired
	case !s.boundTo(party):
		return BindingChanged
	}
	return ""
}

// boundTo reports whether the row's binding is still established, for that Party and at the same revision.
func (s seat) boundTo(party *Party) bool { return slices.Contains(party.Bindings, s.binding) }
