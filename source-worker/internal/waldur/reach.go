package waldur

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"roster.internal/shared/coalesce"
	"roster.internal/source-worker/internal/source"
)

const (
	maxSharedChecks = 1024
	reachTimeout    = 15 * time.Second

	ownerRole = "CUSTOMER.OWNER"
)

// account is what users/me says of the token's effective rights. Only staff and support are shown the two flags.
type account struct {
	UUID        source.ID           `json:"uuid"`
	Staff       bool                `json:"is_staff"`
	Support     bool                `json:"is_support"`
	Permissions rows[permissionRow] `json:"permissions"`
}

func (a account) global() bool { return a.Staff || a.Support }

type permissionRow struct {
	RoleName  string    `json:"role_name"`
	ScopeType string    `json:"scope_type"`
	Scope     source.ID `json:"scope_uuid"`
}

// validate accepts any row: one whose scope is gone lacks fields, and proves nothing.
func (permissionRow) validate() error { return nil }

type reachQuestion struct {
	scope source.ID
	reach source.Reach
	asker *source.Job
}

// CheckReach proves that the token sees all of something in a scope, by requests that begin after the call.
// With a zero scope it proves only that the token is accepted. ErrNotFound means that the scope does not exist.
func (c *Client) CheckReach(ctx context.Context, job *source.Job, scope source.ID, reach source.Reach) error {
	answers, err := c.reachChecks[job.Priority].Get(ctx, reachQuestion{scope, reach, job})
	if err != nil {
		return err
	}
	return answers[0]
}

func (c *Client) answerReach(priority source.Priority) coalesce.Read[reachQuestion, error] {
	return func(ctx context.Context, questions []reachQuestion) ([]error, error) {
		job := &source.Job{Priority: priority}
		defer func() { questions[0].asker.Requests.Add(job.Requests.Load()) }()

		me, err := c.account(ctx, job)
		if err != nil {
			return nil, err
		}
		answers := make([]error, len(questions))
		for i, q := range questions {
			same := func(other reachQuestion) bool { return other.scope == q.scope && other.reach == q.reach }
			if first := slices.IndexFunc(questions, same); first < i {
				answers[i] = answers[first]
			} else if !q.scope.IsZero() {
				answers[i] = c.proveReach(ctx, job, me, q.scope, q.reach)
			}
		}
		return answers, nil
	}
}

func (c *Client) account(ctx context.Context, job *source.Job) (account, error) {
	// Naming the fields also keeps the user's token out of the answer.
	query := url.Values{"field": {"uuid", "is_staff", "is_support", "permissions"}}
	me, _, err := get[account](ctx, c, job, request{meEndpoint, "/api/users/me/", query})
	switch {
	case errors.Is(err, source.ErrDenied):
		return account{}, fmt.Errorf("%w: users/me is refused", source.ErrRejected)
	case errors.Is(err, source.ErrNotFound):
		return account{}, fmt.Errorf("%w: there is no Waldur API at this origin", source.ErrUnavailable)
	case err == nil && me.UUID.IsZero():
		return account{}, fmt.Errorf("read me: %w: no uuid", source.ErrMalformed)
	}
	return me, err
}

func (c *Client) proveReach(ctx context.Context, job *source.Job, me account, scope source.ID, reach source.Reach) error {
	if !me.global() {
		if err := c.proveRole(ctx, job, me, scope, reach); err != nil {
			return err
		}
		// A personal token's bindings can narrow a role that users/me still shows.
		if _, err := getPage[customerUserRow](ctx, c, job, usersOf(scope), 1, 1); err != nil {
			return weakenedIfAbsent(err)
		}
	}
	if reach != source.ReachProjects {
		return nil
	}

	// A subnet restriction hides all of a customer's Projects or none.
	projects, err := getPage[projectRow](ctx, c, job, projectsOf(scope), 1, 1)
	if err != nil || projects.count > 0 {
		return weakenedIfAbsent(err)
	}
	users, err := getPage[customerUserRow](ctx, c, job, usersOf(scope), 1, pageSize)
	if me.global() && errors.Is(err, source.ErrNotFound) {
		return fmt.Errorf("the customer is %w", source.ErrNotFound)
	}
	if slices.ContainsFunc(users.rows, func(user customerUserRow) bool { return len(user.Projects) > 0 }) {
		return fmt.Errorf("%w: the customer has projects but lists none; check its allowed subnets", source.ErrWeakened)
	}
	return weakenedIfAbsent(err)
}

func weakenedIfAbsent(err error) error {
	if source.Absent(err) {
		return fmt.Errorf("%w: the customer's lists are refused", source.ErrWeakened)
	}
	return err
}

// proveRole looks for a role in the customer that lists what would otherwise be left out in silence.
func (c *Client) proveRole(ctx context.Context, job *source.Job, me account, scope source.ID, reach source.Reach) error {
	needed := []string{"PROJECT.LIST", "CUSTOMER.VIEW_TEAM"}
	if reach == source.ReachInvitations {
		needed = []string{"INVITATION.LIST"}
	}
	var held []string
	for _, permission := range me.Permissions {
		if permission.Scope == scope && permission.ScopeType == "customer" {
			held = append(held, permission.RoleName)
		}
	}
	if len(held) == 0 {
		return fmt.Errorf("%w: its user is not staff or support and has no role in the customer", source.ErrWeakened)
	}
	// An owner whose role was edited is refused teams loudly, but loses invitations in silence.
	if slices.Contains(held, ownerRole) && reach != source.ReachInvitations {
		return nil
	}
	for _, name := range held {
		granted, err := c.permissionsOf(ctx, job, name)
		if err != nil {
			return err
		}
		lacks := slices.ContainsFunc(needed, func(permission string) bool { return !slices.Contains(granted, permission) })
		if !lacks || name == ownerRole && len(granted) == 0 {
			return nil
		}
	}
	return fmt.Errorf("%w: no role of its user in the customer holds %v", source.ErrWeakened, needed)
}

// permissionsOf is empty when Waldur does not show them.
func (c *Client) permissionsOf(ctx context.Context, job *source.Job, role string) ([]string, error) {
	listed, err := c.listRoles(ctx, job, url.Values{"name": {role}, "field": {"uuid", "name", "permissions"}})
	if err != nil && !source.Absent(err) {
		return nil, err
	}
	for _, row := range listed {
		if row.Name == role {
			return row.Permissions, nil
		}
	}
	return nil, nil
}
