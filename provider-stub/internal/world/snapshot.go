package world

import (
	"errors"
	"slices"
)

// Snapshot is a copy of a World's data without pointers or indexes. Records refer to each other
// by position.
type Snapshot struct {
	Roles       []string
	Users       []userRecord
	Customers   []customerRecord
	Projects    []projectRecord
	Grants      []grantRecord
	Invitations []invitationRecord
}

type (
	userRecord struct {
		ID          ID
		Username    string
		Deactivated bool
	}
	customerRecord struct {
		ID          ID
		Name, Owner string
	}
	projectRecord struct {
		ID       ID
		Name     string
		Customer int
		Created  Instant
		Removed  bool
	}
	grantRecord struct {
		Created, Expires              Instant
		Project, User, Role           int32
		Revoked, BySystem, Restorable bool
	}
	invitationRecord struct {
		ID                      ID
		Project, Customer, Role int
		Email, State            string
		Created, Expires        Instant
	}
)

// Snapshot copies the data.
func (w *World) Snapshot() Snapshot {
	w.mu.RLock()
	defer w.mu.RUnlock()
	s := w.state
	return Snapshot{
		Roles: convert(s.Roles, func(r *Role) string { return r.Name }),
		Users: convert(s.Users, func(u *User) userRecord { return userRecord{u.ID, u.Username, u.Deactivated} }),
		Customers: convert(s.Customers, func(c *Customer) customerRecord {
			if c.Owner == nil {
				return customerRecord{ID: c.ID, Name: c.Name}
			}
			return customerRecord{c.ID, c.Name, c.Owner.Username}
		}),
		Projects: convert(s.Projects, func(p *Project) projectRecord {
			return projectRecord{p.ID, p.Name, slices.Index(s.Customers, p.Customer), p.Created, p.Removed}
		}),
		Grants: convert(s.Grants, func(g *Grant) grantRecord {
			return grantRecord{g.Created, g.Expires, int32(g.Project.position), g.User.position, int32(g.Role.position), g.Revoked, g.BySystem, g.restorable}
		}),
		Invitations: convert(s.Invitations, func(i *Invitation) invitationRecord {
			return invitationRecord{i.ID, i.Project.position, slices.Index(s.Customers, i.Customer), i.Role.position, i.Email, i.State, i.Created, i.Expires}
		}),
	}
}

// Restore replaces the data with a snapshot's.
func (w *World) Restore(from Snapshot) error {
	if len(from.Roles) < len(BuiltInRoles) {
		return errors.New("the built-in roles are missing")
	}
	s, intact := newState(), true
	for _, name := range from.Roles[len(BuiltInRoles):] {
		s.addRole(name)
	}
	for _, r := range from.Users {
		s.ensureUser(&User{ID: r.ID, Username: r.Username, Deactivated: r.Deactivated})
		if r.ID != firstID(r.Username) {
			s.renamed[r.ID] = true
		}
	}
	for _, r := range from.Customers {
		s.addCustomer(r.ID, r.Name).Owner = s.usernames[r.Owner]
	}
	for _, r := range from.Projects {
		if customer := lookUp(s.Customers, r.Customer, &intact); intact {
			s.addProject(&Project{ID: r.ID, Name: r.Name, Customer: customer, Created: r.Created, Removed: r.Removed})
		}
	}
	for _, r := range from.Grants {
		s.addGrant(&Grant{
			Project: lookUp(s.Projects, int(r.Project), &intact), User: lookUp(s.Users, int(r.User), &intact), Role: lookUp(s.Roles, int(r.Role), &intact),
			Created: r.Created, Expires: r.Expires, Revoked: r.Revoked, BySystem: r.BySystem, restorable: r.Restorable,
		})
	}
	for _, r := range from.Invitations {
		s.addInvitation(&Invitation{
			Project: lookUp(s.Projects, r.Project, &intact), Customer: lookUp(s.Customers, r.Customer, &intact), Role: lookUp(s.Roles, r.Role, &intact),
			ID: r.ID, Email: r.Email, State: r.State, Created: r.Created, Expires: r.Expires,
		})
	}
	if !intact {
		return errors.New("a record refers to one that is missing")
	}
	for _, c := range s.Customers {
		for _, u := range s.Users {
			c.indexUser(u)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.state = s
	return nil
}

// lookUp follows a reference. A dangling one gives a placeholder and clears intact.
func lookUp[T any](rows []*T, position int, intact *bool) *T {
	if position < 0 || position >= len(rows) {
		*intact = false
		return new(T)
	}
	return rows[position]
}

func convert[From, To any](rows []From, to func(From) To) []To {
	converted := make([]To, len(rows))
	for i, row := range rows {
		converted[i] = to(row)
	}
	return converted
}
