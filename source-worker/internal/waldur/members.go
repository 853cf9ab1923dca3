package waldur

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"roster.internal/source-worker/internal/source"
)

type customerUserRow struct {
	UUID     source.ID        `json:"uuid"`
	Username string           `json:"username"`
	Projects rows[holdingRow] `json:"projects"`
}

func (u customerUserRow) validate() error {
	if u.UUID.IsZero() || !fits(u.Username, maxUsername) || u.Projects == nil {
		return complaint("a user has no valid uuid, username or projects")
	}
	return nil
}

// holdingRow is a user's grant. Its UUID is the Project's.
type holdingRow struct {
	Project  source.ID  `json:"uuid"`
	RoleName string     `json:"role_name"`
	Expires  *time.Time `json:"expiration_time"`
}

func (h holdingRow) validate() error {
	if h.Project.IsZero() || !fits(h.RoleName, maxRoleName) {
		return complaint("a user's project has no valid uuid or role_name")
	}
	return nil
}

// usersOf is the one bulk list that refuses a weak token instead of narrowing its answer.
func usersOf(scope source.ID) request {
	path := "/api/customers/" + scope.String() + "/users/"
	return request{customerUsersEndpoint, path, url.Values{"field": {"uuid", "username", "projects"}}}
}

// Members calls each, one call at a time, for the users of a scope. The holdings are valid during the call only.
//
// The list is sorted by username, so a user who joins or leaves meanwhile shifts the pages, and a few others are
// then given twice or not at all.
func (c *Client) Members(ctx context.Context, job *source.Job, scope source.ID, each func(source.User, []source.Holding)) error {
	roleOf, err := c.rolesByName(ctx, job)
	if err != nil {
		return err
	}
	var holdings []source.Holding
	seen, err := walk(ctx, c, job, usersOf(scope), maxListRows, func(users []customerUserRow) error {
		for _, user := range users {
			holdings = holdings[:0]
			for _, held := range user.Projects {
				terms := source.Terms{Role: roleOf(held.RoleName), Expires: expiry(held.Expires)}
				holdings = append(holdings, source.Holding{Project: held.Project, Terms: terms})
			}
			each(source.User{ID: user.UUID, Username: user.Username}, holdings)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// Shifting pages cannot explain a list that never was this short. Rows lost in the same way in both passes of a
	// sweep could hide a new member.
	if seen.rows < seen.least || seen.vanished && seen.rows < seen.first-pageSize {
		return fmt.Errorf("read %s: %w: %d rows came of %d", customerUsersEndpoint.name, source.ErrUnstable, seen.rows, seen.least)
	}
	return nil
}
