package waldur

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"roster.internal/source-worker/internal/source"
)

// Roles maps Waldur's roles to Roster's, by exact name or by UUID.
type Roles struct {
	byName map[string]string
	byUUID map[source.ID]string
}

// UnmarshalText takes entries such as PROJECT.MANAGER=project-administrator, separated by commas or lines.
func (r *Roles) UnmarshalText(text []byte) error {
	*r = Roles{byName: map[string]string{}, byUUID: map[source.ID]string{}}
	for entry := range strings.FieldsFuncSeq(string(text), func(c rune) bool { return c == ',' || c == '\n' }) {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		theirs, ours, _ := strings.Cut(entry, "=")
		theirs, ours = strings.TrimSpace(theirs), strings.ToLower(strings.TrimSpace(ours))
		if theirs == "" || ours != source.Administrator && ours != source.Developer {
			return fmt.Errorf("%q is not ROLE=%s or ROLE=%s", entry, source.Administrator, source.Developer)
		}
		var earlier string
		if id, err := source.ParseID(theirs); err == nil && !id.IsZero() {
			earlier, r.byUUID[id] = r.byUUID[id], ours
		} else {
			earlier, r.byName[theirs] = r.byName[theirs], ours
		}
		if earlier != "" && earlier != ours {
			return fmt.Errorf("%q is given two roles", theirs)
		}
	}
	if len(r.byName)+len(r.byUUID) == 0 {
		return errors.New("maps no role")
	}
	return nil
}

// of prefers the UUID, which survives renaming.
func (r Roles) of(name string, id source.ID) source.Role {
	if ours, ok := r.byUUID[id]; ok {
		return source.Role{Name: ours, Supported: true}
	}
	if ours, ok := r.byName[name]; ok {
		return source.Role{Name: ours, Supported: true}
	}
	return source.Role{Name: name}
}

type roleRow struct {
	UUID        source.ID `json:"uuid"`
	Name        string    `json:"name"`
	Permissions []string  `json:"permissions"`
}

func (r roleRow) key() source.ID { return r.UUID }

func (r roleRow) validate() error {
	if r.UUID.IsZero() || r.Name == "" {
		return complaint("a role has no uuid or name")
	}
	return nil
}

const maxRoles = 30_000

func (c *Client) listRoles(ctx context.Context, job *source.Job, query url.Values) ([]roleRow, error) {
	listed, _, err := readWhole[roleRow](ctx, c, job, request{rolesEndpoint, "/api/roles/", query}, maxRoles)
	return listed, err
}

func (c *Client) roleNames(ctx context.Context, job *source.Job) ([]roleRow, error) {
	return c.listRoles(ctx, job, url.Values{"field": {"uuid", "name"}})
}

// rolesByName maps roles for the bulk list, which gives no role UUIDs. The function takes one call at a time.
func (c *Client) rolesByName(ctx context.Context, job *source.Job) (func(name string) source.Role, error) {
	known := map[string]source.Role{}
	if len(c.roles.byUUID) > 0 {
		listed, err := c.roleNames(ctx, job)
		if err != nil {
			return nil, err
		}
		for _, row := range listed {
			role := c.roles.of(row.Name, row.UUID)
			if namesake, ok := known[row.Name]; ok && namesake != role {
				// This matches no material, which leaves the question to the Project's own read.
				role = source.Role{Name: "(ambiguous)"}
			}
			known[row.Name] = role
		}
	}
	return func(name string) source.Role {
		role, ok := known[name]
		if !ok {
			role = c.roles.of(name, source.ID{})
			known[name] = role
		}
		return role
	}, nil
}

// UnknownRoles gives the entries of the mapping that match no role at Waldur.
func (c *Client) UnknownRoles(ctx context.Context, job *source.Job) ([]string, error) {
	listed, err := c.roleNames(ctx, job)
	if err != nil {
		return nil, err
	}
	var unknown []string
	for name := range c.roles.byName {
		if !slices.ContainsFunc(listed, func(row roleRow) bool { return row.Name == name }) {
			unknown = append(unknown, name)
		}
	}
	for id := range c.roles.byUUID {
		if !slices.ContainsFunc(listed, func(row roleRow) bool { return row.UUID == id }) {
			unknown = append(unknown, id.String())
		}
	}
	slices.Sort(unknown)
	return unknown, nil
}
