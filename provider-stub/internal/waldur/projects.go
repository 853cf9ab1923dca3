package waldur

import (
	"slices"
	"strings"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

var projectFieldNames = []string{
	"url", "uuid", "name", "description", "customer", "customer_uuid", "customer_name", "created", "start_date", "end_date",
	"is_removed", "grace_period_days", "effective_end_date", "is_in_grace_period", "resources_count", "project_credit",
}

func projectFields(x *exchange, p *world.Project) {
	e := x.body
	e.key("url").link(x.origin, "projects", p.ID)
	e.key("uuid").id(p.ID)
	e.key("name").text(p.Name)
	e.key("description").text("")
	e.key("customer").link(x.origin, "customers", p.Customer.ID)
	e.key("customer_uuid").id(p.Customer.ID)
	e.key("customer_name").text(p.Customer.Name)
	e.key("created").instant(p.Created)
	e.key("start_date").null()
	e.key("end_date").null()
	if x.release > Release7 {
		e.key("is_removed").flag(p.Removed)
		e.key("grace_period_days").null()
		e.key("effective_end_date").null()
		e.key("is_in_grace_period").flag(false)
	}
	e.key("resources_count").raw("0")
	e.key("project_credit").null()
}

func projects(x *exchange) {
	customers, ok := x.chosenCustomers()
	if !ok {
		return
	}
	key, descending, ok := x.order("name", "created")
	if !ok {
		return
	}
	knowsRemoval := x.release > Release7
	listing := world.Listing{ByCreation: key == "created", WithRemoved: knowsRemoval && x.isTrue("include_terminated")}
	if x.access.Reach != Member {
		customers = world.Filter(customers, x.access.seesProjectsOf)
	}
	list := world.ListProjects(customers, listing)
	if byRemoval := knowsRemoval && x.query.Get("is_removed") != ""; byRemoval || x.access.Reach == Member {
		removed := x.isTrue("is_removed")
		list = world.ListOf(world.Filter(list.Rows(0, list.Len), func(p *world.Project) bool {
			return x.access.seesProject(p) && (!byRemoval || p.Removed == removed)
		}))
	}
	list = directed(list, descending)
	if x.faults[fault.ForeignCustomer] != nil {
		list = list.With(foreignProject)
	}
	x.trim(projectFieldNames)
	writePage(x, list, projectFields)
}

// chosenCustomers applies customer=. It reports false if the request has been refused.
func (x *exchange) chosenCustomers() ([]*world.Customer, bool) {
	given := x.query.Get("customer")
	if given == "" {
		return x.state.Customers, true
	}
	var ids []world.ID
	for text := range strings.SplitSeq(given, ",") {
		id, err := world.ParseID(text)
		if err != nil {
			x.badFilter("customer", "Enter a valid UUID.")
			return nil, false
		}
		ids = append(ids, id)
	}
	return world.Filter(x.state.Customers, func(c *world.Customer) bool { return slices.Contains(ids, c.ID) }), true
}

// visibleProject returns the Project that the request names, or nil: hidden looks like unknown.
func (x *exchange) visibleProject() *world.Project {
	p, err := x.state.Project(x.project)
	if err != nil || !x.access.seesProject(p) || p.Removed && x.release == Release7 {
		return nil
	}
	return p
}

func project(x *exchange) {
	p := x.visibleProject()
	if p == nil {
		x.notFound()
		return
	}
	shown := *p
	if x.faults[fault.ForeignProject] != nil {
		shown.ID = foreignProject.ID
	}
	if x.faults[fault.ForeignCustomer] != nil {
		shown.Customer = foreignProject.Customer
	}
	x.trim(projectFieldNames)
	x.body.object(func() { projectFields(x, &shown) })
}
