package waldur

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"roster.internal/source-worker/internal/source"
)

// Limits on text, in bytes. Waldur's own are lower.
const (
	maxName     = 2000
	maxUsername = 512
	maxRoleName = 600
)

var projectFields = []string{"uuid", "name", "customer_uuid", "is_removed"}

type projectRow struct {
	UUID     source.ID `json:"uuid"`
	Name     *string   `json:"name"`
	Customer source.ID `json:"customer_uuid"`
	// Old releases lack this, and answer 404 for a removed Project.
	Removed bool `json:"is_removed"`
}

func (p projectRow) key() source.ID { return p.UUID }

func (p projectRow) validate() error {
	if p.UUID.IsZero() || p.Customer.IsZero() || p.Name == nil || len(*p.Name) > maxName {
		return complaint("a project has no valid uuid, customer_uuid or name")
	}
	return nil
}

func (p projectRow) project() source.Project {
	return source.Project{ID: p.UUID, Scope: p.Customer, Name: *p.Name, Removed: p.Removed}
}

func projectPath(id source.ID) string { return "/api/projects/" + id.String() + "/" }

// Project reads one Project, wherever it belongs now.
func (c *Client) Project(ctx context.Context, job *source.Job, id source.ID) (source.Project, error) {
	found, _, err := get[projectRow](ctx, c, job, request{projectEndpoint, projectPath(id), url.Values{"field": projectFields}})
	if err != nil {
		return source.Project{}, err
	}
	err = found.validate()
	if err == nil && found.UUID != id {
		err = complaint("it is about another project")
	}
	if err != nil {
		return source.Project{}, fmt.Errorf("read project: %w: %w", source.ErrMalformed, err)
	}
	return found.project(), nil
}

func projectsOf(scope source.ID) request {
	return request{projectsEndpoint, "/api/projects/", url.Values{"customer": {scope.String()}, "o": {"created"}, "field": projectFields}}
}

// Projects lists the scope's Projects that are not removed, each once.
func (c *Client) Projects(ctx context.Context, job *source.Job, scope source.ID) ([]source.Project, error) {
	listed, _, err := readWhole[projectRow](ctx, c, job, projectsOf(scope), maxListRows)
	if err != nil {
		return nil, err
	}
	projects := make([]source.Project, 0, len(listed))
	for _, row := range listed {
		if row.Customer != scope {
			return nil, fmt.Errorf("read projects: a row is not the customer's: %w", source.ErrForeign)
		}
		if !row.Removed {
			projects = append(projects, row.project())
		}
	}
	return projects, nil
}

// grantRow is a row of list_users. Its UUID is the grant's, not the user's.
type grantRow struct {
	UUID     source.ID  `json:"uuid"`
	User     source.ID  `json:"user_uuid"`
	Username string     `json:"user_username"`
	RoleName string     `json:"role_name"`
	RoleUUID source.ID  `json:"role_uuid"`
	Expires  *time.Time `json:"expiration_time"`
}

func (g grantRow) key() source.ID { return g.UUID }

func (g grantRow) validate() error {
	if g.User.IsZero() || !fits(g.Username, maxUsername) || !fits(g.RoleName, maxRoleName) {
		return complaint("a grant has no valid user_uuid, user_username or role_name")
	}
	return nil
}

func fits(text string, limit int) bool { return text != "" && len(text) <= limit }

// Team reads every grant on a Project, expired ones too, in no particular order.
func (c *Client) Team(ctx context.Context, job *source.Job, id source.ID) ([]source.Grant, error) {
	list := request{teamEndpoint, projectPath(id) + "list_users/", url.Values{"o": {"created"}}}
	listed, _, err := readWhole[grantRow](ctx, c, job, list, source.MaxGrants)
	if err != nil {
		return nil, err
	}
	grants := make([]source.Grant, len(listed))
	for i, row := range listed {
		grants[i] = source.Grant{
			User:  source.User{ID: row.User, Username: row.Username},
			Terms: source.Terms{Role: c.roles.of(row.RoleName, row.RoleUUID), Expires: expiry(row.Expires)},
		}
	}
	return grants, nil
}
