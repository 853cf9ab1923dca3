package webhook

import (
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"roster.internal/provider-stub/internal/world"
)

// Shape is one of Waldur's two kinds of webhook.
type Shape string

const (
	// Hook is an event hook: every event, no delivery id, no retry.
	Hook Shape = "hook"
	// Consumer is an event consumer: grants and revocations only, with a delivery id and retries.
	Consumer Shape = "consumer"
)

// Check refuses a Shape that is neither known nor empty.
func (s Shape) Check() error {
	if s != "" && s != Hook && s != Consumer {
		return fmt.Errorf("%w: shape must be %s or %s", world.ErrInvalid, Hook, Consumer)
	}
	return nil
}

// Message is one webhook. One that has an ID is retried.
type Message struct {
	ID   string
	Body string
}

type object = map[string]any

// Messages returns the webhooks that Waldur would send for the events.
func (s Shape) Messages(events []world.Event) ([]Message, error) {
	var messages []Message
	for _, e := range events {
		id, body := "", hookBody(e)
		if s == Consumer {
			if e.Type != world.RoleGranted && e.Type != world.RoleRevoked {
				continue
			}
			id, body = uuid.NewString(), consumerBody(e)
		}
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, fmt.Errorf("encode %s: %w", e.Type, err)
		}
		messages = append(messages, Message{id, string(encoded)})
	}
	return messages, nil
}

func hookBody(e world.Event) object {
	context := object{"user_uuid": world.Operator.ID, "user_username": world.Operator.Username}
	if !e.User.IsZero() {
		context["affected_user_uuid"], context["affected_user_username"] = e.User, e.Username
	}
	switch {
	case e.Role != "":
		context["scope_type"], context["scope_uuid"], context["scope_name"] = "project", e.Project, e.ProjectName
		context["customer_uuid"], context["role_name"] = e.Customer, e.Role
	case !e.Project.IsZero():
		context["project_uuid"], context["project_name"], context["customer_uuid"] = e.Project, e.ProjectName, e.Customer
	}
	return object{
		"created":    e.At.Time().Format("2006-01-02T15:04:05.000000-07:00"),
		"event_type": e.Type,
		"message":    "Event " + e.Type + " has occurred.",
		"context":    context,
	}
}

func consumerBody(e world.Event) object {
	return object{
		"schema_version": 1, "object_type": "user_role", "event_type": e.Type, "granted": e.Type == world.RoleGranted,
		"role_name": e.Role, "scope_type": "project", "scope_uuid": e.Project, "scope_name": e.ProjectName,
		"customer_uuid": e.Customer, "user_uuid": e.User, "user_username": e.Username, "full_name": e.Username,
		"email":      (&world.User{Username: e.Username}).Email(),
		"emitted_at": e.At.Time().Format("2006-01-02T15:04:05.000Z"),
	}
}
