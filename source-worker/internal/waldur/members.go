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
// The list is sorted by username, so a user who joins or leaves meanwhile shifts the pages, and a few others may
// then be missed. Nobody is given twice.
func (c *Client) Members(ctx context.Context, job *source.Job, scope source.ID, each func(source.User, []source.Holding)) error {
	roleOf, err := c.rolesByName(ctx, job)
	if err != nil {
		return err
	}
	var holdings []source.Holding
	given := map[source.ID]struct{}{}
	seen, err := walk(ctx, c, job, usersOf(scope), maxListRows, func(users []customerUserRow) error {
		for _, user := range users {
			if _, repeated := given[user.UUID]; repeated {
				continue
			}
			given[user.UUID], holdings = struct{}{}, holdings[:0]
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
	// Only a count that moved explains a missing user, and only so far. One who is lost in the same way in both
	// passes of a sweep could be a new member.
	steady := seen.least == seen.most
	if seen.rows < seen.least || steady && len(given) < seen.least || seen.vanished && seen.rows < seen.first-pageSize {
		return fmt.Errorf("read %s: %w: %d users came of %d", customerUsersEndpoint.name, source.ErrUnstable, len(given), seen.least)
	}
	return nil
}
