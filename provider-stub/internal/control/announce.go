package control

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"roster.internal/provider-stub/internal/webhook"
	"roster.internal/provider-stub/internal/world"
)

// The ways in which a change can be announced.
const (
	once       = "once"
	none       = "none"
	duplicate  = "duplicate"
	early      = "early"
	held       = "held"
	rolledBack = "rolled_back"
)

const (
	defaultLead = 200 * time.Millisecond
	maxLead     = time.Minute
)

// announcement is how one change is announced.
type announcement struct {
	mode  string
	shape webhook.Shape // empty: the target's
	lead  time.Duration // from an early webhook's answer to the change
}

func parseAnnouncement(query url.Values) (announcement, error) {
	for name := range query {
		if name != "webhook" && name != "shape" && name != "lead" {
			return announcement{}, fmt.Errorf("%w: the query parameters are webhook, shape and lead", world.ErrInvalid)
		}
	}
	how := announcement{mode: cmp.Or(query.Get("webhook"), once), shape: webhook.Shape(query.Get("shape"))}
	if modes := []string{once, none, duplicate, early, held, rolledBack}; !slices.Contains(modes, how.mode) {
		return how, fmt.Errorf("%w: webhook must be one of %v", world.ErrInvalid, modes)
	}
	var err error
	if how.lead, err = time.ParseDuration(cmp.Or(query.Get("lead"), defaultLead.String())); err != nil || how.lead < 0 || how.lead > maxLead {
		return how, fmt.Errorf("%w: lead must be a duration from 0s to %s", world.ErrInvalid, maxLead)
	}
	return how, how.shape.Check()
}

// outcome is the reply to a change.
type outcome struct {
	UUID      world.ID   `json:"uuid,omitzero"`
	UUIDs     []world.ID `json:"uuids,omitempty"`
	ChangedAt time.Time  `json:"changed_at,omitzero"`
	Webhooks  []delivery `json:"webhooks"`
}

type delivery struct {
	Status     int       `json:"status"`
	SentAt     time.Time `json:"sent_at,omitzero"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	Error      string    `json:"error,omitempty"`
	MessageID  string    `json:"message_id,omitempty"`
	Body       string    `json:"body"`
}

// change carries a command out and announces it as the request's query asks.
func (c Controls) change(r *http.Request, command world.Command) (outcome, error) {
	how, err := parseAnnouncement(r.URL.Query())
	if err != nil {
		return outcome{}, err
	}
	if how.mode != early && how.mode != rolledBack {
		events, err := c.World.Do(command)
		if err != nil {
			return outcome{}, err
		}
		result := outcome{ChangedAt: c.Clock.Now()}
		result.Webhooks, err = c.announce(events, how)
		return result, err
	}

	events, err := c.World.Preview(command)
	if err != nil {
		return outcome{}, err
	}
	deliveries, err := c.announce(events, how)
	if err != nil || how.mode == rolledBack {
		return outcome{Webhooks: deliveries}, err
	}
	select {
	case <-c.Clock.After(how.lead):
	case <-r.Context().Done():
	}
	_, err = c.World.Do(command)
	return outcome{ChangedAt: c.Clock.Now(), Webhooks: deliveries}, err
}

func (c Controls) announce(events []world.Event, how announcement) ([]delivery, error) {
	deliveries := []delivery{}
	if how.mode == none {
		return deliveries, nil
	}
	messages, err := cmp.Or(how.shape, c.Webhooks.Target().Shape).Messages(events)
	for _, message := range messages {
		switch how.mode {
		case held:
			deliveries = append(deliveries, delivery{MessageID: message.ID, Body: message.Body})
		case duplicate:
			deliveries = append(deliveries, c.deliver(message), c.deliver(message))
		default:
			deliveries = append(deliveries, c.deliver(message))
		}
	}
	return deliveries, err
}

func (c Controls) deliver(message webhook.Message) delivery {
	result := c.Webhooks.Send(message)
	d := delivery{Status: result.Status, SentAt: result.SentAt, AcceptedAt: result.AcceptedAt, MessageID: message.ID, Body: message.Body}
	if result.Err != nil {
		d.Error = result.Err.Error()
	}
	return d
}

// command serves a change that follows from the body alone.
func command[Body any](c Controls, mux *http.ServeMux, path string, build func(Body) world.Command) {
	route(mux, "POST /control/"+path, func(r *http.Request, body Body) (any, error) { return c.change(r, build(body)) })
}

// commandOn serves a change to the object whose {id} is in the path.
func commandOn[Body any](c Controls, mux *http.ServeMux, path string, build func(world.ID, Body) world.Command) {
	route(mux, "POST /control/"+path, func(r *http.Request, body Body) (any, error) {
		id, err := world.ParseID(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return c.change(r, build(id, body))
	})
}
