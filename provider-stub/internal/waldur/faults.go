package waldur

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/world"
)

// foreignProject exists only in the rows that faults add.
var foreignProject = &world.Project{
	ID:       world.ID{0: 0xaf, 6: 0x40, 8: 0x80, 15: 1},
	Name:     "Somebody else's project",
	Created:  world.At(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)),
	Customer: &world.Customer{ID: world.ID{0: 0xcf, 6: 0x40, 8: 0x80, 15: 1}, Name: "Another organisation"},
}

// stall applies the faults that come before any answer.
func (api *API) stall(x *exchange) {
	if rule := x.faults[fault.Delay]; rule != nil {
		select {
		case <-api.clock.After(rule.Delay):
		case <-rule.Cleared:
		case <-x.request.Context().Done():
		}
	}
}

// failByStatus reports whether a fault has answered in Waldur's place. A 429 or a 5xx comes as a
// proxy's HTML page.
func (x *exchange) failByStatus() bool {
	status, rule := http.StatusServiceUnavailable, x.faults[fault.Outage]
	if rule == nil {
		if rule = x.faults[fault.Status]; rule == nil {
			return false
		}
		status = rule.Status
	}
	if rule.RetryAfter != "" {
		x.header.Set("Retry-After", rule.RetryAfter)
	}
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		x.refuse(status, http.StatusText(status)+".")
		return true
	}
	x.status = status
	x.header.Set("Content-Type", "text/html")
	x.body.root().raw(fmt.Sprintf("<html><body><h1>%d %s</h1><hr>nginx</body></html>\n", status, http.StatusText(status)))
	return true
}

// send writes the answer, through the faults that damage it on its way.
func (api *API) send(w http.ResponseWriter, x *exchange) {
	body := x.body.bytes
	if rule := x.faults[fault.Endless]; rule != nil {
		api.sendEndless(w, rule)
		return
	}
	if x.faults[fault.Truncated] != nil {
		body = body[:len(body)/2]
	}
	if x.faults[fault.Corrupt] != nil {
		body = append([]byte("{]"), body...)
	}
	x.header.Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(x.status)
	if x.faults[fault.Cut] != nil {
		// Part of the answer goes first: a client may silently repeat a request that got none.
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(body)
}

// sendEndless opens a JSON value and never closes it.
func (api *API) sendEndless(w http.ResponseWriter, rule *fault.Rule) {
	limit, padding := api.clock.After(fault.MaxWait), bytes.Repeat([]byte(" "), 32<<10)
	for _, err := w.Write([]byte("[")); err == nil; _, err = w.Write(padding) {
		select {
		case <-rule.Cleared:
			return
		case <-limit:
			return
		default:
		}
	}
}

// phantom returns a member of the Project who is somebody else each time the rule hits.
func (x *exchange) phantom(p *world.Project, rule *fault.Rule) *world.User {
	role, _ := x.state.Role(world.Member) // built in
	user := &world.User{ID: world.NewID(), Username: fmt.Sprintf("phantom-%d-%d", rule.ID, rule.Hits)}
	user.Grants = []*world.Grant{world.Unrecorded(p, user, role)}
	return user
}

// unstableProject returns the customer's Project whose team the rule unsettles, or nil.
func (x *exchange) unstableProject(c *world.Customer, rule *fault.Rule) *world.Project {
	for _, p := range x.state.Projects {
		if p.Customer == c && !p.Removed && (rule.Match.Project.IsZero() || rule.Match.Project == p.ID) {
			return p
		}
	}
	return nil
}

func (x *exchange) strayInvitation(p *world.Project, c *world.Customer) *world.Invitation {
	role, _ := x.state.Role(world.Member) // built in
	return &world.Invitation{
		ID: world.NewID(), Project: p, Customer: c, Role: role, Email: "stray@example.invalid", State: world.Pending,
		Created: p.Created, Expires: world.At(p.Created.Time().AddDate(100, 0, 0)),
	}
}
