package waldur

import (
	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

func grantUsername(g *world.Grant) string { return g.User.Username }
func grantUser(g *world.Grant) world.ID   { return g.User.ID }
func grantRole(g *world.Grant) string     { return g.Role.Name }

var grantOrders = map[string]func(*world.Grant) string{"username": grantUsername, "role": grantRole}

func listUsers(x *exchange) {
	p := x.visibleProject()
	if p == nil {
		x.notFound()
		return
	}
	if !x.access.seesTeam(p) && x.release > Release7 {
		x.forbidden()
		return
	}
	f := filters[*world.Grant]{x: x}
	f.id("user", grantUser)
	f.exact("username", grantUsername)
	f.substring("search_string", func(g *world.Grant) string { return g.User.Email() })
	f.by("role", func(g *world.Grant, given string) bool {
		id, _ := world.ParseID(given)
		return g.Role.Name == given || g.Role.ID == id
	})
	list, ok := f.list(p.Team(), grantOrders)
	if !ok {
		return
	}
	if rule := x.faults[fault.Unstable]; rule != nil {
		list = list.With(x.phantom(p, rule).Grants[0])
	}
	writePage(x, list, teamFields)
}

func teamFields(x *exchange, g *world.Grant) {
	e := x.body
	e.key("uuid").id(g.ID())
	e.key("created").instant(g.Created)
	e.key("expiration_time").instant(g.Expires)
	e.key("role_name").text(g.Role.Name)
	e.key("role_uuid").id(g.Role.ID)
	e.key("user_uuid").id(g.User.ID)
	e.key("user_username").text(g.User.Username)
	e.key("user_full_name").text(g.User.Username)
	e.key("user_email").text(g.User.Email())
	e.key("user_image").null()
	if !g.BySystem {
		e.key("created_by_full_name").text(world.Operator.Username)
		e.key("created_by_uuid").id(world.Operator.ID)
	}
}

var customerUserFieldNames = []string{"uuid", "username", "full_name", "email", "role_name", "expiration_time", "projects"}

func customerUsers(x *exchange) {
	id, _ := world.ParseID(x.request.PathValue("customer"))
	c, err := x.state.Customer(id)
	if err != nil {
		x.notFound()
		return
	}
	if !x.access.seesUsersOf(c) {
		x.forbidden()
		return
	}
	_, descending, ok := x.order("concatenated_name")
	if !ok {
		return
	}
	list := directed(c.Users(), descending)
	if rule := x.faults[fault.Unstable]; rule != nil {
		if p := x.unstableProject(c, rule); p != nil {
			list = list.With(x.phantom(p, rule))
		}
	}
	if rule := x.faults[fault.ForeignProject]; rule != nil {
		list = list.With(x.phantom(&world.Project{ID: foreignProject.ID, Name: foreignProject.Name, Customer: c}, rule))
	}
	x.trim(customerUserFieldNames)
	writePage(x, list, func(x *exchange, u *world.User) { customerUserFields(x.body, c, u) })
}

func customerUserFields(e *encoder, c *world.Customer, u *world.User) {
	e.key("uuid").id(u.ID)
	e.key("username").text(u.Username)
	e.key("full_name").text(u.Username)
	e.key("email").text(u.Email())
	if c.Owner == u {
		e.key("role_name").text(world.CustomerOwner)
	} else {
		e.key("role_name").null()
	}
	e.key("expiration_time").null()
	e.key("projects").array(func() {
		for _, g := range u.Grants {
			if g.Project.Customer != c || g.Project.Removed {
				continue
			}
			e.object(func() {
				e.key("uuid").id(g.Project.ID)
				e.key("name").text(g.Project.Name)
				e.key("role_name").text(g.Role.Name)
				e.key("expiration_time").instant(g.Expires)
			})
		}
	})
}

func userPermissions(x *exchange) {
	f := filters[*world.Grant]{x: x}
	withRevoked := x.release >= Release81 && x.isTrue("show_inactive")
	f.where(func(g *world.Grant) bool { return (withRevoked || !g.Revoked) && x.access.seesGrant(g) })
	if x.release >= Release81 {
		f.id("customer_uuid", func(g *world.Grant) world.ID { return g.Project.Customer.ID })
	}
	f.exact("scope_type", func(*world.Grant) string { return "project" })
	f.id("scope_uuid", func(g *world.Grant) world.ID { return g.Project.ID })
	f.id("user", grantUser)
	f.exact("username", grantUsername)
	f.id("role_uuid", func(g *world.Grant) world.ID { return g.Role.ID })
	f.substring("role_name", grantRole)
	if list, ok := f.list(x.state.Grants, grantOrders); ok {
		writePage(x, list, permissionFields)
	}
}

func permissionFields(x *exchange, g *world.Grant) {
	e := x.body
	e.key("user_uuid").id(g.User.ID)
	e.key("user_name").text(g.User.Username)
	e.key("role_name").text(g.Role.Name)
	e.key("role_uuid").id(g.Role.ID)
	e.key("scope_type").text("project")
	e.key("scope_uuid").id(g.Project.ID)
	e.key("scope_name").text(g.Project.Name)
	e.key("customer_uuid").id(g.Project.Customer.ID)
	e.key("created").instant(g.Created)
	e.key("expiration_time").instant(g.Expires)
	if x.release >= Release81 {
		e.key("uuid").id(g.ID())
		e.key("user_username").text(g.User.Username)
		e.key("user_email").text(g.User.Email())
		e.key("is_active").flag(!g.Revoked)
		e.key("scope_is_removed").flag(g.Project.Removed)
	}
}
