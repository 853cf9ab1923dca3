// Package party is the owner's client of the Party service.
package party

import (
	"context"
	"errors"
	"fmt"
	"time"

	"roster.internal/contracts/broker"
	"roster.internal/contracts/deadline"
	"roster.internal/contracts/partyv1"
	"roster.internal/project-owner/internal/project"
)

const (
	// A request sent to a replica that has just died gets no reply, so there is time for a second.
	attemptTimeout = time.Second
	attempts       = 2
)

// Client remembers nothing that it is told.
type Client struct {
	Broker    *broker.Client
	deadlines deadline.Pool
}

// MaxBatch is the most ids that Get takes.
func (*Client) MaxBatch() int { return partyv1.MaxBatch }

// Get gives one Party for each id, with its bindings. An attempt belongs to a shared read, so ctx only prevents the next.
func (c *Client) Get(ctx context.Context, ids []project.PartyID, withNames bool) ([]project.Party, error) {
	request := &partyv1.GetPartiesRequest{PartyIds: make([]string, len(ids)), WithBindings: true, WithNames: withNames}
	for i, id := range ids {
		request.PartyIds[i] = id.String()
	}
	reply := partyv1.GetPartiesResponseFromVTPool()
	defer reply.ReturnToVTPool()
	err := c.ask(request, reply)
	for attempt := 1; attempt < attempts && broker.CodeOf(err) == broker.Unavailable && ctx.Err() == nil; attempt++ {
		err = c.ask(request, reply)
	}
	if err != nil {
		return nil, err
	}
	if len(reply.Parties) != len(ids) {
		return nil, fmt.Errorf("asked about %d Parties and was told of %d", len(ids), len(reply.Parties))
	}

	parties, bindings := make([]project.Party, len(ids)), make([]project.Binding, 0, len(ids))
	for i, party := range reply.Parties {
		if party.GetPartyId() != request.PartyIds[i] {
			return nil, errors.New("was told of another Party than the one asked about")
		}
		first := len(bindings)
		for _, binding := range party.Bindings {
			bindings = append(bindings, project.Binding{ID: binding.GetBindingId(), Revision: binding.GetRevision()})
		}
		parties[i] = project.Party{
			ID:              ids[i],
			Revision:        party.Revision,
			AuthVersion:     party.AuthVersion,
			Eligible:        party.Eligible,
			Bindings:        bindings[first:len(bindings):len(bindings)],
			BindingsVersion: project.BindingsVersion(reply.BindingsVersion),
		}
		if name := party.Name; name.GetRevision() > 0 && party.Eligible {
			parties[i].Name = project.AssertedName{Text: name.AssertedName, Revision: name.Revision}
		}
	}
	return parties, nil
}

func (c *Client) ask(request *partyv1.GetPartiesRequest, reply *partyv1.GetPartiesResponse) error {
	reply.ResetVT() // A malformed reply to the attempt before may have half filled it.
	return partyv1.GetParties.CallInto(c.deadlines.At(time.Now().Add(attemptTimeout)), c.Broker, request, reply)
}

// BindingChanges gives the provider users whose binding has changed since the cursor.
func (c *Client) BindingChanges(ctx context.Context, cursor uint64) (map[project.Instance][]string, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	reply, err := partyv1.ListBindingChanges.Call(ctx, c.Broker, &partyv1.ListBindingChangesRequest{Cursor: cursor})
	if err != nil {
		return nil, 0, err
	}
	users := map[project.Instance][]string{}
	for _, user := range reply.Users {
		instance := project.Instance{Provider: user.GetProvider(), Name: user.GetInstance()}
		users[instance] = append(users[instance], user.GetUserId())
	}
	return users, reply.Cursor, nil
}
