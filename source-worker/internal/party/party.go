// Package party is the worker's client of the Party service.
package party

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/partyv1"
	"roster.internal/source-worker/internal/source"
)

const callTimeout = 3 * time.Second

// Client resolves the users of one provider instance.
type Client struct {
	broker   *broker.Client
	instance source.Instance
}

// New makes a Client.
func New(client *broker.Client, instance source.Instance) *Client { return &Client{client, instance} }

// Resolve implements acquire.Parties. A reply that is short or half filled in is an error, never "unbound".
func (c *Client) Resolve(ctx context.Context, users []source.User) ([]source.Binding, error) {
	request := &partyv1.ResolveBindingsRequest{Provider: c.instance.Provider, Instance: c.instance.Name}
	for _, user := range users {
		request.Users = append(request.Users, &partyv1.ProviderUser{UserId: user.ID.String(), Username: user.Username})
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	response, err := partyv1.ResolveBindings.Call(ctx, c.broker, request)
	if err != nil {
		return nil, fmt.Errorf("resolve bindings: %w", err)
	}
	if got := len(response.GetResolutions()); got != len(users) {
		return nil, fmt.Errorf("resolve bindings: %d answers for %d users", got, len(users))
	}

	bindings := make([]source.Binding, len(users))
	for i, resolution := range response.GetResolutions() {
		binding := resolution.GetBinding()
		if resolution.GetPartyId() == "" && binding == nil {
			continue
		}
		party, err := uuid.Parse(resolution.GetPartyId())
		if err != nil || binding.GetBindingId() == 0 || binding.GetRevision() == 0 {
			return nil, errors.New("resolve bindings: an answer is incomplete")
		}
		bindings[i] = source.Binding{Party: party, ID: binding.GetBindingId(), Revision: binding.GetRevision()}
	}
	return bindings, nil
}
