package control

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"roster.internal/provider-stub/internal/fault"
	"roster.internal/provider-stub/internal/waldur"
	"roster.internal/provider-stub/internal/webhook"
	"roster.internal/provider-stub/internal/world"
)

type (
	faultBody struct {
		Kind       fault.Kind      `json:"kind"`
		Endpoint   fault.Endpoint  `json:"endpoint"`
		Project    world.ID        `json:"project"`
		Page       int             `json:"page"`
		After      int             `json:"after"`
		Times      int             `json:"times"`
		Status     int             `json:"status"`
		RetryAfter string          `json:"retry_after"`
		Delay      duration        `json:"delay"`
		Origin     string          `json:"origin"`
		Field      string          `json:"field"`
		Value      json.RawMessage `json:"value"`
	}
	tokenBody struct {
		Token     string       `json:"token"`
		Reach     waldur.Reach `json:"reach"`
		Customers []world.ID   `json:"customers"`
		Username  string       `json:"username"`
		Idle      duration     `json:"idle"`
	}
	rotateBody struct {
		Token    string `json:"token"`
		NewToken string `json:"new_token"`
	}
	releaseBody struct {
		Version waldur.Release `json:"version"`
	}
	targetBody struct {
		URL        *string       `json:"url"`
		Shape      webhook.Shape `json:"shape"`
		FirstRetry duration      `json:"first_retry"`
	}
	messageBody struct {
		MessageID string `json:"message_id"`
		Body      string `json:"body"`
	}
)

func (c Controls) registerBehaviour(mux *http.ServeMux) {
	route(mux, "POST /control/faults", c.addFault)
	route(mux, "GET /control/faults", c.listFaults)
	route(mux, "DELETE /control/faults", c.clearFaults)
	route(mux, "DELETE /control/faults/{id}", c.clearFaults)
	route(mux, "GET /control/counters", c.counters)
	route(mux, "DELETE /control/counters", c.counters)
	route(mux, "POST /control/tokens", func(_ *http.Request, b tokenBody) (any, error) {
		access := waldur.Access{Reach: b.Reach, Customers: b.Customers, Username: b.Username, Idle: time.Duration(b.Idle)}
		return object{}, c.API.Tokens.Set(b.Token, access)
	})
	route(mux, "POST /control/tokens/rotate", func(_ *http.Request, b rotateBody) (any, error) {
		return object{}, c.API.Tokens.Rotate(b.Token, b.NewToken)
	})
	route(mux, "POST /control/release", func(_ *http.Request, b releaseBody) (any, error) {
		return object{}, c.API.SetRelease(b.Version)
	})
	route(mux, "GET /control/webhook", func(*http.Request, noBody) (any, error) { return c.viewTarget(), nil })
	route(mux, "POST /control/webhook", c.retarget)
	route(mux, "POST /control/webhook/send", func(_ *http.Request, b messageBody) (any, error) {
		return outcome{Webhooks: []delivery{c.deliver(webhook.Message{ID: b.MessageID, Body: b.Body})}}, nil
	})
}

func (c Controls) addFault(_ *http.Request, b faultBody) (any, error) {
	id, err := c.API.Faults.Add(fault.Rule{
		Kind: b.Kind, Match: fault.Request{Endpoint: b.Endpoint, Project: b.Project, Page: b.Page}, After: b.After, Times: b.Times,
		Status: b.Status, RetryAfter: b.RetryAfter, Delay: time.Duration(b.Delay), Origin: b.Origin, Field: b.Field, Value: b.Value,
	})
	return object{"id": id}, err
}

func (c Controls) listFaults(*http.Request, noBody) (any, error) {
	faults := []object{}
	for _, rule := range c.API.Faults.Rules() {
		faults = append(faults, object{"id": rule.ID, "kind": rule.Kind, "hits": rule.Hits})
	}
	return faults, nil
}

func (c Controls) clearFaults(r *http.Request, _ noBody) (any, error) {
	which := r.PathValue("id")
	cleared := c.API.Faults.Clear(func(id int) bool { return which == "" || which == strconv.Itoa(id) })
	if which != "" && cleared == 0 {
		return nil, fmt.Errorf("%w: no such fault", world.ErrNotFound)
	}
	return object{"cleared": cleared}, nil
}

func (c Controls) counters(r *http.Request, _ noBody) (any, error) {
	counts := c.API.Requests(r.Method == http.MethodDelete)
	var total int64
	for _, count := range counts {
		total += count
	}
	return object{"total": total, "endpoints": counts}, nil
}

func (c Controls) retarget(_ *http.Request, b targetBody) (any, error) {
	err := c.Webhooks.Retarget(func(t *webhook.Target) {
		t.URL = *cmp.Or(b.URL, &t.URL)
		t.Shape = cmp.Or(b.Shape, t.Shape)
		t.FirstRetry = cmp.Or(time.Duration(b.FirstRetry), t.FirstRetry)
	})
	return c.viewTarget(), err
}

func (c Controls) viewTarget() object {
	t := c.Webhooks.Target()
	return object{"enabled": t.URL != "", "shape": t.Shape, "first_retry": t.FirstRetry.String(), "retrying": c.Webhooks.Retrying()}
}
