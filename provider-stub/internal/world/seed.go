package world

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
)

const (
	maxSeedProjects = 1_000_000
	maxSeedMembers  = 10_000
	maxSeedUsers    = 5_000_000
	maxSeedGrants   = 10_000_000
	maxSeedOffset   = 1_000_000_000
)

// Shape describes seeded data. The k-th Project (from 0) has the number Offset+k, and its j-th
// member is user-<UserOffset + (k*Members+j) mod Users>. The first Managers members manage it.
type Shape struct {
	Customer                           ID
	Prefix                             string
	Projects, Members, Managers, Users int
	Offset, UserOffset                 int
}

// SeededProject returns the UUID of the seeded Project with that number.
func SeededProject(number int) ID { return numberedID(0xa2, number) }

// Seed adds many Projects at once, and announces none of them.
func Seed(shape Shape) Command {
	return func(s *State, now Instant) (Plan, error) {
		if err := shape.check(); err != nil {
			return Plan{}, err
		}
		for k := range shape.Projects {
			if s.projects[SeededProject(shape.Offset+k)] != nil {
				return Plan{}, fmt.Errorf("%w: project number %d exists; choose another offset", ErrConflict, shape.Offset+k)
			}
		}
		return Plan{apply: func() { s.seed(shape, now) }}, nil
	}
}

func (shape Shape) check() error {
	if err := errors.Join(
		checkText("prefix", shape.Prefix),
		CheckRange("projects", shape.Projects, 1, maxSeedProjects),
		CheckRange("members", shape.Members, 0, maxSeedMembers),
		CheckRange("offset", shape.Offset, 0, maxSeedOffset),
		CheckRange("user_offset", shape.UserOffset, 0, maxSeedOffset),
	); err != nil {
		return err
	}
	return errors.Join(
		CheckRange("managers", shape.Managers, 0, shape.Members),
		CheckRange("users", shape.Users, shape.Members, maxSeedUsers),
		CheckRange("projects times members", shape.Projects*shape.Members, 0, maxSeedGrants),
	)
}

func (s *State) seed(shape Shape, now Instant) {
	customer, manager, member := s.ensureCustomer(shape.Customer), s.ensureRole(Manager), s.ensureRole(Member)
	grants := make([]Grant, shape.Projects*shape.Members)
	s.Grants = slices.Grow(s.Grants, len(grants))
	users := make([]*User, min(shape.Users, len(grants)))
	for n := range users {
		users[n] = s.ensureUser(s.userOrDraft("user-" + strconv.Itoa(shape.UserOffset+n)))
		users[n].Grants = slices.Grow(users[n].Grants, len(grants)/len(users))
	}
	for k := range shape.Projects {
		number := shape.Offset + k
		p := s.addProject(&Project{
			ID: SeededProject(number), Name: shape.Prefix + " " + strconv.Itoa(number),
			Customer: customer, Created: now, Grants: make([]*Grant, 0, shape.Members),
		})
		for j := range shape.Members {
			n := k*shape.Members + j
			grants[n] = Grant{Project: p, User: users[n%len(users)], Role: member, Created: now, BySystem: true}
			if j < shape.Managers {
				grants[n].Role = manager
			}
			s.addGrant(&grants[n])
		}
	}
	for _, u := range users {
		customer.indexUser(u)
	}
}
