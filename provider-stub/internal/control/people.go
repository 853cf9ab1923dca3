package control

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"roster.internal/provider-stub/internal/world"
)

type (
	userBody struct {
		Username string `json:"username"`
	}
	renameUserBody struct {
		userBody
		NewUsername string `json:"new_username"`
	}
	renameRoleBody struct {
		Name    string `json:"name"`
		NewName string `json:"new_name"`
	}
	revokeBody struct {
		userBody
		Role string `json:"role"`
	}
	grantBody struct {
		revokeBody
		ExpiresAt time.Time `json:"expires_at"`
	}
	termsBody struct {
		Email     string    `json:"email"`
		Role      string    `json:"role"`
		State     string    `json:"state"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	inviteBody struct {
		termsBody
		Count *int `json:"count"`
	}
)

func (b termsBody) terms() world.Terms {
	return world.Terms{Email: b.Email, Role: b.Role, State: b.State, Expires: world.At(b.ExpiresAt)}
}

func (c Controls) registerPeople(mux *http.ServeMux) {
	commandOn(c, mux, "projects/{id}/grant", func(id world.ID, b grantBody) world.Command {
		return world.GrantRole(id, b.Username, cmp.Or(b.Role, world.Member), world.At(b.ExpiresAt))
	})
	commandOn(c, mux, "projects/{id}/revoke", func(id world.ID, b revokeBody) world.Command {
		return world.RevokeRole(id, b.Username, b.Role)
	})
	commandOn(c, mux, "projects/{id}/expiry", func(id world.ID, b grantBody) world.Command {
		return world.SetExpiry(id, b.Username, b.Role, world.At(b.ExpiresAt))
	})
	route(mux, "POST /control/projects/{id}/invite", c.invite)
	commandOn(c, mux, "invitations/{id}", func(id world.ID, b termsBody) world.Command { return world.EditInvitation(id, b.terms()) })
	command(c, mux, "users/deactivate", func(b userBody) world.Command { return world.SetActive(b.Username, false) })
	command(c, mux, "users/activate", func(b userBody) world.Command { return world.SetActive(b.Username, true) })
	command(c, mux, "users/rename", func(b renameUserBody) world.Command { return world.RenameUser(b.Username, b.NewUsername) })
	command(c, mux, "roles/rename", func(b renameRoleBody) world.Command { return world.RenameRole(b.Name, b.NewName) })
	command(c, mux, "daily-job", func(noBody) world.Command { return world.RunDailyJob() })
}

func (c Controls) invite(r *http.Request, b inviteBody) (any, error) {
	project, badProject := world.ParseID(r.PathValue("id"))
	ids, badCount := world.NewInvitationIDs(*cmp.Or(b.Count, new(1)))
	if err := errors.Join(badProject, badCount); err != nil {
		return nil, err
	}
	result, err := c.change(r, world.Invite(project, ids, b.terms()))
	result.UUIDs = ids
	return result, err
}
