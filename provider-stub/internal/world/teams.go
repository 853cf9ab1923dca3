package world

import (
	"errors"
	"fmt"
)

// Team returns the grants that Waldur shows: those of active users, expired or not.
func (p *Project) Team() []*Grant {
	return Filter(p.Grants, func(g *Grant) bool { return !g.User.Deactivated })
}

// GrantRole adds a grant, making the user and the role if they are new. Like Waldur, it lets a
// user hold the same role twice.
func GrantRole(project ID, username, role string, expires Instant) Command {
	return onLiveProject(project, func(s *State, p *Project, now Instant) (Plan, error) {
		if err := errors.Join(checkText("username", username), checkText("role", role)); err != nil {
			return Plan{}, err
		}
		user := s.userOrDraft(username)
		return Plan{[]Event{roleEvent(RoleGranted, p, user, role, now)}, func() {
			s.grant(Grant{Project: p, User: s.ensureUser(user), Role: s.ensureRole(role), Created: now, Expires: expires})
		}}, nil
	})
}

// RevokeRole revokes a user's grants of a role, or of every role if it is empty.
func RevokeRole(project ID, username, role string) Command {
	return onGrants(project, username, role, RoleRevoked, revoke)
}

// SetExpiry changes when a user's grants of a role expire, or of every role if it is empty.
func SetExpiry(project ID, username, role string, expires Instant) Command {
	return onGrants(project, username, role, RoleUpdated, func(grants []*Grant) {
		for _, g := range grants {
			g.Expires = expires
		}
	})
}

// RunDailyJob revokes the grants and marks the invitations that have expired.
func RunDailyJob() Command {
	return func(s *State, now Instant) (Plan, error) {
		expired := Filter(s.Grants, func(g *Grant) bool { return !g.Revoked && g.Expires != 0 && g.Expires <= now })
		return Plan{grantEvents(RoleRevoked, expired, now), func() {
			revoke(expired)
			for _, invitation := range s.Invitations {
				if invitation.State == Pending && invitation.Expires <= now {
					invitation.State = Expired
				}
			}
		}}, nil
	}
}

// RenameRole gives a role another name under the same UUID.
func RenameRole(name, newName string) Command {
	return func(s *State, _ Instant) (Plan, error) {
		role, err := s.Role(name)
		if err = errors.Join(err, checkText("new_name", newName)); err != nil {
			return Plan{}, err
		}
		if _, err := s.Role(newName); err == nil || role.BuiltIn() {
			return Plan{}, fmt.Errorf("%w: the role is built in, or the new name is taken", ErrConflict)
		}
		return Plan{apply: func() { role.Name = newName }}, nil
	}
}

// BuiltIn reports whether the role is one of [BuiltInRoles].
func (r *Role) BuiltIn() bool { return r.position < len(BuiltInRoles) }

func onGrants(project ID, username, role, event string, change func([]*Grant)) Command {
	return onLiveProject(project, func(_ *State, p *Project, now Instant) (Plan, error) {
		grants := Filter(p.Grants, func(g *Grant) bool {
			return g.User.Username == username && (role == "" || g.Role.Name == role)
		})
		if len(grants) == 0 {
			return Plan{}, fmt.Errorf("%w: that user has no such grant in project %s", ErrNotFound, project)
		}
		return Plan{grantEvents(event, grants, now), func() { change(grants) }}, nil
	})
}

func grantEvents(kind string, grants []*Grant, now Instant) []Event {
	events := make([]Event, len(grants))
	for i, g := range grants {
		events[i] = roleEvent(kind, g.Project, g.User, g.Role.Name, now)
	}
	return events
}

func roleEvent(kind string, p *Project, u *User, role string, now Instant) Event {
	event := p.event(kind, now)
	event.User, event.Username, event.Role = u.ID, u.Username, role
	return event
}

// Unrecorded returns a grant that is in no State, and whose ID is no other grant's.
func Unrecorded(p *Project, u *User, role *Role) *Grant {
	return &Grant{Project: p, User: u, Role: role, Created: p.Created, BySystem: true, position: -1}
}
