package waldur

import (
	"slices"

	"roster.internal/provider-stub/internal/world"
)

func me(x *exchange) {
	user, err := x.state.User(x.access.Username)
	if err != nil {
		user = world.Operator
	}
	e := x.body
	e.object(func() {
		e.key("uuid").id(user.ID)
		e.key("username").text(user.Username)
		e.key("full_name").text(user.Username)
		e.key("email").text(user.Email())
		// Waldur shows these to staff and support only, even in a user's own record.
		if x.access.Reach == Support {
			e.key("is_active").flag(true)
			e.key("is_staff").flag(false)
			e.key("is_support").flag(true)
		}
		e.key("token").text(x.key)
		e.key("permissions").array(func() {
			for _, c := range x.state.Customers {
				if role, err := x.state.Role(x.access.customerRole(c)); err == nil {
					e.object(func() { customerPermissionFields(e, c, role) })
				}
			}
			for _, g := range user.Grants {
				e.object(func() { permissionFields(x, g) })
			}
		})
	})
}

func customerPermissionFields(e *encoder, c *world.Customer, role *world.Role) {
	e.key("role_name").text(role.Name)
	e.key("role_uuid").id(role.ID)
	e.key("scope_type").text("customer")
	e.key("scope_uuid").id(c.ID)
	e.key("scope_name").text(c.Name)
	e.key("customer_uuid").id(c.ID)
	e.key("expiration_time").null()
}

func version(x *exchange) {
	if x.access.Reach != Support {
		x.forbidden()
		return
	}
	x.body.object(func() { x.body.key("version").text(string(x.release)) })
}

// rolePermissions holds those of each role's permissions that bear on reading and managing teams.
var rolePermissions = map[string][]string{
	world.Manager:        {"PROJECT.CREATE_PERMISSION", "PROJECT.DELETE_PERMISSION", "INVITATION.LIST"},
	world.CustomerOwner:  {"PROJECT.LIST", "CUSTOMER.VIEW_TEAM", "CUSTOMER.LIST_USERS", "INVITATION.LIST"},
	world.CustomerReader: {"PROJECT.LIST", "CUSTOMER.VIEW_TEAM", "CUSTOMER.LIST_USERS"},
}

func roles(x *exchange) {
	writePage(x, world.ListOf(x.state.Roles), func(x *exchange, r *world.Role) {
		scope := "project"
		if slices.Contains([]string{world.CustomerOwner, world.CustomerReader}, r.Name) {
			scope = "customer"
		}
		e := x.body
		e.key("uuid").id(r.ID)
		e.key("name").text(r.Name)
		e.key("description").text("")
		e.key("permissions").texts(rolePermissions[r.Name])
		e.key("is_system_role").flag(r.BuiltIn())
		e.key("is_active").flag(true)
		e.key("content_type").text(scope)
	})
}
