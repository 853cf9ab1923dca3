package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/btree"
)

// Customer is an organisation. It keeps its Projects and users in every order that is served.
type Customer struct {
	ID    ID
	Name  string
	Owner *User // nil if it has none

	projects map[Listing]*btree.BTreeG[*Project]
	users    *btree.BTreeG[*User]
}

// Listing chooses which Projects are listed, and in what order.
type Listing struct {
	ByCreation  bool // otherwise by name
	WithRemoved bool
}

func (l Listing) compare(a, b *Project) int {
	if l.ByCreation {
		return cmp.Compare(a.position, b.position)
	}
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.position, b.position))
}

// ListProjects lists the Projects of some customers. Several customers cost a sort, one does not.
func ListProjects(customers []*Customer, listing Listing) List[*Project] {
	if len(customers) == 1 {
		return listIndex(customers[0].projects[listing])
	}
	var all []*Project
	for _, c := range customers {
		all = append(all, c.projects[listing].Items()...)
	}
	slices.SortFunc(all, listing.compare)
	return ListOf(all)
}

// Users lists, by username, the active users with a role in the customer or its Projects.
func (c *Customer) Users() List[*User] { return listIndex(c.users) }

// CreateCustomer adds a customer. The owner is a username, and may be empty.
func CreateCustomer(id ID, name, owner string) Command {
	return func(s *State, _ Instant) (Plan, error) {
		err := checkText("name", name)
		if owner != "" {
			err = errors.Join(err, checkText("owner", owner))
		}
		if err != nil {
			return Plan{}, err
		}
		if _, err := s.Customer(id); err == nil {
			return Plan{}, fmt.Errorf("%w: customer %s exists", ErrConflict, id)
		}
		return Plan{apply: func() {
			c := s.addCustomer(id, name)
			if owner != "" {
				c.Owner = s.ensureUser(s.userOrDraft(owner))
				c.indexUser(c.Owner)
			}
		}}, nil
	}
}

// ensureCustomer makes a customer on demand, so that a test can begin with its Projects.
func (s *State) ensureCustomer(id ID) *Customer {
	c, err := s.Customer(id)
	if err != nil {
		c = s.addCustomer(id, "Customer "+id.String())
	}
	return c
}

func (s *State) addCustomer(id ID, name string) *Customer {
	c := &Customer{
		ID: id, Name: name,
		projects: map[Listing]*btree.BTreeG[*Project]{},
		users:    newIndex(func(a, b *User) int { return strings.Compare(a.Username, b.Username) }),
	}
	for _, listing := range []Listing{{false, false}, {false, true}, {true, false}, {true, true}} {
		c.projects[listing] = newIndex(listing.compare)
	}
	s.Customers = append(s.Customers, c)
	return c
}

func (c *Customer) indexProject(p *Project) {
	for listing, index := range c.projects {
		if listing.WithRemoved || !p.Removed {
			index.Set(p)
		}
	}
}

// edit changes something that the indexes depend on.
func (p *Project) edit(change func()) {
	for _, index := range p.Customer.projects {
		index.Delete(p)
	}
	change()
	p.Customer.indexProject(p)
}

// indexUser lists or unlists a user, according to what they hold now.
func (c *Customer) indexUser(u *User) {
	belongs := c.Owner == u || slices.ContainsFunc(u.Grants, func(g *Grant) bool { return g.Project.Customer == c })
	if belongs && !u.Deactivated {
		c.users.Set(u)
	} else {
		c.users.Delete(u)
	}
}
