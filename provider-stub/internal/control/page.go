package control

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"roster.internal/provider-stub/internal/world"
)

const (
	projectsPerPage = 25
	formTimeLayout  = "2006-01-02T15:04"
	contentPolicy   = "default-src 'none'; style-src 'self'; form-action 'self'; frame-ancestors 'none'"
)

//go:embed page.html page.css
var pageFiles embed.FS

var pageTemplate = template.Must(template.ParseFS(pageFiles, "page.html"))

type pageView struct {
	Projects           []projectView // names only
	Total              int
	Page, Before, Next int // Before and Next are zero where there is no such page
	Selected           *projectView
	Roles              []string
	Notice, Problem    string
}

func (c Controls) registerPage(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { c.showPage(w, r.URL.Query(), nil) })
	mux.HandleFunc("POST /{$}", c.submitForm)
	mux.HandleFunc("GET /page.css", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, pageFiles, "page.css") })
}

func (c Controls) showPage(w http.ResponseWriter, query url.Values, problem error) {
	view := c.listProjects(query.Get("page"))
	view.Notice = noticeOf(query)
	selected := query.Get("project")
	if selected == "" && len(view.Projects) > 0 {
		selected = view.Projects[0].UUID.String()
	}
	if selected != "" {
		project, err := c.viewProject(selected)
		if problem = cmp.Or(problem, err); err == nil {
			view.Selected = &project
		}
	}
	status := http.StatusOK
	if problem != nil {
		status, view.Problem = statusOf(problem), problem.Error()
	}
	var html bytes.Buffer
	if err := pageTemplate.Execute(&html, view); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_, _ = html.WriteTo(w)
}

func (c Controls) listProjects(page string) pageView {
	view := pageView{Roles: []string{world.Member, world.Admin, world.Manager}}
	c.World.Read(func(s *world.State) {
		view.Total = len(s.Projects)
		last := max(1, (view.Total+projectsPerPage-1)/projectsPerPage)
		asked, _ := strconv.Atoi(page)
		view.Page = min(max(asked, 1), last)
		if view.Before = view.Page - 1; view.Page < last {
			view.Next = view.Page + 1
		}
		for _, p := range s.Projects[view.Before*projectsPerPage : min(view.Page*projectsPerPage, view.Total)] {
			view.Projects = append(view.Projects, projectView{UUID: p.ID, Name: p.Name, Removed: p.Removed})
		}
	})
	return view
}

// noticeOf words the counts that submitForm passes on. A link cannot put its own text on the page.
func noticeOf(query url.Values) string {
	sent, err := strconv.Atoi(query.Get("sent"))
	accepted, _ := strconv.Atoi(query.Get("accepted"))
	switch {
	case err != nil:
		return ""
	case sent == 0:
		return "Saved. No webhook was sent."
	}
	return fmt.Sprintf("Saved. Webhooks accepted: %d of %d.", accepted, sent)
}

func (c Controls) submitForm(w http.ResponseWriter, r *http.Request) {
	project, result, err := c.applyForm(r)
	if err != nil {
		c.showPage(w, url.Values{"project": r.PostForm["project"], "page": r.PostForm["page"]}, err)
		return
	}
	sent := world.Filter(result.Webhooks, func(d delivery) bool { return !d.SentAt.IsZero() })
	accepted := world.Filter(sent, func(d delivery) bool { return !d.AcceptedAt.IsZero() })
	next := url.Values{
		"project": {project.String()}, "page": r.PostForm["page"],
		"sent": {strconv.Itoa(len(sent))}, "accepted": {strconv.Itoa(len(accepted))},
	}
	http.Redirect(w, r, "/?"+next.Encode(), http.StatusSeeOther)
}

func (c Controls) applyForm(r *http.Request) (project world.ID, result outcome, err error) {
	if err := r.ParseForm(); err != nil {
		return project, result, fmt.Errorf("%w: form: %w", world.ErrInvalid, err)
	}
	if r.PostForm.Get("action") == "create" {
		project = world.NewID()
	} else if project, err = world.ParseID(r.PostForm.Get("project")); err != nil {
		return project, result, err
	}
	command, err := formCommand(project, r.PostForm)
	if err == nil {
		result, err = c.change(r, command)
	}
	return project, result, err
}

func formCommand(project world.ID, form url.Values) (world.Command, error) {
	typed := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	var expires world.Instant
	if text := typed("expires"); text != "" {
		at, err := time.Parse(formTimeLayout, text)
		if err != nil {
			return nil, fmt.Errorf("%w: the expiry must look like 2030-01-31T12:00", world.ErrInvalid)
		}
		expires = world.At(at)
	}
	switch form.Get("action") {
	case "create":
		return world.CreateProject(project, world.DemoCustomer, typed("name")), nil
	case "rename":
		return world.RenameProject(project, typed("name")), nil
	case "remove":
		return world.RemoveProject(project), nil
	case "recover":
		return world.RecoverProject(project, true), nil
	case "grant":
		return world.GrantRole(project, typed("username"), typed("role"), expires), nil
	case "revoke":
		return world.RevokeRole(project, form.Get("username"), form.Get("role")), nil
	case "activate", "deactivate":
		return world.SetActive(form.Get("username"), form.Get("action") == "activate"), nil
	case "invite":
		return world.Invite(project, []world.ID{world.NewID()}, world.Terms{Email: typed("email"), Role: typed("role"), Expires: expires}), nil
	case "cancel":
		invitation, err := world.ParseID(form.Get("invitation"))
		return world.EditInvitation(invitation, world.Terms{State: world.Canceled}), err
	}
	return nil, fmt.Errorf("%w: unknown action", world.ErrInvalid)
}
