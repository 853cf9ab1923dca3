package waldur

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

func invitationEmail(i *world.Invitation) string { return i.Email }

var invitationOrders = map[string]func(*world.Invitation) string{
	"email": invitationEmail,
	"state": func(i *world.Invitation) string { return i.State },
}

// projectOfURL reads scope=, of which only the path counts. It returns zero for anything else.
func projectOfURL(scope string) (id world.ID) {
	if u, err := url.Parse(scope); err == nil {
		if rest, found := strings.CutPrefix(u.Path, "/api/projects/"); found && strings.HasSuffix(rest, "/") {
			id, _ = world.ParseID(strings.TrimSuffix(rest, "/"))
		}
	}
	return id
}

func invitations(x *exchange) {
	rows, scope := x.state.Invitations, foreignProject
	if x.query.Get("scope") != "" {
		if scope = x.visibleProject(); scope == nil {
			x.status = http.StatusBadRequest
			x.body.root().texts([]string{"Can't restore object from url."})
			return
		}
		rows = scope.Invitations
	}
	f := invitationFilters(x)
	list, ok := f.list(rows, invitationOrders)
	if !ok {
		return
	}
	list = directed(list, x.query.Get("o") == "") // newest first
	if x.faults[fault.ForeignProject] != nil {
		list = list.With(x.strayInvitation(foreignProject, scope.Customer))
	}
	if x.faults[fault.ForeignCustomer] != nil {
		list = list.With(x.strayInvitation(scope, foreignProject.Customer))
	}
	writePage(x, list, invitationFields)
}

func invitationFilters(x *exchange) *filters[*world.Invitation] {
	f := &filters[*world.Invitation]{x: x}
	f.where(x.access.seesInvitation)
	f.id("customer_uuid", func(i *world.Invitation) world.ID { return i.Customer.ID })
	f.exact("scope_type", func(*world.Invitation) string { return "project" })
	f.id("role_uuid", func(i *world.Invitation) world.ID { return i.Role.ID })
	f.exact("role_name", func(i *world.Invitation) string { return i.Role.Name })
	f.substring("email", invitationEmail)
	f.exact("email_exact", invitationEmail)
	states := world.Filter(x.query["state"], func(state string) bool { return state != "" })
	for _, state := range states {
		if !slices.Contains(world.InvitationStates, state) {
			f.refuse("state", "Select a valid choice. "+state+" is not one of the available choices.")
		}
	}
	f.where(func(i *world.Invitation) bool { return len(states) == 0 || slices.Contains(states, i.State) })
	return f
}

func invitationFields(x *exchange, i *world.Invitation) {
	e := x.body
	e.key("uuid").id(i.ID)
	e.key("url").link(x.origin, "user-invitations", i.ID)
	e.key("scope_type").text("project")
	e.key("scope_uuid").id(i.Project.ID)
	e.key("scope_name").text(i.Project.Name)
	e.key("scope_description").text("")
	e.key("customer_uuid").id(i.Customer.ID)
	e.key("customer_name").text(i.Customer.Name)
	e.key("role").id(i.Role.ID)
	e.key("role_name").text(i.Role.Name)
	e.key("role_description").text("")
	e.key("email").text(i.Email)
	e.key("civil_number").text("")
	e.key("state").text(i.State)
	e.key("execution_state").text("OK")
	e.key("error_message").text("")
	e.key("created").instant(i.Created)
	e.key("expires").instant(i.Expires)
	e.key("created_by_full_name").text(world.Operator.Username)
	e.key("created_by_username").text(world.Operator.Username)
	e.key("created_by_image").text(x.origin + "/media/operator.png")
}
