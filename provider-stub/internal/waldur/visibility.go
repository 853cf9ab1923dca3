package waldur

import (
	"slices"

	"roster.internal/provider-stub/internal/world"
)

// holds reports whether the token has one of the reaches in that customer. Support has them all.
func (a Access) holds(c *world.Customer, reaches ...Reach) bool {
	return a.Reach == Support ||
		slices.Contains(reaches, a.Reach) && (len(a.Customers) == 0 || slices.Contains(a.Customers, c.ID))
}

// inTeam reports whether the token's user has the role in the Project, or any if it is empty.
func (a Access) inTeam(p *world.Project, role string) bool {
	return a.Reach == Member && slices.ContainsFunc(p.Grants, func(g *world.Grant) bool {
		return g.User.Username == a.Username && (role == "" || g.Role.Name == role)
	})
}

func (a Access) seesProjectsOf(c *world.Customer) bool {
	return a.holds(c, Owner, Reader, ProjectsOnly)
}

func (a Access) seesProject(p *world.Project) bool {
	return a.seesProjectsOf(p.Customer) || a.inTeam(p, "")
}

func (a Access) seesTeam(p *world.Project) bool {
	return a.holds(p.Customer, Owner, Reader) || a.inTeam(p, "")
}

func (a Access) seesUsersOf(c *world.Customer) bool { return a.holds(c, Owner, Reader) }

func (a Access) seesGrant(g *world.Grant) bool {
	return a.Reach == Support || g.User.Username == a.Username
}

func (a Access) seesInvitation(i *world.Invitation) bool {
	return a.holds(i.Customer, Owner) || a.inTeam(i.Project, world.Manager)
}

// customerRole is the role that users/me reports in that customer, or empty.
func (a Access) customerRole(c *world.Customer) string {
	switch {
	case a.Reach == Support:
		return ""
	case a.holds(c, Owner, OutsideSubnet):
		return world.CustomerOwner
	case a.holds(c, Reader, ProjectsOnly):
		return world.CustomerReader
	}
	return ""
}
