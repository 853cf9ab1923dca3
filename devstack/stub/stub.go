// Package stub drives provider-stub through its control API.
package stub

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Waldur's built-in roles.
const (
	Manager = "PROJECT.MANAGER"
	Member  = "PROJECT.MEMBER"
)

// Client is provider-stub's origin.
type Client string

// Fields is the body of a request.
type Fields map[string]any

// Reply is what a change or a new fault is answered with. Each field is set only where it applies.
type Reply struct {
	UUID      string
	UUIDs     []string
	ChangedAt time.Time `json:"changed_at"`
	Webhooks  []Webhook
}

// Webhook is one announcement of a change.
type Webhook struct {
	// Status is zero if no answer came.
	Status     int
	AcceptedAt time.Time `json:"accepted_at"`
	MessageID  string    `json:"message_id"`
	Body       string
}

// Post sends a change to a path under /control/, and returns once its webhooks have been answered.
func (c Client) Post(ctx context.Context, path string, body any) (reply Reply, err error) {
	err = c.Do(ctx, http.MethodPost, path, body, &reply)
	return reply, err
}

// ClearFaults ends every injected fault.
func (c Client) ClearFaults(ctx context.Context) error {
	return c.Do(ctx, http.MethodDelete, "faults", nil, nil)
}

// TakeCount gives the number of API requests since it was last called.
func (c Client) TakeCount(ctx context.Context) (int, error) {
	var counters struct{ Total int }
	err := c.Do(ctx, http.MethodDelete, "counters", nil, &counters)
	return counters.Total, err
}

// Do makes any control request. Body and result may be nil.
func (c Client) Do(ctx context.Context, method, path string, body, result any) error {
	var content []byte
	if body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, string(c)+"/control/"+path, bytes.NewReader(content))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err = io.ReadAll(response.Body)
	switch {
	case err != nil:
		return err
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: status %d: %s", method, path, response.StatusCode, bytes.TrimSpace(content))
	case result == nil || len(content) == 0:
		return nil
	}
	return json.Unmarshal(content, result)
}

// Seed describes many Projects with evenly spread teams. Posting it to "seed" creates them.
type Seed struct {
	Projects   int `json:"projects"`
	Members    int `json:"members"`
	Managers   int `json:"managers"`
	Users      int `json:"users"`
	Offset     int `json:"offset"`
	UserOffset int `json:"user_offset"`
}

// ExternalID is the provider's id of the seed's nth Project.
func (s Seed) ExternalID(project int) string {
	return fmt.Sprintf("a2000000000040008000%012x", s.Offset+project)
}

// UserAt says which of the seed's users holds a place in a Project's team. The first places are the managers'.
func (s Seed) UserAt(project, place int) int { return (project*s.Members + place) % s.Users }

// Username is the name of the seed's nth user.
func (s Seed) Username(user int) string { return fmt.Sprint("user-", s.UserOffset+user) }
