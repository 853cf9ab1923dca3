package control

import (
	"cmp"
	"net/http"
	"time"

	"roster.internal/provider-stub/internal/world"
)

type (
	customerBody struct {
		UUID  world.ID `json:"uuid"`
		Name  string   `json:"name"`
		Owner string   `json:"owner"`
	}
	projectBody struct {
		UUID     world.ID `json:"uuid"`
		Name     string   `json:"name"`
		Customer world.ID `json:"customer"`
	}
	renameBody struct {
		Name string `json:"name"`
	}
	recoverBody struct {
		RestoreTeam bool `json:"restore_team"`
	}
	moveBody struct {
		Customer world.ID `json:"customer"`
		KeepTeam bool     `json:"keep_team"`
	}
	seedBody struct {
		Customer   world.ID `json:"customer"`
		Prefix     string   `json:"prefix"`
		Projects   int      `json:"projects"`
		Members    int      `json:"members"`
		Managers   int      `json:"managers"`
		Users      int      `json:"users"`
		Offset     int      `json:"offset"`
		UserOffset int      `json:"user_offset"`
	}
)

func (c Controls) registerProjects(mux *http.ServeMux) {
	route(mux, "POST /control/customers", func(r *http.Request, b customerBody) (any, error) {
		id := cmp.Or(b.UUID, world.NewID())
		return c.create(r, id, world.CreateCustomer(id, b.Name, b.Owner))
	})
	route(mux, "POST /control/projects", func(r *http.Request, b projectBody) (any, error) {
		id := cmp.Or(b.UUID, world.NewID())
		return c.create(r, id, world.CreateProject(id, cmp.Or(b.Customer, world.DemoCustomer), b.Name))
	})
	route(mux, "GET /control/projects/{id}", func(r *http.Request, _ noBody) (any, error) { return c.viewProject(r.PathValue("id")) })
	commandOn(c, mux, "projects/{id}/rename", func(id world.ID, b renameBody) world.Command { return world.RenameProject(id, b.Name) })
	commandOn(c, mux, "projects/{id}/remove", func(id world.ID, _ noBody) world.Command { return world.RemoveProject(id) })
	commandOn(c, mux, "projects/{id}/recover", func(id world.ID, b recoverBody) world.Command { return world.RecoverProject(id, b.RestoreTeam) })
	commandOn(c, mux, "projects/{id}/move", func(id world.ID, b moveBody) world.Command { return world.MoveProject(id, b.Customer, b.KeepTeam) })
	command(c, mux, "seed", func(b seedBody) world.Command {
		return world.Seed(world.Shape{
			Customer: cmp.Or(b.Customer, world.DemoCustomer), Prefix: cmp.Or(b.Prefix, "Project"),
			Projects: b.Projects, Members: b.Members, Managers: b.Managers, Users: cmp.Or(b.Users, b.Projects*b.Members),
			Offset: b.Offset, UserOffset: b.UserOffset,
		})
	})
}

func (c Controls) create(r *http.Request, id world.ID, command world.Command) (outcome, error) {
	result, err := c.change(r, command)
	result.UUID = id
	return result, err
}

type (
	projectView struct {
		UUID        world.ID         `json:"uuid"`
		Name        string           `json:"name"`
		Customer    world.ID         `json:"customer"`
		Removed     bool             `json:"removed"`
		Team        []grantView      `json:"team"`
		Invitations []invitationView `json:"invitations"`
	}
	grantView struct {
		Username  string    `json:"username"`
		UserUUID  world.ID  `json:"user_uuid"`
		Role      string    `json:"role"`
		RoleUUID  world.ID  `json:"role_uuid"`
		ExpiresAt time.Time `json:"expires_at,omitzero"`
		Active    bool      `json:"active"`
	}
	invitationView struct {
		UUID world.ID `json:"uuid"`
		termsBody
	}
)

func (c Controls) viewProject(text string) (view projectView, err error) {
	id, err := world.ParseID(text)
	if err != nil {
		return view, err
	}
	c.World.Read(func(s *world.State) {
		var p *world.Project
		if p, err = s.Project(id); err != nil {
			return
		}
		view = projectView{p.ID, p.Name, p.Customer.ID, p.Removed, []grantView{}, []invitationView{}}
		for _, g := range p.Grants {
			view.Team = append(view.Team, grantView{g.User.Username, g.User.ID, g.Role.Name, g.Role.ID, g.Expires.Time(), !g.User.Deactivated})
		}
		for _, i := range p.Invitations {
			view.Invitations = append(view.Invitations, invitationView{i.ID, termsBody{i.Email, i.Role.Name, i.State, i.Expires.Time()}})
		}
	})
	return view, err
}
