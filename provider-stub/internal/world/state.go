package world

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// Waldur's built-in roles.
const (
	Manager        = "PROJECT.MANAGER"
	Admin          = "PROJECT.ADMIN"
	Member         = "PROJECT.MEMBER"
	CustomerOwner  = "CUSTOMER.OWNER"
	CustomerReader = "CUSTOMER.READER"
)

// BuiltInRoles lists the roles that every World starts with.
var BuiltInRoles = []string{Manager, Admin, Member, CustomerOwner, CustomerReader}

// State is the data. Its slices are in order of creation and never shrink.
type State struct {
	Customers   []*Customer
	Projects    []*Project
	Users       []*User
	Roles       []*Role
	Grants      []*Grant
	Invitations []*Invitation

	projects  map[ID]*Project
	usernames map[string]*User
	// renamed holds the IDs of users who no longer have the username that their ID derives from.
	renamed map[ID]bool
}

// Project is a Waldur project.
type Project struct {
	ID          ID
	Name        string
	Customer    *Customer
	Created     Instant
	Removed     bool
	Grants      []*Grant // not revoked, oldest first; those of deactivated users too
	Invitations []*Invitation

	position int // in State.Projects
}

// User is an account.
type User struct {
	ID          ID
	Username    string
	Grants      []*Grant // not revoked, oldest first
	Deactivated bool

	position int32 // in State.Users
}

// Email is the user's address, which follows from the username.
func (u *User) Email() string {
	if strings.Contains(u.Username, "@") {
		return u.Username
	}
	return u.Username + "@example.invalid"
}

// Role is a named role. Its ID outlives a change of name.
type Role struct {
	ID   ID
	Name string

	position int // in State.Roles
}

// Grant gives one user one role in one Project. It stays in force past Expires until revoked.
type Grant struct {
	Project *Project
	User    *User
	Role    *Role
	Created Instant
	Expires Instant
	Revoked bool
	// BySystem marks a grant that no person made, whose rows lack the created_by fields.
	BySystem bool

	restorable bool  // revoked by its Project's latest removal
	position   int32 // in State.Grants
}

// ID is the grant's own UUID.
func (g *Grant) ID() ID { return numberedID(0xb1, int(g.position)+1) }

// Operator is the person on whose behalf all changes are made.
var Operator = &User{ID: numberedID(0xe1, 2), Username: "stub-operator"}

func newState() *State {
	s := &State{projects: map[ID]*Project{}, usernames: map[string]*User{}, renamed: map[ID]bool{}}
	for _, name := range BuiltInRoles {
		s.ensureRole(name)
	}
	return s
}

// Project finds a Project, removed or not.
func (s *State) Project(id ID) (*Project, error) {
	if p := s.projects[id]; p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("%w: project %s", ErrNotFound, id)
}

// Customer finds a customer.
func (s *State) Customer(id ID) (*Customer, error) {
	if i := slices.IndexFunc(s.Customers, func(c *Customer) bool { return c.ID == id }); i >= 0 {
		return s.Customers[i], nil
	}
	return nil, fmt.Errorf("%w: customer %s", ErrNotFound, id)
}

// User finds a user by exact username.
func (s *State) User(username string) (*User, error) {
	if u := s.usernames[username]; u != nil {
		return u, nil
	}
	return nil, fmt.Errorf("%w: no user has that username", ErrNotFound)
}

// Role finds a role by exact name.
func (s *State) Role(name string) (*Role, error) {
	if i := slices.IndexFunc(s.Roles, func(r *Role) bool { return r.Name == name }); i >= 0 {
		return s.Roles[i], nil
	}
	return nil, fmt.Errorf("%w: no role has that name", ErrNotFound)
}

func (s *State) ensureRole(name string) *Role {
	role, err := s.Role(name)
	if err != nil {
		role = s.addRole(name)
	}
	return role
}

func (s *State) addRole(name string) *Role {
	role := &Role{ID: numberedID(0xd1, len(s.Roles)+1), Name: name, position: len(s.Roles)}
	s.Roles = append(s.Roles, role)
	return role
}

// userOrDraft returns the user with that username, or a new one that is not stored yet.
// IDs derive from usernames, so they do not depend on the order in which users are made.
func (s *State) userOrDraft(username string) *User {
	if u := s.usernames[username]; u != nil {
		return u
	}
	id := firstID(username)
	for s.renamed[id] {
		id = ID(uuid.NewSHA1(uuid.UUID(id), nil))
	}
	return &User{ID: id, Username: username}
}

func firstID(username string) ID { return ID(uuid.NewSHA1(uuid.NameSpaceOID, []byte(username))) }

func (s *State) ensureUser(u *User) *User {
	if s.usernames[u.Username] == nil {
		u.position = int32(len(s.Users))
		s.Users = append(s.Users, u)
		s.usernames[u.Username] = u
	}
	return u
}

func (s *State) addProject(p *Project) *Project {
	p.position = len(s.Projects)
	s.Projects = append(s.Projects, p)
	s.projects[p.ID] = p
	p.Customer.indexProject(p)
	return p
}

// addGrant stores a grant. The caller then updates the customer's index of users.
func (s *State) addGrant(g *Grant) {
	g.position = int32(len(s.Grants))
	s.Grants = append(s.Grants, g)
	if !g.Revoked {
		g.Project.Grants = append(g.Project.Grants, g)
		g.User.Grants = append(g.User.Grants, g)
	}
}

func (s *State) grant(g Grant) {
	s.addGrant(&g)
	g.Project.Customer.indexUser(g.User)
}

func revoke(grants []*Grant) {
	for _, g := range grants {
		g.Revoked = true
		isThis := func(other *Grant) bool { return other == g }
		g.Project.Grants = slices.DeleteFunc(g.Project.Grants, isThis)
		g.User.Grants = slices.DeleteFunc(g.User.Grants, isThis)
		g.Project.Customer.indexUser(g.User)
	}
}
