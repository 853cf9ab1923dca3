package world

import "fmt"

// CreateProject adds an empty Project, and its customer if that is new.
func CreateProject(id, customer ID, name string) Command {
	return func(s *State, now Instant) (Plan, error) {
		if err := checkText("name", name); err != nil {
			return Plan{}, err
		}
		if s.projects[id] != nil {
			return Plan{}, fmt.Errorf("%w: project %s exists", ErrConflict, id)
		}
		event := Event{Type: ProjectCreated, At: now, Project: id, ProjectName: name, Customer: customer}
		return Plan{[]Event{event}, func() {
			s.addProject(&Project{ID: id, Name: name, Customer: s.ensureCustomer(customer), Created: now})
		}}, nil
	}
}

// RenameProject changes a Project's name.
func RenameProject(id ID, name string) Command {
	return onLiveProject(id, func(_ *State, p *Project, now Instant) (Plan, error) {
		if err := checkText("name", name); err != nil {
			return Plan{}, err
		}
		event := p.event(ProjectUpdated, now)
		event.ProjectName = name
		return Plan{[]Event{event}, func() { p.edit(func() { p.Name = name }) }}, nil
	})
}

// RemoveProject deletes a Project softly. It revokes the grants of active users only, as Waldur
// does, and cancels the open invitations.
func RemoveProject(id ID) Command {
	return onLiveProject(id, func(_ *State, p *Project, now Instant) (Plan, error) {
		team := p.Team()
		return Plan{append(grantEvents(RoleRevoked, team, now), p.event(ProjectDeleted, now)), func() {
			revoke(team)
			for _, g := range team {
				g.restorable = true
			}
			for _, invitation := range Filter(p.Invitations, (*Invitation).open) {
				invitation.State = Canceled
			}
			p.edit(func() { p.Removed = true })
		}}, nil
	})
}

// RecoverProject revives a removed Project, with an empty team unless restoreTeam is set.
func RecoverProject(id ID, restoreTeam bool) Command {
	return func(s *State, now Instant) (Plan, error) {
		p, err := s.Project(id)
		if err != nil {
			return Plan{}, err
		}
		if !p.Removed {
			return Plan{}, fmt.Errorf("%w: project %s is not removed", ErrConflict, id)
		}
		former := Filter(s.Grants, func(g *Grant) bool { return g.restorable && g.Project == p })
		events := []Event{p.event(ProjectUpdated, now)}
		if restoreTeam {
			events = append(events, grantEvents(RoleGranted, former, now)...)
		}
		return Plan{events, func() {
			p.edit(func() { p.Removed = false })
			for _, g := range former {
				g.restorable = false
				if restoreTeam {
					s.grant(Grant{Project: p, User: g.User, Role: g.Role, Created: now, Expires: g.Expires})
				}
			}
		}}, nil
	}
}

// MoveProject gives a Project to another customer. Its invitations go on naming the old one.
func MoveProject(id, customer ID, keepTeam bool) Command {
	return onLiveProject(id, func(s *State, p *Project, now Instant) (Plan, error) {
		if customer.IsZero() {
			return Plan{}, fmt.Errorf("%w: customer is required", ErrInvalid)
		}
		dropped := Filter(p.Grants, func(*Grant) bool { return !keepTeam })
		moved := p.event(ProjectUpdated, now)
		moved.Customer = customer
		return Plan{append(grantEvents(RoleRevoked, dropped, now), moved), func() {
			revoke(dropped)
			old := p.Customer
			p.edit(func() { p.Customer = s.ensureCustomer(customer) })
			for _, g := range p.Grants {
				old.indexUser(g.User)
				p.Customer.indexUser(g.User)
			}
		}}, nil
	})
}

func onLiveProject(id ID, plan func(*State, *Project, Instant) (Plan, error)) Command {
	return func(s *State, now Instant) (Plan, error) {
		p, err := s.Project(id)
		if err != nil {
			return Plan{}, err
		}
		if p.Removed {
			return Plan{}, fmt.Errorf("%w: project %s is removed", ErrConflict, id)
		}
		return plan(s, p, now)
	}
}

func (p *Project) event(kind string, now Instant) Event {
	return Event{Type: kind, At: now, Project: p.ID, ProjectName: p.Name, Customer: p.Customer.ID}
}
